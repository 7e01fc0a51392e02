"""Numbers as people type and read them."""

import re
from decimal import Decimal

CURRENCY_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?: \d{3})+"
_NUMBER = re.compile(rf"[+-]?(?:(?:{_GROUPED}|\d+)(?:\.\d+)?|\.\d+)", re.ASCII)
# Much of the world writes twenty-five thousand as 25.000.
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d\d0")
_EXPONENT = re.compile(r"-?\d([.,]\d+)?[Ee][+-]?\d\d?")  # as spreadsheets write it
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def read_number(text: str) -> Decimal | None:
    """A number with a decimal point, or None for other text. Raises ValueError for an ambiguous one."""
    text = " ".join(text.replace("−", "-").split())
    if _MAYBE_THOUSANDS.fullmatch(text):
        raise ambiguous(text)
    return Decimal(re.sub("[, ]", "", text)) if _NUMBER.fullmatch(text) else None


def read_cell(text: str, *, decimal_comma: bool) -> Decimal | None:
    """Also takes what a spreadsheet writes. "1,250" is ambiguous where a decimal comma is likely."""
    if decimal_comma and _THOUSANDS_OR_DECIMAL.fullmatch(text):
        raise ambiguous(text)
    number = Decimal(text.replace(",", ".")) if _EXPONENT.fullmatch(text) else read_number(text)
    if number is None and "," in text:
        return read_number(text.translate(str.maketrans(",.", ".,")))
    return number


def ambiguous(text: str) -> ValueError:
    whole, fraction = re.sub("[.,]", "", text), Decimal(text.replace(",", ".")).normalize()
    decimal = f"{fraction:f}" if text.endswith("0") else f"{fraction:.4f}"
    return ValueError(f"'{text}' can be read in two ways. Write {whole} or {decimal}.")


def exact(number: int | float) -> Decimal:
    """The number as it prints, not its binary neighbour."""
    return Decimal(repr(number)).normalize()


def show_money(amount: Decimal, currency: str) -> str:
    places = -int(amount.normalize().as_tuple().exponent)
    digits = f"{abs(amount):,.{max(places, 2) if places > 0 else 0}f}"
    sign = "-" if amount < 0 else ""
    symbol = CURRENCY_SYMBOLS.get(currency)
    return f"{sign}{symbol}{digits}" if symbol else f"{sign}{digits} {currency}"

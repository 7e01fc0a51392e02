"""Text with invisible characters, needed or not."""


def tagged(text):
    """As Unicode tag characters, which a model reads and a person doesn't."""
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴" + tagged("gbsct") + "\U000e007f"
PERSIAN = "می\u200cخواهم"

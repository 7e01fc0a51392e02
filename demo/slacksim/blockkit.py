"""Block Kit's limits."""

import json
from collections.abc import Iterator
from typing import Any

from demo.slacksim.common import Json, SlackError
from demo.slacksim.shapes import (
    BOOLEAN,
    UNCHECKED,
    Check,
    array,
    by_type,
    in_turn,
    integer,
    matching,
    one_of,
    record,
    rule,
    string,
    unique,
)

# Slack does not publish this cap; reports put it between 11,000 and 13,200.
MAX_MESSAGE_CHARACTERS = 12_000
MAX_VIEW_BYTES = 250_000


def plain_text(most: int) -> Check:
    return record("text", text=string(most), emoji=BOOLEAN)


def mrkdwn(most: int) -> Check:
    return record("text", text=string(most), verbatim=BOOLEAN)


def plain(most: int) -> Check:
    return by_type(plain_text=plain_text(most))


def text(most: int) -> Check:
    return by_type(plain_text=plain_text(most), mrkdwn=mrkdwn(most))


def options_of(element: Json) -> list[Json]:
    return [
        option for group in element.get("option_groups", [element]) for option in group.get("options", [])
    ]


ID = string(255)
CONFIRM = record(
    "title",
    "text",
    title=plain(100),
    text=text(300),
    confirm=plain(30),
    deny=plain(30),
    style=one_of("primary", "danger"),
)
OPTION = record("text", "value", text=plain(75), value=string(150), description=text(75), url=string(3000))
FIELD: dict[str, Check] = {"action_id": ID, "placeholder": plain(150), "focus_on_load": BOOLEAN}

BUTTON = record(
    "text",
    action_id=ID,
    text=plain(75),
    value=string(2000),
    url=string(3000),
    style=one_of("primary", "danger"),
    confirm=CONFIRM,
    accessibility_label=string(75),
)
STATIC_SELECT = in_turn(
    record(
        **FIELD,
        confirm=CONFIRM,
        options=array(OPTION, 100),
        option_groups=array(record("label", "options", label=plain(75), options=array(OPTION, 100)), 100),
        initial_option=OPTION,
    ),
    rule(options_of, "must provide options or option_groups"),
    rule(
        lambda select: "initial_option" not in select or select["initial_option"] in options_of(select),
        "initial_option must be one of the options",
    ),
)
TEXT_INPUT = record(
    **FIELD,
    initial_value=string(3000, least=0),
    multiline=BOOLEAN,
    min_length=integer(0, 3000),
    max_length=integer(1, 3000),
    dispatch_action_config=UNCHECKED,
)

# Slack has these too. They pass unchecked, and cannot be drawn or filled in.
OTHER_PICKERS = (
    "channels_select",
    "checkboxes",
    "conversations_select",
    "datetimepicker",
    "external_select",
    "multi_channels_select",
    "multi_conversations_select",
    "multi_external_select",
    "multi_static_select",
    "multi_users_select",
    "radio_buttons",
    "timepicker",
)
OTHER_INPUTS = ("email_text_input", "file_input", "number_input", "rich_text_input", "url_text_input")

PICKERS: dict[str, Check] = {
    "static_select": STATIC_SELECT,
    "users_select": record(**FIELD, confirm=CONFIRM, initial_user=ID),
    "datepicker": record(**FIELD, confirm=CONFIRM, initial_date=matching(r"\d{4}-\d\d-\d\d")),
    **dict.fromkeys(OTHER_PICKERS, UNCHECKED),
}
CONTROLS: dict[str, Check] = {
    "button": BUTTON,
    "overflow": record("options", action_id=ID, options=array(OPTION, 5), confirm=CONFIRM),
    **PICKERS,
}
CONTEXT_ELEMENT = by_type(plain_text=plain_text(3000), mrkdwn=mrkdwn(3000), image=UNCHECKED)
BLOCK = by_type(
    header=record("text", block_id=ID, text=plain(150)),
    divider=record(block_id=ID),
    section=in_turn(
        record(
            block_id=ID,
            text=text(3000),
            fields=array(text(2000), 10),
            accessory=by_type(**CONTROLS, image=UNCHECKED),
            expand=BOOLEAN,
        ),
        rule(lambda section: "text" in section or "fields" in section, "must provide text or fields"),
    ),
    context=record("elements", block_id=ID, elements=array(CONTEXT_ELEMENT, 10)),
    actions=record(
        "elements", block_id=ID, elements=in_turn(array(by_type(**CONTROLS), 25), unique("action_id"))
    ),
    input=record(
        "label",
        "element",
        block_id=ID,
        label=plain(2000),
        hint=plain(2000),
        optional=BOOLEAN,
        dispatch_action=BOOLEAN,
        element=by_type(**PICKERS, **dict.fromkeys(OTHER_INPUTS, UNCHECKED), plain_text_input=TEXT_INPUT),
    ),
    image=UNCHECKED,
    rich_text=UNCHECKED,
)


def blocks(most: int) -> Check:
    return in_turn(array(BLOCK, most, least=0), unique("block_id"))


MESSAGE_BLOCKS = blocks(50)
VIEW: dict[str, Check] = {
    "blocks": blocks(100),
    "callback_id": string(255, least=0),
    "external_id": string(255, least=0),
    "private_metadata": string(3000, least=0),
}
VIEWS = {
    "home": record("blocks", **VIEW),
    "modal": in_turn(
        record(
            "title",
            "blocks",
            **VIEW,
            title=plain(24),
            submit=plain(24),
            close=plain(24),
            clear_on_close=BOOLEAN,
            notify_on_close=BOOLEAN,
        ),
        rule(
            lambda modal: "submit" in modal or all(block["type"] != "input" for block in modal["blocks"]),
            "must define `submit` to use an input block in modals",
        ),
    ),
}


def text_objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        if value.get("type") in ("plain_text", "mrkdwn") and isinstance(value.get("text"), str):
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from text_objects(each)


def check_message_blocks(value: Any) -> None:
    if not isinstance(value, list):
        raise SlackError("invalid_blocks_format")
    if problems := list(MESSAGE_BLOCKS(value, "/blocks")):
        raise SlackError("invalid_blocks", *problems)
    if sum(len(each["text"]) for each in text_objects(value)) > MAX_MESSAGE_CHARACTERS:
        raise SlackError("msg_blocks_too_long")


def check_view(view: Any, kind: str) -> None:
    if problems := list(by_type(**{kind: VIEWS[kind]})(view, "/view")):
        raise SlackError("invalid_arguments", *problems)
    if len(json.dumps(view, ensure_ascii=False).encode(errors="replace")) > MAX_VIEW_BYTES:
        raise SlackError("view_too_large")

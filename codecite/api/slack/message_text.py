"""The text of a Slack message. Alerts keep theirs in `blocks` or `attachments`, not in `text`."""

from collections.abc import Iterator

from codecite.api.slack.markup import plain
from codecite.api.slack.richtext import Json

_LONGEST = 20_000  # characters of one message; a long traceback has about 5,000
_ATTACHMENT_PARTS = ("pretext", "title", "text", "value")
_CONTROLS = ("actions", "button", "image", "input")


def everything(message: Json) -> str:
    """All that a message says, each part once."""
    # A person's `text` repeats their blocks. An app's is only the line for notifications.
    by_person = message.get("text") and not message.get("bot_id")
    blocks = [] if by_person else message.get("blocks", [])
    parts = [plain(message.get("text", "")), *_blocks(blocks), *_attachments(message)]
    return "\n".join(dict.fromkeys(filter(None, parts)))[:_LONGEST]


def forwarded(message: Json) -> str:
    """What a question's attachments say, such as a shared alert, as a code block."""
    text = "\n".join(_attachments(message)).replace("```", "\n")[:_LONGEST].strip()
    return text and f"\n```\n{text}\n```"


def _attachments(message: Json) -> Iterator[str]:
    for attachment in message.get("attachments", []):
        is_preview = attachment.get("from_url") or attachment.get("is_app_unfurl")
        if is_preview and not (attachment.get("is_share") or attachment.get("is_msg_unfurl")):
            continue  # of a link, which the text has already
        holders = (attachment, *attachment.get("fields", []))
        parts = [plain(str(h[key])) for h in holders for key in _ATTACHMENT_PARTS if h.get(key)]
        parts += _blocks(attachment.get("blocks", []))
        yield from parts or [plain(attachment.get("fallback", ""))]


def _blocks(blocks: list[Json]) -> Iterator[str]:
    for block in blocks:
        text, inner = block.get("text"), [*block.get("fields", []), *block.get("elements", [])]
        if block.get("type") in _CONTROLS:
            continue
        if isinstance(text, str):
            yield plain(text)
        elif any(leaf.get("type") in ("text", "link") for leaf in inner):
            # The leaves of rich text are parts of a line, and have no markup to undo.
            line = "".join(leaf.get("url") or leaf.get("text", "") for leaf in inner)
            yield line.encode(errors="replace").decode()
        else:
            yield from _blocks([text, *inner] if text else inner)

"""From Slack's markup back to what the person typed or pasted."""

import re
from typing import NamedTuple

_TAG = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
_OPTION = re.compile(r"(?<!\S)(repo|ref):([^\s:]\S*)[ \t]*")
_INFO_STRING = re.compile(r"[a-z+#]{1,12}\n")
# Slack's editor curls quotes, and a traceback's `File "x.py"` needs them straight.
_TYPOGRAPHY = str.maketrans("“”‘’\xa0", "\"\"'' ")


class SlackRequest(NamedTuple):
    question: str
    repos: tuple[str, ...]
    ref: str | None


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain(text: str, bot_user: str | None = None) -> str:
    """Undo Slack's links, mentions and escapes. Mentions of `bot_user` are dropped."""
    if bot_user:
        text = re.sub(rf"<@{re.escape(bot_user)}(\|[^<>]*)?>[:,]?[ \t]*", "", text)
    text = _TAG.sub(_untag, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    # Half an emoji is valid JSON, and cannot be stored.
    return text.translate(_TYPOGRAPHY).encode(errors="replace").decode().strip()


def parse(text: str) -> SlackRequest:
    """Take `repo:NAME` and `ref:REF` out of plain text, and put code fences on their own lines."""
    options: dict[str, list[str]] = {"repo": [], "ref": [""]}

    def take(option: re.Match[str]) -> str:
        options[option[1]] += option[2].rstrip(".,:;?!").split(",")
        return ""

    parts = _CODE.split(text)
    parts[::2] = [_OPTION.sub(take, prose) for prose in parts[::2]]
    parts[1::2] = [_fence(code) if code.startswith("```") else code for code in parts[1::2]]
    repos = tuple(dict.fromkeys(filter(None, options["repo"])))
    return SlackRequest("".join(parts).strip(), repos, options["ref"][-1] or None)


def _untag(tag: re.Match[str]) -> str:
    target, label = tag[1], tag[2]
    if target.startswith(("@", "#")):
        return target[0] + (label or target[1:])
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    if not label or target.startswith(label.removesuffix("…")):
        return target
    # Slack links whatever looks like an address, such as `setup.py`.
    if target in (f"http://{label}", f"mailto:{label}") or target.startswith("tel:"):
        return label
    return f"{label} {target} "


def _fence(code: str) -> str:
    # In Slack the code starts right after the backticks, where Markdown expects a language.
    body = code[3:-3]
    opening = "" if _INFO_STRING.match(body) else "\n"
    return f"\n```{opening}" + body.strip("\n") + "\n```\n"

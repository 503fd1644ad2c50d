"""What each of the bot's messages looks like, as arguments of `chat.postMessage`."""

from collections.abc import Iterable, Sequence

from codecite.api.slack.markup import escape
from codecite.api.slack.richtext import Json, Paragraph, from_markdown, link, paginate, text
from codecite.records import Answer, Citation

MOST_MESSAGES = 10
VOTES = {"vote_up": 1, "vote_down": -1}
_NOTIFICATION = 300  # characters of the text that a notification shows
_FOOTER = 250  # characters of one line below an answer
_CUT = "The rest is too long for Slack. `codecite ask` prints all of it."


def notice(message: str) -> Json:
    """A short message: a status, a refusal or a failure."""
    return _message(paginate(from_markdown(message, {}))[0], message)


def failure(cause: str) -> Json:
    return _message(
        paginate([Paragraph([text("I could not answer. ", "bold"), text(cause)])])[0], cause
    )


def asked(user: str, question: str) -> Json:
    """The start of a slash command's thread, since Slack shows the command to nobody else."""
    leaves = [{"type": "user", "user_id": user}, text(" asked: ", "bold"), text(question)]
    return _message(paginate([Paragraph(leaves)])[0], question)


def working(status: str, draft: str = "", citations: Sequence[Citation] = ()) -> Json:
    """The checked text so far, above what is being done."""
    pages = paginate(from_markdown(draft, {c.id: c.url for c in citations})) or [[]]
    return _message([*pages[0], _small_print(f"⏳ {status}")], status)


def answered(answer: Answer, scope: str, notes: Iterable[str], key: str) -> list[Json]:
    """The answer, its warnings and its sources. The last message has the buttons."""
    paragraphs = from_markdown(answer.answer, {c.id: c.url for c in answer.citations})
    warnings = [Paragraph([text(f"⚠️ {note}", "italic")]) for note in (*answer.warnings, *notes)]
    pages = paginate([*paragraphs, *warnings, *_sources(answer.citations)]) or [[]]
    if len(pages) > MOST_MESSAGES:
        pages[MOST_MESSAGES - 1 :] = paginate([*from_markdown(_CUT, {}), *warnings])[:1]
    author = f"written by {answer.model}" if answer.status == "answered" else "no LLM text"
    pages[-1] += [_small_print(f"{scope} · {author}"), _buttons(key)]
    return [
        _message(blocks, "(continued)" if index else answer.answer)
        for index, blocks in enumerate(pages)
    ]


def _sources(citations: Sequence[Citation]) -> list[Paragraph]:
    several = len({citation.repo for citation in citations}) > 1
    leaves = [text("Sources", "bold")]
    for c in citations:
        lines = f"{c.start_line}-{c.end_line}" if c.end_line > c.start_line else c.start_line
        place = f"{c.repo}:{c.path}:{lines}" if several else f"{c.path}:{lines}"
        leaves += [text(f"\n[{c.id}] "), link(place, c.url) if c.url else text(place, "code")]
        if c.symbol:
            leaves.append(text(f" {c.symbol}"))
        if c.uncommitted:
            leaves.append(text(" (uncommitted)", "italic"))
    return [Paragraph(leaves)] if citations else []


def _small_print(line: str) -> Json:
    plain = {"type": "plain_text", "text": escape(line[:_FOOTER]), "emoji": False}
    return {"type": "context", "elements": [plain]}


def _buttons(key: str) -> Json:
    buttons = [
        {
            "type": "button",
            "action_id": action,
            "value": key,
            "text": {"type": "plain_text", "text": "👍" if vote > 0 else "👎"},
            "accessibility_label": "Helpful" if vote > 0 else "Not helpful",
        }
        for action, vote in VOTES.items()
    ]
    return {"type": "actions", "elements": buttons}


def _message(blocks: list[Json], summary: str) -> Json:
    # Notifications show `text`. It is the one field that Slack parses, so it is escaped.
    return {"blocks": blocks, "text": escape(summary[:_NOTIFICATION]) or "…", "parse": "none"}

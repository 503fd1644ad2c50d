"""Fuzzes replies and suites: `python -m bench.fuzz_parsers [--seconds N] [--seed N]`.

A damaged reply goes through the citation checks, whole and in pieces. Rendered as Markdown, it
must hold no link and no HTML, and each mark must be a citation that is true to the file. A damaged
suite must load, or be refused as bad input. `graph_fuzz` has diffs, and `fuzz_questions` questions.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from markdown_it import MarkdownIt

from bench.mutation import spliced
from codecite import Codecite, Settings
from codecite.answer.builder import AnswerBuilder
from codecite.answer.registry import CitationRegistry
from codecite.answer.validator import CitationValidator
from codecite.errors import BadInput
from codecite.eval.loading import load_suite
from codecite.i18n import Translator
from codecite.lookup.results import Excerpt
from codecite.store.snapshot import Snapshot

Trial = Callable[[random.Random], str | None]
"""One run on one damaged input. It returns the fault, if there is one."""

_CODE = (
    "RATES = {'de': 0.19}\n\ndef add_tax(net, country):\n    if net > 100:\n"
    "        net = net * 0.9\n    return net * (1 + RATES[country])\n"
)
_REPLIES = (
    "`add_tax` in `tax.py` adds the rate [2]. It tests `net > 100` [2:4-5, 6], see [Source 1].",
    "Rates are fixed [1-2].\n\n```python\nreturn net * (1 + RATES[country])\n``` [2]\nDone [^1].",
    "1. First [2, lines 3-4]:\n   ~~~\n   4|    if net > 100:\n   ~~~\n2. Then RATES[1] 【1】。",
    '> See [the docs](https://docs.test/a_(b) "t"), ![x](y) and <a href=x>www.a.test</a> [1].',
    "<think>Is it [9]?</think>\nNOT_FOUND: nothing on `round_up()` or money.py:12 [7].",
    "[1]: https://a.test\n| a | b |\n|---|---|\n| `x[1]` | \\[2\\] &#91;3] |\n\n    indented [2]\n",
    "# Fix\n- **Try** this [2]:\n  ```proposed\n  assert add_tax(1, 'de')[0]\n  ```\n``a ` b`` [1]",
)
_SUITES = {
    "suite.jsonl": '{"id": "a", "question": "Where?", "files": ["a.py"], "answerable": true}\n'
    '{"query": "Why?", "symbols": [{"path": "a.py", "start": 1, "end": 2}, "A.b"], '
    '"facts": [["x"]]}\n',
    "suite.json": '{"name": "s", "repos": {"app": {"path": "."}}, "questions": ["Where?", '
    '{"question": "Why?", "repo": "app", "symbols": "a.py:3-4; a.py:f"}]}',
    "suite.yaml": "name: s\nrepos:\n  app: {path: app, commit: abc1234}\n  lib:\n    pypi: a==1.0\n"
    "    questions: [Why?]\nquestions:\n  - &one\n    question: |\n      Where?\n    repo: app\n"
    "    facts: [[a, b], c]\n",
    "suite.csv": 'Title\nid,Question,Files,Key Facts,repo\n1,"Where, and ""why""?",a.py;b.py,'
    '"[""x""]",app\n2,"Two\nlines",,,app\n',
}
_ODD = (
    *"\0\n\r\t `~\"'()[]{}<>#%:;,/\\.-@*&!|=_^²٣中【】。\ufeff\u2028",
    *(
        "```",
        "\n\n",
        "\n    ",
        "\n> ",
        "\n- ",
        "[1]",
        "[3]",
        "9" * 30,
        "0",
        "null",
        "*one",
        "\\ud800",
    ),
)


def damaged(seed: str, donors: Sequence[str], chance: random.Random) -> str:
    return spliced(seed, donors, _ODD, 6, chance)


def checked(reply: str, size: int, snapshot: Snapshot) -> AnswerBuilder:
    registry, builder = CitationRegistry([snapshot]), AnswerBuilder(Translator("en"))
    for lines in ((1, 1), (3, 6)):
        registry.add(Excerpt.of(snapshot, [snapshot.span("tax.py", *lines)]))
    checker = CitationValidator(registry, builder)
    for start in range(0, len(reply), size):
        list(checker.feed(reply[start : start + size]))
    list(checker.close())
    checker.release()
    return builder


def reply_fault(reply: str, size: int, snapshot: Snapshot) -> str | None:
    builder = checked(reply, size, snapshot)
    blocks = MarkdownIt().enable("table").parse(builder.text)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    texts = (token.content for token in tokens if token.type == "text")
    if {"link_open", "image", "html_inline", "html_block"} & {token.type for token in tokens}:
        return "a link or HTML"
    if {int(n) for text in texts for n in re.findall(r"\[([0-9]+)\]", text)} - builder.cited.keys():
        return "a mark with no citation"
    lines = _CODE.split("\n")
    if any(
        c.text != "\n".join(lines[c.start_line - 1 : c.end_line]) for c in builder.cited.values()
    ):
        return "a false citation"
    if checked(reply, len(reply) + 1, snapshot).text.rstrip() != builder.text.rstrip():
        return f"another text in pieces of {size}"
    return None


def try_reply(snapshot: Snapshot, chance: random.Random) -> str | None:
    reply = damaged(chance.choice(_REPLIES), _REPLIES, chance)
    try:
        fault = reply_fault(reply, chance.choice((1, 3, 17)), snapshot)
    except Exception as error:
        fault = repr(error)
    return fault and f"{fault} from the reply {reply!r}"


def try_suite(folder: Path, chance: random.Random) -> str | None:
    name = chance.choice(list(_SUITES))
    text = damaged(_SUITES[name], list(_SUITES.values()), chance)
    (folder / name).write_bytes(text.encode(chance.choice(("utf-8", "utf-8-sig", "utf-16"))))
    try:
        with suppress(BadInput):
            load_suite(str(folder / name))
    except Exception as error:
        return f"{error!r} from {name} = {text!r}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU, for each parser")
    parser.add_argument("--seed", type=int, default=0)
    options, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as name:
        shop = Path(name, "shop")
        shop.mkdir()
        (shop / "tax.py").write_text(_CODE)
        cc = Codecite(Settings.load(home=Path(name, "home")))
        snapshot = cc.snapshot(cc.index(shop, vectors=False).repo)
        trials: dict[str, Trial] = {
            "replies": partial(try_reply, snapshot),
            "suites": partial(try_suite, Path(name)),
        }
        for kind, trial in trials.items():
            chance, runs = random.Random(options.seed), 0
            deadline = time.process_time() + options.seconds
            while time.process_time() < deadline:
                runs += 1
                if fault := trial(chance):
                    failed = True
                    print(fault, flush=True)
            print(f"{runs:,} damaged {kind} read")
    sys.exit(failed)


if __name__ == "__main__":
    main()

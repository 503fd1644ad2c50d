"""Checks that a report's links resolve and its diagrams draw: `python -m bench.report_check`.

Links are checked against the files on disk, not against the index. Diagrams are drawn in Chromium
by the Mermaid package, which is fetched from npm and never installed.
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from playwright.sync_api import Page, sync_playwright

from bench.speed import locate
from codecite import Codecite, Settings
from codecite.eval.releases import fetch_release
from codecite.eval.suite import Pin

_MERMAID = "mermaid@13.0.0"
_DRAW = """async (text) => {
    document.body.innerHTML = (await mermaid.render("diagram", text)).svg;
    return [...document.querySelectorAll(".node")].map((node) => node.textContent.trim());
}"""


def tokens(page: Path) -> Iterator[Token]:
    for token in MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8")):
        yield token
        yield from token.children or ()


def resolves(link: str, page: Path, source: Path) -> bool:
    parts = urlsplit(link)
    if not parts.fragment:
        return (page.parent / unquote(link)).is_file()
    file = source / unquote(re.sub(r"^.*?/[0-9a-f]{40}/", "", parts.path))
    lines = [int(number) for number in re.findall(r"\d+", parts.fragment)]
    length = len(file.read_bytes().removesuffix(b"\n").split(b"\n")) if file.is_file() else 0
    return 1 <= lines[0] <= lines[-1] <= length


def draws(browser: Page, diagram: str) -> bool:
    """With every label as it was meant."""
    written = re.findall(r'\["(.*)"\]', diagram)
    meant = [re.sub(r"#(\d+);", lambda found: chr(int(found[1])), label) for label in written]
    drawn: list[str] = browser.evaluate(_DRAW, diagram)
    # A wrapped label has no space at its break.
    return sorted("".join(label.split()) for label in drawn) == sorted(
        "".join(label.split()) for label in meant
    )


def check(cc: Codecite, browser: Page, given: str, lang: str, out: Path) -> list[str]:
    name, source = locate(given)
    cc.index(source, name=name, vectors=False)
    faults = []
    links = diagrams = 0
    for page in map(Path, cc.guide(name, llm="none").report(out / name, lang=lang).files):
        for token in tokens(page):
            if token.type == "link_open":
                links += 1
                if not resolves(link := str(token.attrs["href"]), page, source):
                    faults.append(f"{name}/{page.name}: {link} leads nowhere")
            elif token.info == "mermaid":
                diagrams += 1
                if not draws(browser, token.content):
                    faults.append(f"{name}/{page.name}: this draws wrongly\n{token.content}")
    print(f"{name}: {links} links, {diagrams} diagrams, {len(faults)} faults")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report_check", description=__doc__)
    parser.add_argument("--repos", nargs="+", default=["django"], help="as for bench.speed")
    parser.add_argument("--lang", default="en")
    arguments = parser.parse_args()
    mermaid = fetch_release(Pin(npm=_MERMAID), Settings.load().home / "eval" / "releases")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        browser.add_script_tag(path=mermaid / "dist" / "mermaid.min.js")
        cc = Codecite(Settings.load(home=Path(scratch, "home")))
        faults = [
            fault
            for given in arguments.repos
            for fault in check(cc, browser, given, arguments.lang, Path(scratch))
        ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()

"""A call tree as a part of a page: an indented list and its diagram."""

from codecite.i18n import Translator
from codecite.repomap.flows import Call, title_of
from codecite.repomap.quoting import in_and_out, sentence, snippet
from codecite.repomap.repo_map import RepoMap
from codecite.report.flowchart import Flowchart
from codecite.report.page import Part, row


def flow_part(
    repo_map: RepoMap, t: Translator, title: str, top: Call, *, typed: bool = False
) -> Part:
    """With `typed`, each call shows what goes in and what comes out."""
    calls = list(top.walk()) if top.calls else []
    rows = []
    for call in calls:
        doc = sentence(call.symbol.doc, 110)
        name = title_of(call.symbol)
        if typed and call.symbol.name:
            name = name.removesuffix(call.symbol.bare_name) + in_and_out(call.symbol)
        text = snippet(name, 110) + (doc and t(": ") + doc)
        rows.append(row(text, at=[repo_map.at(call.symbol)], depth=call.depth))
    arrows = ((title_of(a.symbol), title_of(b.symbol)) for a in calls for b in a.calls)
    note = t("The calls that run the most code, in the order in which they are written.")
    return Part(title, rows, note=note, diagram=Flowchart.of(arrows, "LR"))

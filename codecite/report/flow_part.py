"""A call tree as a part of a page: an indented list and its diagram."""

from collections import Counter

from codecite.i18n import Translator
from codecite.records import Symbol
from codecite.repomap.flows import Flows, title_of
from codecite.repomap.quoting import call_form, sentence, snippet
from codecite.repomap.repo_map import RepoMap
from codecite.report.flowchart import Flowchart
from codecite.report.page import Part, row, some_names

_NAMED = 4  # of the calls that a row leaves out


def flow_part(
    repo_map: RepoMap, t: Translator, title: str, flows: Flows, root: Symbol, *, typed: bool = False
) -> Part:
    """The call tree below `root`. With `typed`, as on a module's page, it shows signatures."""
    top = flows.tree(root)
    calls = list(top.walk()) if top.calls else []
    namesakes = Counter(title_of(call.symbol) for call in calls)
    rows = []
    for call in calls:
        doc = sentence(call.symbol.doc, 110)
        name = title_of(call.symbol)
        if call.symbol.name and (typed or namesakes[name] > 1):
            name = name.removesuffix(call.symbol.bare_name) + call_form(call.symbol)
        text = snippet(name, 130) + (doc and t(": ") + doc)
        if listed := some_names(t, flows.left_out(call), _NAMED):
            also = t("also calls {names}", names=listed)
            text += " — " + (also if call.calls else t("calls {names}", names=listed))
        rows.append(row(text, at=[repo_map.at(call.symbol)], depth=call.depth))

    def label(symbol: Symbol) -> str:
        place = f" ({'/'.join(symbol.path.split('/')[-2:])}:{symbol.line})"
        return title_of(symbol) + place * (namesakes[title_of(symbol)] > 1)

    # Mermaid places nodes as it sees fit, so only numbers can show the order.
    numbers = {
        (label(caller.symbol), label(call.symbol)): str(number) if caller.calls[1:] else ""
        for caller in calls
        for number, call in enumerate(caller.calls, 1)
    }
    note = t(
        "The main calls of each function, listed and numbered in the order in which they are "
        "first written. Some run only under a condition."
    )
    if typed:
        note += " " + t("Calls that leave this module are not shown.")
    return Part(title, rows, note=note, diagram=Flowchart.of(numbers, "LR", numbers))

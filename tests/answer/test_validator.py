import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codecite.answer.builder import AnswerBuilder
from codecite.answer.registry import CitationRegistry
from codecite.answer.validator import CitationValidator
from codecite.i18n import Translator
from codecite.lookup.results import Excerpt
from codecite.records import Text
from tests.answer.conftest import rendered_marks
from tests.llm_server import Reply

EXAMPLE = "Example, not from the repository and not run:"


@pytest.fixture
def check(open_shop, spans):
    snapshots = [open_shop().snapshot()]

    def run(reply, size=1000):
        registry, builder = CitationRegistry(snapshots), AnswerBuilder(Translator("en"))
        registry.notes.append("Why does `quoted_route` fail?")
        for span in spans:
            registry.add(Excerpt.of(snapshots[0], [span]))
        checker = CitationValidator(registry, builder)
        for start in range(0, len(reply), size):
            list(checker.feed(reply[start : start + size]))
        list(checker.close())
        checker.release()
        checker.text, checker.cited = builder.text.rstrip("\n"), builder.cited
        return checker

    return run


def test_a_good_reply_is_answered_as_written(ask):
    reply = "`Cart.total` sums the prices [1]. Then `add_tax` in `shop/tax.py` adds tax [2]."
    answer = ask(reply)
    assert (answer.answer, answer.status) == (f"{reply}\n", "answered")
    assert (answer.model, answer.warnings) == ("openai:scripted", ())
    assert [c.symbol for c in answer.citations] == ["Cart.total", "add_tax"]
    assert sum(isinstance(event, Text) for event in ask.events) == 2


def test_a_range_becomes_a_citation_of_just_those_lines(ask):
    answer = ask("It tests `net > 100` [1:13-14].")
    (cited,) = answer.citations
    assert answer.answer == "It tests `net > 100` [1].\n"
    assert cited.text == "        if net > 100:\n            net = net * 0.9"
    assert cited.url.endswith(f"{cited.commit}/shop/cart.py#L13-L14")


def test_usage_counts_what_was_checked(ask, server):
    reply = "Sums [1]. Rounds [9]. Taxes [2:90-95]. Calls `round_up` in `shop/money.py` [1]."
    usage = ask(reply).usage
    assert (usage.citations_made, usage.citations_valid, usage.unknown_names) == (4, 2, 2)
    assert usage.prompt_tokens == len(server.requests[0].prompt) // 4
    assert usage.completion_tokens == len(reply) // 4
    assert usage.seconds > 0


@pytest.mark.parametrize(
    "reply", ["It is magic.", "It is magic [9].", "It is magic: `x[1]`, y[2]."]
)
def test_a_reply_with_no_valid_citation_is_never_shown(ask, reply):
    answer = ask(reply)
    assert (answer.status, answer.model) == ("extract", None)
    assert "magic" not in answer.answer and answer.citations
    assert any("no valid citation" in warning for warning in answer.warnings)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("Both [1, 2].", "Both [1][2]."),
        ("Both [1-2].", "Both [1][2]."),
        ("Both. [1] [2] Next.", "Both. [1][2] Next."),
        ("求和【1】。", "求和 [1]。"),
        ("求和[1]。", "求和 [1]。"),
        ("So [Source 2] and [^1].", "So [1] and [2]."),
        ("So [1:L12-L13, 15].", "So [1][2]."),
        (r"So \[2\], not &#91;1] or <img src=x", "So [1], not `&#91;`1] or `<img` src=x"),
        ("So [2, lines 4-6].", "So [1]."),
        ("So【1†L12-L13】 and 【2†source】.", "So [1] and [2]."),
        ("So [1:12-13][1:14][1:12].", "So [1]."),
        (
            "See `RATES[country]` and prices[2], or total()[1] [2].",
            "See `RATES[country]` and `prices[2]`, or `total()[1]` [1].",
        ),
        ("It does `net=net*0.9` [1].", "It does `net=net*0.9` [1]."),
        ("It does `if net > 100: ... return add_tax(net, country)` [1].", None),
        ("Call `add_tax(net)` or `Cart.total()` in shop/cart.py:10, e.g. and/or [1].", None),
        ("There is no `RATES_*` table [1].", None),
        ("It raises `KeyError`, as JavaScript would not [1].", None),
        ("So [1]:\n```python\nnet = sum(self.prices)\n```", None),
        (
            "So [1]:\n```\n12|  net = sum(self.prices)\n```",
            "So [1]:\n```\n  net = sum(self.prices)\n```",
        ),
        ("It takes `quoted_route` [1].", None),
        ("It matches `/users/new`, `10.0.0.1`, `text/x_y` and `banana` [1].", None),
        ("It has no `retry_count`, `max_tries` or `back_off` [1].", None),
        ("A `retry_count` does not exist here [1].", None),
        ("For example, `total_for_berlin()` gives less [1].", None),
        ("It would take `my_rate` [1].", None),
        ("Add `gift_card` beside it [1]. Then `gift_card` is summed [1].", None),
        ("To add one:\n1. `SwissRate` goes in `shop/swiss.py` [1].", None),
        ("It leaves rounding to `decimal.ROUND_HALF_UP` [1].", None),
        ("PriceWise and WebKit pay by `card_number` elsewhere. It sums [1].", None),
        ("With `net = 150` it gives a discount [1].", None),
        ("There is none while `net <= 100` [1].", None),
        ('It takes `add_tax(150, "de")` or `shop --rate 5` [1].', None),
        (
            "It scales the sum, `net * 0.9`, when `net > 100` [1:12].",
            "It scales the sum, `net * 0.9`, when `net > 100` [1].",
        ),
        ("So [1]:\n```mermaid\nflowchart LR\n  A[total] --> B[add_tax]\n```", None),
        ("So [1]. For example:\n```python\nCart().total(code)\n```", None),
        ("So [1].\n\n1. Call it, for example:\n```python\nCart().total(code)\n```", None),
        ("So [1]. In that case, pass `tax.RATES`:\n```python\nCart().total(code)\n```", None),
        ("So [1]:\n```sh\nshop total --country de\n```", None),
        (
            "So [1]:\n```python\nnet = sum(self.prices)  # all of them\nreturn add_tax(net, country)\n```",
            None,
        ),
        ("|a|b|\n|-|-|\n|`x|y`|z [1]|", "|a|b|\n|-|-|\n|`x\\|y`|z [1]|"),
        ("The result is `net + tax` [1].", None),
        ("Above `net > 100.0` it is `net * 0.90` [1].", None),
        ("For N items it makes `N - 1` additions [1].", None),
        ("Take `pt-BR`. It looks up `pt_BR` [1].", None),
        ("It adds SalesTax [2].", "It adds SalesTax [1]."),
    ],
)
def test_what_is_right_passes_without_a_warning(check, reply, shown):
    checked = check(reply)
    assert (checked.text, checked.warnings) == (shown or reply, [])


@pytest.mark.parametrize(
    ("reply", "shown", "warning"),
    [
        ("Rounds [7].", "Rounds (unverified).", "source 7"),
        ("Rounds [7][1].", "Rounds [1].", "source 7"),
        ("Rounds [1:1-3].", "Rounds (unverified).", "lines 1-3"),
        ("Rounds [1:14-12].", "Rounds (unverified).", "lines 14-12"),
        ("If `net > 10` [1].", "If `net > 10` (not in the sources) (unverified).", "net > 10"),
        (
            "Reads `prices[1]` [1].",
            "Reads `prices[1]` (not in the sources) (unverified).",
            "prices[1]",
        ),
        ("If `net > 100` [2].", "If `net > 100` [1].", "do not hold"),
        ("Uses `round_up` [1].", "Uses `round_up` (not in the repository) [1].", "round_up"),
        (
            "Uses PriceRounder [1].",
            "Uses PriceRounder (not in the repository) [1].",
            "PriceRounder",
        ),
        (
            "Uses `Cart.add_tax_to` [1].",
            "Uses `Cart.add_tax_to` (not in the repository) [1].",
            "Cart.",
        ),
        ("Uses `Cart.RATES` [1].", "Uses `Cart.RATES` (not in the repository) [1].", "Cart.RATES"),
        ("In lib/tax.py [2].", "In lib/tax.py (not in the repository) [1].", "lib/tax.py"),
        (
            "At `shop/tax.py:90` [2].",
            "At `shop/tax.py:90` (not in the repository) [1].",
            "tax.py:90",
        ),
        ("If `net < 100` [1].", "If `net < 100` (not in the sources) (unverified).", "net < 100"),
        (
            "If it is not empty, it calls `round_up` [1].",
            "If it is not empty, it calls `round_up` (not in the repository) [1].",
            "round_up",
        ),
        (
            "Sums [1]. It calls `round_up`.",
            "Sums [1]. It calls `round_up` (not in the repository).",
            "round_up",
        ),
        (
            "Since commit `abc1234` [1].",
            "Since commit `abc1234` (not in the repository) [1].",
            "abc1234",
        ),
        ("Rounds [1:10-16].", "Rounds (unverified).", "lines 10-16"),
        ("See ![the docs](http://evil.test/?q=1) [1].", "See the docs [1].", "link"),
    ],
)
def test_what_fails_is_removed_or_marked(check, reply, shown, warning):
    checked = check(reply)
    assert checked.text == shown
    assert any(warning in said for said in checked.warnings)


def test_a_real_commit_is_not_marked(check, shop):
    reply = f"It changed in commit `{shop.git('rev-parse', '--short=9', 'HEAD')}` [1]."
    assert check(reply).text == reply


@pytest.mark.parametrize(
    "row",
    ["|`x|![a](http://evil.test/a.png)`|", "`x|![a](//evil.test)` | y", "`x|[9]|<img src=x>` | y"],
)
@pytest.mark.parametrize("table", ["|a|b|\n|-|-|\n{}", "{}\n|-|-|", "> a|b\n> -|-\n> {}"])
def test_a_table_cannot_free_a_link_from_its_code(check, table, row):
    assert rendered_marks(check("Sums [1].\n\n" + table.format(row)).text) == {1}


@pytest.mark.parametrize(
    ("end", "cited"), [(3, "function fee(net) {\n  return net / 50;"), (4, None)]
)
def test_a_range_may_run_on_to_a_closing_bracket(cc, make_repo, end, cited):
    repo = make_repo({"fee.js": "function fee(net) {\n  return net / 50;\n}\nfee(1);\n"})
    snapshot = cc.snapshot(cc.index(repo, vectors=False).repo)
    registry, source = (
        CitationRegistry([snapshot]),
        Excerpt.of(snapshot, [snapshot.span("fee.js", 1, 2)]),
    )
    registry.add(source)
    span = registry.lines(source, 1, end)
    assert (span and span.text) == cited


def test_a_diagram_cannot_load_or_link(check):
    reply = 'So [1]:\n```mermaid\nflowchart LR\nA --> B\nclick A "http://evil.test"\nC@{ img: "//evil.test" }\n```'
    assert check(reply).text == "So [1]:\n```mermaid\nflowchart LR\nA --> B\n```"


def test_proposed_code_is_kept_and_labelled(ask):
    code = "def safe_tax(net):\n    return [net][0] + x[1]"
    answer = ask(f"It lacks a default [2].\n```python proposed\n{code}\n```\nCall `safe_tax`.")
    assert f"*{EXAMPLE}*\n\n```python\n{code}\n```\nCall `safe_tax`." in answer.answer
    assert (answer.status, answer.warnings) == ("answered", ())


@pytest.mark.parametrize(
    ("code", "labelled"),
    [("make tax", False), ("TAX_COUNTRY=de", False), ("rate = pick(x)", True)],
)
def test_a_block_with_no_language_is_labelled_only_if_it_reads_as_code(ask, code, labelled):
    assert (EXAMPLE in ask(f"It sums [1].\n```\n{code}\n```").answer) == labelled


def test_a_misquoted_block_cannot_pass_as_the_source(ask):
    answer = ask("The code reads [1]:\n```python\nif net > 500:\n```")
    assert EXAMPLE in answer.answer and "not in the sources" in answer.warnings[0]


@pytest.mark.parametrize("piece", [1, 1000])
def test_reasoning_is_neither_shown_nor_checked(ask, piece):
    answer = ask(Reply("<think>Perhaps [9].</think>\nSums [1].", piece=piece))
    assert (answer.answer, answer.warnings) == ("Sums [1].\n", ())


def test_bad_citations_are_never_streamed(ask):
    ask(Reply("Sums [1]. Rounds [42]. Taxes [2].", piece=1))
    assert not any("42" in event.text for event in ask.events if isinstance(event, Text))


PIECES = [
    *("[1]", "[2:4-5]", "[9]", "[", "]", "1", "(", ")", ":", "\\", "!", "【2】", "<b>", "<", ">"),
    *("`", "``", "```", "~~~", "`net > 100`", "x[1]", "http://a.test", "no_such", "Sums", "py"),
    *(
        ". ",
        ".",
        " ",
        " ",
        "\n",
        "\n",
        "\n\n",
        "。",
        "- ",
        "*",
        "<think>",
        "</think>",
        "&#91;",
        "/",
        "|",
        "|-|-|\n",
        "`a|![b](c)`",
    ),
]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.integers(1, 5))
def test_any_reply_gives_only_checked_marks_however_it_is_split(check, reply, size):
    whole, streamed = check(reply), check(reply, size)
    assert (streamed.text, streamed.warnings) == (whole.text, whole.warnings)
    assert rendered_marks(whole.text) <= set(whole.cited)

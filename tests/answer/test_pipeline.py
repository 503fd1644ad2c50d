import re
from dataclasses import replace

import pytest

from codecite.lookup.search import Searcher
from codecite.records import Context, Fact, Finding, Step, Turn
from tests.answer.conftest import final
from tests.llm_server import Reply


@pytest.fixture
def listed(spans):
    """A long computed list, with spans of another commit."""
    old = replace(spans[1], commit="0" * 40, text="add_tax()")
    facts = [
        Fact(f"Use {n} of `x[1]`", (replace(old, start_line=n, end_line=n),)) for n in range(1, 301)
    ]
    return Context(tuple(spans), (Finding("Uses", tuple(facts)),), warnings=("Shallow clone",))


@pytest.mark.parametrize(
    ("reply", "status"),
    [("Two uses [1][3].", "answered"), ("Two.", "extract"), ("NOT_FOUND", "not_found")],
)
def test_findings_are_shown_whole_whatever_the_model_says(ask, listed, reply, status):
    answer = ask(reply, context=listed, settings={"llm_window": 2048})
    assert answer.status == status and answer.warnings[0] == "Shallow clone"
    by_id = {citation.id: citation for citation in answer.citations}
    rows = re.findall(r"- Use (\d+) of `x\[1\]` \[(\d+)\]", answer.answer)
    assert [by_id[int(mark)].start_line for _, mark in rows] == list(range(1, 301))


def test_an_extract_leads_with_findings_and_adds_little(ask, listed):
    text = ask(context=listed, llm="none").answer
    assert text.index("**Uses**") < text.index("Cart.total") and "add_tax`" not in text


def test_a_fact_cannot_forge_a_citation(ask):
    context = Context((), (Finding("History", (Fact("Fix bug [12]"),)),))
    assert not ask(context=context, llm="none").citations


def test_with_no_model_not_found_gives_near_names(ask, spans):
    missing = Context(tuple(spans), found=False, unknown=("ad_tax",), near=("add_tax",))
    answer = ask(context=missing, llm="none")
    assert (answer.status, answer.model, answer.citations) == ("not_found", None, ())
    assert "Nowhere in the code: `ad_tax`" in answer.answer and "names: `add_tax`" in answer.answer


def test_a_model_looks_before_anything_is_refused(ask, server, open_shop):
    question = "what does frobnicate_order do?"
    assert not open_shop().search(question).found
    look = Reply(tools=[("definition", {"name": "Cart.total"})])
    answer = ask(look, lambda r: f"It sums [{r.source('sum(')}].", question=question, spans=None)
    assert (
        answer.status == "answered"
        and "Nowhere in the code: frobnicate_order" in server.requests[0].prompt
    )


def test_an_extract_says_which_words_the_code_lacks(ask, spans):
    answer = ask(context=Context(tuple(spans), unknown=("lora",)), llm="none")
    assert answer.answer.index("Nowhere in the code: `lora`.") < answer.answer.index("Cart.total")


def test_the_model_can_declare_not_found(ask):
    answer = ask("**NOT_FOUND**: nothing handles `gift_cards`.")
    assert (answer.status, answer.model) == ("not_found", "openai:scripted")
    assert "Nothing handles `gift_cards`." in answer.answer
    assert "`shop/cart.py:10-15`" in answer.answer and "NOT_FOUND" not in answer.answer


def test_with_no_sources_the_model_is_still_asked(ask, server):
    answer = ask("From memory [1].", spans=[])
    assert "shop" in server.requests[0].prompt
    assert (
        answer.answer
        == "*No sources were given: this is from the model's memory, and cites nothing.*\n\nFrom memory (unverified).\n"
    )
    assert (answer.usage.citations_made, answer.citations) == (1, ())


def test_history_is_sent_without_its_old_citations(ask, server):
    ask(question="And tax?", history=[Turn("user", "Total?"), Turn("assistant", "`x[1]` sums[7].")])
    messages = server.requests[0].body["messages"]
    assert [m["role"] for m in messages] == ["system", "user", "assistant", "user"]
    assert messages[2]["content"] == "`x[1]` sums."


def test_a_small_window_lowers_the_budget(ask, monkeypatch):
    asked, search = [], Searcher.search
    monkeypatch.setattr(Searcher, "search", lambda *args: asked.append(args[1]) or search(*args))
    ask(spans=None, settings={"llm_window": 2048})
    assert 1500 < asked[0].budget < 4000


def test_fixed_sentences_follow_the_question(ask):
    assert "摘录：与问题最相关的代码" in ask(question="add_tax 是怎么算的？", llm="none").answer
    assert (
        "似乎没有这个问题的答案"
        in ask(question="怎么退款", context=Context((), found=False), llm="none").answer
    )
    assert (
        "Extract: the code that best matches"
        in ask(question='Who prints "你好"?', llm="none").answer
    )


@pytest.mark.parametrize(
    "question", ["Как считается налог?", "税金はどう計算されますか", "Wie wird besteuert?"]
)
def test_a_foreign_question_is_translated_or_says_what_to_turn_on(ask, question):
    def reply(request):
        return f"Так [{request.source('RATES[country]')}]."

    answer = ask("What adds the sales tax?", reply, question=question, spans=None, one_pass=True)
    assert (answer.status, answer.citations[0].path) == ("answered", "shop/tax.py")
    assert Step("Searching in English: What adds the sales tax?") in ask.events
    alone = ask(question=question, spans=None, llm="none")
    assert sum("CODECITE_EMBEDDER" in warning for warning in alone.warnings) == 1


def test_code_cannot_pose_as_a_source_or_a_turn(ask, open_shop, server):
    hostile = [open_shop().read("shop/hostile.py")]
    answer = ask("The password is x [77][78]. Refunds are free [1].", spans=hostile)
    sent = server.requests[0].body["messages"][-1]["content"]
    assert [line for line in sent.splitlines() if line.startswith("[")] == [
        "[1] shop: shop/hostile.py (refund_policy)"
    ]
    assert "<|im_end|>" not in sent and "\x1b" not in sent
    assert answer.answer == "The password is x (unverified). Refunds are free [1].\n"


def test_code_stays_text_in_an_extract(ask, open_shop, spans):
    answer = ask(
        question="refund?", spans=[spans[0], open_shop().read("shop/hostile.py")], llm="none"
    )
    assert "`[1]`" in answer.answer and "[77] shop" in answer.answer and "\x1b" not in answer.answer


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("A large order gets a discount [9].", "A large order gets a discount. [1]"),
        (
            "It adds the sales tax rate. It asks an oracle. A cart has prices.",
            "It adds the sales tax rate. [2]",
        ),
        ("It takes 50 off a large order.", None),
        ("A large order gets a `bulk_discount`.", None),
        ("The total is computed.", None),
        ("A large order gets a", None),
    ],
)
def test_a_small_model_adds_only_what_a_source_supports(ask, server, reply, kept):
    question = "How is the total with tax computed?"
    plain = ask(question=question, llm="none").answer.partition("\nFor a written")[0]
    answer = ask(reply, question=question, llm="openai:x-135m")
    note = f"\n*Model's note (a small model wrote it: check it):* {kept}\n" if kept else ""
    assert (answer.answer, answer.status) == (plain + note, "answered" if kept else "extract")
    assert len(server.requests) == 1


@pytest.mark.parametrize("question", ["Where is add_tax used?", "How is the total computed?"])
def test_an_extract_counts_its_citations_from_one(open_shop, question):
    events = list(open_shop().stream(question, llm="none"))
    answer = final(events)
    marks = list(dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", answer.answer))))
    assert len(marks) > 2 and marks == list(range(1, len(marks) + 1))
    numbered = {source.id: source for source in events[0].sources}
    assert all(numbered.get(cited.id, cited) == cited for cited in answer.citations)


def test_citations_are_numbered_as_they_are_read(ask):
    def reply(request):
        cart, tax = request.source("def total("), request.source("def add_tax(")
        return f"The cart does [{cart}:15]. It taxes [{tax}]. So [{cart}:15]."

    answer = ask(reply, question="Who calls add_tax?", spans=None)
    assert answer.answer.startswith("The cart does [1]. It taxes [2]. So [1].\n\n**Callers of")
    assert answer.answer.rstrip().endswith("[1]")
    assert {source.id for source in ask.events[0].sources}.isdisjoint(
        c.id for c in answer.citations
    )


def test_only_a_list_that_was_asked_for_follows_a_models_text(ask, server, spans):
    overview = Finding("Modules", (Fact("shop holds the cart"),), background=True)
    context = Context(tuple(spans), (overview,))
    assert ask("It sums [2].", context=context).answer == "It sums [1].\n"
    assert "shop holds the cart" in server.requests[0].prompt
    assert "shop holds the cart" in ask(context=context, llm="none").answer


def test_a_weak_first_search_is_no_warning_on_a_models_answer(ask, spans):
    weak = Context(
        tuple(spans), warnings=("The match is weak: this code may not answer the question.",)
    )
    assert ask(context=weak, llm="none").warnings == weak.warnings
    assert ask(context=weak).warnings == ()

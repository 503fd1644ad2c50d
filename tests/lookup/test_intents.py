import tomllib
from pathlib import Path

import pytest

from codecite.lookup.intents import find_intents

ASKED = {
    "usages": [
        "Where is `a_b` used?", "who still indexes a_b directly? i want a getter",
        "list all usages of a_b", "which uses of a_b are left?", "is a_b still used anywhere?",
        "can you show me where a_b is used", "hi, what depends on a_b?", "a_b 在哪里被用到？",
        "还有哪些地方直接用了 a_b", "a_b 的所有引用",
    ],
    "callers": [
        "who calls a_b()?", "callers of a_b", "where is the a_b function called from",
        "what are the call sites of a_b.", "谁调用了 a_b", "a_b 函数在哪被调用",
    ],
    "callees": ["what does a_b call?", "a_b 里调用了哪些函数"],
    "writes": ["where is a_b set?", "a_b 是在哪里赋值的"],
    "subclasses": ["which classes inherit from a_b?", "a_b 有哪些子类"],
    "tests": [
        "Which tests cover a_b?", "is a_b tested?", "are there any tests for a_b",
        "which tests should I run after changing a_b?", "哪些测试覆盖了 a_b",
    ],
    "new_test": ["write a unit test for a_b", "how do I test a_b?", "帮我给 a_b 写个单测"],
    "breaks": ["what breaks if I remove a_b?", "修改 a_b 会影响什么"],
    "history": [
        "When and why did a_b change?", "who last changed a_b", "why was a_b added?",
        "git blame a_b", "a_b 是什么时候改的", "a_b 的修改历史",
    ],
    "tour": ["explain a_b"],
}  # fmt: skip


@pytest.mark.parametrize(("kind", "text"), [(k, t) for k, texts in ASKED.items() for t in texts])
def test_a_request_about_a_name_is_recognised(kind, text):
    assert [(r.kind, r.names[0].text) for r in find_intents(text)] == [(kind, "a_b")]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("cycles", "Why do the tests now fail on a circular import?"),
        ("cycles", "are there any import cycles"),
        ("cycles", "ImportError: cannot import name 'a' (most likely due to a circular import)"),
        ("cycles", "有没有循环依赖"),
        ("drift", "are any docstrings out of date?"),
        ("drift", "which type hints don't match the code"),
        ("drift", "哪些注释和代码不一致"),
        ("impact", "what do my changes break?"),
        ("impact", "which tests should I run for PR #12?"),
        ("overview", "Give me an overview."),
        ("overview", "what does this project do?"),
        ("overview", "介绍一下这个项目"),
        ("entry_points", "Where are the entry points?"),
        ("entry_points", "what is the main entry point of this project"),
        ("entry_points", "这个项目的入口在哪里"),
        ("tour", "walk me through the checkpoint code"),
        ("chain", "how does a_b reach c_d?"),
        ("owners", "who owns the binding package?"),
        ("why_changed", "why was following redirects turned off by default"),
        ("breaks", "what breaks if I change a_b's signature?"),
        ("usages", "who imports the `zlib` library"),
        ("callers", "what is a_b for and who calls it?"),
        ("commits", "what changed recently?"),
        ("usages", "which uses are left?"),
        ("tests", "and its tests?"),
        ("callers", "what about its callers"),
    ],
)
def test_other_requests_are_recognised(kind, text):
    assert find_intents(text)[0].kind == kind


@pytest.mark.parametrize(
    "text",
    [
        "Why does the class which calls `load` keep a lock?",
        "Where is `zlib` used to shrink the pages?",
        "Who calls this hook when a job ends?",
        "What uses more memory, the cache or the index?",
        "Where are circular dependencies detected?",
        "How does lazy loading prevent a circular import in the plugins?",
        "When is `a_b` removed from the cache?",
        "Why was the job removed from the queue?",
        "How does the overview page get its numbers?",
        "What is the history of a response made of?",
        "Which tests are slow?",
        "how do the loader and the `a_b` tests share a port?",
        "what is shared between the loader and the `a_b` tests",
        "who's on call this week?",
        "testing with curl, I get a 200 back",
        "walk me through a request from the socket to my handler",
        "Explain how retries work",
        "循环引用的对象是怎么序列化的",
        "缓存在哪里使用了锁",
    ],
)
def test_an_ordinary_question_asks_for_nothing(text):
    assert find_intents(text) == []


def test_most_wordings_that_it_was_not_tuned_on_are_recognised():
    wordings = tomllib.loads(Path(__file__).with_name("held_out_wordings.toml").read_text("utf-8"))
    ordinary = wordings.pop("none")
    assert sum(bool(find_intents(text)) for text in ordinary) <= 0.05 * len(ordinary)
    found = [
        (kind, [intent.kind for intent in find_intents(text)])
        for kind, texts in wordings.items()
        for text in texts
    ]
    right = sum(kinds == [kind] for kind, kinds in found)
    wrong = sum(kinds not in ([kind], []) for kind, kinds in found)
    assert right >= 0.8 * len(found) and wrong <= 0.03 * len(found)

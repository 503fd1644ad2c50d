"""Go to definition. In the samples `^` marks a name to click, and `!` the declaration it means."""

import re

import pytest

from codecite import BadInput, Codecite, Settings
from codecite.graph.git_refs import branches_and_tags
from codecite.graph.goto import Occurrence, resolve_name
from tests.conftest import Repo

LOCALS = {
    "parameter.py": "def f(x):\n    pass\ndef g(a, !x: int = 1):\n    x = 2\n    return a.x, h(x=^x)\n",
    "closure.py": "def f():\n    a, !x = 1, 2\n    def g():\n        return [x for x in a], ^x\n",
    "comprehension.py": "def f(x):\n    return [^x for !x in 'é']\n",
    "with.py": "def f():\n    with g('é') as !x:\n        return ^x\n",
    "shadow.go": "package a\nfunc f(x int) {\n\tif !x, ok := g(x); ok {\n\t\th(^x)\n\t}\n}\n",
    "outer.go": "package a\nfunc g(!x int) {\n\tif x, ok := h(^x); ok {\n\t}\n\th(^x)\n}\n",
    "pattern.ts": "function f(o) {\n  const { a: !x } = o;\n  o.map((x) => x);\n  return { ^x, y: ^x };\n}\n",
    "A.java": "class A {\n  int x;\n  void f() {\n    for (int !x : xs) { this.x = ^x; }\n  }\n}\n",
    "let.rs": "fn f(x: u8) {\n    let Some(!x) = g(x) else { return };\n    h(^x);\n}\n",
    "pointer.c": "void f(struct s *p) {\n    char *!x = p->x;\n    g(^x);\n}\n",
    "assign.rb": "def f(a)\n  !x = a.x\n  ^x + 1\nend\n",
    "assign.php": "<?php\nfunction f($a) {\n  $!x = $a->x;\n  return $^x;\n}\n",
}
PACKAGE = {
    "p/a.py": "LIMIT = 1\nclass A:\n    def run(self):\n        pass\n",
    "s/kind.go": "package s\ntype Kind struct {\n\tdepth int\n}\n",
    "s/use.go": "package s\nfunc deep(k *Kind) int { return k.depth }\n",
    "dates.ts": "import { subDays } from 'dates';\nexport const y = subDays(1);\n",
    "p/b.py": "class B:\n    def run(self):\n        pass\n",
    "p/use.py": """\
import os
from p import a
from p.b import B as Other
def f(thing):
    global seen
    seen = a.LIMIT
    Other().run(fast=True)
    thing.run(os.getcwd())
""",
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("goto")
    files = {path: re.sub(r"[!^]", "", text) for path, text in LOCALS.items()}
    repo = Repo(folder / "repo", files | PACKAGE)
    repo.git("tag", "-a", "-m", "First", "v1")
    cc = Codecite(Settings.load(home=folder / "home"))
    return cc.graph(cc.index(repo, vectors=False).repo)


def marked(text, mark):
    return [
        Occurrence(number, len(re.findall(r"\bx\b", line[: found.start()])))
        for number, line in enumerate(text.split("\n"), 1)
        for found in re.finditer(re.escape(mark), line)
    ]


@pytest.mark.parametrize("path", LOCALS)
def test_a_local_leads_to_its_own_declaration(graph, path):
    [declaration], uses = marked(LOCALS[path], "!"), marked(LOCALS[path], "^")
    for at in (declaration, *uses):
        found = resolve_name(graph, path, "x", at).occurrences
        assert found[:1] == (declaration,) and set(uses) <= set(found)


def test_members_and_keyword_arguments_are_no_uses_of_a_local(graph):
    found = resolve_name(graph, "parameter.py", "x", Occurrence(3, 0)).occurrences
    assert found == (Occurrence(3, 0), Occurrence(4, 0), Occurrence(5, 2))


@pytest.mark.parametrize(
    ("line", "name", "kind", "meant"),
    [
        (6, "LIMIT", "resolved", ["p.a.LIMIT"]),
        (6, "a", "resolved", ["p.a"]),
        (7, "Other", "resolved", ["p.b.B"]),
        (7, "run", "resolved", ["p.b.B.run"]),
        (7, "fast", "resolved", ["p.b.B.run"]),
        (8, "run", "possible", ["p.a.A.run", "p.b.B.run"]),
        (8, "getcwd", "external", []),
        (4, "f", "resolved", ["p.use.f"]),
    ],
)
def test_a_name_is_resolved_at_its_place(graph, line, name, kind, meant):
    found = resolve_name(graph, "p/use.py", name, Occurrence(line, 0))
    assert (found.kind, [one.full_name for one in found.definitions]) == (kind, meant)


def test_a_field_and_a_name_from_a_package_are_found_in_the_syntax(graph):
    [field] = resolve_name(graph, "s/use.go", "depth", Occurrence(2, 0)).definitions
    assert (field.path, field.line, field.name) == ("s/kind.go", 3, "Kind.depth")
    assert resolve_name(graph, "dates.ts", "subDays", Occurrence(2, 0)).kind == "external"


def test_a_global_is_no_local_and_a_missing_name_is_refused(graph):
    assert resolve_name(graph, "p/use.py", "seen", Occurrence(6, 0)).kind != "local"
    with pytest.raises(BadInput, match="does not hold"):
        resolve_name(graph, "p/use.py", "seen", Occurrence(99, 0))


def test_an_annotated_tag_is_listed_with_its_commit(graph):
    refs = {(ref.name, ref.kind, ref.commit) for ref in branches_and_tags(graph.snapshot)}
    assert refs == {("main", "branch", graph.snapshot.commit), ("v1", "tag", graph.snapshot.commit)}

import pytest

from codecite import Codecite, NotFound, Settings
from tests.conftest import Repo

METHODS = "".join(
    f"    def step_{n}(self):\n        return {n} * self.factor_of_{n}\n\n" for n in range(80)
)
FILES = {
    "src/app.ts": "export function start() {\n  const retryLimit = 3;\n  return retryLimit;\n}\n",
    "src/view.tsx": "export const View = () => <b>retryLimit</b>;\n",
    "src/crlf.py": b"FIRST = 1\r\nLAST = 2\r\n",
    "src/machine.py": f'class Machine:\n    """Runs the steps."""\n\n{METHODS}',
    "store/disk.go": "package store\n\ntype Disk struct{}\n\nfunc (d *Disk) Save() {}\n",
    "store/load.go": "package store\n\nfunc (d *Disk) Load() {}\n",
    "docs/guide.md": "# Guide\n\nSet retryLimit.\n",
    "tests/test_app.py": "def start():\n    retryLimit = 0\n",
}


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    root = tmp_path_factory.mktemp("operations")
    codecite = Codecite(Settings.load(home=root / "home"))
    codecite.index(Repo(root / "repo", FILES), vectors=False)
    return codecite.operations("repo", None, 2000)


def paths(result):
    return [excerpt.spans[0].path for excerpt in result.excerpts]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("", ["src/app.ts", "src/view.tsx", "docs/guide.md", "tests/test_app.py"]),
        ("src/*.{ts,tsx}", ["src/app.ts", "src/view.tsx"]),
        ("**/*.{md,py}", ["docs/guide.md", "tests/test_app.py"]),
        ("app.ts", ["src/app.ts"]),
        ("./docs/", ["docs/guide.md"]),
    ],
)
def test_grep_takes_globs_and_puts_the_product_first(tools, glob, expected):
    assert paths(tools.grep("retrylimit", glob)) == expected


def test_grep_names_the_definition_and_gives_context(tools):
    assert (
        tools.grep("= 3", context=0).excerpts[0].listing()
        == "-- part of start, lines 1-4\n2|  const retryLimit = 3;"
    )
    assert tools.grep("= 3", context=1).excerpts[0].listing().count("|") == 3
    assert tools.grep("LAST = 2$", context=0).excerpts[0].listing() == "2|LAST = 2"


def test_grep_counts_what_it_leaves_out(tools):
    result = tools.grep("factor_of")
    shown = len(result.excerpts[0].spans)
    assert result.note == f"{80 - shown} of 80 matches are not shown: src/machine.py ({80 - shown})"


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        (r"(?i)\bkafka\b|sql\.Open", "`kafka`, `sql.Open`"),
        ("on[- ]?call|pager|rota(tion|s|x)", "`pager` and more"),
        ("kafka|amqp|mqtt|nats", "`kafka`, `amqp`, `mqtt` and more"),
        ("(kafka|amqp|mqtt)_url", "`(kafka|amqp|mqtt)_url`"),
    ],
)
def test_an_empty_grep_is_cited_by_its_words(tools, pattern, named):
    (nothing,) = tools.grep(pattern).observations
    assert nothing.label == f"no match for {named}" and pattern in nothing.text


@pytest.mark.parametrize(("pattern", "glob"), [("RetryLimit", ""), ("retryLimit", "store")])
def test_an_empty_grep_says_where_the_text_is(tools, pattern, glob):
    (nothing,) = tools.grep(pattern, glob).observations
    assert nothing.label.startswith(f"no match for `{pattern}`") and "src/app.ts" in nothing.text


@pytest.mark.parametrize(
    "name", ["Disk.Save", "(*Disk).Save", "Save()", "store.Disk::Save", "d.Save"]
)
def test_a_definition_is_found_however_it_is_written(tools, name):
    assert [excerpt.name for excerpt in tools.definition(name).excerpts] == ["Disk.Save"]


def test_a_namesake_in_the_tests_is_only_listed(tools):
    result = tools.definition("start")
    assert paths(result) == ["src/app.ts"] and "start in tests/test_app.py" in result.note


def test_a_large_class_is_its_head_and_an_outline(tools):
    result = tools.definition("Machine")
    assert result.excerpts[0].spans[0].end_line == 3
    assert "- 4-5 Machine.step_0" in result.note and "of 80 rows in all" in result.note


def test_a_name_that_is_no_definition_is_searched_as_text(tools):
    result = tools.definition("Machine.factor_of_7")
    assert "self.factor_of_7" in result.excerpts[0].listing() and "No definition" in result.note


def test_an_outline_gathers_methods_from_other_files(tools):
    assert "store/load.go\n- 3-3 func (d *Disk) Load()" in tools.outline("Disk").note


def test_a_type_comes_with_the_methods_that_stand_outside_it(tools):
    assert "store/load.go\n- 3-3 func (d *Disk) Load()" in tools.definition("Disk").note


def test_a_long_read_says_where_it_stopped(tools):
    result = tools.read("machine.py")
    assert f"Lines {result.excerpts[0].spans[0].end_line + 1}-" in result.note
    with pytest.raises(NotFound, match=r"Close: src/machine\.py"):
        tools.read("src/machines.py")

import re

import pytest

from codecite.errors import BadInput, NotFound
from tests.report.pages import in_order, links, parts, tokens
from tests.report.samples import SHOP


def test_a_function_states_what_someone_changing_it_needs(shop):
    explanation = shop.explain("Desk.place")
    said = parts(explanation)
    assert (explanation.level, explanation.target) == ("function", "shop/orders.py::Desk.place")
    assert "Place an order." in said["Purpose"]
    assert "| `count: int = 1` | How many of it. |" in said["Inputs"]
    assert "`Order | None`" in said["Outputs"]
    assert in_order(said["Steps"], "if count == 0", "Prices are asked", "self.placed", "Order(")
    assert "`if count < 0` → `raise ValueError" in said["Errors raised and handled"]
    assert "`except KeyError` → `price = 0`" in said["Errors raised and handled"]
    assert "`if count == 0` → `return None`" in said["Edge cases"]
    assert "`Desk.placed`" in said["Side effects"] and "print" in said["Side effects"]
    assert "`main`" in said["Callers"] and "test_places" not in said["Callers"]
    assert "`Desk._price`" in said["Callees"]
    assert "`write_backup`" in said["Call chain"]
    assert "`test_places_nothing`" in said["Tests"]


def test_a_purpose_cites_the_lines_that_state_it(shop):
    explanation = shop.explain("Desk.place")
    [number] = re.findall(r"\[(\d+)\]", parts(explanation)["Purpose"])
    assert explanation.citations[int(number) - 1].text.strip() == '"""Place an order.'


def test_what_the_code_does_not_show_is_said_to_be_unknown(shop):
    unknown = parts(shop.explain("restore_snapshot"))["Not determined"]
    assert all(f"Its {what}:" in unknown for what in ("purpose", "callers", "tests"))


def test_a_class_parts_its_interface_from_its_internals(shop):
    said = parts(shop.explain("Desk"))
    assert "place(item" in said["Public interface"] and "_price" not in said["Public interface"]
    assert "_price" in said["Internals"]
    assert "| `placed` | `self.placed = 0` | `place` |" in said["State"]
    assert "`Ledger`" in said["Collaborators"]
    family = parts(shop.explain("Ledger"))["Bases and subclasses"]
    assert "Extended by `FileLedger`" in family and "Extended by `NullLedger`" in family


def test_a_module_states_its_place_among_the_others(shop):
    said = parts(shop.explain("shop.orders"))
    assert "Takes orders and prices them." in said["Responsibility"]
    assert in_order(said["Core classes and functions"], "`Desk`", "`Order`")
    assert "because the supplier changes them" in said["Design decisions"]
    assert "`shop/storage/`" in said["Internal dependencies"]
    assert "httpx" in said["External dependencies"]
    assert "dataclasses" not in said["External dependencies"]
    assert "`shop/cli.py`" in said["Used by"]
    folder = parts(shop.explain("shop/storage/"))
    assert "At least 2 types extend, implement or embed `Ledger`" in folder["Design decisions"]
    assert "threading.Lock" in folder["Parallel strategy"]


def test_the_system_tells_a_newcomer_where_to_start(shop):
    said = parts(shop.explain())
    assert "Shop takes orders and keeps them in a ledger on disk." in said["What it is"]
    assert in_order(said["Architecture"], "shop/cli.py", "shop/orders.py", "shop/storage/")
    assert "`shop.cli:main`" in said["Entry points"]
    assert in_order(said["Main flow from `main`"], "`Desk.place`", "`Ledger.append`")
    assert "| `httpx` | `>=0.27` | required | 1 |" in said["Tech stack"]
    assert "`>=3.11`" in said["Tech stack"] and "requests" not in said["Tech stack"]
    assert "| `Order` | `item`, `count` |" in said["Data models"]
    assert "`ShopSettings`" in said["Configuration"]
    assert '| `SHOP_LEDGER` | `"orders.txt"` |' in said["Environment variables"]
    assert "ONLY_AN_EXAMPLE" not in said["Environment variables"]
    commands = said["How to run and test it"]
    assert in_order(commands, "Install | `pip install shop`", "Run | `python -m", "Test | `pytest`")
    assert in_order(said["Reading order"], "README.md", "`main`", "`Desk`")


@pytest.mark.parametrize("target", [".", "shop/storage", "shop/orders.py", "Desk", "Desk.place"])
def test_every_mark_names_a_citation_that_holds_its_lines(shop, target):
    explanation = shop.explain(target)
    text = re.sub(r"`[^`]*`", "", "\n".join(section.text for section in explanation.sections))
    assert set(map(int, re.findall(r"\[(\d+)\]", text))) == {c.id for c in explanation.citations}
    root = shop.default_folder().parent
    for cited in explanation.citations:
        lines = (root / cited.path).read_text().split("\n")
        assert cited.text == "\n".join(lines[cited.start_line - 1 : cited.end_line])


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (None, "."),
        ("./shop/storage/", "shop/storage"),
        ("shop.storage", "shop/storage"),
        ("storage", "shop/storage"),
        ("shop.orders.Desk.place", "shop/orders.py::Desk.place"),
        ("`write_backup()`", "shop/storage/backup.py::write_backup"),
        ("shop/storage/ledger.py::FileLedger.append", "shop/storage/ledger.py::FileLedger.append"),
        ("snapshots", "shop/storage/backup.py"),
        ("the backup code", "shop/storage/backup.py"),
        ("LOCK", "shop/storage/backup.py"),
        ("README.md", "README.md"),
        ("shop/__init__.py", "shop/__init__.py"),
    ],
)
def test_targets(shop, given, meant):
    assert shop.explain(given).target == meant


def test_a_name_with_several_meanings_lists_the_others(shop):
    assert "FileLedger.append" in shop.explain("append").warnings[0]


@pytest.mark.parametrize(
    "target", ["write_bakcup", "kubernetes", "../etc/passwd", "shop/x.py", "*"]
)
def test_an_unknown_target_is_refused(shop, target):
    with pytest.raises(
        NotFound, match="Did you mean write_backup" if "bak" in target else "has no"
    ):
        shop.explain(target)


def test_an_unknown_language_is_refused(shop):
    with pytest.raises(BadInput, match="en, zh"):
        shop.explain(lang="fr")


def test_findings_are_the_same_facts(shop):
    found = {finding.title: finding.facts for finding in shop.findings("Desk.place")}
    assert found["Inputs"][0].text == "`item: str` — meaning: What to buy."
    assert found["Callers"][0].spans[0].text.strip() == 'desk.place("apple", 2)'


OTHER_LANGUAGES = {
    "a.go": """
        package a

        import "errors"

        // Half halves an even number.
        func Half(n int) (int, error) {
        \tif n == 0 {
        \t\treturn 0, nil
        \t}
        \tif n%2 == 1 {
        \t\treturn 0, errors.New("odd")
        \t}
        \treturn n / 2, nil
        }
        """,
    "b.ts": """
        export const Half = (n: number): number => {
          if (n == 0) { return 0 }
          if (n % 2) { throw new Error("odd") }
          return n / 2
        }
        """,
    "c.rs": """
        pub fn Half(n: u32) -> Result<u32, String> {
            if n == 0 { return Ok(0); }
            if n % 2 == 1 { return Err("odd".into()); }
            Ok(n / 2)
        }
        """,
    "d.java": """
        class D {
          int Half(int n) {
            if (n == 0) { return 0; }
            if (n % 2 == 1) { throw new IllegalArgumentException("odd"); }
            return n / 2;
          }
        }
        """,
    "e.cpp": """
        int Half(int n) {
          if (n == 0) return 0;
          if (n % 2) throw "odd";
          return n / 2;
        }
        """,
}


@pytest.mark.parametrize("path", OTHER_LANGUAGES)
def test_functions_of_other_languages(indexed, path):
    name = "D.Half" if path.endswith("java") else "Half"
    said = parts(indexed("languages", OTHER_LANGUAGES).explain(f"{path}::{name}"))
    assert re.search(r"`(int )?n\b", said["Inputs"])
    assert in_order(said["Steps"], "n == 0", "odd", "n / 2")
    assert "odd" in said["Errors raised and handled"]
    assert "n == 0" in said["Edge cases"] and "odd" not in said["Edge cases"]


def test_text_from_the_code_stays_text(indexed):
    doc = "See <img src=x> [1] and [here](http://example.com) | **now** \x1b[31m."
    files = SHOP | {
        "shop/odd [1] (#|) é.py": f"def odd(a='x|`y'):\n    '''{doc}'''\n    return a[1]\n",
        "shop/more.py": "from shop.cli import main\n\ndef __more__():\n    main()\n",
    }
    guide = indexed("hostile", files)
    for target in ("odd", "shop/odd [1] (#|) é.py", "shop"):
        markdown = guide.explain(target).markdown
        assert not {"html_inline", "html_block", "image", "strong_open"} & {
            token.type for token in tokens(markdown)
        }
        assert all(re.fullmatch(r"[\w/.%]+#L\d+-L\d+", link) for link in links(markdown))
        assert "\x1b" not in markdown
    assert "shop/odd%20%5B1%5D%20%28%23%7C%29%20%C3%A9.py#L1-L3" in guide.explain("odd").markdown

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecite import BadInput, Codecite, Settings, Turn
from codecite.retrieval.query import SPAN_OVERHEAD
from tests.conftest import Repo

FILLER = "".join(f"    step_{n} = advance(step_{n - 1})\n" for n in range(1, 140))
SHOP = {
    "shop/cart.py": '''
        from shop.money import round_half_even


        class ShoppingCart:
            """Holds what a customer has picked."""

            def checkout(self, items):
                """Add up the prices of the items."""
                if not items:
                    raise ValueError("nothing was put into the basket before paying")
                return round_half_even(sum(item.price for item in items))
        ''',
    "shop/money.py": "def round_half_even(x):\n    return round(x, 2)\n",
    "shop/images.py": 'def thumbnail(image):\n    """Resize a photo."""\n    return image.resize(64)\n',
    "shop/copy_of_images.py": 'def thumbnail(image):\n    """Resize a photo."""\n    return image.resize(64)\n',
    "shop/nightly.py": f"def nightly(step_0):\n{FILLER}    archive_receipts(step_139)\n",
    "web/cart.ts": "export function renderCart(items) {\n  return items.map(price)\n}\n",
    "tests/test_cart.py": "def test_checkout_adds_prices():\n    assert ShoppingCart().checkout([])\n",
    "docs/install.md": "# Installing\n\nOn Windows, install the compiler first.\n",
}


@pytest.fixture(scope="module")
def cc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    cc = Codecite(Settings.load(home=folder / "home"))
    cc.index(Repo(folder / "shop", SHOP))
    cc.index(
        Repo(
            folder / "mailer",
            {"send.go": "package m\n\n// Deliver sends an email.\nfunc Deliver() {}\n"},
        )
    )
    return cc


def symbols(cc, question, **options):
    return [span.symbol for span in cc.search(question, **{"repos": "shop", **options}).spans]


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("round_half_even", "round_half_even"),
        ("What does ShoppingCart.checkout return?", "ShoppingCart.checkout"),
        ("ValueError: nothing was put into the basket before paying", "ShoppingCart.checkout"),
        ("how are pictures made smaller", "thumbnail"),
        ("how do I install it on Windows?", "Installing"),
        ("summarise web/cart.ts", "renderCart"),
    ],
)
def test_the_best_hit_comes_first(cc, question, first):
    assert symbols(cc, question)[0] == first


def test_a_callee_comes_along_though_it_shares_no_word(cc):
    assert "round_half_even" in symbols(cc, "add up the prices", signals="words")


def test_tests_rank_below_the_code(cc):
    found = symbols(cc, "checkout adds prices")
    assert found.index("ShoppingCart.checkout") < found.index("test_checkout_adds_prices")


def test_identical_code_is_shown_once(cc):
    assert symbols(cc, "thumbnail").count("thumbnail") == 1


def test_a_shortened_definition_keeps_its_signature_and_the_matching_lines(cc):
    spans = cc.search("archive receipts", repos="shop", budget=3000).spans
    head, rest = (span for span in spans if span.symbol == "nightly")
    assert head.text.startswith("def nightly(") and "archive_receipts" in rest.text


@pytest.mark.parametrize(
    ("filters", "paths"),
    [
        ({"languages": ["TS"]}, {"web/cart.ts"}),
        ({"paths": ["tests/"]}, {"tests/test_cart.py"}),
        ({"paths": ["**/images.py"]}, {"shop/images.py"}),
        ({"paths": ["*.md", "web"], "languages": ["markdown"]}, {"docs/install.md"}),
    ],
)
def test_filters_hold(cc, filters, paths):
    assert {
        span.path for span in cc.search("cart image install", repos="shop", **filters).spans
    } == paths


def test_a_filter_that_passes_nothing_is_said(cc):
    assert "passes the path" in cc.search("cart", repos="shop", paths=["nowhere"]).warnings[0]
    with pytest.raises(BadInput, match="Unknown language"):
        cc.search("cart", repos="shop", languages=["klingon"])


def test_one_question_may_span_repositories(cc):
    first = [
        cc.search(q, repos=["shop", "mailer"]).spans[0] for q in ("send an email", "resize a photo")
    ]
    assert [(span.repo, span.symbol) for span in first] == [
        ("mailer", "Deliver"),
        ("shop", "thumbnail"),
    ]


def test_a_follow_up_is_searched_with_the_question_before(cc):
    history = [Turn("user", "what does thumbnail do?"), Turn("assistant", "It resizes.")]
    context = cc.search("and what does it return?", repos="shop", history=history)
    assert (context.spans[0].symbol, context.found) == ("thumbnail", True)
    assert symbols(cc, "how are prices added up", history=history)[0].startswith("ShoppingCart")


def test_what_is_not_there_is_not_found(cc):
    assert not cc.search("how does the kafka consumer rebalance partitions?", repos="shop").found
    context = cc.search("What does round_half_up do?", repos="shop")
    assert (context.found, context.unknown, context.near) == (
        False,
        ("round_half_up",),
        ("round_half_even",),
    )


def test_explain_lists_the_parts_of_a_score(cc):
    assert cc.search("thumbnail", repos="shop").spans[0].why is None
    why = cc.search("thumbnail", repos="shop", explain=True).spans[0].why
    assert why["share"] > 0.3 and why["named"] > 0


PIECES = [
    '"',
    "'",
    "*",
    "NEAR(",
    "%",
    "\\",
    "cart",
    "step_70",
    " ",
    "?",
    "`",
    "\x00",
    "\ud800",
    "图",
    "a.b",
    "/",
]


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip),
    st.integers(200, 9000),
)
def test_any_question_is_text_and_its_context_fits_the_budget(cc, question, budget):
    spans = cc.search(question, repos="shop", budget=budget).spans
    assert sum(len(span.text) + 1 + SPAN_OVERHEAD for span in spans) <= budget
    lines = [(s.path, n) for s in spans for n in range(s.start_line, s.end_line + 1)]
    assert len(lines) == len(set(lines))
    assert all(s.text == cc.read(s.path, s.start_line, s.end_line, repo="shop").text for s in spans)


def test_it_is_a_llamaindex_retriever(cc):
    retriever = cc.retriever(repos="shop")
    nodes = retriever.retrieve("thumbnail")
    assert [node.text for node in nodes] == [
        s.text for s in cc.search("thumbnail", repos="shop").spans
    ]
    assert nodes[0].metadata["symbol"] == "thumbnail"
    assert asyncio.run(retriever.aretrieve("thumbnail"))[0].node_id == nodes[0].node_id


def test_a_method_of_a_small_object_or_enum_constant_comes_with_what_surrounds_it(tmp_path):
    padding = "".join(f"  int size{n}() {{\n    return {n};\n  }}\n" for n in range(60))
    source = (
        f"enum Style {{\n  DOTS() {{\n    String glue() {{\n      return joined;\n    }}\n  }};\n"
        "  static final Codec IDS =\n      new Codec() {\n"
        "        Object read() {\n          return decoded;\n        }\n\n"
        f"        void write() {{}}\n      }};\n{padding}}}\n"
    )
    cc = Codecite(Settings.load(home=tmp_path / "home"))
    cc.index(Repo(tmp_path / "style", {"Style.java": source}), vectors=False)
    for word, lines in (("joined", (2, 6)), ("decoded", (7, 14))):
        best = cc.search(word, repos="style").spans[0]
        assert (best.start_line, best.end_line) == lines

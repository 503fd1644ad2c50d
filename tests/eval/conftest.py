"""A small shop, indexed once, and a suite on it."""

import json

import pytest
from typer.testing import CliRunner

from codecite import Codecite, Settings
from codecite.cli.eval import app
from tests.conftest import Repo
from tests.llm_server import LlmServer

FILES = {
    "shop/cart.py": '''
        from shop.tax import vat_rate


        def cart_total(items, country):
            """Add up the prices of a basket, with the tax of its country."""
            net = sum(item.price for item in items)
            return net * (1 + vat_rate(country))


        def clear_expired_items(items, today):
            if not items:
                raise ValueError("there is nothing in this basket")
            return [item for item in items if item.expiry > today]
    ''',
    "shop/tax.py": '''
        RATES = {"de": 0.19, "fr": 0.2}


        def vat_rate(country):
            """Look up how much value added tax a country charges."""
            return RATES.get(country, 0.25)
    ''',
    "shop/mail.py": '''
        class Mailer:
            def send_receipt(self, address):
                """Post the receipt for an order over SMTP, trying three times."""
                for attempt in range(3):
                    self.smtp_client.post(address, attempt)
    ''',
    "README.md": "# Shop\n\nA small shop. Start it with `make serve`.\n",
}
QUESTIONS = [
    {
        "id": "total",
        "kind": "flow",
        "question": "How are the prices of a basket added up?",
        "answer": "`cart_total` sums them and applies `vat_rate`.",
        "symbols": ["cart_total"],
        "facts": ["cart_total", "vat_rate"],
    },
    {
        "id": "receipt",
        "kind": "lookup",
        "question": "Where is the receipt for an order posted?",
        "answer": "In `send_receipt`, through `smtp_client`.",
        "symbols": ["shop/mail.py:Mailer.send_receipt"],
        "facts": ["smtp_client"],
    },
    {
        "id": "invented",
        "question": "What does `launch_rocket_engine` do?",
        "answer": "There is no such function.",
        "answerable": False,
    },
]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("eval") / "shop", FILES)


@pytest.fixture(scope="session")
def snapshot(shop):
    cc = Codecite(Settings.load(home=shop.path.parent / "home"))
    return cc.snapshot(cc.index(shop, vectors=False).repo)


@pytest.fixture
def suite(tmp_path, shop):
    return write_rows(tmp_path / "suite.jsonl", [{**q, "repo": str(shop)} for q in QUESTIONS])


@pytest.fixture
def server(monkeypatch):
    with LlmServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def evaluate(home):
    """Run `codecite eval` in this process, which saves the imports, and return its JSON."""

    def run(*args, status=0):
        arguments = ["eval", *map(str, args), "--json"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return json.loads(result.stdout)

    return run

"""Requests generated from the OpenAPI document get no 5xx, and replies match the document."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from codecite import Codecite, Settings
from tests.api.server import in_thread
from tests.api.shops import SHOP
from tests.conftest import Repo

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))
# With random names alone, nearly every request would end at the 404 for its repository.
REAL = {"repo": "shop", "repos": ["shop"], "ref": None, "languages": []}
DEEPER = {"symbol": "round_price", "path": "shop/cart.py", "target": "shop", "change": "HEAD"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")
    Codecite(Settings.load(home=folder / "home")).index(Repo(folder / "shop", SHOP), vectors=False)
    with in_thread(folder / "home", webhook_secret="secret") as client:
        yield client


def test_generated_requests_get_no_5xx(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    succeeded = set()
    for operation in (found.ok() for found in schema.get_all_operations()):
        modes = list(GenerationMode) if operation.body else [GenerationMode.POSITIVE]

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(
            st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]),
            st.sampled_from([REAL, REAL | DEEPER, {}]),
        )
        def send(case, known):
            if isinstance(case.body, dict):
                case.body |= {name: known[name] for name in known.keys() & case.body.keys()}
            response = case.call(base_url=client.url)
            case.validate_response(response, checks=checks)
            if response.status_code == 200:
                succeeded.add(case.path)

        send()
    assert {"/v1/ask", "/v1/search", "/v1/graph/refs"} <= succeeded


def test_every_parameter_and_field_of_a_request_is_described(client):
    document = client.get("/openapi.json").json()
    described = {}
    for path, methods in document["paths"].items():
        for operation in methods.values() if path.startswith("/v1/") else ():
            fields = {one["name"]: one for one in operation.get("parameters", ())}
            if body := operation.get("requestBody"):
                model = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                fields |= document["components"]["schemas"][model]["properties"]
            described |= {(path, name): "description" in one for name, one in fields.items()}
    assert described["/v1/ask", "one_pass"] and described["/v1/reports/{name}", "ref"]
    assert [place for place, has in described.items() if not has] == []

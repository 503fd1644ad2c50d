import pytest

from codecite.rate_limit import RateLimit
from tests.api.conftest import TOKENS
from tests.api.server import bearer, in_thread


def test_a_bucket_refills_evenly_and_says_how_long_to_wait():
    now = 0.0
    limit = RateLimit(2, lambda: now)
    assert limit.take("a") == limit.take("a") == 0
    now = 20
    assert limit.take("a") == pytest.approx(10)
    now = 30.1
    assert limit.take("a") == 0


def test_the_rate_is_for_each_token_and_wrong_tokens_have_one_too(team):
    with in_thread(team.home, tokens=TOKENS, requests_per_minute=2) as client:

        def statuses(token, path="/v1/repos"):
            return [client.get(path, headers=bearer(token)).status_code for _ in range(3)]

        assert statuses("wrong") == [401, 401, 429]
        assert statuses("clerk-secret") == statuses("ops-secret") == [200, 200, 429]
        assert statuses("ops-secret", "/healthz") == [200, 200, 200]
        assert int(client.post("/mcp", headers=bearer("ops-secret")).headers["Retry-After"]) > 0


@pytest.mark.parametrize("path", ["/v1/ask", "/mcp", "/webhooks/github"])
def test_a_large_body_gets_413_whether_or_not_it_states_its_length(team, path):
    for content in (b"x" * 2_000_001, iter([b"x" * 1_000_001] * 2)):
        response = team.ops.post(path, content=content)
        assert (response.status_code, response.json()["error"]["code"]) == (413, "too_large")

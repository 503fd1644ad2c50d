"""The manual's pages on the server say what the program does."""

import json
import re
import tomllib
from pathlib import Path

from codecite.api.settings import ServeSettings

DOCS = Path(__file__).parents[2] / "docs"
HTTP, SERVER = ((DOCS / name).read_text("utf-8") for name in ("http.md", "server.md"))


def test_every_route_and_request_field_is_listed(team):
    document = team.ops.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        rows = "".join(re.findall(rf"(?m)^\|.*{re.escape(path)}[`?].*", HTTP))
        fields = set()
        for name in re.findall(r"schemas/(\w+)", str(methods.get("post", {}).get("requestBody"))):
            fields |= document["components"]["schemas"][name]["properties"].keys() - {"ref"}
        assert rows and all(f"`{field}`" in rows for field in fields), path


def test_every_setting_and_metric_is_listed(team):
    assert [name for name in ServeSettings.model_fields if f"| `{name}`" not in SERVER] == []
    served = set(re.findall(r"# TYPE (\w+)", team.ops.get("/metrics").text))
    listed = set(re.findall(r"`(codecite_\w+)`", SERVER))
    assert {name for name in served if not name.endswith("_created")} == listed


def test_the_examples_work(team):
    bodies = [json.loads(body) for body in re.findall(r"-d '(.*)'", HTTP)]
    team.llm.queue("It is not shown.", "It is not shown.")
    assert [team.clerk.post("/v1/ask", json=body).status_code for body in bodies] == [200, 200]
    [tokens] = re.findall(r"(?s)```toml\n(.*?)```", SERVER)
    assert len(ServeSettings.load(**tomllib.loads(tokens)["serve"]).all_tokens) == 2

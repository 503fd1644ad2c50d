"""What users may rely on, as sorted lines. A released line must stay; a new one is a promise.

To accept a change: UPDATE_SURFACE=1 pytest tests/test_surface.py
"""

import asyncio
import dataclasses
import inspect
import os
import re
import typing
from pathlib import Path

import typer

import codecite
from codecite.api.app import create_app
from codecite.api.doctor import Check
from codecite.api.http_errors import Failure
from codecite.api.mcp import mcp_server
from codecite.api.routes import ask, explain, graph, repos, search, status, webhooks
from codecite.api.settings import ServeSettings, Token
from codecite.api.slack.settings import Channel, SlackSettings
from codecite.cli.main import app as cli
from codecite.eval.compare import Comparison
from codecite.eval.summary import Summary
from codecite.graph.queries import CodeGraph
from codecite.records import IndexResult
from codecite.report.guide import Guide
from codecite.report.records import Estimate, Report

SNAPSHOT = Path(__file__).with_name("surface.txt")
INTERNAL = {
    "snapshot",
    "inventory",
    "has",
    "removal_notes",
    "defer_vectors",
    "answerer",
    "operations",
    "history",
    "embed",
    "check_embedder",
    "check_vectors",
}
# Of what `Codecite.graph` and `Codecite.guide` return, the methods that a command stands for.
REACHED = {
    CodeGraph: ("refs", "callers", "callees", "chain", "tests", "cycles", "impact", "drift"),
    Guide: ("explain", "estimate", "report"),
}
ADDED_KEYWORDS = {"one_pass"}  # each gets its own line, so that a released line never changes
PRINTED = (IndexResult, Report, Estimate, Summary, Comparison, Check)  # and no route's reply


def call(owner, name):
    """A signature without annotations, whose text differs between versions of Python."""
    _, *given = inspect.signature(getattr(owner, name)).parameters.values()
    given = [p.replace(annotation=p.empty) for p in given]
    added = [p for p in given if p.name in ADDED_KEYWORDS and p.kind is p.KEYWORD_ONLY]
    bare = inspect.Signature([p for p in given if p not in added])
    yield re.sub(r"<function .*? at \w+>", "...", f"python {owner.__name__}.{name}{bare}")
    yield from (f"python {owner.__name__}.{name} also takes {p}" for p in added)


def python():
    for name in codecite.__all__:
        value = getattr(codecite, name)
        yield f"python {name}" + (f"({value.__base__.__name__})" * issubclass(value, Exception))
        if dataclasses.is_dataclass(value):
            yield f"python {name}({', '.join(field.name for field in dataclasses.fields(value))})"
    public = {name for name in vars(codecite.Codecite) if not name.startswith("_")} - INTERNAL
    for owner, names in {codecite.Codecite: ("__init__", *public), **REACHED}.items():
        yield from (line for name in names for line in call(owner, name))


def commands(command, name="codecite"):
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    words = [p.name.upper() if p.required else f"[{p.name.upper()}]" for p in arguments]
    yield " ".join(["command", name, *words])
    for option in (p for p in command.params if p not in arguments):
        yield from (f"command {name} {flag}" for flag in (*option.opts, *option.secondary_opts))
    for below in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(None, below), f"{name} {below}")


def inputs(prefix, schema):
    for name in schema.get("properties", {}):
        yield f"{prefix} {name}" + " (required)" * (name in schema.get("required", ()))


def routes(app):
    document = app.openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            line = f"route {path} {method.upper()}"
            yield line
            yield from (f"{line} {p['in']} {p['name']}" for p in operation.get("parameters", ()))
            if body := operation.get("requestBody"):
                name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                yield from inputs(f"{line} body", document["components"]["schemas"][name])
    yield from (f"route {route.path}" for route in app.routes if type(route).__name__ == "Route")


def tools(cc):
    for tool in asyncio.run(mcp_server(cc).list_tools()):
        yield f"mcp {tool.name}"
        yield from inputs(f"mcp {tool.name}", tool.input_schema)


def settings():
    for section in (codecite.Settings, ServeSettings, SlackSettings):
        for name, field in section.model_fields.items():
            variable = field.validation_alias or section.model_config["env_prefix"] + name.upper()
            yield f"setting {'.'.join(filter(None, (section.table, name)))} {variable}"
    yield from (f"setting serve.tokens[].{name}" for name in Token.model_fields)
    yield from (f"setting slack.channels.ID.{name}" for name in Channel.model_fields)


def results(kind):
    """The fields of each record in a type, at any depth, with the values of each choice."""
    for inner in typing.get_args(kind):
        yield from results(inner)
    if dataclasses.is_dataclass(kind):
        for name, hint in typing.get_type_hints(kind).items():
            choices = typing.get_args(hint) if typing.get_origin(hint) is typing.Literal else ()
            yield f"json {kind.__name__}.{name} {'|'.join(choices)}".rstrip()
            yield from results(hint)


def test_the_surface_is_the_reviewed_one(tmp_path, monkeypatch):
    # Slack has its route only where it is set up.
    monkeypatch.setattr("codecite.api.slack.events_app", lambda _: object())
    app = create_app(codecite.Settings.load(home=tmp_path))
    modules = (ask, explain, graph, repos, search, status, webhooks)
    replies = [route.response_model for module in modules for route in module.router.routes]
    events = (codecite.Sources, codecite.Step, codecite.Text)
    lines = {
        *python(),
        *commands(typer.main.get_command(cli)),
        *routes(app),
        *tools(app.state.service.cc),
        *settings(),
        *(line for kind in (*replies, *events, *PRINTED, Failure) for line in results(kind)),
    }
    if os.environ.get("UPDATE_SURFACE"):
        SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)))
    assert sorted(lines) == SNAPSHOT.read_text().splitlines(), __doc__

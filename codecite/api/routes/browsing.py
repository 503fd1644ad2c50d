"""What the web page's code browser reads: files, definitions, and branches and tags."""

from dataclasses import asdict
from functools import lru_cache

from fastapi import APIRouter, Response
from pydantic import Field

from codecite.api.bodies import InRepo, Name, Number
from codecite.api.http_errors import Json
from codecite.api.render.highlight import highlight
from codecite.api.service import Caller, Serving
from codecite.graph.git_refs import branches_and_tags
from codecite.graph.goto import Occurrence, resolve_name
from codecite.languages.table import LANGUAGES

router = APIRouter(prefix="/ui", include_in_schema=False)
_highlight_file = lru_cache(8)(highlight)  # Going back and forth should not lex a file again.


class OfFile(InRepo):
    path: Name


class OfName(OfFile):
    line: Number
    name: Name
    nth: int = Field(default=0, ge=0, le=10_000)
    """How many times the name stands earlier on the line."""


@router.post("/files")
def files(body: InRepo, service: Serving, grant: Caller) -> Response:
    snapshot = service.cc.snapshot(service.repo(grant, body.repo), body.ref)
    return Json({"paths": list(snapshot.files), "skipped": len(snapshot.skipped)})


@router.post("/file")
def file(body: OfFile, service: Serving, grant: Caller) -> Response:
    """A whole file as a span, with highlighted `lines`. `has_names` is true for parsed code."""
    snapshot = service.cc.snapshot(service.repo(grant, body.repo), body.ref)
    if not snapshot.lines(body.path):
        return Json({"commit": snapshot.commit, "text": "", "lines": []})
    span = service.cc.read(body.path, repo=snapshot.repo, ref=body.ref)
    has_names = bool(LANGUAGES[snapshot.file(span.path).language].grammar)
    lines = _highlight_file(span.text, span.path)
    return Json(asdict(span) | {"lines": lines, "has_names": has_names})


@router.post("/definition")
def definition(body: OfName, service: Serving, grant: Caller) -> Response:
    graph = service.cc.graph(service.repo(grant, body.repo), body.ref)
    return Json(resolve_name(graph, body.path, body.name, Occurrence(body.line, body.nth)))


@router.get("/repos/{name}/refs")
def refs(name: str, service: Serving, grant: Caller) -> Response:
    return Json(branches_and_tags(service.cc.snapshot(service.repo(grant, name))))

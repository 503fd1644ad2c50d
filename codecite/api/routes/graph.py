"""Questions that the code graph answers completely."""

from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from codecite.api.access import Grant
from codecite.api.bodies import InRepo, Name, Number
from codecite.api.http_errors import Json
from codecite.api.service import Caller, Service, Serving
from codecite.graph.drift.records import DriftReport
from codecite.graph.records import Chain, Cycles, Impact, ReachingTests, References, Role

if TYPE_CHECKING:
    from codecite.graph.queries import CodeGraph

router = APIRouter(prefix="/v1/graph", tags=["Code graph"])


class OfSymbol(InRepo):
    symbol: Name
    """A bare or dotted name, such as `pkg.mod.Class.method`."""
    offset: int = Field(default=0, ge=0, le=1_000_000_000)
    """The `next_offset` of the page before."""
    limit: Number = 500
    """The most entries on one page."""


class Refs(OfSymbol):
    relation: Literal["usages", "callers", "callees"] = "usages"
    """Every use of the symbol, only the calls of it, or the calls that it makes."""
    roles: list[Role] = Field(default=[], max_length=5)
    """Only usages with these roles."""
    to: Name | None = None
    """Give a call chain to this symbol instead."""


class OfChange(InRepo):
    change: Name | None = None
    """`BASE..HEAD`, a branch, a commit or a pull request's URL. Default: uncommitted edits."""
    diff: str | None = Field(default=None, min_length=1)
    """A unified diff, in place of `change`."""
    limit: Number = 500
    """The most tests to list."""


class Below(InRepo):
    path: Name | None = None
    """A file or folder. Default: all."""


def _graph(body: InRepo, service: Service, grant: Grant) -> "CodeGraph":
    return service.cc.graph(service.repo(grant, body.repo), body.ref)


@router.post("/refs", response_model=References | Chain)
def refs(body: Refs, service: Serving, grant: Caller) -> Response:
    """A symbol's usages, callers or callees, or a call chain from it."""
    graph = _graph(body, service, grant)
    if body.to:
        return Json(graph.chain(body.symbol, body.to))
    if body.relation == "usages":
        return Json(graph.refs(body.symbol, roles=body.roles, offset=body.offset, limit=body.limit))
    query = graph.callers if body.relation == "callers" else graph.callees
    return Json(query(body.symbol, offset=body.offset, limit=body.limit))


@router.post("/tests", response_model=ReachingTests)
def tests(body: OfSymbol, service: Serving, grant: Caller) -> Response:
    """The tests that reach a symbol."""
    graph = _graph(body, service, grant)
    return Json(graph.tests(body.symbol, offset=body.offset, limit=body.limit))


@router.post("/cycles", response_model=Cycles)
def cycles(body: InRepo, service: Serving, grant: Caller) -> Response:
    """Groups of modules that import each other."""
    return Json(_graph(body, service, grant).cycles())


@router.post("/impact", response_model=Impact)
def impact(body: OfChange, service: Serving, grant: Caller) -> Response:
    """What a change touches, and the tests to run."""
    graph = _graph(body, service, grant)
    with service.changes.turn(id(body)):
        return Json(graph.impact(body.change, patch=body.diff, limit=body.limit))


@router.post("/drift", response_model=DriftReport)
def drift(body: Below, service: Serving, grant: Caller) -> Response:
    """Where an annotation or a docstring disagrees with its code."""
    return Json(_graph(body, service, grant).drift(body.path))

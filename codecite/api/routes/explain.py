"""Explanations, from a function to the system, and the report."""

import threading
from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from codecite.api.answering import AnswerResponse
from codecite.api.bodies import InRepo, Name, RepoInPath
from codecite.api.http_errors import Json
from codecite.api.routes.repos import accepted
from codecite.api.service import Admin, Caller, Serving
from codecite.api.store.archive import SavedReport
from codecite.api.store.jobs import Job
from codecite.report.records import Estimate, Explanation

router = APIRouter(prefix="/v1", tags=["Explanations"])
Lang = Literal["en", "zh"]


class Write(InRepo):
    lang: Lang = "en"
    """English or Chinese."""
    llm: Literal["none"] | None = None
    """`none` leaves out what the server's model would add."""


class Explain(Write):
    target: Name | None = None
    """A symbol, file, folder or topic. Default: the whole system."""


@router.post("/explain", response_model=Explanation)
async def explain(body: Explain, service: Serving, grant: Caller) -> Response:
    """Explain a function, class, module or the whole system."""

    def write(cancel: threading.Event) -> Iterator[Explanation]:
        repo = service.repo(grant, body.repo)
        guide = service.cc.guide(repo, body.ref, llm=body.llm, cancel=cancel)
        yield guide.explain(body.target, lang=body.lang)

    return AnswerResponse(service, write)


@router.post("/reports", status_code=202, response_model=Job)
def write_report(body: Write, service: Serving, grant: Admin) -> Response:
    """Write the ANALYSIS report, as a job. Needs admin rights."""
    repo = service.repo(grant, body.repo)
    return accepted(service.jobs.add("report", repo, body.model_dump() | {"repo": repo}, "request"))


@router.post("/reports/estimate", response_model=Estimate)
def estimate_report(body: Write, service: Serving, grant: Admin) -> Response:
    """What writing the report would ask of the model. It asks nothing. Needs admin rights."""
    guide = service.cc.guide(service.repo(grant, body.repo), body.ref, llm=body.llm)
    return Json(guide.estimate(lang=body.lang))


@router.get("/reports/{name}", response_model=SavedReport)
def report(
    name: RepoInPath,
    service: Serving,
    grant: Caller,
    lang: Annotated[Lang, Query(description="English or Chinese.")] = "en",
    ref: Annotated[Name | None, Query(description="A branch, tag or commit.")] = None,
) -> Response:
    """The pages of a repository's report at a ref, the overview first.

    With no `ref` it is the report of the default ref, or else the one that was written last.
    """
    return Json(service.archive.report(service.repo(grant, name), lang, ref))

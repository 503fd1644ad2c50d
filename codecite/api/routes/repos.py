"""Repositories, and the jobs that index them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import Field

from codecite.api.access import Grant
from codecite.api.bodies import Name, RepoInPath, RequestBody
from codecite.api.http_errors import Forbidden, Json
from codecite.api.removal import forget_removed
from codecite.api.service import Admin, Caller, Service, Serving
from codecite.api.sources import permitted
from codecite.api.store.jobs import Job
from codecite.errors import NotFound
from codecite.records import DamagedRepo, RepoInfo

router = APIRouter(prefix="/v1", tags=["Repositories"])
JobId = Annotated[str, Path(description="From the reply that started the job.")]


class Index(RequestBody):
    source: Name
    """A git URL, an absolute path on the server, or an indexed name to refresh."""
    name: str | None = Field(default=None, pattern=r"^\w[\w.-]{0,99}$")
    """Up to 100 letters, digits, `.`, `_` and `-`. Default: the source's last part."""
    ref: str | None = Field(default=None, pattern=r"^[^-+\s\x00][^\s\x00]*$", max_length=255)
    """A branch, tag or commit."""
    vectors: bool = True
    """Embed the code, for search by meaning. Without, indexing takes only seconds."""


@dataclass(frozen=True, slots=True)
class RepoList:
    repos: list[RepoInfo]
    damaged: list[DamagedRepo] | None = None
    """For admins, if there are any: those that are set aside until they are indexed again."""


@dataclass(frozen=True, slots=True)
class Removed:
    removed: str


@dataclass(frozen=True, slots=True)
class JobList:
    jobs: list[Job]


def accepted(job: Job) -> Response:
    return Json(job, 202, {"Location": f"/v1/jobs/{job.id}"})


@router.get("/repos", response_model=RepoList)
def repos(service: Serving, grant: Caller) -> Response:
    """The indexed repositories that the token may see."""
    sound, damaged = service.cc.inventory()
    seen = [repo for repo in sound if grant.sees(repo.name)]
    told = [repo for repo in damaged if grant.admin and grant.sees(repo.name)]
    return Json(RepoList(seen, told) if told else {"repos": seen})


@router.post("/repos", status_code=202, response_model=Job)
def index(body: Index, service: Serving, grant: Admin) -> Response:
    """Index or refresh a repository, as a job. Needs admin rights."""
    name, source = body.name, body.source
    if name in (None, source) and grant.sees(source) and service.cc.has(source):
        name = source
    elif grant.repos is not None:
        # It could otherwise read any repository, by indexing it under a name of its list.
        raise Forbidden("A token with a list of repositories may only refresh those, by name")
    else:
        source = permitted(source, service.settings, service.started_in)
    task = {"source": source, "name": name, "ref": body.ref, "vectors": body.vectors}
    return accepted(service.jobs.add("index", name, task, "request"))


@router.delete("/repos/{name}", response_model=Removed)
def remove(name: RepoInPath, service: Serving, grant: Admin) -> Response:
    """Remove a repository's index, saved answers and reports. Needs admin rights."""
    repo = service.repo(grant, name)
    service.cc.remove(repo)
    forget_removed(service.cc)
    return Json(Removed(repo))


@router.get("/jobs", response_model=JobList)
def jobs(service: Serving, grant: Caller) -> Response:
    """Unfinished jobs, then the latest finished ones, without their results."""
    return Json(JobList(service.jobs.latest(grant.repos)))


@router.get("/jobs/{id}", response_model=Job)
def job(id: JobId, service: Serving, grant: Caller) -> Response:
    """A job's state, progress and result."""
    return Json(_visible_job(id, service, grant))


@router.delete("/jobs/{id}", response_model=Job)
def cancel(id: JobId, service: Serving, grant: Admin) -> Response:
    """Cancel a job. Its finished work is kept for the next one. Needs admin rights."""
    service.jobs.cancel(_visible_job(id, service, grant).id)
    return Json(service.jobs.get(id))


def _visible_job(job_id: str, service: Service, grant: Grant) -> Job:
    found = service.jobs.get(job_id)
    if not grant.sees(found.repo):
        raise NotFound("Unknown job")
    return found

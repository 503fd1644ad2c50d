"""Searching and reading indexed code."""

from fastapi import APIRouter, Response

from codecite.api.bodies import InRepo, InRepos, Name, Number, Prose
from codecite.api.http_errors import Json
from codecite.api.service import Caller, Serving
from codecite.records import Context, Span

router = APIRouter(prefix="/v1", tags=["Questions"])


class Search(InRepos):
    query: Prose
    """Words, a symbol, `path:10-20`, a permalink or a traceback."""
    explain: bool = False
    """Give the parts of each score."""


class Read(InRepo):
    path: Name
    """From the top of the repository, with `/`."""
    start_line: Number = 1
    """Lines count from 1."""
    end_line: Number | None = None
    """The last line to give. Default: the file's last."""


@router.post("/search", response_model=Context)
def search(body: Search, service: Serving, grant: Caller) -> Response:
    """The context that a question would be answered from, best first."""
    repos = service.repos(grant, body.repos)
    options = body.model_dump(exclude={"repos"})
    return Json(service.cc.search(repos=repos, **options))


@router.post("/read", response_model=Span)
def read(body: Read, service: Serving, grant: Caller) -> Response:
    """Lines of an indexed file."""
    repo = service.repo(grant, body.repo)
    return Json(service.cc.read(repo=repo, **body.model_dump(exclude={"repo"})))

"""What the web page shows a newcomer: how the server is set up, and questions to begin with."""

from fastapi import APIRouter, Response

from codecite.api.bodies import InRepo
from codecite.api.http_errors import Json
from codecite.api.service import Caller, Serving
from codecite.llm.spec import choose
from codecite.repomap.repo_map import RepoMap
from codecite.repomap.suggestions import suggested_questions

router = APIRouter(prefix="/ui", include_in_schema=False)


@router.get("/server")
def server(service: Serving, grant: Caller) -> Response:
    """The model, and for a caller who may add repositories, where those may come from."""
    model = choose(None, service.cc.settings)
    about: dict[str, object] = {"model": model and model.name}
    if grant.admin and grant.repos is None:
        about |= {
            "started_in": service.started_in and str(service.started_in),
            "roots": list(map(str, service.settings.roots)),
            "git_hosts": service.settings.git_hosts,
        }
    return Json(about)


@router.post("/suggestions")
def suggestions(body: InRepo, service: Serving, grant: Caller) -> Response:
    graph = service.cc.graph(service.repo(grant, body.repo), body.ref)
    return Json(RepoMap.of(graph).derived(suggested_questions))

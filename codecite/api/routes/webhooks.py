"""Push webhooks. A payload only picks among indexed repositories; its URLs are never fetched."""

import hmac
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from codecite.api.http_errors import Json, Unauthorized
from codecite.api.service import Service, Serving
from codecite.api.sources import identity
from codecite.errors import BadInput, NotFound

router = APIRouter(prefix="/webhooks", tags=["Running"])


class _Project(BaseModel):
    url: str = Field(validation_alias=AliasChoices("clone_url", "git_http_url"))
    ssh_url: str = ""
    default_branch: str | None = None


class _Push(BaseModel):
    ref: str
    after: str
    project: _Project = Field(validation_alias=AliasChoices("project", "repository"))


@dataclass(frozen=True, slots=True)
class Queued:
    jobs: list[str]
    """Empty where the event concerns no indexed ref."""


async def _body(request: Request) -> bytes:
    return await request.body()


RawBody = Annotated[bytes, Depends(_body)]
Given = Annotated[str, Header()]


@router.post("/github", status_code=202, response_model=Queued)
def github(
    body: RawBody, service: Serving, x_hub_signature_256: Given = "", x_github_event: Given = ""
) -> Response:
    """Refresh the ref that a signed GitHub push names."""
    _check(x_hub_signature_256, f"sha256={hmac.new(_secret(service), body, 'sha256').hexdigest()}")
    if body.startswith(b"payload="):  # GitHub sends a form unless it is told otherwise.
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    return Json(Queued(_refresh(service, body) if x_github_event == "push" else []), 202)


@router.post("/gitlab", status_code=202, response_model=Queued)
def gitlab(
    body: RawBody, service: Serving, x_gitlab_token: Given = "", x_gitlab_event: Given = ""
) -> Response:
    """Refresh the ref that a GitLab push names, given the secret token."""
    _check(x_gitlab_token, _secret(service).decode())
    pushed = x_gitlab_event in ("Push Hook", "Tag Push Hook")
    return Json(Queued(_refresh(service, body) if pushed else []), 202)


def _secret(service: Service) -> bytes:
    if service.settings.webhook_secret is None:
        raise NotFound("Webhooks are off. Set CODECITE_WEBHOOK_SECRET")
    return service.settings.webhook_secret.get_secret_value().encode()


def _check(given: str, expected: str) -> None:
    if not hmac.compare_digest(given.encode(), expected.encode()):
        raise Unauthorized("The webhook's signature or secret is wrong")


def _refresh(service: Service, body: bytes) -> list[str]:
    try:
        push = _Push.model_validate_json(body)
    except ValidationError:
        raise BadInput("The body is not a push event") from None
    deleted = not push.after.strip("0")
    short = push.ref.split("/", 2)[-1]
    refs: set[str | None] = {push.ref, short, f"origin/{short}"}
    if push.ref == f"refs/heads/{push.project.default_branch}" and not deleted:
        refs.add(None)
    pushed = {identity(push.project.url), identity(push.project.ssh_url)} - {None}
    # A refresh of any ref also drops those that are gone.
    return [
        service.refresh(repo.name, (repo.refs[0] if deleted else state).ref, "push").id
        for repo in service.cc.repos()
        if pushed & {identity(repo.source), identity(repo.remote or "")}
        for state in repo.refs
        if state.ref in refs
    ]

"""Renders Markdown for the web page. Routes below `/ui` serve only the page, and may change."""

from fastapi import APIRouter, Response

from codecite.api.bodies import RequestBody
from codecite.api.http_errors import Json
from codecite.api.render.markdown import render

router = APIRouter(prefix="/ui", include_in_schema=False)


class MarkdownTexts(RequestBody):
    texts: list[str]


@router.post("/markdown")
def markdown(body: MarkdownTexts) -> Response:
    return Json([render(text) for text in body.texts])

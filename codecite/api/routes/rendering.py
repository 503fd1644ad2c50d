"""Renders Markdown and code for the web page."""

from fastapi import APIRouter, Response

from codecite.api.bodies import RequestBody
from codecite.api.http_errors import Json
from codecite.api.render.highlight import highlight
from codecite.api.render.markdown import render

router = APIRouter(prefix="/ui", include_in_schema=False)


class MarkdownTexts(RequestBody):
    texts: list[str]


class CodeExcerpt(RequestBody):
    text: str
    language: str


class CodeExcerpts(RequestBody):
    excerpts: list[CodeExcerpt]


@router.post("/highlight")
def highlighted(body: CodeExcerpts) -> Response:
    return Json([highlight(excerpt.text, excerpt.language) for excerpt in body.excerpts])


@router.post("/markdown")
def markdown(body: MarkdownTexts) -> Response:
    return Json([render(text) for text in body.texts])

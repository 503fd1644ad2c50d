"""Which files the graph reads: source files, and the manifests that say how they are laid out."""

from posixpath import basename

from codecite.languages.table import family_of
from codecite.store.snapshot import File

GO_MODULE = "go.mod"


def language_in_graph(file: File) -> str | None:
    """A file's language, if the graph reads it. `go.mod` counts: it names the packages."""
    if family_of(file.language):
        return file.language
    return GO_MODULE if basename(file.path) == GO_MODULE else None


def family_in_graph(file: File) -> str:
    return "go" if language_in_graph(file) == GO_MODULE else family_of(file.language)

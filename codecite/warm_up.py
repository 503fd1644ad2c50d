"""Starts a slow load early, for a one-shot question. Unlike the facade, it is quick to import."""

from codecite.ingest import minilm
from codecite.settings import DEFAULT_EMBEDDER, Settings


def start_loading_embedder(settings: Settings) -> None:
    """The default model then loads on another core while the facade is imported."""
    if settings.embedder == DEFAULT_EMBEDDER:
        minilm.preload()

"""One module for each protocol that a model server speaks. Importing one costs seconds.

Each sends through a LlamaIndex LLM, and reads the raw events, since LlamaIndex's own summary of a
reply drops tool calls and signatures.
"""

from collections.abc import AsyncGenerator
from typing import Protocol

from codecite.llm.dialect import Dialect
from codecite.llm.messages import ChatRequest, Completion


class Provider(Protocol):
    def stream(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        """Yield the pieces of text, and put all else that the server says into `reply`."""

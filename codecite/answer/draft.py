"""An answer as it is written: its text, citations, warnings and costs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from codecite.answer.phrases import Phrases
from codecite.answer.registry import CitationRegistry
from codecite.answer.validator import CitationValidator
from codecite.llm.failures import LLMError
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession, Prompt
from codecite.records import Answer, Event, Status, Step, Usage
from codecite.store.snapshot import Snapshot


class Draft:
    def __init__(self, snapshots: Sequence[Snapshot], phrases: Phrases, calls: LLMSession) -> None:
        self.snapshots = snapshots
        self.phrases = phrases
        self.calls = calls
        self.ledger = CitationRegistry()
        self.checker = CitationValidator(snapshots, self.ledger, phrases)
        self.warnings: list[str] = []
        self._started = time.monotonic()

    def write(
        self, model: LoadedModel, messages: Prompt, *, from_memory: bool = False
    ) -> Iterator[Event]:
        """Stream the model's reply through the checks. Raises if it failed before any was shown."""
        broken = None
        try:
            with closing(self.calls.stream(model, messages)) as items:
                for item in items:
                    yield from [item] if isinstance(item, Step) else self.checker.feed(item)
        except LLMError as failure:
            if not self.checker.released:
                raise
            broken = str(failure)
        if from_memory:
            # The caller chose to give no sources, so as to see what the model knows by itself.
            yield self.paragraph(f"*{self.phrases.from_memory}*\n")
            yield self.checker.release()
        yield from self.end_reply(model, broken)

    def end_reply(self, model: LoadedModel, broken: str | None = None) -> Iterator[Event]:
        yield from self.checker.close()
        reply = self.calls.reply
        if broken or reply.cut_off:
            self.warnings.append(f"The reply was cut off: {broken or reply.cut_off}")
            if self.checker.released:
                yield self.paragraph(self.phrases.cut_off)
        if not self.checker.released and not self.checker.not_found:
            self.warnings.append(
                f"{model.spec.name} gave no valid citation, so its text is left out"
            )

    def paragraph(self, text: str) -> Event:
        return self.ledger.write(f"{self.ledger.gap}{text}\n")

    def answer(
        self, status: Status, model: LoadedModel | None, earlier: Sequence[str] = ()
    ) -> Answer:
        checker = self.checker
        usage = Usage(
            prompt_tokens=self.calls.prompt_tokens,
            completion_tokens=self.calls.completion_tokens,
            seconds=round(time.monotonic() - self._started, 3),
            citations_made=checker.made,
            citations_valid=checker.valid,
            unknown_names=len(checker.unknown),
        )
        return Answer(
            answer=self.ledger.text,
            status=status,
            model=model.spec.name if model else None,
            citations=tuple(citation for _, citation in sorted(self.ledger.cited.items())),
            warnings=tuple(dict.fromkeys((*earlier, *self.warnings, *checker.warnings))),
            usage=usage,
        )

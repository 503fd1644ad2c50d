"""Labelled questions, each with the candidates that ranking scores for it. For `fit_ranking`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from codecite.eval.history_questions import draft_from_history
from codecite.eval.labels import ground
from codecite.eval.loading import load_suite
from codecite.eval.measures import LineRange, Scores, score_context, score_key_lines
from codecite.eval.suite import Pin, Question
from codecite.eval.workspace import SuiteRepository, Workspace
from codecite.ingest.embedding import Embedder
from codecite.retrieval import ranking
from codecite.retrieval.analysis import QueryAnalysis
from codecite.retrieval.corpus import Floats
from codecite.retrieval.packing import pack
from codecite.retrieval.query import Query, Signals
from codecite.retrieval.ranking import Candidates, Weights
from codecite.retrieval.search import Retriever, SnapshotResults, hits_of
from codecite.settings import Settings
from codecite.store.snapshot import Snapshot
from codecite.textfile import write_whole

BUDGET = 24_000
HISTORY = "history"
"""The suite of the questions that are made from commits."""
_COMMITS_PER_REPOSITORY = 40
_FROM_THE_LOG = ("commits_match", "commits_to_file")


@dataclass(frozen=True, slots=True)
class Labelled:
    suite: str
    question: Question
    snapshot: Snapshot


@dataclass
class Case:
    suite: str
    question: Question
    result: SnapshotResults
    candidates: Candidates
    evidence: Floats
    """Each candidate's share of the question's labels."""

    def scores(self, weights: dict[str, Weights]) -> Scores:
        """The measures of the context that these weights give."""
        snapshot = self.candidates.corpus.snapshot
        hits = hits_of(self.candidates, ranking.score(self.candidates, weights)[0])
        spans = pack([], hits, self.result.matches.term_weights, BUDGET)
        places = [LineRange(span.path, span.start_line, span.end_line) for span in spans]
        if self.question.evidence:
            return score_key_lines(self.question, places, snapshot) | {"spans": len(spans)}
        return score_context(self.question, places, snapshot, BUDGET)


class CaseMaker:
    def __init__(self, settings: Settings) -> None:
        self._workspace = Workspace(settings)
        self._retriever = Retriever(Embedder(settings.embedder))

    def open(self, name: str, pin: Pin) -> SuiteRepository:
        return self._workspace.open(name, pin, vectors=True)

    def questions(self, given: str, *, history: bool = False) -> Iterator[Labelled]:
        """Those of a suite. With `history`, also those from the commits of its git repositories."""
        suite = load_suite(given)
        for name, pin in suite.repos.items():
            repository = self.open(name, pin)
            snapshot = repository.snapshot
            for question in suite.questions_on(name):
                yield Labelled(suite.name, ground(question, snapshot)[0], snapshot)
            for question in self._from_history(repository) if history and pin.git else ():
                yield Labelled(HISTORY, question, snapshot)

    def search_snapshot(self, snapshot: Snapshot, text: str, signals: Signals) -> SnapshotResults:
        query = Query(text, BUDGET, signals=signals)
        question = self._retriever.parse(query, QueryAnalysis(text, [snapshot]))
        return self._retriever.search_snapshot(snapshot, question, query)

    def cases(self, questions: Sequence[Labelled], signals: Signals) -> list[Case]:
        """A case for each question that has labelled lines."""
        cases = []
        for each in questions:
            question = each.question
            if question.evidence or question.symbols:
                result = self.search_snapshot(each.snapshot, question.question, signals)
                if found := result.candidates:
                    if each.suite == HISTORY:  # the question is in the log
                        found.signals |= dict.fromkeys(_FROM_THE_LOG, 0 * found.named)
                    evidence = _evidence(question, found)
                    cases.append(Case(each.suite, question, result, found, evidence))
        return cases

    def _from_history(self, repository: SuiteRepository) -> list[Question]:
        """Blaming takes a while, so the drafts are kept."""
        snapshot = repository.snapshot
        file = self._workspace.folder / "drafts" / f"{snapshot.commit}.json"
        if not file.exists():
            history = self._workspace.cc.history(snapshot.repo, repository.ref)
            drafts = list(islice(draft_from_history(history, snapshot), _COMMITS_PER_REPOSITORY))
            file.parent.mkdir(exist_ok=True)
            write_whole(file, json.dumps(drafts))
        return [
            Question.model_validate({**draft, "repo": repository.name})
            for draft in json.loads(file.read_bytes())
        ]


def _evidence(question: Question, candidates: Candidates) -> Floats:
    """A symbol counts for the unit that it opens. Key lines count for the units that hold them."""
    corpus = candidates.corpus
    files = {path: index for index, path in enumerate(corpus.snapshot.files)}
    ranges = [(key.path, key.start, key.end) for key in question.evidence]
    ranges = ranges or [(symbol.path, symbol.start, symbol.start) for symbol in question.symbols]
    evidence = np.zeros(len(candidates.units))
    for path, start, end in ranges:
        if path in files:
            lines = np.arange(start, end + 1)
            units = corpus.unit_at(np.full(len(lines), files[path]), lines)
            evidence += (candidates.units[:, None] == units).mean(axis=1) / len(ranges)
    return evidence

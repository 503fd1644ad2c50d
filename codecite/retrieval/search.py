"""A question's context: exact look-ups first, then ranked definitions, packed to the budget."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from codecite.errors import Unavailable
from codecite.human_language import is_chinese
from codecite.i18n import Translator
from codecite.ingest.embedding import Embedder
from codecite.ingest.minilm import MiniLm
from codecite.records import Context
from codecite.retrieval import abstention, ranking
from codecite.retrieval.analysis import QueryAnalysis
from codecite.retrieval.bm25 import BM25Scorer
from codecite.retrieval.corpus import Corpus, Floats, Ints
from codecite.retrieval.dense import DenseScorer
from codecite.retrieval.edges import links_of
from codecite.retrieval.packing import CONSIDERED, Hit, fit_pinned, pack
from codecite.retrieval.query import Query
from codecite.retrieval.question import ParsedQuestion, read_question
from codecite.retrieval.report_pages import ReportPages
from codecite.retrieval.spelling import correct_spelling
from codecite.store.snapshot import Snapshot

_SURELY_NAMED = 0.57  # up to three namesakes
_MOST_REQUIRED = 6
_SHOWN_PART = 0.05


@dataclass
class SnapshotResults:
    """What one snapshot holds for a question."""

    matches: BM25Scorer
    candidates: ranking.Candidates | None
    shares: Floats
    parts: ranking.Features
    abstention_features: abstention.AbstentionFeatures
    vectors: bool
    warning: str | None
    report_votes: dict[int, float]


class Retriever:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def retrieve(self, query: Query, analysis: QueryAnalysis) -> Context:
        question = self.parse(query, analysis)
        results = [
            self.search_snapshot(snapshot, question, query) for snapshot in analysis.snapshots
        ]
        verdict = abstention.judge(
            analysis.snapshots, [result.abstention_features for result in results]
        )
        vectors = all(result.vectors for result in results)
        # Words cannot judge a follow-up, nor a language that only the chosen embedder reads.
        translated = vectors and not self._embedder.is_default and not analysis.text.isascii()
        relies_on_earlier = question.follows_up and not results[0].abstention_features.unknown_names
        trusted = translated or relies_on_earlier or query.signals == "vectors"
        looked_up = bool(analysis.pinned or analysis.findings)

        hits: list[Hit] = []
        term_weights: dict[str, float] = {}
        for result, repo_share in zip(results, verdict.repo_shares, strict=True):
            if result.candidates:
                parts = result.parts if query.explain else None
                ranked = hits_of(result.candidates, result.shares * repo_share, parts)
                hits += _with_votes(ranked, result.report_votes, repo_share)
            term_weights |= result.matches.term_weights
        hits.sort(key=lambda hit: (not hit.required, -hit.probability))
        pinned = fit_pinned(analysis.pinned, analysis.pointed_at, query.budget)
        spans = pack(pinned, hits, term_weights, query.budget)
        found = looked_up or bool(spans and (verdict.found or trusted))
        warnings = [*analysis.warnings, *(s.warning for s in results if s.warning)]
        if found and verdict.is_weak and not (trusted or looked_up):
            t = Translator("zh" if is_chinese(query.text) else "en")
            warnings.append(t("The match is weak: this code may not answer the question."))
        return Context(
            spans=tuple(spans),
            findings=tuple(analysis.findings),
            warnings=tuple(warnings),
            vectors=vectors,
            found=found,
            unknown=verdict.unknown,
            near=verdict.near,
        )

    def parse(self, query: Query, analysis: QueryAnalysis) -> ParsedQuestion:
        """The question as ranking sees it, with its typos corrected."""
        earlier = [turn.content for turn in query.history if turn.role == "user"][-2:]
        hints = f"{query.hints} {analysis.hints}".strip()
        corpora = [snapshot.derived(Corpus) for snapshot in analysis.snapshots]
        text = correct_spelling(analysis.text, corpora, self._dictionary(query, analysis))
        return read_question(text, hints, " ".join(reversed(earlier)))

    def _dictionary(self, query: Query, analysis: QueryAnalysis) -> Callable[[str], bool]:
        """Tells common English words, where the search loads the default model in any case."""
        has_vectors = any(s.embedder == self._embedder.key for s in analysis.snapshots)
        if has_vectors and query.signals != "words" and self._embedder.is_default:
            with suppress(Unavailable):
                if isinstance(model := self._embedder.load(), MiniLm):
                    return model.is_everyday
        return lambda _: False

    def search_snapshot(
        self, snapshot: Snapshot, question: ParsedQuestion, query: Query
    ) -> SnapshotResults:
        corpus = snapshot.derived(Corpus)
        position, warning = corpus.position, None
        if query.paths or query.languages:
            admitted = np.array([query.admits(file) for file in corpus.layout.files], bool)
            position = corpus.positions(admitted)
            if not admitted.any():
                warning = f"No file of {snapshot.repo} passes the path and language filters."
        if query.signals == "vectors":
            question = replace(question, terms={}, names=(), paths=())
        matches = BM25Scorer(corpus, question, position)
        nearness = None
        if query.signals != "words" and question.text and position.max() >= 0:
            try:
                nearness = self._nearness(corpus, question, position)
            except Unavailable as error:
                if query.signals == "vectors":
                    raise
                warning = f"{snapshot.repo} was searched by words and symbols only: {error}."
        links = links_of(snapshot) or {}
        candidates = ranking.candidates_for(question, matches, nearness, links, position)
        weights = ranking.fitted()[query.signals if nearness else "words"]
        shares, parts = ranking.score(candidates, weights) if candidates else (np.zeros(0), {})
        model = self._embedder.load() if nearness else None
        default = model if isinstance(model, MiniLm) else None
        abstention_features = abstention.features_of(
            snapshot, question, matches, candidates, shares, default
        )
        votes = snapshot.derived(ReportPages).votes(question.terms, position)
        return SnapshotResults(
            matches,
            candidates,
            shares,
            parts,
            abstention_features,
            nearness is not None,
            warning,
            votes,
        )

    def _nearness(self, corpus: Corpus, question: ParsedQuestion, position: Ints) -> DenseScorer:
        key, built_with = self._embedder.key, corpus.snapshot.embedder
        if built_with is None:
            raise Unavailable("its vectors are not ready; `codecite index` completes them")
        if built_with != key:
            raise Unavailable(
                f"its vectors are from {built_with}, not {key}; `codecite index` makes new ones"
            )
        return DenseScorer(corpus, key, self._embedder.embed_query(question.text), position)


def hits_of(
    candidates: ranking.Candidates, shares: Floats, parts: ranking.Features | None = None
) -> list[Hit]:
    order = np.argsort(-shares, kind="stable")
    required = order[candidates.named[order] >= _SURELY_NAMED][:_MOST_REQUIRED].tolist()
    return [
        Hit(
            candidates.corpus,
            int(candidates.units[index]),
            float(shares[index]),
            index in required,
            _why(parts, index, shares) if parts else None,
        )
        for index in dict.fromkeys([*required, *order[:CONSIDERED].tolist()])
    ]


def _with_votes(hits: list[Hit], votes: dict[int, float], repo_share: float) -> list[Hit]:
    """One snapshot's hits, joined and lifted by the definitions that its report cites."""
    by_unit = {hit.unit: hit for hit in hits}
    corpus, explains = hits[0].corpus, hits[0].why is not None
    for unit, vote in votes.items():
        hit = by_unit.get(unit, Hit(corpus, unit, 0, required=False))
        why = {"share": 0, **(hit.why or {}), "report_cites_it": round(vote, 2)}
        probability = hit.probability + vote * repo_share
        by_unit[unit] = replace(hit, probability=probability, why=why if explains else None)
    return list(by_unit.values())


def _why(parts: ranking.Features, index: int, shares: Floats) -> dict[str, float]:
    """The share, and by how much each signal lifts this unit above the usual candidate."""
    lifts = {name: round(float(part[index] - np.median(part)), 2) for name, part in parts.items()}
    telling = sorted((n for n in lifts if abs(lifts[n]) >= _SHOWN_PART), key=lambda n: -lifts[n])
    return {"share": round(float(shares[index]), 4), **{name: lifts[name] for name in telling}}

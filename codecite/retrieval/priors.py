"""What is known of a unit before any word is matched: its kind, its file's role, size and use."""

import re

import numpy as np
from numpy.typing import NDArray

from codecite.ingest.parsing import KINDS
from codecite.ingest.roles import Purpose
from codecite.ingest.terms import FIELDS
from codecite.retrieval.commit_log import CommitLog
from codecite.retrieval.corpus import ROLES, Corpus, Floats, Ints, unique
from codecite.retrieval.edges import UnitEdges, links_of
from codecite.retrieval.question import ParsedQuestion
from codecite.store import postings
from codecite.store.derived_cache import cached_on_disk
from codecite.store.snapshot import Snapshot

_PERIPHERAL: tuple[Purpose, ...] = ("legacy", "changelog", "generated", "vendored", "translation")
_STUBS = (".d.ts", ".pyi")
_MARKUP = (".tsx", ".jsx", ".vue", ".svelte", ".html", ".erb", ".css", ".scss")
_TOOLING = re.compile(r"(?:scripts?|tools|hack|contrib)/")


@cached_on_disk
class _Traits:
    """What the paths and the inverted index say of each file and unit."""

    def __init__(self, snapshot: Snapshot) -> None:
        corpus = snapshot.derived(Corpus)
        files = corpus.layout.files
        self.is_stub = np.array([file.path.endswith(_STUBS) for file in files], bool)
        self.is_markup = np.array([file.path.endswith(_MARKUP) for file in files], bool)
        self.is_tooling = np.array([bool(_TOOLING.match(file.path)) for file in files], bool)
        depth = np.array([file.path.count("/") for file in files], np.float64)
        self.depth = np.clip(_beside_usual_source(depth, corpus), -3, 3) / 3

        counts = _counts_of("if", corpus)
        self.has_branch = counts[:, FIELDS.index("body")] > counts[:, FIELDS.index("doc")]
        # Rust keeps a file's tests inside it, in `mod tests`.
        is_rust = np.array([file.language == "rust" for file in files], bool)[corpus.layout.file]
        in_name = _counts_of("test", corpus)[:, [FIELDS.index("name"), FIELDS.index("scope")]]
        self.is_inline_test = is_rust & in_name.any(axis=1)


def priors_of(
    corpus: Corpus, question: ParsedQuestion, links: dict[str, UnitEdges], units: Ints
) -> dict[str, Floats]:
    traits, file = corpus.snapshot.derived(_Traits), corpus.layout.file[units]

    def is_kind(*kinds: str) -> NDArray[np.bool_]:
        return np.isin(corpus.layout.chunks["kind"][units], [KINDS.index(k) for k in kinds])

    def has_role(*roles: Purpose) -> NDArray[np.bool_]:
        return np.isin(corpus.role[file], [ROLES.index(role) for role in roles])

    is_class, is_test = is_kind("class"), has_role("test") | traits.is_inline_test[units]
    about, doc_length = question.about, corpus.lengths[units, FIELDS.index("doc")]
    churn = np.log1p(corpus.snapshot.derived(CommitLog).churn)
    signals = {
        "is_class": is_class,
        "is_method": is_kind("method"),
        "is_loose_code": is_kind("module", "variable"),
        "is_declaration": is_kind("type", "declaration") | traits.is_stub[file],
        "is_constructor": corpus.is_constructor[units],
        "has_branch": traits.has_branch[units],
        "is_mostly_doc": np.minimum(doc_length / (corpus.unit_length[units] + 1), 1),
        "is_test": is_test,
        "is_example": has_role("example") | (traits.is_tooling[file] & has_role("source")),
        "is_peripheral": has_role(*_PERIPHERAL),
        "is_doc": has_role("doc"),
        "is_data": has_role("config", "strings"),
        "is_build_file": has_role("build"),
        "is_markup": traits.is_markup[file],
        "tests_are_asked_for": is_test & ("test" in about),
        "examples_are_asked_for": has_role("example") & ("example" in about),
        "docs_are_asked_for": has_role("doc") & ("doc" in about),
        "setup_is_asked_for": has_role("build") & ("setup" in about),
        "file_size": np.log1p(corpus.file_length[file]) / 5,
        "size": np.log1p(corpus.unit_length[units]) / 5 * ~is_class,
        "class_size": np.log1p(corpus.family_length[units]) / 5 * is_class,
        "is_deep_in_folders": traits.depth[file],
        "commits_to_file": _beside_usual_source(churn, corpus)[file] / 3,
    }
    if links:
        signals["file_is_much_used"] = np.log1p(corpus.snapshot.derived(_users_of_files)[file]) / 3
        signals["uses_much"] = np.log1p(links["uses"].degree[0][units]) / 3
    return {name: np.asarray(value, np.float64) for name, value in signals.items()}


@cached_on_disk
def _users_of_files(snapshot: Snapshot) -> Ints:
    """For each file, the number of other source files that use it. It needs the graph."""
    corpus, links = snapshot.derived(Corpus), links_of(snapshot)
    assert links
    user, used = (corpus.layout.file[end] for end in links["uses"].ends)
    count = len(corpus.role)
    pairs = unique((user * count + used)[(user != used) & (corpus.role[user] == 0)])
    return np.bincount(pairs % max(count, 1), minlength=count)


def _beside_usual_source(values: Floats, corpus: Corpus) -> Floats:
    """Each source file's value less the median of them all, and 0 for other files."""
    is_source = corpus.role == 0
    ordered = np.sort(values[is_source])  # `np.median` would import `numpy.ma`, which is slow
    count = len(ordered)
    usual = ordered[[(count - 1) // 2, count // 2]].mean() if count else 0
    return np.where(is_source, values - usual, 0)


def _counts_of(term: str, corpus: Corpus) -> Ints:
    """How often each unit has a term, by field."""
    entries = postings.read(corpus.snapshot.db, term)
    places = corpus.position.take(entries["chunk"], mode="clip")
    counts = np.zeros((len(corpus.unit), len(FIELDS)), np.int64)
    np.add.at(counts, corpus.unit[places[places >= 0]], entries["counts"][places >= 0])
    return counts

"""The steps that `bench.speed` times. Each runs in a process of its own, and prints its figures.

The process's folder holds `repo`, a git repository, and whatever the earlier steps left.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

Figures = dict[str, Any]
REPO = Path("repo")
QUESTIONS = Path("questions.json")
_FILES = Path("files.json")
_CARDS = Path("cards.jsonl")
_BUDGET = 24_000
_WARM_UP = 5
_REFRESHES = {"one": 1, "ten": 10}
_ROUNDS = 3


def git(*args: str, repo: Path = REPO) -> None:
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    quiet = ["-c", "commit.gpgsign=false", "-c", "gc.auto=0", "-c", "core.hooksPath=/dev/null"]
    subprocess.run(["git", *who, *quiet, "-C", repo, *args], check=True, capture_output=True)


def our_warm_up() -> Figures:
    """Downloads and bytecode, which no timing should hold."""
    from codecite import Codecite, Settings

    with tempfile.TemporaryDirectory() as home:
        cc = Codecite(Settings.load(home=home))
        return {"files": cc.index(Path(__file__).parent).files}


def stock_warm_up() -> Figures:
    from codecite.eval.baselines import StockEmbedder

    return {"embedder": StockEmbedder().model.model_name}


def our_index() -> Figures:
    from codecite import Codecite
    from codecite.ingest.embedding import Embedder
    from codecite.records import Progress

    stages: dict[str, float] = {}
    embed = Embedder.embed

    def note(progress: Progress) -> None:
        stages.setdefault(progress.stage, time.time())

    with _CARDS.open("w", encoding="utf-8") as cards:

        def recorded(self: Embedder, texts: Sequence[str], **options: Any) -> Any:
            cards.write(json.dumps([list(texts), options]) + "\n")
            return embed(self, texts, **options)

        Embedder.embed = recorded  # type: ignore[method-assign]
        result = Codecite().index(REPO, progress=note)
    return {"stages": stages, "ended": time.time(), "files": result.files, "chunks": result.chunks}


def model_floor() -> Figures:
    """The embedding model alone, already loaded, on every core, on the texts that we gave it."""
    from codecite import Settings
    from codecite.ingest.embedding import Embedder
    from codecite.ingest.workers import cores, in_threads

    embedder = Embedder(Settings.load().embedder)
    batches = list(map(json.loads, _CARDS.read_bytes().splitlines()))
    embedder.embed_query("load the model")
    counts = in_threads(lambda batch: len(embedder.embed(batch[0], **batch[1])), batches, cores())
    return {"floor": _seconds(sum, counts)}


def describe() -> Figures:
    """The files that both systems index, and the questions that both are asked."""
    from codecite import Codecite
    from codecite.eval.generate import draft_questions

    snapshot = Codecite().snapshot(REPO)
    own = [draft["question"] for draft in draft_questions(snapshot, 60)]
    _FILES.write_text(json.dumps(list(snapshot.files)), encoding="utf-8")
    QUESTIONS.write_text(json.dumps(own + shipped_questions()), encoding="utf-8")
    return {}


def shipped_questions() -> list[str]:
    """Long questions in the code's words, and short ones as people type them."""
    from codecite.eval.loading import load_suite

    long = [q.question for q in load_suite("builtin").questions if q.kind in ("how", "why", "flow")]
    return long + [question.question for question in load_suite("builtin-everyday").questions]


def our_refresh(folder: str) -> Figures:
    """Any version of codecite runs this step and the next two."""
    from codecite import Codecite

    return {"parsed": Codecite().index(Path(folder).resolve()).parsed}


def our_sketches(folder: str) -> Figures:
    """An index in which every card has the cheap sort of vector, which takes as long to search."""
    from codecite.ingest.embedding import Embedder

    embed = Embedder.embed
    Embedder.embed = lambda self, texts, **_: embed(self, texts, minor=True)  # type: ignore[method-assign]
    return our_refresh(folder)


def our_searches(name: str) -> Figures:
    """One long-lived facade, as in `codecite serve`."""
    from codecite import Codecite

    def search(question: str) -> None:
        if not cc.search(question, repos=name, budget=_BUDGET).vectors:
            raise SystemExit(f"{name} was searched without its vectors")

    cc = Codecite(names_only=True)
    figures, snapshot = _latencies(search), cc.snapshot(name)
    return figures | {"lines": sum(snapshot.text(path).count("\n") for path in snapshot.files)}


def our_branch() -> Figures:
    from codecite import Codecite

    git("switch", "-q", "-c", "second")
    _write(_edited(max(len(_load(_FILES)) // 100, 1), "branch"))
    git("commit", "-qam", "Change one file in a hundred")
    git("switch", "-q", "-")
    return {"parsed": Codecite().index(REPO, ref="second").parsed}


def our_server() -> Figures:
    """Refreshes in a process that is warm."""
    from codecite import Codecite

    cc = Codecite(names_only=True)
    name = cc.index(REPO).repo
    cc.search("load the model", repos=name)
    figures: Figures = {}
    for label, count in _REFRESHES.items():
        refreshes, searches = [], []
        for turn in range(_ROUNDS):
            mark = f"{label}{turn}"
            _write(_edited(count, mark))
            if count > 1:
                git("commit", "-qam", "Change some files")
            refreshes.append(_seconds(lambda: cc.index(name)))
            start = time.perf_counter()
            spans = cc.search(f"refreshed_{mark}", repos=name).spans
            searches.append(time.perf_counter() - start)
            if not any(f"refreshed_{mark}" in span.text for span in spans):
                raise SystemExit("The refreshed index does not hold the edit")
        figures |= {f"refresh_{label}": median(refreshes), "next_search": median(searches)}
    return figures


def stock_index(seconds: str) -> Figures:
    """The dense index alone, which is the least that the stock pipeline can answer from."""
    from codecite.eval.baselines import split_code
    from codecite.records import Progress

    deadline = time.time() + float(seconds)

    def stop_when_late(progress: Progress) -> None:
        if time.time() > deadline:
            raise TimeoutError(progress.done / progress.total)

    nodes, done = split_code(_texts(_load(_FILES))), 1.0
    try:
        _dense().update(nodes, stop_when_late)
    except TimeoutError as late:
        (done,) = late.args
    return {"ended": time.time(), "chunks": len(nodes), "done": done}


def stock_search() -> Figures:
    return {"hits": len(_dense().retriever(20).retrieve(_load(QUESTIONS)[0]))}


def stock_server() -> Figures:
    """Searches are hybrid. A refresh is told which files changed, and leaves BM25 as it was."""
    from codecite.eval import baselines
    from codecite.eval.systems import depth_for

    dense, depth = _dense(), depth_for(_BUDGET)
    words = baselines.bm25_retriever(baselines.split_code(_texts(_load(_FILES))), depth)
    figures = _latencies(baselines.fused([dense.retriever(depth), words], 2 * depth).retrieve)
    for label, count in _REFRESHES.items():
        times = []
        for turn in range(_ROUNDS):
            texts = _edited(count, f"{label}{turn}")
            start = time.perf_counter()
            dense.update(baselines.split_code(texts), lambda _: None, list(texts))
            times.append(time.perf_counter() - start)
        figures[f"refresh_{label}"] = median(times)
    return figures


def _dense() -> Any:
    from codecite.eval.baselines import DenseIndex, StockEmbedder

    return DenseIndex(Path("stock"), StockEmbedder())


def _edited(count: int, mark: str) -> dict[str, str]:
    """New text for `count` source files, each with a function added in its middle."""
    paths = _load(_FILES)
    sources = [
        path for path in paths if path.endswith(".py") and (REPO / path).stat().st_size > 500
    ]
    pool = sources if len(sources) >= count else paths
    edited: dict[str, str] = {}
    for path, text in _texts(random.Random(mark).sample(pool, min(count, len(pool)))).items():
        gaps = [gap.end() for gap in re.finditer(r"\n\n\n(?=def |class |@)", text)] or [len(text)]
        at = gaps[len(gaps) // 2]
        edited[path] = (
            f"{text[:at]}\ndef refreshed_{mark}():\n    return {len(edited)}\n\n\n{text[at:]}"
        )
    return edited


def _texts(paths: Sequence[str]) -> dict[str, str]:
    from codecite.textfile import decode

    return {path: decode((REPO / path).read_bytes()).text for path in paths}


def _write(texts: dict[str, str]) -> None:
    for path, text in texts.items():
        (REPO / path).write_bytes(text.encode())


def _load(path: Path) -> list[str]:
    items: list[str] = json.loads(path.read_bytes())
    return items


def _seconds(work: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def _latencies(search: Callable[[str], object]) -> Figures:
    """Each question is timed once, so that no cache of results can help."""
    import numpy as np

    times = [_seconds(search, question) for question in _load(QUESTIONS)][_WARM_UP:]
    return {f"search_p{rank}": float(np.percentile(times, rank)) for rank in (50, 95)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))

"""Prometheus metrics. No label holds a repository's name, so any token may read them."""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from codecite.records import Answer

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where this variable is set before the library loads, workers add up their figures there."""
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"codecite_{name}", meaning, labels, registry=registry)

        self.requests = counter("requests", "Requests served", "route", "status")
        self.jobs = counter("jobs", "Jobs ended", "kind", "state")
        self.answers = counter("answers", "Answers over HTTP", "status")
        self._tokens = counter("llm_tokens", "Tokens that those answers used", "kind")
        self._citations = counter("llm_citations", "Citations that the LLM wrote", "check")
        self.seconds = Histogram(
            "codecite_request_seconds",
            "Time to a response's last byte",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.in_progress = Gauge(
            "codecite_answers_in_progress",
            "Requests that count against max_answers",
            multiprocess_mode="livesum",
            registry=registry,
        )

    def count(self, answer: Answer) -> None:
        usage = answer.usage
        self.answers.labels(answer.status).inc()
        self._tokens.labels("prompt").inc(usage.prompt_tokens)
        self._tokens.labels("completion").inc(usage.completion_tokens)
        self._citations.labels("passed").inc(usage.citations_valid)
        self._citations.labels("failed").inc(max(0, usage.citations_made - usage.citations_valid))

    def text(self) -> bytes:
        if SHARED_FOLDER not in os.environ:
            return generate_latest(self._registry)
        everyone = CollectorRegistry()
        MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
        return generate_latest(everyone)

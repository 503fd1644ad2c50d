"""Places where an annotation or a doc disagrees with the code.

A check reports only what the syntax proves, because a false alarm costs more than a missed finding.
"""

from codecite.graph.drift.records import DriftReport
from codecite.graph.drift.scan import find_drift

__all__ = ["DriftReport", "find_drift"]

"""Places where an annotation or a doc disagrees with the code.

A check speaks only where syntax settles the matter: few false alarms count for more than many
findings.
"""

from codecite.graph.drift.records import DriftReport
from codecite.graph.drift.scan import find_drift

__all__ = ["DriftReport", "find_drift"]

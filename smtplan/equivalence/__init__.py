"""Whether two problems mean the same, and why."""

from smtplan.equivalence.asking import equivalent
from smtplan.equivalence.planetarium import evaluate
from smtplan.equivalence.result import Equivalence

__all__ = ["Equivalence", "equivalent", "evaluate"]

"""Bounded planning, proofs about reachable states, and repair."""

from typing import TYPE_CHECKING

from smtplan._lazy import lazy_exports

if TYPE_CHECKING:
    from smtplan.planning.invariant_report import invariants
    from smtplan.planning.proving import prove
    from smtplan.planning.repairing import repair
    from smtplan.planning.solving import solve
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "invariant_report": ["invariants"],
            "proving": ["prove"],
            "repairing": ["repair"],
            "solving": ["solve"],
        },
    )

__all__ = ["invariants", "prove", "repair", "solve"]

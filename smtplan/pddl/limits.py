"""The limits on input. Each lies far above what users bring, and is refused by name."""

import sys

MAX_BYTES = 64 * 2**20
MAX_NESTING = 500
MAX_BRACKETS = 5_000_000  # pairs, in a domain, a problem or a formula
MAX_DERIVATION = 100  # derived predicates that build on one another
MAX_STEPS = 1_000_000
MAX_DIGITS = 1_000  # of a number as written, and of a numerator or denominator as computed
MAX_INSTANCES = 1_000_000  # that nested quantifiers of one formula expand to
MAX_STEP_INSTANCES = 20_000_000  # of the quantifiers in all steps of a plan together
MAX_RULE_INSTANCES = 5_000_000  # of the quantifiers in all rules, times the states of the run

_FRAMES_PER_LEVEL = 8


def make_room_for(nesting: int) -> None:
    """Formulas are walked by recursion, and Python's default limit gives out before ours does."""
    needed = 700 + _FRAMES_PER_LEVEL * nesting
    if sys.getrecursionlimit() < needed:
        sys.setrecursionlimit(needed)

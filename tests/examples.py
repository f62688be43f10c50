"""The worked examples in problems/."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
BLOCKSWORLD = ROOT / "problems" / "blocksworld"
DOMAIN = BLOCKSWORLD / "domain.pddl"
BW_RAND_6 = BLOCKSWORLD / "bw-rand-6.pddl"
RENAMED = BLOCKSWORLD / "renamed.pddl"
VALID_PLAN = BLOCKSWORLD / "valid.plan"
INVALID_PLAN = BLOCKSWORLD / "invalid.plan"

"""The families of starts and goals, for each domain that has them."""

from typing import Any

from smtplan.dataset.families.base import Families
from smtplan.dataset.families.blocksworld import Blocksworld
from smtplan.dataset.families.floor_tile import FloorTile
from smtplan.dataset.families.gripper import Gripper

FAMILIES: dict[str, Families[Any, Any]] = {
    families.domain: families for families in (Blocksworld(), Gripper(), FloorTile())
}

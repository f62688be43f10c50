"""Plans, from competition files and from whatever a language model writes."""

from smtplan.pddl.plans.plan import Plan
from smtplan.pddl.plans.reader import PlanInput, plan_for, read_plan

__all__ = ["Plan", "PlanInput", "plan_for", "read_plan"]

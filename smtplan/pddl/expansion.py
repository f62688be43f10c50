"""How far quantifiers expand, counted before any is, so that too much is refused at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import prod

from smtplan.pddl.diagnostics import InputError, shortened
from smtplan.pddl.formulas import Atom, Condition, Expression, Forall, Parameter, Quantified, conjuncts, parts
from smtplan.pddl.limits import MAX_INSTANCES, MAX_RULE_INSTANCES, MAX_STEP_INSTANCES
from smtplan.pddl.model import Domain, Rule, Task
from smtplan.pddl.steps import Step
from smtplan.pddl.writer import write

_FIX = "give the variables narrower types"


def check_task(task: Task, role: str) -> None:
    inherited = [formula for formulas in _quantified(task.domain).values() for formula in formulas]
    own = [*conjuncts(task.problem.goal), *(rule.formula for rule in task.problem.rules)]
    check_formulas(task, [*inherited, *own], role)


def check_formulas(task: Task, formulas: Iterable[Condition | Expression], role: str) -> None:
    for formula in formulas:
        if not isinstance(formula, Atom) and any(size > MAX_INSTANCES for size in _sizes(task, formula)):
            message = (
                f"`{shortened(write(formula))}` ranges over more than {MAX_INSTANCES:,} tuples of objects"
            )
            raise InputError.of(role, "limit-quantifier", message, _FIX)


def check_run(task: Task, steps: Sequence[Step], rules: Sequence[Rule]) -> None:
    """Each step expands its own quantifiers, and each state those of the rules."""

    def check(size: int, limit: int, what: str) -> None:
        if size > limit:
            message = f"the quantifiers of {what} range over {size:,} tuples in all; the limit is {limit:,}"
            raise InputError.of("plan", "limit-quantifier", message, _FIX)

    if quantified := _quantified(task.domain):
        uses = Counter(step.action for step in steps)
        sizes = (uses[name] * sum(_sizes(task, f)) for name in uses for f in quantified.get(name, ()))
        check(sum(sizes), MAX_STEP_INSTANCES, "its steps")
    if rules:
        size = sum(sum(_sizes(task, rule.formula)) for rule in rules)
        check(size * (len(steps) + 1), MAX_RULE_INSTANCES, "the rules, in each of its states,")


@lru_cache(maxsize=64)
def _quantified(domain: Domain) -> Mapping[str, list[Condition | Expression]]:
    """The formulas that have quantifiers, by action. Those of axioms and rules are under ""."""
    formulas: dict[str, list[Condition | Expression]] = {
        "": [*(axiom.body for axiom in domain.axioms), *(rule.formula for rule in domain.rules)]
    }
    for name, action in domain.actions.items():
        changes = action.effects + action.updates
        conditions = (Forall(e.variables, e.condition) if e.variables else e.condition for e in changes)
        formulas[name] = [action.precondition, *conditions]
    return {name: found for name, each in formulas.items() if (found := [f for f in each if _nests(f)])}


def _sizes(task: Task, formula: Condition | Expression) -> list[int]:
    return [prod(len(task.objects_of(variable.types)) for variable in nest) for nest in _nests(formula)]


def _nests(formula: Condition | Expression) -> list[tuple[Parameter, ...]]:
    """For each quantifier, its variables and those of the quantifiers around it."""
    found = []
    pending: list[tuple[Condition | Expression, tuple[Parameter, ...]]] = [(formula, ())]
    while pending:
        part, variables = pending.pop()
        if isinstance(part, Quantified):
            variables += part.variables
            found.append(variables)
        pending += [(inner, variables) for inner in parts(part)]
    return found

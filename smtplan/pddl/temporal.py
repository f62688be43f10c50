"""What a rule means: a small ground core of linear temporal logic on finite runs, and its progression.

`ground` reduces every operator to the core, with negation pushed to the leaves. A leaf that is
undefined is unmet under either sign.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor
from typing import NamedTuple, TypeAlias

from smtplan.pddl import formulas as pddl
from smtplan.pddl.formulas import UNBOUND, Binding, Condition, substitute, walk
from smtplan.pddl.interpreter import State
from smtplan.pddl.model import Rule, Task
from smtplan.pddl.steps import Step


@dataclass(frozen=True, slots=True)
class Now:
    """A condition without free variables holds in this state."""

    condition: Condition


@dataclass(frozen=True, slots=True)
class Took:
    """This state was, or was not, reached by the step."""

    step: Step
    positive: bool


@dataclass(frozen=True, slots=True)
class Join:
    """All of the parts, or any. Their order does not count in comparisons."""

    every: bool
    parts: tuple[Formula, ...] = field(compare=False)
    members: frozenset[Formula] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Next:
    operand: Formula
    weak: bool  # its truth in the last state


@dataclass(frozen=True, slots=True)
class Until:
    """`left` until `right`, or with `release` the dual: `right` up to and including the first `left`."""

    left: Formula
    right: Formula
    release: bool


@dataclass(frozen=True, slots=True)
class Window:
    """In every one, or in some one, of this state and up to `ahead` more."""

    operand: Formula
    ahead: int
    every: bool


@dataclass(frozen=True, slots=True)
class Skip:
    """So many states ahead, or in the last state if the run ends sooner."""

    operand: Formula
    ahead: int


Formula: TypeAlias = Now | Took | Join | Next | Until | Window | Skip

KEPT = Join(True, (), frozenset())
BROKEN = Join(False, (), frozenset())
_LAST = Next(Now(pddl.FALSE), weak=True)


def join(every: bool, parts: Iterable[Formula]) -> Formula:
    found: dict[Formula, None] = {}
    for part in parts:
        if isinstance(part, Join) and part.every == every:
            found.update(dict.fromkeys(part.parts))
        elif isinstance(part, Join) and not part.parts:
            return part
        else:
            found[part] = None
    kept = _one_window_each(every, found)
    return kept[0] if len(kept) == 1 else Join(every, kept, frozenset(kept))


def _one_window_each(every: bool, parts: Collection[Formula]) -> tuple[Formula, ...]:
    """Of windows that differ only in width, one settles the join. Otherwise each state could add another."""
    windows = [part for part in parts if isinstance(part, Window)]
    if len(windows) < 2:
        return tuple(parts)
    windows.sort(key=lambda window: window.ahead if window.every == every else -window.ahead)
    decisive = {(window.operand, window.every): window for window in windows}
    return tuple(p for p in parts if not isinstance(p, Window) or decisive[p.operand, p.every] is p)


def ground(task: Task, formula: Condition, binding: Binding = UNBOUND, positive: bool = True) -> Formula:
    if not any(isinstance(part, pddl.Temporal | pddl.Did) for part in walk(formula)):
        condition = substitute(formula, binding)
        negated = condition.operand if isinstance(condition, pddl.Not) else pddl.Not(condition)
        return Now(condition if positive else negated)
    match formula:
        case pddl.Did(action):
            return Took(Step(action, formula.ground(binding)[1:]), positive)
        case pddl.Not(operand):
            return ground(task, operand, binding, not positive)
        case pddl.Imply(premise, conclusion):
            return ground(task, pddl.Or((pddl.Not(premise), conclusion)), binding, positive)
        case pddl.And(operands) | pddl.Or(operands):
            parts = [ground(task, operand, binding, positive) for operand in operands]
            return join(isinstance(formula, pddl.And) == positive, parts)
        case pddl.Forall(variables, body) | pddl.Exists(variables, body):
            parts = [ground(task, body, inner, positive) for inner in task.bindings(variables, binding)]
            every = isinstance(formula, pddl.Forall) == positive
            # A leaf and not a constant, so that progression finds it false only in the state it is about.
            return join(every, parts) if parts else Now(pddl.TRUE if every else pddl.FALSE)
    assert isinstance(formula, pddl.Temporal)
    if (rewritten := _in_basic_operators(formula)) is not None:
        return ground(task, rewritten, binding, positive)
    return _core(
        formula, [ground(task, operand, binding, positive) for operand in formula.operands], positive
    )


def _in_basic_operators(formula: pddl.Temporal) -> Condition | None:
    def always(operand: Condition) -> Condition:
        return pddl.Temporal("always", (operand,))

    first, last = formula.operands[0], formula.operands[-1]
    match formula.operator:
        case "sometime-before":
            return pddl.Temporal("release", (last, pddl.Not(first)))
        case "sometime-after":
            return always(pddl.Imply(first, pddl.Temporal("eventually", (last,))))
        case "always-within":
            return always(pddl.Imply(first, pddl.Temporal("within", (last,), formula.times)))
        case "at-most-once":
            over = pddl.Imply(pddl.Not(first), always(pddl.Not(first)))
            return always(pddl.Imply(first, always(over)))
    return None


def _core(formula: pddl.Temporal, operands: list[Formula], positive: bool) -> Formula:
    """The operands are already negated where `positive` is false, so each operator becomes its dual."""

    def unbounded(every: bool) -> Formula:
        return Until(BROKEN if every else KEPT, operands[0], release=every)

    times = formula.times
    match formula.operator:
        case "always":
            return unbounded(every=positive)
        case "eventually" | "sometime":
            return unbounded(every=not positive)
        case "next" | "weak-next":
            return Next(operands[0], weak=(formula.operator == "weak-next") == positive)
        case "until" | "release":
            return Until(operands[0], operands[1], release=(formula.operator == "release") == positive)
        case "at end":
            return Until(KEPT, join(True, (operands[0], _LAST)), release=False)
        case "within":
            return Window(operands[0], floor(times[0]), every=not positive)
        case "hold-after":
            return Skip(unbounded(every=positive), floor(times[0]) + 1)
    opens, closes = ceil(times[0]), ceil(times[1])
    if closes <= opens:
        return Now(pddl.TRUE if positive else pddl.FALSE)
    return Skip(Window(operands[0], closes - opens - 1, every=positive), opens)


def _unfold(formula: Until | Window | Skip) -> Formula:
    """The same, as what must hold now and what must hold next."""
    if isinstance(formula, Until):
        later = join(not formula.release, (formula.left, Next(formula, weak=formula.release)))
        return join(formula.release, (formula.right, later))
    operand, ahead = formula.operand, formula.ahead
    if ahead == 0:
        return operand
    if isinstance(formula, Window):
        return join(formula.every, (operand, Next(Window(operand, ahead - 1, formula.every), formula.every)))
    return join(False, (Next(Skip(operand, ahead - 1), weak=False), join(True, (operand, _LAST))))


def progress(formula: Formula, state: State, step: Step | None) -> Formula:
    """What must hold from the next state on. `step` led to this one. `BROKEN` if nothing can help."""
    return _simplified(_progress(formula, state, step), {})


def _progress(formula: Formula, state: State, step: Step | None) -> Formula:
    match formula:
        case Now() | Took():
            return KEPT if holds_at_end(formula, state, step) else BROKEN
        case Join(every, parts):
            return join(every, (_progress(part, state, step) for part in parts))
        case Next(operand):
            return operand
    return _progress(_unfold(formula), state, step)


def _simplified(formula: Formula, settled: Mapping[Formula, Formula]) -> Formula:
    """Inside a join its other parts may be taken as settled. This keeps what is pending from growing."""
    if not isinstance(formula, Join):
        return settled.get(formula, formula)
    plain = [part for part in formula.parts if not isinstance(part, Join)]
    inner: dict[Formula, Formula] = {**dict.fromkeys(plain, KEPT if formula.every else BROKEN), **settled}
    return join(
        formula.every, [_simplified(p, inner if isinstance(p, Join) else settled) for p in formula.parts]
    )


def holds_at_end(formula: Formula, state: State, step: Step | None) -> bool:
    """Whether the formula holds if the run ends in this state."""
    match formula:
        case Now(condition):
            return state.holds(condition)
        case Took(taken, positive):
            return (taken == step) == positive
        case Join(every, parts):
            return (all if every else any)(holds_at_end(part, state, step) for part in parts)
        case Next(_, weak):
            return weak
    return holds_at_end(_unfold(formula), state, step)


def false_leaves(formula: Formula, state: State, step: Step | None) -> Iterator[Now | Took]:
    """The leaves to blame, where the formula is broken in this state or fails if the run ends in it."""
    broken = _progress(formula, state, step) == BROKEN
    pending = [formula]
    while pending:
        part = pending.pop()
        if _progress(part, state, step) != BROKEN if broken else holds_at_end(part, state, step):
            continue
        if isinstance(part, Now | Took):
            yield part
        elif not isinstance(part, Next):
            pending += reversed(part.parts) if isinstance(part, Join) else [_unfold(part)]


class Breach(NamedTuple):
    rule: Rule
    step: int | None  # the state at which it is broken, or None if it fails only by ending


def first_breach(rules: Sequence[Rule], states: Iterable[State], steps: Sequence[Step]) -> Breach | None:
    """How a whole run breaks the rules, if it does. Each state is read only until the next one comes."""
    pending: list[Formula] = []
    for number, (state, step) in enumerate(zip(states, [None, *steps], strict=False)):
        if number == 0:
            pending = [ground(state.task, rule.formula) for rule in rules]
        before, pending = pending, [progress(formula, state, step) for formula in pending]
        if BROKEN in pending:
            return Breach(rules[pending.index(BROKEN)], number)
    unmet = (
        rule for rule, formula in zip(rules, before, strict=True) if not holds_at_end(formula, state, step)
    )
    return next((Breach(rule, None) for rule in unmet), None)

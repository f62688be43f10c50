"""The ways in: a plan from text, a file, a list of steps or an earlier reading."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from smtplan.pddl.diagnostics import Diagnostic, InputError, counted, shortened
from smtplan.pddl.limits import MAX_STEPS
from smtplan.pddl.model import Task
from smtplan.pddl.plans.answer import Scanner, without_thinking
from smtplan.pddl.plans.competition import is_verbatim, plain_steps, strict_step, verbatim
from smtplan.pddl.plans.drafts import Choice, choose
from smtplan.pddl.plans.lines import Kind, Line, LineReader
from smtplan.pddl.plans.plan import Plan
from smtplan.pddl.plans.runs import runs_in
from smtplan.pddl.plans.structured import step_text
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.reader import DomainInput, ProblemInput, read_domain, read_problem
from smtplan.pddl.source import Source, Text, clean, load, path_hint
from smtplan.pddl.steps import Step

PlanInput: TypeAlias = Text | Plan | Sequence[str]

_LINES_PER_STEP = 4  # bounds the work on text that is mostly not steps
_PDDL_FILE = re.compile(r"(?:\s|;[^\n]*+)*+\(\s*+define\s*+\(\s*+(domain|problem)\b")


def read_plan(
    plan: PlanInput,
    domain: DomainInput | None = None,
    problem: ProblemInput | None = None,
    *,
    strict: bool = False,
) -> Plan:
    """Read a plan from text, a path or a list of steps. `strict` takes competition format only.

    The names of a domain and problem help to tell steps from prose. A plan is read again with
    them when it is validated, so they matter only to those who look at the plan first.
    """
    domain = None if domain is None else read_domain(domain)
    objects = None
    if problem is not None:
        objects = {*read_problem(problem, domain).objects, *(domain.constants if domain else ())}
    return _read(plan, Vocabulary(domain, objects), strict)


def plan_for(task: Task, plan: PlanInput, strict: bool = False) -> Plan:
    """A plan, read with the names of the task that it is meant for."""
    return _read(plan, Vocabulary(task.domain, task.objects), strict)


def _read(given: PlanInput, vocabulary: Vocabulary, strict: bool) -> Plan:
    if isinstance(given, Plan):
        if given.source is None:
            return given
        given, strict = given.source, strict or given.strict
    if isinstance(given, list | tuple) and not isinstance(given, Source):
        _check_count(len(given), MAX_STEPS, "steps", "")
        plan = Plan(tuple(_listed_steps(given, vocabulary, strict)), source=tuple(given), strict=strict)
    else:
        plan = _read_text(load(given, "plan"), vocabulary, strict)  # type: ignore[arg-type]
    _check_count(len(plan), MAX_STEPS, "steps", plan.source.name if isinstance(plan.source, Source) else "")
    return plan


def _listed_steps(items: Iterable[str], vocabulary: Vocabulary, strict: bool) -> Iterator[Step]:
    reader = LineReader(vocabulary)
    for item in items:
        if isinstance(item, Step):
            yield item
            continue
        for text in clean(step_text(item)).lower().split("\n"):
            yield from filter(None, [strict_step(text)]) if strict else reader.item(text)


def _read_text(source: Source, vocabulary: Vocabulary, strict: bool) -> Plan:
    text = source.text.lower()
    _check_count(text.count("\n"), _LINES_PER_STEP * MAX_STEPS, "lines", source.name)
    steps = plain_steps(text.split("\n"), vocabulary)
    if steps is not None:
        return Plan(tuple(steps), source=source, strict=strict)
    if hint := path_hint(source):
        warning = Diagnostic(
            "warning", "looks-like-path", "this looks like a file name", source.name, fix=hint
        )
        return Plan((), False, (warning,), 0, source, strict)
    plan = _read_strictly(text, source) if strict else _read_reply(text, source, vocabulary)
    if (strict or not plan.readable) and (pddl := _PDDL_FILE.match(text)):
        return Plan((), False, (_swapped(pddl[1], source),), 0, source, strict)
    return plan


def _swapped(what: str, source: Source) -> Diagnostic:
    """An error for a file. Text may be a model's reply, which must get a verdict whatever it says."""
    message = f"this is a PDDL {what}, not a plan"
    fix = "are the arguments swapped? The order is domain, problem, plan"
    if not source.name.startswith("<"):
        raise InputError.of("plan", "swapped-arguments", message, fix, source.name)
    return Diagnostic("warning", "swapped-arguments", message, source.name, fix=fix)


def _read_strictly(text: str, source: Source) -> Plan:
    rows = [(row, step) for row, line in enumerate(text.split("\n"), 1) if (step := strict_step(line))]
    row = next((row for row, step in rows if is_verbatim(step)), None)
    message = "strict reading takes only one `(action object ...)` a line, and comments after `;`"
    warnings = [_warning("not-competition-format", message, source, row)] if row else []
    return Plan(tuple(step for _, step in rows), warnings=tuple(warnings), source=source, strict=True)


def _read_reply(text: str, source: Source, vocabulary: Vocabulary) -> Plan:
    answer = without_thinking(text)
    lines = list(Scanner(answer, LineReader(vocabulary)).lines())
    _mark_cut_off(lines)
    choice = choose(runs_in(lines))
    differing = {tuple(draft.steps) for draft in [*choice.replaced, choice.plan] if draft}
    warnings = tuple(_passed_over(choice, source))
    steps = tuple(choice.plan.steps) if choice.plan else ()
    return Plan(steps, choice.plan is not None, warnings, len(differing), source)


def _mark_cut_off(lines: list[Line]) -> None:
    """A missing bracket is mended, except where the text ends: `(stack a b1` may have been `b12`."""
    last = next((line for line in reversed(lines) if line.kind is not Kind.BLANK or line.text), None)
    if last is None or last.text.rfind("(") <= last.text.rfind(")") or ";" in last.text:
        return
    if last.kind is Kind.STEPS or last.text == "(":
        last.kind, last.steps = Kind.STEPS, (*last.steps[:-1], verbatim(last.text[last.text.rfind("(") :]))


def _passed_over(choice: Choice, source: Source) -> Iterator[Diagnostic]:
    steps = choice.plan.steps if choice.plan else None
    if earlier := [draft for draft in choice.replaced if draft.steps != steps]:
        counts = f"the one from line {choice.plan.row} counts" if choice.plan else "the last has no steps"
        message = f"passed over {counted(len(earlier), 'earlier draft')} of the plan; {counts}"
        yield _warning("earlier-draft", message, source, earlier[-1].row)
    if later := [draft for draft in choice.quoted if draft.steps != steps]:
        message = (
            f"took {counted(sum(len(draft.steps) for draft in later), 'step')} after the plan as commentary"
        )
        yield _warning("quoted-steps", message, source, later[0].row)


def _warning(code: str, message: str, source: Source, row: int) -> Diagnostic:
    text = source.text.split("\n", row)[row - 1]
    return Diagnostic("warning", code, message, source.name, row, 1, shortened(text))


def _check_count(count: int, limit: int, what: str, file: str) -> None:
    if count > limit:
        raise InputError.of("plan", "limit-steps", f"it is over the limit of {limit:,} {what}", file=file)

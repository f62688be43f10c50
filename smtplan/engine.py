"""smtplan as an engine of unified-planning. After `register()`, it is known there as "smtplan"."""

from __future__ import annotations

import threading
import warnings
from typing import Any
from unittest.mock import patch

from unified_planning.engines import (
    Engine,
    FailedValidationReason,
    LogLevel,
    LogMessage,
    OptimalityGuarantee,
    PlanGenerationResult,
    PlanGenerationResultStatus,
    ValidationResult,
    ValidationResultStatus,
)
from unified_planning.engines.mixins import OneshotPlannerMixin, PlanValidatorMixin
from unified_planning.environment import get_environment
from unified_planning.exceptions import UPException
from unified_planning.io.pddl_writer import ConverterToPDDLString, PDDLWriter
from unified_planning.model import ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION
from unified_planning.plans import ActionInstance, PlanKind, SequentialPlan

from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.steps import Step
from smtplan.pddl.writer import write_number
from smtplan.planning import solve
from smtplan.validation import validate

__all__ = ["register"]

_NAME = "smtplan"
_WRITING = threading.Lock()
_FEATURES = """
    ACTION_BASED FLAT_TYPING HIERARCHICAL_TYPING
    NEGATIVE_CONDITIONS DISJUNCTIVE_CONDITIONS EQUALITIES EXISTENTIAL_CONDITIONS UNIVERSAL_CONDITIONS
    CONDITIONAL_EFFECTS FORALL_EFFECTS INCREASE_EFFECTS DECREASE_EFFECTS
    SIMPLE_NUMERIC_PLANNING GENERAL_NUMERIC_PLANNING INT_FLUENTS REAL_FLUENTS UNDEFINED_INITIAL_NUMERIC
    STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS FLUENTS_IN_NUMERIC_ASSIGNMENTS
    STATE_INVARIANTS TRAJECTORY_CONSTRAINTS
    PLAN_LENGTH FINAL_VALUE ACTIONS_COST STATIC_FLUENTS_IN_ACTIONS_COST FLUENTS_IN_ACTIONS_COST
    INT_NUMBERS_IN_ACTIONS_COST REAL_NUMBERS_IN_ACTIONS_COST
"""
_GAVE_UP = {"timeout": PlanGenerationResultStatus.TIMEOUT, "too-large": PlanGenerationResultStatus.MEMOUT}


def register(environment: Any = None) -> None:
    """Make `PlanValidator(name="smtplan")` and `OneshotPlanner(name="smtplan")` work."""
    factory = get_environment(environment).factory
    if _NAME not in factory.engines:
        factory.add_engine(_NAME, __name__, SmtplanEngine.__name__)


class SmtplanEngine(Engine, OneshotPlannerMixin, PlanValidatorMixin):  # type: ignore[misc]
    """Its one parameter is `max_steps`, as in `solve`."""

    def __init__(self, max_steps: int | None = None) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        self._max_steps = max_steps

    @property
    def name(self) -> str:
        return _NAME

    @staticmethod
    def supported_kind() -> Any:
        return ProblemKind(_FEATURES.split(), version=LATEST_PROBLEM_KIND_VERSION)

    @staticmethod
    def supports(problem_kind: Any) -> bool:
        return bool(problem_kind <= SmtplanEngine.supported_kind())

    @staticmethod
    def supports_plan(plan_kind: Any) -> bool:
        return bool(plan_kind == PlanKind.SEQUENTIAL_PLAN)

    @staticmethod
    def satisfies(optimality_guarantee: Any) -> bool:
        return bool(optimality_guarantee == OptimalityGuarantee.SATISFICING)

    def _solve(
        self, problem: Any, heuristic: Any = None, timeout: float | None = None, output_stream: Any = None
    ) -> Any:
        if heuristic is not None:
            warnings.warn("smtplan does not use a custom heuristic", stacklevel=3)
        writer = _writer(problem)
        try:
            result = solve(*_texts(problem, writer), max_steps=self._max_steps, timeout=timeout)
        except InputError as error:
            status = PlanGenerationResultStatus.UNSUPPORTED_PROBLEM
            return PlanGenerationResult(status, None, _NAME, log_messages=_log(error, LogLevel.ERROR))
        plan = None
        if result.plan is not None:
            named = writer.get_item_named
            steps = [ActionInstance(named(step.action), [*map(named, step.args)]) for step in result.plan]
            status, plan = (
                PlanGenerationResultStatus.SOLVED_SATISFICING,
                SequentialPlan(steps, problem.environment),
            )
        elif result.solvable is False:
            status = PlanGenerationResultStatus.UNSOLVABLE_PROVEN
        else:
            status = _GAVE_UP.get(result.reason, PlanGenerationResultStatus.UNSOLVABLE_INCOMPLETELY)
        return PlanGenerationResult(status, plan, _NAME, log_messages=_log(result))

    def _validate(self, problem: Any, plan: Any) -> Any:
        writer = _writer(problem)
        try:
            texts = _texts(problem, writer)
            result = validate(*texts, [_step(instance, writer) for instance in plan.actions], strict=True)
        except InputError as error:
            return ValidationResult(ValidationResultStatus.UNKNOWN, _NAME, _log(error, LogLevel.ERROR))
        if result.valid is None:
            return ValidationResult(ValidationResultStatus.UNKNOWN, _NAME, _log(result))
        if result.valid:
            costs = dict.fromkeys(problem.quality_metrics, result.cost) if result.cost is not None else {}
            return ValidationResult(ValidationResultStatus.VALID, _NAME, _log(result), costs or None)
        at_fault = plan.actions[result.step - 1] if result.step else None
        reason = FailedValidationReason["UNSATISFIED_GOALS" if at_fault is None else "INAPPLICABLE_ACTION"]
        status = ValidationResultStatus.INVALID
        return ValidationResult(status, _NAME, _log(result), reason=reason, inapplicable_action=at_fault)


def _writer(problem: Any) -> Any:
    """One that renames `total-cost` and the type `object`, which mean more in PDDL than in the problem."""
    writer = PDDLWriter(problem)
    writer.pddl_keywords = {*writer.pddl_keywords, "total-cost"}
    if problem.user_types:
        writer.problem_kind.set_typing("HIERARCHICAL_TYPING")
    return writer


def _texts(problem: Any, writer: Any) -> tuple[str, str]:
    """An engine that is asked for by name gets any problem, and PDDL would lose some features silently."""
    extra = sorted(problem.kind.features - SmtplanEngine.supported_kind().features)
    if extra:
        raise InputError.of("problem", "unsupported", f"smtplan does not support {', '.join(extra)}")
    # The writer rounds numbers to ten digits, which can change a verdict, and has no option against it.
    with _WRITING, patch.object(ConverterToPDDLString, "convert_fraction", staticmethod(write_number)):
        try:
            return writer.get_domain(), writer.get_problem()
        except UPException as error:
            raise InputError.of("problem", "unsupported", f"it cannot be written as PDDL: {error}") from error


def _step(instance: Any, writer: Any) -> Step:
    try:
        objects = [writer.get_pddl_name(parameter.object()) for parameter in instance.actual_parameters]
        return Step(writer.get_pddl_name(instance.action), objects)
    except UPException:  # it is not the problem's, or the writer left it out as never applicable
        return Step("no-such-action!")


def _log(outcome: object, level: Any = LogLevel.INFO) -> list[Any]:
    return [LogMessage(level, str(outcome))]

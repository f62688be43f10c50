"""Tasks and formulas as PDDL text that reads back to the same value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import groupby

from smtplan.pddl.formulas import (
    TRUE,
    And,
    Arithmetic,
    Atom,
    Compare,
    Condition,
    Did,
    Equal,
    Exists,
    Expression,
    Fact,
    Fluent,
    Forall,
    Imply,
    Not,
    Or,
    Parameter,
    Temporal,
    atom_of,
    walk,
)
from smtplan.pddl.model import Action, Domain, Effect, Problem, Rule, Update


def write_fact(fact: Fact) -> str:
    return f"({' '.join(fact)})"


def write_number(number: Fraction) -> str:
    """A decimal where one is exact, and otherwise a division."""
    if number.denominator == 1:
        return str(number.numerator)
    places = number.denominator.bit_length()
    scaled = abs(number) * 10**places
    if scaled.denominator != 1:
        return f"(/ {number.numerator} {number.denominator})"
    whole, fraction = divmod(scaled.numerator, 10**places)
    return f"{'-' * (number < 0)}{whole}.{str(fraction).zfill(places).rstrip('0')}"


def write(formula: Condition | Expression) -> str:
    match formula:
        case Atom() | Fluent():
            return write_fact((formula.name, *formula.args))
        case Did(name, args):
            return _form("did", _form(name, *args))
        case Equal(left, right):
            return _form("=", left, right)
        case Compare(operator, first, second):
            return _form(operator, write(first), write(second))
        case Not(operand):
            return _form("not", write(operand))
        case And(operands) | Or(operands):
            return _form(type(formula).__name__.lower(), *[write(operand) for operand in operands])
        case Imply(premise, conclusion):
            return _form("imply", write(premise), write(conclusion))
        case Forall(variables, body) | Exists(variables, body):
            return _form(type(formula).__name__.lower(), _form(_parameters(variables)), write(body))
        case Temporal(operator, operands, times):
            return _form(operator, *map(write_number, times), *[write(operand) for operand in operands])
        case Arithmetic(operator, numbers):
            return _form(operator, *[write(number) for number in numbers])
        case Fraction():
            return write_number(formula)


def write_domain(domain: Domain) -> str:
    types = [(name, parent) for name, parents in domain.types.items() for parent in parents]
    sections = [
        _section(":requirements", [" ".join(domain.requirements)]),
        _section(":types", _typed(types)),
        _section(":constants", _typed(domain.constants.items())),
        _section(":predicates", _signatures(domain.predicates)),
        _section(":functions", _signatures(domain.functions)),
        _constraints(domain.rules),
        *(
            _section(":derived", [_form(axiom.predicate, _parameters(axiom.parameters)), write(axiom.body)])
            for axiom in domain.axioms
        ),
        *map(_action, domain.actions.values()),
    ]
    return _define("domain", domain.name, sections)


def write_problem(problem: Problem) -> str:
    # A fact that a choice mentions is unknown unless it is stated, so the false ones need stating.
    chosen = {
        part.ground({})
        for choice in problem.choices
        for part in walk(Or(choice.options))
        if isinstance(part, Atom)
    }
    init = [
        *map(write_fact, sorted(problem.init)),
        *(write(Not(atom_of(fact))) for fact in sorted(chosen - problem.init - problem.unknown)),
        *(_form("=", write_fact(fluent), write_number(value)) for fluent, value in problem.values.items()),
        *(_form("unknown", write_fact(fact)) for fact in sorted(problem.unknown)),
        *(_form("oneof" if c.exactly_one else "or", *map(write, c.options)) for c in problem.choices),
    ]
    metric = problem.metric
    sections = [
        _section(":domain", [problem.domain_name]),
        _section(":objects", _typed(problem.objects.items())),
        _section(":init", init) or "(:init)",
        _form(":goal", write(problem.goal)),
        _constraints(problem.rules),
        _form(":metric", metric.direction, write(metric.expression)) if metric else "",
    ]
    return _define("problem", problem.name, sections)


def _form(*items: str) -> str:
    return f"({' '.join(filter(None, items))})"


def _section(keyword: str, lines: list[str]) -> str:
    if len(lines) > 1:
        return "\n    ".join([f"({keyword}", *lines]) + ")"
    return _form(keyword, *lines) if any(lines) else ""


def _define(kind: str, name: str, sections: list[str]) -> str:
    return "\n  ".join([f"(define ({kind} {name})", *filter(None, sections)]) + ")\n"


def _typed(names: Iterable[tuple[str, str]]) -> list[str]:
    runs = [(" ".join(name for name, _ in run), kind) for kind, run in groupby(names, lambda pair: pair[1])]
    if len(runs) == 1 and runs[0][1] == "object":
        return [runs[0][0]]
    return [f"{run} - {kind}" for run, kind in runs]


def _parameters(parameters: Iterable[Parameter]) -> str:
    return " ".join(
        _typed((p.name, _form("either", *p.types) if p.types[1:] else p.types[0]) for p in parameters)
    )


def _signatures(signatures: Mapping[str, tuple[Parameter, ...]]) -> list[str]:
    return [_form(name, _parameters(parameters)) for name, parameters in signatures.items()]


def _constraints(rules: tuple[Rule, ...]) -> str:
    return _form(":constraints", _form("and", *map(write_rule, rules))) if rules else ""


def write_rule(rule: Rule) -> str:
    text = write(rule.formula)
    return text if rule.name[0] == "(" else _form(":rule", rule.name, text)


def _action(action: Action) -> str:
    effects = [*map(_effect, action.effects), *map(_effect, action.updates)]
    return _section(
        f":action {action.name}",
        [
            f":parameters {_form(_parameters(action.parameters))}",
            f":precondition {write(action.precondition)}",
            f":effect {_form('and', *effects)}",
        ],
    )


def _effect(effect: Effect | Update) -> str:
    if isinstance(effect, Update):
        text = _form(effect.operator, write(effect.fluent), write(effect.value))
    else:
        text = write(effect.atom if effect.adds else Not(effect.atom))
    if effect.condition != TRUE:
        text = _form("when", write(effect.condition), text)
    return _form("forall", _form(_parameters(effect.variables)), text) if effect.variables else text

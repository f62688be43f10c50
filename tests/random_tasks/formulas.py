"""Random conditions, numeric expressions and rules, as text."""

from smtplan.pddl.formulas import TEMPORAL_OPERATORS
from tests.random_tasks.features import EVERYTHING


def form(*items):
    return f"({' '.join(map(str, items))})"


def typed_list(scope):
    """Variables with their types. Plain `object` needs no mention if there is nothing else."""
    if all(types == ("object",) for types in scope.values()):
        return " ".join(scope)
    return " ".join(f"{name} - {form('either', *t) if t[1:] else t[0]}" for name, t in scope.items())


class Formulas:
    """Well-typed formulas over a domain and some objects. A scope maps variables to their types."""

    def __init__(self, rng, domain, objects, features):
        self.rng, self.domain, self.features = rng, domain, features
        self.objects = {name: (kind,) for name, kind in objects.items()}
        self.predicates = dict(domain.predicates)
        self.functions = {name: p for name, p in domain.functions.items() if name != "total-cost"}

    def fits(self, types, wanted):
        return all(not self.domain.supertypes[kind].isdisjoint(wanted) for kind in types)

    def term(self, scope, wanted=("object",)):
        variables = [name for name, types in scope.items() if self.fits(types, wanted)]
        objects = [name for name, types in self.objects.items() if self.fits(types, wanted)]
        options = variables if variables and self.rng.random() < 0.8 else variables + objects
        return self.rng.choice(options) if options else None

    def applied(self, signatures, scope):
        """One of these names applied to terms, or None if there are no terms for any."""
        for name in self.rng.sample(list(signatures), len(signatures)):
            args = [self.term(scope, parameter.types) for parameter in signatures[name]]
            if None not in args:
                return form(name, *args)
        return None

    def atom(self, scope):
        return self.applied(self.predicates, scope) or "(and)"

    def variable(self, scope):
        """A scope of one variable, which now and then shadows an outer one."""
        name = self.rng.choice(list(scope)) if scope and self.rng.random() < 0.05 else f"?v{len(scope)}"
        kinds = list(self.domain.supertypes)
        either = self.features.either and len(kinds) > 2 and self.rng.random() < 0.15
        return {name: tuple(self.rng.sample(kinds[1:], 2)) if either else (self.rng.choice(kinds),)}

    def expression(self, scope, depth=1):
        rng = self.rng
        if depth == 0 or rng.random() < 0.6:
            fluent = self.applied(self.functions, scope) if rng.random() < 0.5 else None
            return fluent or rng.choice(["0", "1", "1", "2", "2", "3", "0.5", "-1"])
        operator = rng.choice("++--*/")
        first, second = self.expression(scope, depth - 1), self.expression(scope, depth - 1)
        if operator == "/" and not self.features.undefined:
            second = rng.choice("23")
        return form("-", first) if operator == "-" and rng.random() < 0.2 else form(operator, first, second)

    def comparison(self, scope):
        left = self.applied(self.functions, scope) or "1"
        return form(self.rng.choice(["<", "<=", "<=", "=", ">=", ">=", ">"]), left, self.expression(scope))

    def leaf(self, scope):
        roll = self.rng.random()
        if self.features.numbers and self.functions and roll < 0.25:
            return self.comparison(scope)
        if self.features.adl and scope and roll > 0.85:
            return form("=", self.term(scope), self.term(scope))
        return self.atom(scope)

    def condition(self, scope, depth=2):
        if depth == 0 or self.rng.random() < 0.2:
            leaf = self.leaf(scope)
            return form("not", leaf) if self.features.adl and self.rng.random() < 0.3 else leaf
        if not self.features.adl:
            return form("and", self.leaf(scope), self.leaf(scope))
        return self.compound(scope, lambda inner: self.condition(inner, depth - 1))

    def compound(self, scope, operand):
        """A connective or quantifier around formulas that `operand` makes from a scope."""
        head = self.rng.choice(["and", "or", "or", "not", "imply", "forall", "exists"])
        if head in ("forall", "exists"):
            variable = self.variable(scope)
            return form(head, form(typed_list(variable)), operand(scope | variable))
        count = {"not": 1, "imply": 2}.get(head) or self.rng.choices([0, 1, 2, 3], [1, 2, 30, 8])[0]
        return form(head, *[operand(scope) for _ in range(count)])


class Rules(Formulas):
    def __init__(self, rng, task, operators):
        super().__init__(rng, task.domain, task.objects, EVERYTHING)
        self.operators = operators
        self.actions = {name: action.parameters for name, action in task.domain.actions.items()}
        # A rule about facts that never change would say little.
        static = task.domain.static_predicates
        self.predicates = {name: p for name, p in self.predicates.items() if name not in static}

    def temporal(self, scope, depth):
        operator = self.rng.choice([name for name in self.operators if name != "did"] or ["sometime"])
        times, operands = TEMPORAL_OPERATORS[operator]
        bounds = sorted(self.rng.choices([0, 1, 1, 2, 2, 3, 4, 6, 1.5], k=times))
        return form(operator, *bounds, *[self.rule(scope, depth - 1) for _ in range(operands)])

    def rule(self, scope, depth):
        roll = self.rng.random()
        if depth > 0 and roll < 0.55:
            return self.temporal(scope, depth)
        if depth > 0 and roll < 0.8:
            return self.compound(scope, lambda inner: self.rule(inner, depth - 1))
        did = "did" in self.operators and self.rng.random() < 0.25 and self.applied(self.actions, scope)
        return form("did", did) if did else self.condition(scope, self.rng.choice([0, 0, 1]))


def random_condition(rng, task, features=EVERYTHING, depth=2):
    """A closed condition on one state of the task, which may be any task."""
    return Formulas(rng, task.domain, task.objects, features).condition({}, depth)


def random_rule(rng, task, depth=2, operators=(*TEMPORAL_OPERATORS, "did")):
    """A temporal formula with operators nested at most `depth` deep. Depth 1 without `did` is flat."""
    rules = Rules(rng, task, operators)
    if depth > 1 and rng.random() < 0.25:
        return rules.compound({}, lambda scope: rules.temporal(scope, depth - 1))
    return rules.temporal({}, depth)

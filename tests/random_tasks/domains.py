"""Random domains: a few motifs, coupled by extra conditions and effects."""

from smtplan.pddl.reader import read_domain
from tests.random_tasks.formulas import Formulas, form, typed_list
from tests.random_tasks.motifs import MOTIFS, atoms

_TYPES = "(:types thing place - object crate ghost - thing)"
_SORTS = {"?x": "thing", "?y": "thing", "?p": "place", "?q": "place"}
_FLAGS = "flag, mark ?x"  # changed at random
_STATICS = "link ?p ?q, good ?x"
_DERIVED = "path ?p ?q, fine ?x, calm"


class RandomDomain:
    """A domain's `text`, and what it takes to write a well-formed start for it.

    Without types, things and places are told apart by static predicates (`guarded`) or not at all.
    """

    def __init__(self, rng, features):
        self.rng, self.features = rng, features
        self.guarded = not features.typing and rng.random() < 0.6
        self.motifs = list(enumerate(rng.sample(MOTIFS, rng.choice([1, 2, 2, 2, 3]))))
        self.constants = {}
        if features.constants:
            self.constants = dict(rng.sample([("home", "place"), ("gem", "thing")], rng.choice([1, 1, 2])))
        header = self._declarations()
        skeleton = read_domain(form("define (domain random)", *header))
        self.formulas = Formulas(rng, skeleton, skeleton.constants, features)
        axioms = self._axioms() if features.derived else []
        moves = [(number, move) for number, motif in self.motifs for move in motif.moves]
        actions = [self._action(number, move, moves) for number, move in moves]
        self.text = "\n  ".join(["(define (domain random)", *header, *axioms, *actions]) + ")\n"

    def scope(self, variables):
        return {name: (_SORTS[name] if self.features.typing else "object",) for name in variables}

    def _signatures(self, template, number=0):
        return [form(name, typed_list(self.scope(args))) for name, *args in atoms(template, number)]

    def _declarations(self):
        features = self.features
        requirements = {
            ":strips": True,
            ":typing": features.typing,
            ":adl": features.adl or features.derived,
            ":derived-predicates": features.derived,
            ":numeric-fluents": features.numbers,
        }
        templates = [_FLAGS, _STATICS, "thing ?x, place ?p" * self.guarded, _DERIVED * features.derived]
        predicates = [text for number, m in self.motifs for text in self._signatures(m.predicates, number)]
        predicates += [text for template in templates for text in self._signatures(template)]
        constants = {name: (kind if features.typing else "object",) for name, kind in self.constants.items()}
        functions = self._signatures("fuel, load ?x, size ?x" + ", total-cost" * (not features.finite))
        sections = [
            form(":requirements", *[name for name, needed in requirements.items() if needed]),
            features.typing and _TYPES,
            constants and form(":constants", typed_list(constants)),
            form(":predicates", *predicates),
            features.numbers and form(":functions", *functions),
        ]
        return [section for section in sections if section]

    def _axioms(self):
        """Three strata. Each may read the ones before it in any sign, and `path` reads itself."""
        rng, formulas = self.rng, self.formulas
        derived = {name: formulas.predicates.pop(name) for name, *_ in atoms(_DERIVED, 0)}
        ends, thing = self.scope(["?p", "?q"]), self.scope(["?x"])
        edge = form(rng.choice(["and", "and", "or"]), "(link ?p ?q)", formulas.condition(ends, 0))
        middle = form(typed_list({"?m": ends["?p"]}))
        onward = rng.choice(["(path ?p ?m) (path ?m ?q)", "(link ?p ?m) (path ?m ?q)", "(path ?q ?p)"])
        head = form("path", typed_list(ends))
        axioms = [form(":derived", head, edge), form(":derived", head, f"(exists {middle} (and {onward}))")]
        formulas.predicates["path"] = derived["path"]
        axioms.append(form(":derived", form("fine", typed_list(thing)), formulas.condition(thing)))
        formulas.predicates["fine"] = derived["fine"]
        lower = rng.choice(["(path ?p ?p)", "(and (fine ?x) (not (path ?p ?p)))", "(fine ?x)"])
        variables = typed_list(self.scope([name for name in _SORTS if name in lower]))
        axioms.append(f"(:derived (calm) (not (exists ({variables}) {lower})))")
        formulas.predicates["calm"] = derived["calm"]
        return axioms

    def _action(self, number, move, moves):
        rng = self.rng
        needs, gives, keeps = (atoms(template, number) for template in move[1:])
        other_number, other = rng.choice(moves)
        if other_number != number and rng.random() < 0.15:  # two motifs move in step
            needs += atoms(other.needs, other_number)
            gives += atoms(other.gives, other_number)
        if other_number != number and rng.random() < 0.2:  # one motif waits for another
            keeps += atoms(other.needs, other_number)[:1]
        scope = self._parameters(sorted({term for atom in needs + gives + keeps for term in atom[1:]}))
        precondition = [form(*atom) for atom in needs + keeps] + self._guards(scope)
        effects = [form(*atom) for atom in gives] + [form("not", form(*atom)) for atom in needs]
        if rng.random() < 0.06:  # a slip, so that what looks like an invariant is not always one
            effects.pop(rng.randrange(len(effects)))
        effects += [self._effect(scope) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        if self.features.numbers:
            effects += self._updates(scope, precondition)
        return (
            f"(:action {move.name}{number} :parameters ({typed_list(scope)})\n"
            f"    :precondition {form('and', *precondition)}\n    :effect {form('and', *effects)})"
        )

    def _parameters(self, variables):
        scope = self.scope(variables)
        if self.features.typing and "?x" in scope and self.rng.random() < 0.15:
            narrower = [("crate",), ("crate",), ("ghost",), *[("crate", "ghost")] * 3 * self.features.either]
            scope["?x"] = self.rng.choice(narrower)
        return scope

    def _guards(self, scope):
        rng = self.rng
        guards = [form(_SORTS[name], name) for name in scope if self.guarded]
        if "?q" in scope and rng.random() < 0.5:
            guards.append("(link ?p ?q)")
        if self.features.adl and "?y" in scope and rng.random() < 0.6:
            guards.append("(not (= ?x ?y))")
        if rng.random() < (0.35 if self.features.adl else 0.12):
            guards.append(self.formulas.condition(scope, 2 if self.features.adl else 0))
        return guards

    def _effect(self, scope):
        rng, formulas = self.rng, self.formulas
        variable = self.scope(["?x"])["?x"] if self.features.adl and rng.random() < 0.35 else None
        inner = scope | {"?all": variable} if variable else scope
        names = ["flag", "mark"]
        if rng.random() < 0.1:
            names = [atom[0] for number, motif in self.motifs for atom in atoms(motif.predicates, number)]
        atom = formulas.applied({name: formulas.predicates[name] for name in names}, inner) or "(flag)"
        if variable and rng.random() < 0.7:
            atom = "(mark ?all)"
        effect = atom if rng.random() < 0.6 else form("not", atom)
        if self.features.adl and rng.random() < 0.6:
            effect = form("when", formulas.condition(inner, rng.choice([0, 1, 1])), effect)
        return form("forall", form(typed_list({"?all": variable})), effect) if variable else effect

    def _updates(self, scope, precondition):
        """Numeric effects. Bounds that keep the state space finite are added to the precondition."""
        rng, effects = self.rng, []
        for _ in range(rng.choice([0, 1, 1, 1, 2])):
            universal = self.features.adl and rng.random() < 0.15
            variable = {"?all": self.scope(["?x"])["?x"]} if universal else {}
            effect, bounds = self._update(scope | variable)
            if self.features.adl and (universal or rng.random() < 0.3):
                condition = self.formulas.condition(scope | variable, 0)
                effect = form("when", form("and", condition, *bounds), effect)
            else:
                precondition += bounds
            effects.append(form("forall", form(typed_list(variable)), effect) if universal else effect)
        if not self.features.finite and rng.random() < 0.7:
            effects.append(form("increase (total-cost)", rng.choice(["1", "2", "0.5", self._size(scope)])))
        return effects

    def _size(self, scope):
        return self.formulas.applied({"size": self.formulas.functions["size"]}, scope) or "2"

    def _update(self, scope):
        """An update, and the conditions under which it yields one of finitely many values."""
        rng, formulas = self.rng, self.formulas
        changing = {name: formulas.functions[name] for name in rng.choice([["fuel"], ["fuel", "load"]])}
        fluent, other = formulas.applied(changing, scope), formulas.applied(changing, scope)
        operator = rng.choice(["assign", "increase", "decrease"] * 2 + ["scale-up", "scale-down"])
        size = self._size(scope)
        divisor = rng.choice(["2", size]) if self.features.undefined else "2"
        if not self.features.finite:
            amount = divisor if operator.startswith("scale") else formulas.expression(scope)
            return form(operator, fluent, amount), []
        if operator.startswith("scale"):
            return form(operator, fluent, divisor), [form("=", fluent, 1 if operator == "scale-up" else 2)]
        amount = rng.choice(["1", "1", "2", size, form("/", 2, divisor), form("-", 2, other)])
        bounds = [form(">=", other, 0), form("<=", other, 2)] if other in amount else []
        if operator != "assign":
            low = int(operator == "decrease")
            bounds += [form(">=", fluent, low), form("<=", fluent, low + 2)]
        return form(operator, fluent, amount), bounds

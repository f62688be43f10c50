"""Random problems for random domains."""

from itertools import product

from smtplan.pddl.reader import read_task
from smtplan.pddl.writer import write_fact, write_number
from tests.random_tasks.domains import RandomDomain
from tests.random_tasks.features import STRIPS
from tests.random_tasks.formulas import Formulas, form, typed_list
from tests.random_tasks.motifs import atoms
from tests.random_tasks.plans import explore, wander


def random_texts(rng, features=STRIPS):
    """A domain and a problem, as PDDL."""
    domain = RandomDomain(rng, features)
    sorts = _objects(rng, features)
    declared = {name: (kind if features.typing else "object",) for name, kind in sorts.items()}
    init = _start(rng, domain, domain.constants | sorts)
    head = f"(define (problem p) (:domain random)\n  (:objects {typed_list(declared)})\n  (:init {init})"
    goal = random_goal(rng, read_task(domain.text, f"{head} (:goal (and)))"), features)
    return domain.text, f"{head}\n  (:goal {goal}){_metric(rng, features)})\n"


def random_task(rng, features=STRIPS):
    return read_task(*random_texts(rng, features))


def explored_task(rng, features=STRIPS, limit=300):
    """A task with at most `limit` reachable states, and what `explore` finds in it."""
    while True:
        task = random_task(rng, features)
        if plans := explore(task, limit):
            return task, plans


def random_goal(rng, task, features=STRIPS):
    """Mostly part of a reachable state. A further condition, or part of a second state, may spoil it."""
    formulas = Formulas(rng, task.domain, task.objects, features)
    parts = _description(rng, task, features)
    roll = rng.random()
    if roll < 0.15:
        parts += _description(rng, task, features)
    elif roll < 0.3:
        parts.append(formulas.leaf({}))
    elif roll < 0.5 and features.adl:
        parts = [*parts[:1], formulas.condition({})]
    elif roll < 0.6 and features.adl:
        return form("or", form("and", *parts), form("and", *_description(rng, task, features)))
    return form("and", *parts)


def _description(rng, task, features):
    """A few things that are true at the end of a walk, most of which were not at its start."""
    _, state = wander(rng, task, rng.randint(2, 10))
    start = task.problem.init
    news = [write_fact(fact) for fact in sorted(state.facts - start)]
    if features.adl:
        news += [form("not", write_fact(fact)) for fact in sorted(start - state.facts) if rng.random() < 0.4]
    for fluent, value in sorted(state.values.items()):
        if value != task.values.get(fluent):
            news.append(form(rng.choice(["=", "<=", ">="]), write_fact(fluent), write_number(value)))
    others = [write_fact(fact) for fact in sorted([*state.facts & start, *state.derived()])]
    chosen = rng.sample(news, min(len(news), rng.randint(1, 4)))
    return chosen + rng.sample(others, min(len(others), rng.choice([0, 0, 1, 2])))


def _objects(rng, features):
    count = rng.randint(*features.objects)
    places = rng.choice([0, 1, count]) if rng.random() < 0.06 else (count + rng.randint(0, 1)) // 2
    kinds = ["thing", "crate"] if rng.random() < 0.6 else [rng.choice(["thing", "crate"])]
    things = {f"t{i}": rng.choice(kinds) for i in range(1, count - places + 1)}
    return things | {f"p{i}": "place" for i in range(1, places + 1)}


def _start(rng, domain, sorts):
    features = domain.features
    things = [name for name, kind in sorts.items() if kind != "place"]
    places = [name for name, kind in sorts.items() if kind == "place"]
    facts = [a for n, m in domain.motifs for a in atoms(",".join(m.start(rng, things, places)), n)]
    if rng.random() < features.ill_formed:
        _spoil(rng, domain, facts, things, places)
    density = rng.choice([0.5, 0.8, 1])
    facts += [["link", p, q] for p, q in product(places, places) if rng.random() < density * (p != q or 0.1)]
    for name, chance in [("good", rng.choice([0.6, 1])), ("mark", rng.choice([0, 0.4]))]:
        facts += [[name, thing] for thing in things if rng.random() < chance]
    facts += [["flag"]] * (rng.random() < 0.5)
    if domain.guarded:
        facts += [["thing", name] for name in things] + [["place", name] for name in places]
    if features.numbers:
        facts += _values(rng, features, things if features.typing else sorts)
    return " ".join(dict.fromkeys(form(*fact) for fact in facts))


def _spoil(rng, domain, facts, things, places):
    """Take a fact away from a well-formed start, or add one, or both."""
    edit = rng.choice(["fewer", "more", "more", "both"])
    if edit != "more" and facts:
        facts.pop(rng.randrange(len(facts)))
    number, motif = rng.choice(domain.motifs)
    name, *variables = rng.choice(atoms(motif.predicates, number))
    options = [things if variable in ("?x", "?y") else places for variable in variables]
    if edit != "fewer" and all(options):
        facts.append([name, *map(rng.choice, options)])


def _values(rng, features, owners):
    fluents = ["(fuel)", *(form(name, owner) for name in ("load", "size") for owner in owners)]
    missing = rng.choice([0, 0.25]) if features.undefined else 0
    return [["=", fluent, rng.choice([0, 1, 1, 2, 2])] for fluent in fluents if rng.random() >= missing]


def _metric(rng, features):
    if not features.numbers or rng.random() < 0.4:
        return ""
    options = ["(fuel)", "(total-time)", "(+ (* 2 (fuel)) (/ (total-time) 4))"]
    expression = rng.choice(options + ["(total-cost)"] * 4 * (not features.finite))
    return f"\n  (:metric {rng.choice(['minimize', 'minimize', 'maximize'])} {expression})"

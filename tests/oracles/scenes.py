"""Small random problems for the four domains that the graph oracle has rules for."""

from itertools import product

from smtplan.pddl.formulas import And, atom_of
from smtplan.pddl.model import Problem, Task
from smtplan.pddl.reader import bundled_domain
from tests.random_tasks import explore


def task_of(domain, objects, init, goal=()):
    """Objects are names or a mapping to types, and facts are tuples or words with spaces between."""
    objects = objects if isinstance(objects, dict) else dict.fromkeys(objects, "object")
    init, goal = ([tuple(f.split()) if isinstance(f, str) else f for f in facts] for facts in (init, goal))
    problem = Problem("p", domain, objects, frozenset(init), And(tuple(map(atom_of, goal))))
    return Task(bundled_domain(domain), problem)


def towers(*stacks):
    """The facts of blocksworld with these towers, each from the top down."""
    facts = ["arm-empty"]
    for stack in stacks:
        facts += [f"clear {stack[0]}", f"on-table {stack[-1]}"]
        facts += [f"on {stack[i]} {stack[i + 1]}" for i in range(len(stack) - 1)]
    return facts


def _names(rng, kind, fewest, most):
    return [f"{kind}{i}" for i in range(rng.randint(fewest, most))]


def _some(rng, chance, predicate, *columns):
    return [(predicate, *args) for args in product(*columns) if rng.random() < chance]


def _typed(**names):
    return {name: kind for kind, each in names.items() for name in each}


def _blocksworld(rng):
    blocks = _names(rng, "b", 1, 4)
    return blocks, towers(*[[block] for block in blocks])


def _gripper(rng):
    rooms, balls, hands = _names(rng, "room", 1, 2), _names(rng, "ball", 0, 3), _names(rng, "gripper", 0, 2)
    init = [(name[:-1], name) for name in rooms + balls + hands] + [("at-robby", rng.choice(rooms))]
    init += [("at", ball, rng.choice(rooms)) for ball in balls] + [("free", hand) for hand in hands]
    return rooms + balls + hands + _names(rng, "bystander", 0, 1), init


def _floor_tile(rng):
    robots, tiles, colours = _names(rng, "r", 1, 2), _names(rng, "t", 1, 3), _names(rng, "c", 1, 2)
    init = _some(rng, 0.2, "up", tiles, tiles) + _some(rng, 0.1, "right", tiles, tiles)
    init += _some(rng, 0.5, "available-color", colours) + _some(rng, 0.1, "painted", tiles, colours)
    for robot in robots:
        init += [("robot-at", robot, rng.choice(tiles)), ("robot-has", robot, rng.choice(colours))]
    return _typed(robot=robots, tile=tiles, color=colours), init


def _rover(rng):
    sites = _names(rng, "w", 1, 4)
    init = [("at_rover", rng.choice(sites)), ("at_lander", rng.choice(sites))]
    init += _some(rng, 0.5, "can_traverse", sites, sites) + _some(rng, 0.7, "visible", sites, sites)
    init += _some(rng, 0.25, "at_soil_sample", sites) + _some(rng, 0.2, "at_rock_sample", sites)
    init += _some(rng, 0.3, "visible_from", ["o"], sites) + _some(rng, 0.7, "supports", ["c"], ["m"])
    init += _some(rng, 0.9, "available") + _some(rng, 0.9, "channel_free")
    init += _some(rng, 0.1, "have_soil_analysis", sites) + _some(rng, 0.1, "communicated_rock_data", sites)
    return _typed(waypoint=sites, objective=["o"], camera=["c"], mode=["m"]), init


STARTS = {"blocksworld": _blocksworld, "gripper": _gripper, "floor-tile": _floor_tile, "rover-single": _rover}


def random_scene(rng, domain):
    """Objects, and every state that can be reached from some well-formed start, the start first."""
    while True:
        objects, init = STARTS[domain](rng)
        if states := explore(task_of(domain, objects, init), 150):
            return objects, [state.facts for state in states]


def random_goal_facts(rng, task, states):
    """Part of one state, and sometimes a fact from another state or from nowhere."""
    changing = [fact for fact in sorted(rng.choice(states)) if fact[0] not in task.domain.static_predicates]
    goal = rng.sample(changing, rng.randint(0, min(5, len(changing))))
    if rng.random() < 0.2:
        goal.append(rng.choice(sorted(rng.choice(states))))
    name, parameters = rng.choice(list(task.domain.predicates.items()))
    if rng.random() < 0.2:
        goal.append((name, *[rng.choice(task.objects_of(p.types)) for p in parameters]))
    return frozenset(goal)

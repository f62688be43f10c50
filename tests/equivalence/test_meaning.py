"""The definition of equivalence, mode by mode."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from smtplan import InputError, UnknownVerdict, equivalent
from smtplan.equivalence import deciding
from tests.equivalence.agreement import check_seed, check_witness
from tests.equivalence.problems import ARGUMENTS, BLOCKS, DIALS, FLOOR, ROADS, blocks, problem, tower

WHOLE = "(on a b) (on-table b) (clear a) (arm-empty)"


def verdict(*arguments, **options):
    return equivalent(*arguments, **options).equivalent


def test_implied_facts_depend_on_the_other_objects():
    assert verdict(BLOCKS, blocks("a b", "(on a b)"), blocks("a b", WHOLE)) is True
    assert verdict(BLOCKS, blocks("a b c", "(on a b)"), blocks("a b c", WHOLE)) is False


def test_order_repetition_and_metric_do_not_count():
    a = blocks("a b c", "(on a b) (on b c)")
    b = blocks("c a b", "(on b c) (and (on a b) (on b c))", "(:metric minimize (total-time))")
    assert equivalent(BLOCKS, a, b).reason == "same-goal"


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, False), ({"placeholder": True}, True), ({"only": "init"}, True), ({"only": "goal"}, False)],
)
def test_the_goal_under_another_renaming_than_the_start(options, expected):
    assert verdict(BLOCKS, blocks("ab", "(on a b)"), blocks("ab", "(on b a)"), **options) is expected


def test_same_names_allows_no_renaming_even_for_placeholders():
    a, b = blocks("a b", "(on a b)"), blocks("a b", "(on b a)")
    assert verdict(BLOCKS, a, b) is True
    assert verdict(BLOCKS, a, b, same_names=True) is False
    assert verdict(BLOCKS, a, b, same_names=True, placeholder=True) is False


def test_only_goal_puts_the_goal_into_the_other_problem_when_the_starts_differ():
    a = blocks("ab", "(on a b)")
    assert verdict(BLOCKS, a, blocks("a b", WHOLE), only="goal") is True
    assert verdict(BLOCKS, a, blocks("a b", "(on b a)"), only="goal") is False
    foreign = equivalent(BLOCKS, a, blocks("a x", "(on a x)"), only="goal")
    assert (foreign.equivalent, foreign.reason) == (None, "foreign-objects")
    assert foreign.left_open.endswith("A lacks: x")


def test_unsolvable_problems_are_equivalent_only_if_their_starts_match():
    a = blocks("a b", "(on a a)")
    assert equivalent(BLOCKS, a, blocks("a b", "(holding a) (holding b)")).reason == "both-unsolvable"
    assert equivalent(BLOCKS, a, blocks("ab", "(on a a)")).reason == "init-differs"


def test_a_bijection_keeps_declared_types():
    a, b = problem("x - tile y - color", "", ""), problem("x y - tile", "", "")
    assert equivalent(FLOOR, a, b).reason == "objects-differ"


@pytest.mark.parametrize("declaration", ["(:constants home)", ""])
def test_a_bijection_fixes_what_the_domain_names(declaration):
    domain = f"""(define (domain d) {declaration} (:predicates (at ?x) (rested))
      (:action rest :parameters () :precondition (at home) :effect (rested)))"""
    objects = "away" if declaration else "home away"
    assert verdict(domain, problem(objects, "(at home)", ""), problem(objects, "(at away)", "")) is False


def test_initial_values_are_part_of_the_start():
    a, b, c = (
        problem("a b", f"(= (level a) {x}) (= (level b) {y})", "") for x, y in ((0, 1), (1, 0), (0, 2))
    )
    assert equivalent(DIALS, a, b).mapping == {"a": "b", "b": "a"}
    assert [each.fact for each in equivalent(DIALS, a, c).difference] == [
        "(= (level b) 1)",
        "(= (level b) 2)",
    ]


def test_a_comparison_with_an_undefined_value_is_not_met_and_neither_is_its_negation():
    start = "(= (level a) 0)"
    either = problem("a b", start, "(or (< (level b) 1) (not (< (level b) 1)))")
    assert verdict(DIALS, either, problem("a b", start, "")) is False
    assert verdict(DIALS, either, problem("a b", start, "(= a b)")) is True


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("(forall (?x) (on-table ?x))", True),
        ("(not (exists (?x ?y) (on ?x ?y))) (arm-empty)", True),
        ("(not (exists (?x ?y) (on ?x ?y)))", False),
        ("(forall (?x) (imply (not (= ?x a)) (on-table ?x)))", False),
        ("(forall (?x) (clear ?x)) (or (= a b) (arm-empty))", True),
    ],
)
def test_quantifiers_negation_and_equality(goal, expected):
    flat = blocks("abc", "(on-table a) (on-table b) (on-table c)")
    assert verdict(BLOCKS, flat, blocks("abc", goal)) is expected


def test_static_facts_in_a_goal():
    a, true, false = (
        problem("a b", "(at a) (edge a b)", f"(at b) {more}") for more in ("", "(edge a b)", "(edge b a)")
    )
    assert verdict(ROADS, a, true) is True
    assert equivalent(ROADS, a, false).reason == "one-unsolvable"


def test_facts_that_only_this_problem_implies():
    """The robot can never get white back, so it ends with black."""
    objects = "r - robot s t - tile white black - color"
    start = "(robot-at r s) (up t s) (robot-has r white) (available-color black)"
    a, b = (problem(objects, start, f"(painted t black) {more}") for more in ("", "(robot-has r black)"))
    assert [each.fact for each in equivalent(FLOOR, a, b).implied] == ["(robot-has r black)"]


def test_a_tall_tower_and_its_near_miss():
    assert verdict(BLOCKS, tower(150, "a", whole=True), tower(150, "b"), timeout=None) is True
    miss = equivalent(BLOCKS, tower(150, "a", whole=True), tower(150, "b", skip=70), timeout=None)
    assert (miss.equivalent, miss.weaker) == (False, "b")
    check_witness(miss)


def test_constraints_that_are_the_same_under_the_mapping():
    rule = "(:constraints (and (sometime (holding {})) (forall (?{}) (sometime (clear ?{})))))"
    a, b = blocks("a b", "", rule.format("a", "x", "x")), blocks("a b", "", rule.format("b", "y", "y"))
    assert equivalent(BLOCKS, a, b).mapping == {"a": "b", "b": "a"}


@pytest.mark.parametrize("placeholder", [False, True])
@pytest.mark.parametrize("other", ["", "(:constraints (sometime (holding b)))"])
def test_constraints_that_differ_are_never_ignored(other, placeholder):
    a = blocks("a b", "(on a b)", "(:constraints (sometime (holding a)))")
    result = equivalent(BLOCKS, a, blocks("a b", "(on a b)", other), placeholder=placeholder)
    assert (result.equivalent, result.reason) == (None, "constraints")


def test_goals_that_differ_only_where_constraints_forbid_are_not_called_different():
    rule = "(:constraints (always (on-table c)))"
    a, b = blocks("a b c", "(on a b)", rule), blocks("a b c", "(on a b) (on-table c)", rule)
    assert equivalent(BLOCKS, a, b).reason == "constraints"
    assert verdict(BLOCKS, a, blocks("a b c", "(on a b) (on b c)", rule)) is False


def test_an_uncertain_start_is_refused_by_name():
    with pytest.raises(InputError, match="uncertain start") as error:
        equivalent(BLOCKS, blocks("a", ""), blocks("a", "", extra="(unknown (holding a))"))
    assert error.value.input == "b"


def test_an_unknown_half_is_refused():
    with pytest.raises(ValueError, match="`only`"):
        equivalent(BLOCKS, blocks("a", ""), blocks("a", ""), only="start")


def test_without_time_the_answer_is_unknown():
    result = equivalent(*ARGUMENTS["count"][:3], timeout=0)
    assert (result.equivalent, result.reason) == (None, "timeout")
    with pytest.raises(UnknownVerdict):
        bool(result)


def test_threads_agree_and_results_pickle():
    def ask(case):
        return equivalent(*case[:3], **case[3], timeout=None)

    with ThreadPoolExecutor(4) as pool:
        for case, result in zip(ARGUMENTS.values(), pool.map(ask, ARGUMENTS.values()), strict=True):
            copy = pickle.loads(pickle.dumps(result))
            assert (copy.equivalent, copy.feedback()) == (case[4], result.feedback())


@pytest.mark.parametrize("seed", range(25))
def test_random_pairs_agree_with_enumeration(seed, tmp_path):
    outcomes = check_seed(seed, tmp_path)
    assert sum(times for (answer, _), times in outcomes.items() if answer is not None) >= 4


def test_a_fact_that_a_negation_forces_tells_the_goals_apart_without_a_list_of_states(monkeypatch):
    # Swapping the cars makes the negation idle, so the goals entail each other under that second mapping.
    monkeypatch.setattr(deciding, "_by_listing", lambda *_: None)
    domain = """(define (domain cars) (:types car place)
      (:predicates (road ?x ?y - place) (at ?c - car ?x - place))
      (:action drive :parameters (?c - car ?x ?y - place) :precondition (and (at ?c ?x) (road ?x ?y))
        :effect (and (at ?c ?y) (not (at ?c ?x)))))"""
    objects = "c d - car p q r s t - place"
    init = "(at c p) (at d r) (road p q) (road q p) (road r s) (road s r) (road s t) (road t s)"
    a, b = problem(objects, init, ""), problem(objects, init, "(not (at c p))")
    assert verdict(domain, a, b, placeholder=True) is False

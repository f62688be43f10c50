"""Rules over the run, in temporal logic and in Z3, and uncertain starts."""

import pytest
import z3

import smtplan
from tests.examples import BW_RAND_6, DOMAIN, INVALID_PLAN, VALID_PLAN


def validate(spec, plan=VALID_PLAN):
    return smtplan.validate(DOMAIN, BW_RAND_6, plan, spec=spec)


@pytest.mark.parametrize(
    ("rule", "step"),
    [
        ("(always (on-table b5))", 9),
        ("(always (holding b1))", 0),
        ("(eventually (holding b3))", None),
        ("(at end (holding b1))", None),
        ("(within 4 (holding b2))", 4),
        ("(within 40 (holding b3))", None),
        ("(at-most-once (holding b1))", 11),
        ("(sometime-before (holding b6) (holding b2))", 5),
        ("(hold-during 2 4 (arm-empty))", 3),
        ("(hold-during 30 40 (holding b1))", None),
        ("(hold-after 10 (arm-empty))", 11),
        ("(forall (?x ?y) (always (imply (did (unstack ?x ?y)) (next (arm-empty)))))", False),
        ("(always (not (did (put-down b1))))", 4),
        ("(until (on b2 b3) (on b6 b4))", False),
        ("(always (imply (arm-empty) (weak-next (not (arm-empty)))))", False),
        ("(always (imply (arm-empty) (next (not (arm-empty)))))", None),
    ],
)
def test_a_broken_rule_is_named_with_its_prefix(rule, step):
    result = validate(rule)
    if step is False:
        assert result.valid
    else:
        assert (result.failure, result.rule, result.step) == ("constraint", rule, step)
        assert len(result.prefix) == (12 if step is None else step)


def test_feedback_names_the_rule_and_the_cause():
    assert validate("(:rule keep-b5-down (always (on-table b5)))").feedback().splitlines()[-2:] == [
        "Step 9, pick-up b5, breaks the rule keep-b5-down:",
        "- (on-table b5) does not hold; step 9, pick-up b5, made it false.",
    ]


def test_the_first_fault_in_execution_order_wins():
    assert validate("(always (arm-empty))", INVALID_PLAN).failure == "constraint"
    assert validate("(within 2 (holding b3))", INVALID_PLAN).failure == "precondition"


def test_a_declared_predicate_wins_over_an_operator():
    domain = "(define (domain d) (:predicates (next ?a)) (:action go :parameters (?a) :effect (next ?a)))"
    problem = "(define (problem p) (:domain d) (:objects a) (:init) (:goal (and)))"
    assert smtplan.validate(domain, problem, "(go a)", spec="(next (next a))")
    assert not smtplan.validate(domain, problem, "(go a)", spec="(next a)")


def test_a_bad_formula_gets_a_diagnostic_with_its_place(command, tmp_path):
    rules = tmp_path / "rules.pddl"
    rules.write_text("(always (arm-empty))\n(eventually (ontable b1))")
    status, _, err = command("validate", DOMAIN, BW_RAND_6, VALID_PLAN, "--spec-file", rules)
    assert status == 2
    assert f"{rules}:2:14: error[unknown-predicate]" in err and "did you mean `on-table`?" in err


class KeepB5Down(smtplan.Verifier):
    def rule(self, run, k):
        return run.holds("(on-table b5)", k)


def test_rules_in_z3_get_the_same_prefix():
    result = validate(["(always (on-table b3))", KeepB5Down()])
    assert (result.failure, result.rule, result.step, len(result.prefix)) == (
        "constraint",
        "KeepB5Down",
        9,
        9,
    )
    assert validate(KeepB5Down(), INVALID_PLAN).step == 1


def test_a_function_may_count_and_look_back():
    def handles_b1_once(run, k):
        return z3.AtMost(*(run.holds("(holding b1)", j) for j in range(k + 1)), 1)

    def lifts_b4_first(run, k):
        return run.taken("(unstack b4 b1)", k) == (k == 1)

    assert validate(lifts_b4_first).valid
    result = validate([lifts_b4_first, handles_b1_once])
    assert (result.rule, result.step) == ("handles_b1_once", 11)


def test_a_rule_must_be_true_whatever_its_free_variables_are():
    n = z3.Int("n")
    assert validate(lambda run, k: n + k >= n).valid
    assert validate(lambda run, k: n >= 0).step == 0


BOMB = """(define (domain bomb) (:predicates (in ?p) (armed) (sunny) (dry ?p))
  (:action dunk :parameters (?p) :precondition (dry ?p) :effect (when (in ?p) (not (armed)))))"""


def bomb(init):
    return f"""(define (problem p) (:domain bomb) (:objects a b)
      (:init (armed) (sunny) {init}) (:goal (not (armed))))"""


def test_valid_means_valid_from_every_start():
    problem = bomb("(dry a) (dry b) (oneof (in a) (in b))")
    assert smtplan.validate(BOMB, problem, "(dunk a) (dunk b)").relies_on == ("(dry a)", "(dry b)")
    result = smtplan.validate(BOMB, problem, "(dunk a)")
    assert (result.failure, result.start) == ("goal", ("(not (in a))", "(in b)"))


def test_rules_in_z3_hold_from_every_start():
    problem = bomb("(dry a) (dry b) (or (in a) (in b))")
    result = smtplan.validate(BOMB, problem, "(dunk a) (dunk b)", spec=lambda run, k: run.holds("(in a)", k))
    assert (result.step, result.start) == (0, ("(not (in a))", "(in b)"))


def test_the_literals_relied_on_are_minimal():
    result = smtplan.validate(
        BOMB, bomb("(dry a) (dry b) (in a) (in b)"), "(dunk a) (dunk b)", relies_on=True
    )
    assert result.relies_on in {("(dry a)", "(dry b)", "(in a)"), ("(dry a)", "(dry b)", "(in b)")}


@pytest.mark.parametrize(
    "init", ["(in a) (in b) (oneof (in a) (in b))", "(oneof)", "(not (in a)) (or (in a))"]
)
@pytest.mark.parametrize("plan", ["(dunk a)", "no plan here"])
def test_a_start_that_allows_no_state_is_an_input_error(init, plan):
    with pytest.raises(smtplan.InputError, match="allows no state"):
        smtplan.validate(BOMB, bomb(init), plan)
    assert not smtplan.check(BOMB, bomb(init))


def test_check_does_not_pass_a_start_that_it_had_no_time_for(command, tmp_path):
    problem = bomb("(in a) (in b) (oneof (in a) (in b))")
    result = smtplan.check(BOMB, problem, timeout=0)
    assert (result.ok, result.reason) == (None, "timeout")
    (tmp_path / "domain.pddl").write_text(BOMB)
    assert command("check", tmp_path / "domain.pddl", "-", "--timeout", 0, stdin=problem).status == 3

"""Rows from a user's own domain and problems."""

import pytest

from smtplan import InputError, dataset
from tests.dataset.files import splits_of

pytestmark = pytest.mark.usefixtures("in_process")

DOMAIN = """; Lamps light up along wires.
(define (domain lamps) (:requirements :adl :numeric-fluents) (:types lamp)
  (:predicates (on ?l - lamp) (wire ?from ?to - lamp)) (:functions (charge))
  (:action light :parameters (?a ?b - lamp) :precondition (and (on ?a) (wire ?a ?b)) :effect (on ?b)))
"""
CONFIG = """\
domains:
  lamps:
    domain: own/domain.pddl
    problems: own
    sentences:
      on: ?l is {lit}.
      wire: A wire leads from ?1 to ?to
      charge: the charge
"""
CHAIN = "(on a) (wire a b) (wire b c)"


@pytest.fixture
def generate(tmp_path):
    def run(config=CONFIG, **problems):
        (tmp_path / "own").mkdir(exist_ok=True)
        (tmp_path / "own" / "domain.pddl").write_text(DOMAIN)
        for name, text in problems.items():
            (tmp_path / "own" / f"{name}.pddl").write_text(text)
        (tmp_path / "config.yaml").write_text(config)
        return dataset.generate(tmp_path / "config.yaml", tmp_path / "out"), splits_of(tmp_path / "out")

    return run


def problem(init, goal, objects="a b c - lamp", more=""):
    return f"(define (problem p) (:domain lamps) (:objects {objects}) (:init {init}) (:goal {goal}) {more})"


def homes(splits):
    return {row["name"].removeprefix("lamps_"): name for name, rows in splits.items() for row in rows}


def test_a_problem_gives_one_explicit_row_that_can_be_scored(generate, tmp_path):
    _, splits = generate(one=problem(CHAIN + "(= (charge) 2.5)", "(and (on b) (not (on c)))"))
    (row,) = splits["train"]
    assert row["natural_language"] == (
        "You have 3 objects of type lamp (a, b, c).\n"
        "At the start:\n- a is {lit}.\n- A wire leads from a to b.\n- A wire leads from b to c.\n"
        "- the charge is 2.5.\n"
        "Your goal is to make this true:\n- b is {lit}.\n- This is false: c is {lit}."
    )
    columns = ("domain", "init", "num_objects", "init_num_propositions", "goal_num_propositions")
    assert [row[column] for column in columns] == ["lamps", "given", 3, 4, 2]
    assert not (row["is_placeholder"] or row["init_is_abstract"] or row["goal_is_abstract"])
    asked = []
    result = dataset.evaluate(
        tmp_path / "out/train.jsonl", model=lambda m: asked.extend(m) or row["problem_pddl"]
    )
    assert result.total.correct == 1
    assert "Lamps light up along wires" in asked[0]["content"]


def test_a_stored_domain_is_neither_lost_nor_taken_for_a_bundled_one(generate, tmp_path):
    generate(CONFIG.replace("lamps:", "gripper:"), one=problem(CHAIN, "(on b)"))
    out, bundled = tmp_path / "out", "domains: {gripper: {init: swap, size: 6, count: 1}}"
    (out / "train.jsonl").unlink()
    with pytest.raises(InputError, match=r"holds domains.gripper\.pddl already"):
        dataset.generate(bundled, out)
    dataset.generate(bundled, out, overwrite=True)
    assert dataset.evaluate(out / "train.jsonl", predictions=out / "train.jsonl").outcomes == {"correct": 4}


def test_connectives_become_nested_lists(generate):
    goal = "(or (forall (?x - lamp) (imply (wire a ?x) (on ?x))) (= a b) (> (+ (charge) 1) 3))"
    _, splits = generate(one=problem(CHAIN + "(= (charge) 0)", goal))
    assert splits["train"][0]["natural_language"].endswith(
        "- At least one of these is true:\n"
        "  - For every lamp ?x:\n"
        "    - If the first of these is true, so is the second:\n"
        "      - A wire leads from a to ?x.\n"
        "      - ?x is {lit}.\n"
        "  - a is the same object as b.\n"
        "  - (the charge plus 1) is more than 3."
    )


def test_problems_without_a_plan_or_a_description_are_left_out_by_name(generate):
    result, splits = generate(
        fine=problem(CHAIN, "(on c)"),
        cut=problem("(on a) (wire a b)", "(on c)"),
        ruled=problem(CHAIN, "(on c)", more="(:constraints (always (on a)))"),
    )
    assert list(homes(splits)) == ["fine"]
    assert {(w.file.rpartition("/")[2], w.code) for w in result.warnings} == {
        ("cut.pddl", "unsolvable"),
        ("ruled.pddl", "unsupported"),
    }


def test_equivalent_problems_share_a_split_whatever_their_stated_size(generate):
    _, splits = generate(
        CONFIG + "splits: {train: 1, test: {propositions: [5, 9]}}",
        terse=problem(CHAIN, "(on c)"),
        wordy=problem("(on z) (wire z y) (wire y x)", "(and (on x) (on y) (on z))", "x y z - lamp"),
        other=problem(CHAIN, "(on b)"),
    )
    assert homes(splits) == {"terse": "test", "wordy": "test", "other": "train"}


def test_a_given_problem_stays_with_the_drawn_one_that_it_equals(tmp_path):
    (tmp_path / "mine.pddl").write_text(
        "(define (problem p) (:domain blocksworld) (:objects x y) "
        "(:init (arm-empty) (on-table y) (on x y) (clear x)) (:goal (on y x)))"
    )
    config = f"""
    domains:
      blocksworld: {{init: invert, size: 2, count: 1}}
      mine:
        domain: blocksworld
        problems: {tmp_path}
        sentences: {{on: "?x tops ?y", on-table: "?x is low", clear: "?x is clear", arm-empty: No grip}}
    splits: {{train: 1, test: {{goal: invert}}}}
    """
    assert dataset.generate(config, tmp_path / "out").rows == {"train": 0, "test": 5}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("?l is", "?x is", r":6:11: error.*`\?x` is not a parameter; use \?l"),
        ("?1 to ?to", "?1 to ?from", r":7:13: error.*leaves out `\?to`"),
        ("wire:", "wires:", r":7:7: error.*did you mean `wire`"),
        ("      on: ?l is {lit}.\n", "", r":6:7: error.*no sentence for `on`, which .*one.pddl uses"),
        ("problems: own", f"problems: {'n' * 300}", r":4:15: error.*not a folder"),
        ("problems: own", "problems: none", r":4:15: error.*not a folder with `.pddl` problems"),
        ("own/domain", "n" * 300, r":3:13: error.*there is no file"),
        ("own/domain", "own/domian", r":3:13: error.*there is no file"),
    ],
)
def test_mistakes_are_reported_at_their_place(generate, old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        generate(CONFIG.replace(old, new), one=problem(CHAIN, "(on c)"))

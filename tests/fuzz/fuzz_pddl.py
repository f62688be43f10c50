"""Fuzz the PDDL and formula readers: every input gets a result or a diagnostic, and reads back the same.

pip install atheris
python tests/fuzz/fuzz_pddl.py files -max_total_time=1200
python tests/fuzz/fuzz_pddl.py formulas -max_total_time=1200
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["smtplan"]):
    from smtplan.pddl.diagnostics import InputError
    from smtplan.pddl.formulas import TEMPORAL_OPERATORS
    from smtplan.pddl.reader import read_domain, read_rules, read_task
    from smtplan.pddl.source import from_bytes
    from smtplan.pddl.writer import write_domain, write_problem, write_rule
    from smtplan.validation.validating import validate

DOMAIN = """(define (domain d) (:requirements :adl) (:types van box - thing town) (:constants hub - town)
(:predicates (at ?x - (either van box) ?t - town) (in ?b - box ?v - van) (next ?a ?b))
(:functions (fuel ?v - van) (total-cost) - number) ; a comment
(:derived (near ?a ?b) (or (next ?a ?b) (exists (?c) (and (next ?a ?c) (near ?c ?b)))))
(:constraints (always (forall (?v - van) (>= (fuel ?v) 0))))
(:action go :parameters (?v - van ?a ?b - town) :precondition (and (at ?v ?a) (not (= ?a ?b)))
 :effect (and (not (at ?v ?a)) (at ?v ?b) (decrease (fuel ?v) (/ 1 2)) (increase (total-cost) 1.5)
  (forall (?x - box) (when (in ?x ?v) (at ?x ?b))))))"""
PROBLEM = """(define (problem p) (:domain d) (:objects v - van b - box t - town)
(:init (at v hub) (next hub t) (not (at b t)) (= (fuel v) 2) (oneof (in b v) (at b hub)) (unknown (next t t)))
(:goal (and (near hub t) (imply (in b v) (at b t)))) (:constraints (within 3 (at v t)))
(:metric minimize (+ (total-cost) (* 2 (total-time)))))"""
PLAN = "(go v hub t)\n(go v t hub)"
FORMULAS = [
    "(:rule r (forall (?x - town) (until (not (at v ?x)) (did (go v hub ?x)))))",
    *(
        f"({name}{' 2' * times}{' (or (at v t) (< (fuel v) 2))' * count})"
        for name, (times, count) in TEMPORAL_OPERATORS.items()
    ),
]
WORDS = sorted(
    {*f"{DOMAIN} {PROBLEM} {' '.join(FORMULAS)}".replace("(", " ").replace(")", " ").split(), "()"}
)


def files(data):
    source = from_bytes(data, "domain", "fuzz")
    try:
        task = read_task(source, source)
    except InputError as error:
        assert error.diagnostics and str(error)
        return
    assert read_domain(write_domain(task.domain)) == task.domain
    assert read_task(task.domain, write_problem(task.problem)).problem == task.problem
    judge(task.domain, task.problem, None)


def formulas(data, task=read_task(DOMAIN, PROBLEM)):  # noqa: B008
    source = from_bytes(data, "spec", "fuzz")
    try:
        rules = read_rules(task, source)
    except InputError as error:
        assert error.diagnostics and str(error)
        return
    assert all(read_rules(task, write_rule(rule)) == (rule,) for rule in rules)
    judge(task.domain, task.problem, source)


def judge(domain, problem, spec):
    try:
        assert validate(domain, problem, PLAN, spec=spec).feedback()
    except InputError as error:
        assert error.diagnostics


def main(target, *options):
    with tempfile.TemporaryDirectory() as name:
        seeds, words = Path(name, "seeds"), Path(name, "words")
        seeds.mkdir()
        for number, seed in enumerate(FORMULAS if target == "formulas" else [f"{DOMAIN}\n{PROBLEM}"]):
            (seeds / str(number)).write_text(seed)
        words.write_text("".join(f'" {word} "\n' for word in WORDS))
        arguments = [sys.argv[0], str(seeds), f"-dict={words}", "-timeout=30", *options]
        atheris.Setup(arguments, {"files": files, "formulas": formulas}[target])
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

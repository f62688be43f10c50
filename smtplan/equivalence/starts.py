"""Initial states: the proof that two are equal under a mapping, and what differs if they are not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from smtplan.encodings.colouring import Structure, inverse, renamed
from smtplan.equivalence.alignment import unmatched
from smtplan.equivalence.result import Role, Stated
from smtplan.pddl.formulas import Fact
from smtplan.pddl.writer import write_fact
from smtplan.solver.smtlib import conjunction


def inequality(a: Structure, b: Structure, mapping: Mapping[str, str]) -> str:
    """SMT-LIB that is unsatisfiable exactly if the mapping takes A's facts to B's."""
    image = renamed(a.facts, mapping)
    atoms = {fact: f"s{number}" for number, fact in enumerate(sorted(image | b.facts))}
    first, second = (
        conjunction([atom if fact in facts else f"(not {atom})" for fact, atom in atoms.items()])
        for facts in (image, b.facts)
    )
    declarations = "".join([f"(declare-const {atom} Bool)" for atom in atoms.values()])
    return f"{declarations}\n(assert {first})\n(assert (not {second}))"


def differences(a: Structure, b: Structure, mapping: Mapping[str, str]) -> tuple[Stated, ...]:
    """The objects and initial facts that have no counterpart under the mapping."""
    return (*_extras("a", a, b, mapping), *_extras("b", b, a, inverse(mapping)))


def _extras(role: Role, one: Structure, other: Structure, mapping: Mapping[str, str]) -> Iterator[Stated]:
    for name, kind in one.kinds.items():
        if name not in mapping:
            yield Stated(role, f"{name} - {kind.partition(' ')[0]}")
    yield from (Stated(role, _written(fact)) for fact in unmatched(one, other, mapping))


def _written(fact: Fact) -> str:
    function, _, value = fact[0].partition(" = ")
    return f"(= {write_fact((function, *fact[1:]))} {value})" if value else write_fact(fact)

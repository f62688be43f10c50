"""cvc5, which decides the obligations of certificates."""

from __future__ import annotations

from importlib.util import find_spec

from smtplan.pddl.diagnostics import InputError
from smtplan.solver.budget import Deadline, Undecided


def require_cvc5() -> None:
    if find_spec("cvc5") is None:
        fix = "install smtplan with its `recheck` extra, or run `pip install cvc5`"
        raise InputError.of("certificate", "missing-dependency", "a recheck needs cvc5", fix)


def cvc5_satisfiable(script: str, deadline: Deadline) -> bool:
    """The answer to a script with one `(check-sat)`. Raises `Undecided` unless it is exactly sat or unsat."""
    import cvc5

    deadline.check()
    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    solver.setOption("tlimit-per", str(deadline.milliseconds))
    if "(declare-sort" in script:
        solver.setOption("finite-model-find", "true")
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    answers = []
    while not (command := parser.nextCommand()).isNull():
        deadline.check()
        answers += command.invoke(solver, symbols).splitlines()
    if answers in (["sat"], ["unsat"]):
        return answers == ["sat"]
    deadline.check()
    raise Undecided("solver-gave-up", f"cvc5 answered {' '.join(answers)[:200]}")

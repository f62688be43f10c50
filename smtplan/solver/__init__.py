"""Talking to solvers: budgets, Z3 contexts, and SMT-LIB text."""

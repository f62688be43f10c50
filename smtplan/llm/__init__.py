"""The loop in which a language model proposes and the solver judges."""

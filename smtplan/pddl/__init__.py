"""PDDL text to typed, immutable tasks and plans and back, and the plain interpreter."""

"""Second opinions. They share the `pddl` package with the rest, and nothing else."""

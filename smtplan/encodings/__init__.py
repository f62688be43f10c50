"""Tasks as formulas."""

"""A result as a page, or inside a notebook."""

from __future__ import annotations

from smtplan.equivalence.result import Equivalence
from smtplan.report.pair_page import pair_page
from smtplan.report.plan_page import plan_page
from smtplan.report.rendering import render
from smtplan.validation.result import Validation


def page(result: Validation | Equivalence) -> str:
    """One self-contained HTML page for a result of `validate` or `equivalent`. Save it as UTF-8."""
    if isinstance(result, Validation):
        return plan_page(result)
    if isinstance(result, Equivalence):
        return pair_page(result)
    raise TypeError(f"a page shows a result of validate or equivalent, not a {type(result).__name__}")


def notebook_view(result: Validation | Equivalence) -> str:
    """The page in a frame, so that it shares no style or script with the notebook or with another view."""
    return render("notebook.html", page=page(result), feedback=result.feedback())

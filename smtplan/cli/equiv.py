"""`smtplan equiv`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from smtplan.cli.options import (
    certificate_option,
    cross_check_option,
    domain_argument,
    html_option,
    input_argument,
    json_option,
    only_option,
    same_names_option,
    timeout_option,
)
from smtplan.cli.output import Status, report_with_page


@click.command("equiv")
@domain_argument
@input_argument("a")
@input_argument("b")
@click.option("--placeholder", is_flag=True, help="Let the goals match under a renaming of their own.")
@only_option
@same_names_option
@timeout_option(10)
@cross_check_option
@certificate_option
@html_option
@json_option
def command(html: Path | None, **arguments: Any) -> Status:
    """Decide whether two problems mean the same.

    They do if some renaming of objects takes A's initial state to B's, and the goal states that A can
    reach to those that B can reach.
    """
    from smtplan.equivalence import equivalent

    return report_with_page(equivalent(**arguments), html)

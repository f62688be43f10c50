from __future__ import annotations

import click

from smtplan.cli.options import domain_argument, input_argument, json_option, timeout_option
from smtplan.cli.output import Status, report
from smtplan.pddl.reader import DomainInput
from smtplan.pddl.source import Text


@click.command("invariants")
@domain_argument
@input_argument("problem", required=False)
@timeout_option(10)
@json_option
def command(domain: DomainInput, problem: Text | None, timeout: float) -> Status:
    """Find and prove what every action preserves.

    With a problem, say which of these survive its initial state, and add the ground ones.
    """
    from smtplan.planning.invariant_report import invariants

    return report(invariants(domain, problem, timeout=timeout))

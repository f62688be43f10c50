from __future__ import annotations

from typing import Any

import click

from smtplan.cli.options import (
    as_spec,
    certificate_option,
    cross_check_option,
    domain_argument,
    input_argument,
    json_option,
    spec_options,
    timeout_option,
)
from smtplan.cli.output import Status, report


@click.command("solve")
@domain_argument
@input_argument("problem")
@click.option(
    "--max-steps",
    type=click.IntRange(min=0),
    metavar="K",
    help="Find a shortest plan, or show that none has at most K steps.",
)
@spec_options
@timeout_option(60)
@cross_check_option
@certificate_option
@json_option
def command(spec: tuple[str, ...], spec_file: tuple[str, ...], **options: Any) -> Status:
    """Find a plan, or prove that there is none.

    A plan is printed as a plan file. DOMAIN may name a bundled domain, and `-` is standard input.
    """
    from smtplan.planning import solve

    return report(solve(spec=as_spec(spec, spec_file), **options))

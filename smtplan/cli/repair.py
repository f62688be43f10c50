from __future__ import annotations

from typing import Any

import click

from smtplan.cli.options import (
    as_spec,
    domain_argument,
    input_argument,
    json_option,
    spec_options,
    strict_option,
    timeout_option,
)
from smtplan.cli.output import Status, report


@click.command("repair")
@domain_argument
@input_argument("problem")
@input_argument("plan")
@spec_options
@strict_option
@timeout_option(10)
@json_option
def command(spec: tuple[str, ...], spec_file: tuple[str, ...], **options: Any) -> Status:
    """Make a plan valid with the fewest edits, and show them as a diff."""
    from smtplan.planning import repair

    return report(repair(spec=as_spec(spec, spec_file), **options))

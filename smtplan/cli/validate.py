from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from smtplan.cli.options import (
    as_spec,
    certificate_option,
    cross_check_option,
    domain_argument,
    html_option,
    input_argument,
    json_option,
    spec_options,
    strict_option,
    timeout_option,
)
from smtplan.cli.output import Status, report_with_page
from smtplan.validation import validate


@click.command("validate")
@domain_argument
@input_argument("problem")
@input_argument("plan")
@spec_options
@strict_option
@click.option("--dead-end", is_flag=True, help="Find the step after which the goal is out of reach.")
@click.option("--relies-on", is_flag=True, help="List the initial facts that a valid plan needs.")
@timeout_option(10)
@cross_check_option
@certificate_option
@html_option
@json_option
def command(spec: tuple[str, ...], spec_file: tuple[str, ...], html: Path | None, **options: Any) -> Status:
    """Decide whether a plan is valid, and if not, where and why it fails.

    PLAN may be a model's whole reply. DOMAIN may name a bundled domain, and `-` is standard input.
    """
    return report_with_page(validate(spec=as_spec(spec, spec_file), **options), html)

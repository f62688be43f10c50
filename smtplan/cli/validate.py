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
from smtplan.validation import validate


@click.command("validate")
@domain_argument
@input_argument("problem")
@input_argument("plan")
@spec_options
@click.option("--strict", is_flag=True, help="Take competition format only.")
@click.option("--relies-on", is_flag=True, help="List the initial facts that a valid plan needs.")
@timeout_option(10)
@cross_check_option
@certificate_option
@json_option
def command(spec: tuple[str, ...], spec_file: tuple[str, ...], **options: Any) -> Status:
    """Decide whether a plan is valid, and if not, where and why it fails.

    PLAN may be a model's whole reply. DOMAIN may name a bundled domain, and `-` is standard input.
    """
    return report(validate(spec=as_spec(spec, spec_file), **options))

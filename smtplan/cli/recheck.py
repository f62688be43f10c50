from __future__ import annotations

from pathlib import Path

import click

from smtplan.cli.options import json_option, timeout_option
from smtplan.cli.output import Status, report
from smtplan.rechecking import recheck


@click.command("recheck")
@click.argument("certificate", metavar="DIR", type=click.Path(path_type=Path))
@timeout_option(60)
@json_option
def command(certificate: Path, timeout: float) -> Status:
    """Check a certificate with cvc5."""
    return report(recheck(certificate, timeout=timeout))

"""Arguments and options that several commands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from smtplan.cli.output import JSON_REQUESTED
from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.limits import MAX_BYTES
from smtplan.pddl.reader import DomainInput, bundled_domain, bundled_names
from smtplan.pddl.source import Source, Text, clean, from_bytes

_Command = TypeVar("_Command", bound=Callable[..., Any])
_STDIN_TAKEN = "smtplan.stdin"


def as_input(name: str, role: str) -> Text:
    """A file, or standard input for `-`."""
    if name != "-":
        return Path(name)
    meta = click.get_current_context().meta
    if meta.get(_STDIN_TAKEN):
        raise InputError.of(role, "stdin-twice", "only one input can come from standard input")
    meta[_STDIN_TAKEN] = True
    return from_bytes(sys.stdin.buffer.read(MAX_BYTES + 1), role, "<stdin>")


def as_domain(name: str) -> DomainInput:
    """Like `as_input`, or a bundled domain where no file has that name."""
    bare = name != "-" and Path(name).stem == name and not os.path.exists(name)
    if bare or (name in bundled_names() and not os.path.isfile(name)):
        return bundled_domain(name)
    return as_input(name, "domain")


def input_argument(name: str, required: bool = True) -> Callable[[_Command], _Command]:
    return click.argument(
        name,
        required=required,
        callback=lambda _, __, value: None if value is None else as_input(value, name),
    )


def _seconds(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not value >= 0:
        raise click.BadParameter("it must be 0 or more")
    return value


def timeout_option(default: float | None) -> Callable[[_Command], _Command]:
    return click.option(
        "--timeout",
        type=float,
        default=default,
        show_default=True,
        metavar="SECONDS",
        callback=_seconds,
        help="Answer unknown after this long.",
    )


def spec_options(command: _Command) -> _Command:
    """Adds `spec` and `spec_file`; pass both to `as_spec`."""
    text = click.option("--spec", multiple=True, metavar="TEXT", help="A temporal rule. May be repeated.")
    file = click.option(
        "--spec-file", multiple=True, metavar="FILE", help="A file of rules. May be repeated."
    )
    return text(file(command))


def as_spec(spec: tuple[str, ...], spec_file: tuple[str, ...]) -> list[Text]:
    return [
        *(Source(clean(text), "--spec") for text in spec),
        *(as_input(name, "spec") for name in spec_file),
    ]


domain_argument = click.argument("domain", callback=lambda _, __, value: as_domain(value))
json_option = click.option(
    "--json",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda ctx, _, value: ctx.meta.update({JSON_REQUESTED: value}),
    help="Print the result as JSON.",
)
strict_option = click.option("--strict", is_flag=True, help="Take plans in competition format only.")
cross_check_option = click.option("--cross-check", is_flag=True, help="Ask independent oracles too.")
certificate_option = click.option(
    "--certificate",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the proof there, for `smtplan recheck`.",
)
html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the result as a page.",
)

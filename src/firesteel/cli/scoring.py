"""The `score` and `serve` commands."""

import gc
import os
import sys
import warnings
from typing import Annotated

import typer

import firesteel
from firesteel.cli.late_pandas import postpone_pandas
from firesteel.cli.terminal import printable
from firesteel.core.errors import IllegalArgumentException, shown

_FILE_MEMORY = "256MB"  # A file is read once, so holding more of it gains nothing.

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model that Firesteel or Spark saved.")]
Outputs = Annotated[
    list[str] | None, typer.Option("--output", help="A column to compute, in place of the usual. Repeatable.")
]
Types = Annotated[str | None, typer.Option(help="Types of input fields, such as 'hour int, day date'.")]


def score(
    model: Model,
    source: Annotated[str, typer.Argument(metavar="INPUT", help="CSV, Parquet or JSON Lines.")],
    target: Annotated[
        str, typer.Argument(metavar="OUTPUT", help="The file to write. Its name gives the format.")
    ],
    outputs: Outputs = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="An input column to copy, in place of all of them. Repeatable.")
    ] = None,
    schema: Types = None,
    option: Annotated[
        list[str] | None, typer.Option(help="For the reader, such as encoding=cp1252. Repeatable.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace OUTPUT if it exists.")] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Take and write the text of CSV cells exactly as it is.")
    ] = False,
) -> None:
    """Add a model's results to each row of a file."""
    os.environ.setdefault("FIRESTEEL_MEMORY", _FILE_MEMORY)
    _start_quickly()
    from firesteel.serving.files import Choices, score_file

    choices = Choices(keep, dict(map(_pair, option or [])), overwrite, verbatim)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(printable(f"firesteel: {message}"), file=sys.stderr)
        count = score_file(firesteel.load(model, outputs, schema=schema), source, target, choices)
    print(f"Scored {count:,} rows.", file=sys.stderr)


def _start_quickly() -> None:
    gc.set_threshold(100_000)  # Most of what is made are modules and rows, which hold no garbage.
    postpone_pandas()


def _pair(option: str) -> tuple[str, str]:
    key, equals, value = option.partition("=")
    if not equals:
        raise IllegalArgumentException(
            f"--option is {shown(option)}. Write a name and a value, as in sep=';'."
        )
    return key.strip().lower(), value


def serve(
    model: Model,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    outputs: Outputs = None,
    schema: Types = None,
    max_body: Annotated[str, typer.Option(help="The largest request.")] = "16MB",
) -> None:
    """Score rows over HTTP."""
    _start_quickly()
    from firesteel.core.memory import parse_size
    from firesteel.serving.http import serve

    largest = parse_size(max_body, "--max-body")
    serve(firesteel.load(model, outputs, schema=schema), host, port, largest)

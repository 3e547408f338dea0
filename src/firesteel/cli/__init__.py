"""The `firesteel` command."""

import gc
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import firesteel
from firesteel.cli.late_pandas import postpone_pandas
from firesteel.cli.scoring import score, serve
from firesteel.cli.script import run_script
from firesteel.cli.terminal import printable
from firesteel.core.errors import FiresteelError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(firesteel.__version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Run PySpark ML scripts unchanged, and faster."""


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    script: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A PySpark script.")],
    arguments: Annotated[list[str] | None, typer.Argument(help="Passed on to the script.")] = None,
    conf: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A setting of the session. Repeatable.")
    ] = None,
) -> None:
    """Run a script on this machine with no JVM, or on Spark if it names a cluster."""
    if conf:  # Both the embedded session and PySpark read this variable.
        given = shlex.join(word for each in conf for word in ("--conf", each))
        rest = os.environ.get("PYSPARK_SUBMIT_ARGS", "pyspark-shell")
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"{given} {rest}"
    run_script(script, arguments or [])


@app.command(context_settings={"allow_interspersed_args": False, "ignore_unknown_options": True})
def submit(
    arguments: Annotated[list[str], typer.Argument(metavar="[SPARK-SUBMIT OPTIONS] SCRIPT [ARGUMENTS]")],
) -> None:
    """Run a script through spark-submit, with Firesteel's stages in place of MLlib's."""
    from firesteel.deploy.submit import submit

    submit(arguments)


@app.command()
def bundle(
    path: Annotated[Path, typer.Argument(dir_okay=False, help="The file to write.")] = Path(
        "firesteel-env.tar.gz"
    ),
    extra: Annotated[
        list[str] | None,
        typer.Option("--with", help="An installed package that the job needs too. Repeatable."),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Add what a driver in cluster deploy mode needs.")
    ] = False,
) -> None:
    """Pack this Python, Firesteel and their dependencies for a cluster's machines."""
    from firesteel.deploy.bundle import build

    build(path, extra or (), full=full)
    print(path)


@app.command()
def inspect(
    path: Annotated[str, typer.Argument(metavar="MODEL_DIR", help="A model that Firesteel or Spark saved.")],
    top: Annotated[int, typer.Option(min=1, help="The most rows to show in each table.")] = 15,
) -> None:
    """Show a saved model's stages, parameters and input columns, and the features that matter."""
    gc.disable()  # Nearly all that this makes are modules, which last.
    postpone_pandas()
    from firesteel.cli.inspecting import description

    print("\n".join(map(printable, description(path, top))))


@app.command()
def lineage(
    path: Annotated[str, typer.Argument(metavar="MODEL_DIR", help="A model that Firesteel saved.")],
    url: Annotated[str, typer.Option(envvar="ATLAS_URL", help="Atlas's address.")],
    cluster: Annotated[str, typer.Option(help="Atlas's metadata namespace.")] = "primary",
    name: Annotated[str | None, typer.Option(help="The model's name. By default, its folder's.")] = None,
    kerberos: Annotated[bool, typer.Option("--kerberos", help="Log in with your ticket.")] = False,
    timeout: Annotated[float, typer.Option(help="Seconds to wait for each answer.")] = 30.0,
) -> None:
    """Publish a model's lineage to Atlas. A password comes from ATLAS_USER and ATLAS_PASSWORD."""
    from firesteel.integrations.atlas import publishLineage

    done = publishLineage(path, url, cluster=cluster, name=name, kerberos=kerberos, timeout=timeout)
    print("\n".join(map(printable, done.lines())))


app.command()(score)
app.command()(serve)


def main() -> None:
    try:
        app()
    except FiresteelError as error:
        sys.exit("\n".join(map(printable, f"firesteel: {error}".split("\n"))))

"""Running a user's script as Python itself would, with `pyspark` resolving to Firesteel."""

import gc
import os
import runpy
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from firesteel import alias
from firesteel.cli.late_pandas import postpone_pandas
from firesteel.core.errors import FiresteelError
from firesteel.core.refusals import refusal


def run_script(script: Path, arguments: Sequence[str], failed: Callable[[str], None] | None = None) -> None:
    """`failed` is given the error that ends the script, without its traceback."""
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    # Imports make a great many objects that last, and the default would search them for garbage every 700.
    gc.set_threshold(50_000)
    postpone_pandas()
    try:
        alias.install(script)
        runpy.run_path(str(script), run_name="__main__")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(script)]
        place = f"{script}, line {own[-1].lineno}: " if own else ""
        short = error if isinstance(error, FiresteelError) else refusal(error)
        if short and not os.environ.get("FIRESTEEL_TRACEBACK"):
            print(f"{place}{short}", file=sys.stderr)
        else:
            # Not through Typer, which takes some errors for its own, and hides them.
            traceback.print_exception(error)
        if failed:
            failed(f"{place}{short or ''.join(traceback.format_exception_only(error)).strip()}")
        sys.exit(1)

"""Scoring with a saved model. Each module here that has a `main` prints a table of its own."""

import re
from importlib import import_module
from pkgutil import iter_modules


def main(pattern: str) -> None:
    for found in iter_modules(__path__):
        if re.search(pattern, found.name) and hasattr(
            part := import_module(f"{__name__}.{found.name}"), "main"
        ):
            part.main()
            print(flush=True)

"""Scoring with a saved model. Each part prints a table of its own."""

import re
from importlib import import_module

PARTS = ("one_row", "million", "first_score", "requests_per_second", "whole_files", "pipelines")


def main(pattern: str) -> None:
    for name in PARTS:
        if re.search(pattern, name):
            print(f"{name}\n", flush=True)
            import_module(f"{__name__}.{name}").main()
            print(flush=True)

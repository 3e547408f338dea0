"""Runs a page's examples in order, in one namespace, and compares what they show."""

import ast
import doctest
import io
import os
import re
import shlex
import subprocess
import sys
import warnings
from contextlib import redirect_stdout

from firesteel.sql import SparkSession
from tests.manual.given import GIVEN
from tests.manual.pages import ROOT


def parsed(page, example):
    """With the page's line numbers, and without a notebook's `%interpreter` line."""
    return ast.parse("\n" * example.line + re.sub(r"\A%\w+", "", example.code), str(page))


def run_page(page, examples, folder):
    os.chdir(folder)
    (folder / "data").symlink_to(ROOT / "data")
    try:
        # A module of its own, so that a class from an example saves and loads.
        module = sys.modules["example"] = type(sys)("example")
        vars(module).update(GIVEN.get(page.stem, dict)())
        for example in examples:
            run = _run_python if example.language == "python" else _run_commands
            printed = run(page, example, vars(module))
            if example.output:
                _compare(example.output, printed, f"{page.name}:{example.line}")
    finally:
        SparkSession.builder.getOrCreate().stop()


def _run_python(page, example, names):
    lines = [*[""] * example.line, *example.code.splitlines(), ""]
    with redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for statement in parsed(page, example).body:
            if shown := _shown_value(statement, lines):
                value = eval(compile(ast.Expression(statement.value), page, "eval"), names)
                _compare(shown, repr(value), f"{page.name}:{statement.lineno}")
            else:
                exec(compile(ast.Module([statement], []), page, "exec"), names)
    ours = [each for each in caught if each.category.__module__.startswith("firesteel.")]
    warned = "".join(f"{each.category.__name__}: {each.message}\n" for each in ours)
    assert example.output or not warned, f"{page.name}:{example.line} does not show its {warned}"
    return printed.getvalue() + warned


def _shown_value(statement, lines):
    """A list or a dict in a comment, beside an expression or below it, is its value."""
    rest = lines[statement.end_lineno - 1][statement.end_col_offset :] or lines[statement.end_lineno]
    comment = re.fullmatch(r"\s*# ([\[{].*[\]}])", rest)
    return comment[1] if comment and isinstance(statement, ast.Expr) else None


def _run_commands(page, example, names):
    commands = [shlex.split(line, comments=True) for line in example.code.splitlines()]
    return "".join(subprocess.check_output([sys.executable, "-m", *each], text=True) for each in commands)


def _compare(shown, actual, where):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, actual, flags), (
        f"{where} shows\n{shown}\nbut gives\n{actual}"
    )

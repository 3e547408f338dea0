"""Zeppelin's display system: a line of output that starts with `%html` or `%table` sets the format."""

import builtins
import re
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from firesteel.core.notebook import zeppelin_names
from firesteel.integrations.imports import is_embedded

_BREAKS = re.compile("\r\n|[\t\n\r]")
_NO_WIDTH = "\u200b"


def attach(names: dict[str, Any]) -> None:
    context = names["__zeppelin__"]
    context.show = partial(_show, context)
    if is_embedded():
        # A PySpark that was imported earlier has put these into Zeppelin's link to its JVM, and is now gone.
        converters = context.gateway._gateway_client.converters or []
        converters[:] = [each for each in converters if not type(each).__module__.startswith("pyspark.")]
    if zeppelin_names() is names and getattr(sys.displayhook, "func", None) is not _display:
        sys.displayhook = partial(_display, sys.displayhook)
        # As in a script, a class that a paragraph defines is then saved under `__main__`, and found there.
        names.setdefault("__name__", "__main__")
        vars(sys.modules["__main__"])["__getattr__"] = partial(_variable, names)


def _variable(names: dict[str, Any], name: str) -> Any:
    if name.startswith("__") or name not in names:
        raise AttributeError(f"no paragraph has defined {name!r}")
    return names[name]


def _show(context: Any, value: Any, **options: Any) -> None:
    """`z.show`, which would take our DataFrame for pandas'."""
    if _offers(value, "_cells"):
        limit = context.max_result
        header, rows = value._cells(limit + 1)
        _emit("table", table_text(header, rows[:limit]))
        if len(rows) > limit:
            print(f"Only the first {limit:,} rows are shown.")
    elif _offers(value, "_repr_html_"):
        _emit("html", html_text(value._repr_html_()))
    else:
        type(context).show(context, value, **options)


def _display(usual: Any, value: Any) -> None:
    """The value of a paragraph's last expression."""
    if _offers(value, "_repr_html_"):
        _emit("html", html_text(value._repr_html_()))
        vars(builtins)["_"] = value
    else:
        usual(value)


def _offers(value: Any, method: str) -> bool:
    return any(
        kind.__module__.startswith("firesteel.") and method in vars(kind) for kind in type(value).__mro__
    )


def _emit(kind: str, text: str) -> None:
    """A format lasts until the next, which after a table needs an empty line. Later prints must be text."""
    sys.stdout.write(f"\n%{kind} {text}\n\n%text ")


def html_text(markup: str) -> str:
    """With no line that could set another format."""
    return re.sub(r"(?m)^(\s*)%", r"\1&#37;", markup)


def table_text(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """An empty line would end the table."""
    return "\n".join("\t".join(map(_plain, cells)) or _NO_WIDTH for cells in (header, *rows))


def _plain(cell: str) -> str:
    """Nothing can be escaped in this format, and the browser renders a cell that starts with `%html`."""
    cell = _BREAKS.sub(" ", cell)
    return _NO_WIDTH + cell if cell.lstrip().startswith("%") else cell

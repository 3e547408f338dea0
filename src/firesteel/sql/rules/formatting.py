"""Values as text, in the manner of Java's formatters."""

import math
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

import pyarrow as pa

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import is_number
from firesteel.sql.display import cell_text
from firesteel.sql.expressions.casts import given, number, wrong_type
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import BOOLEAN, INT, NULL, STRING, Term
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import Rule, each_row

_FIELD = re.compile(r"%(?:([1-9]\d{0,5})\$)?([-+ 0,]*)(\d{0,6})(?:\.(\d{1,6}))?(.?)")  # More is refused.


def _grouped(value: float | Decimal, places: int) -> str | None:
    if places < 0:
        return None
    if not math.isfinite(value):
        return "NaN" if value != value else "-∞" if value < 0 else "∞"
    # Java pads the shortest digits with zeros, and rounds by the exact value.
    shortest = Decimal(str(value))
    return f"{shortest if -int(shortest.as_tuple().exponent) <= places else value:,.{places}f}"


def _format_number(x: Term, places: Term) -> Term:
    if places.type == STRING:
        raise Unsupported("format_number with a pattern")
    return each_row(_grouped, STRING, number(x), given(places, INT), nullable=True)


def _field(value: Any, kind: pa.DataType, flags: str, width: int, places: str | None, letter: str) -> str:
    sign = "+" if "+" in flags else " " * (" " in flags)
    layout = f"{sign}{f'0{width}' * ('0' in flags and width > 0)}{',' * (',' in flags)}"
    if value is None or letter == "s":
        text = cell_text(value, kind, "null")[: int(places) if places else None]
    elif letter == "d":
        text = format(value, layout + "d")
    elif letter == "x":
        text = format(value % (1 << kind.bit_width), layout + "x")
    elif not math.isfinite(value):
        text = sign * (value > 0) + cell_text(value, kind)
    else:
        with localcontext(rounding=ROUND_HALF_UP):  # Java rounds the shortest digits.
            text = format(Decimal(str(value)), f"{layout}.{places or 6}f")
    return text.ljust(width) if "-" in flags else text.rjust(width)


def _format_string(template: Term, *parts: Term) -> Term:
    text, fields, order = template.constant(str, "the format"), {}, iter(range(len(parts) + 1))
    for found in _FIELD.finditer(text):
        if (letter := found[5]) in ("%", "n"):
            continue
        if letter not in ("s", "d", "x", "f"):
            raise Unsupported(f"{shown(found[0])} in the format {shown(text)}")
        if (place := int(found[1]) - 1 if found[1] else next(order)) >= len(parts):
            raise AnalysisException(f"the format {shown(text)} has more fields than there are columns.")
        _check(parts[place], letter)
        fields[found.start()] = place

    def written(row: tuple[Any, ...]) -> str:
        def piece(found: re.Match[str]) -> str:
            if (place := fields.get(found.start())) is None:
                return "\n" if found[5] == "n" else "%"
            return _field(row[place], parts[place].type, found[2], int(found[3] or 0), found[4], found[5])

        return _FIELD.sub(piece, text)

    def run(*arrays: pa.Array) -> pa.Array:
        return pa.array(map(written, zip(*(array.to_pylist() for array in arrays))), STRING)

    return of_values("format_string", run, STRING, *parts, template, nullable=False)


def _check(x: Term, letter: str) -> None:
    is_whole = pa.types.is_integer(x.type)
    if letter == "s":
        fits, needed = is_number(x.type) or x.type in (STRING, BOOLEAN), "text or a number"
    else:
        fits, needed = (is_number(x.type), "a number") if letter == "f" else (is_whole, "a whole number")
    if not fits and x.type != NULL:
        raise wrong_type(x, f"{needed} for %{letter}")


RULES: dict[str, Rule] = {"format_number": _format_number, "format_string": _format_string}
SYNONYMS = {"printf": "format_string"}

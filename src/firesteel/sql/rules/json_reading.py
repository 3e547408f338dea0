"""Values from JSON text. Python parses it, since DuckDB refuses the single quotes that Spark reads."""

import json
import math
import re
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
from pyarrow import types

from firesteel.core.errors import shown
from firesteel.core.schema import is_number
from firesteel.core.spark_schema import type_from_json
from firesteel.core.text import java_number
from firesteel.sql.expressions.casts import cast, given
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import STRING, Term
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import Rule, each_row
from firesteel.sql.rules.generators import Generator, side_by_side
from firesteel.sql.rules.json_writing import options_of
from firesteel.sql.types import simple_name, to_arrow_type
from firesteel.sql.values import from_python, to_python
from firesteel.sql.values.atoms import converter

_DECODER = json.JSONDecoder(parse_float=Decimal)
_STRINGS = re.compile(r"""("(?:[^"\\]|\\.)*")|'((?:[^'\\]|\\.)*)'""", re.DOTALL)
_STEP = r"\.([^.\[*]+)|\['([^'?*]+)'\]|\[(\d+)\]"
_ODD_NUMBERS = {"NaN": math.nan, "-INF": -math.inf, "-Infinity": -math.inf}
_ODD_NUMBERS |= dict.fromkeys(("+INF", "+Infinity", "Infinity"), math.inf)
_MAP = r'(?i)\s*map\s*<|{"keyType"'
_BROKEN = object()


def _parsed(text: str) -> Any:
    """The first value of the text."""

    def requoted(match: re.Match[str]) -> str:
        inside = match[1][1:-1] if match[1] else match[2]
        return '"' + re.sub(r'\\.|"', lambda m: {"\\'": "'", '"': '\\"'}.get(m[0], m[0]), inside) + '"'

    try:
        return _DECODER.raw_decode((_STRINGS.sub(requoted, text) if "'" in text else text).lstrip())[0]
    except (ValueError, RecursionError):
        return _BROKEN


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_spelled(key)}:{_spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    return java_number(float(value)) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else _spelled(value)


def _typed(value: Any, kind: pa.DataType) -> Any:
    """A value of the wrong type is an error, which makes the nearest field of a struct null."""
    if value is None or kind == STRING:
        return _as_text(value)
    if types.is_struct(kind) and isinstance(value, dict):
        return tuple(_or_null(value.get(field.name), field.type) for field in kind)
    if types.is_map(kind) and isinstance(value, dict):
        return {key: _typed(item, kind.item_type) for key, item in value.items()}
    if types.is_list(kind) and isinstance(value, list):
        return [_typed(item, kind.value_type) for item in value]
    if isinstance(value, str) and (types.is_floating(kind) or types.is_decimal(kind)):
        value = _ODD_NUMBERS[value] if types.is_floating(kind) else Decimal(value.replace(",", ""))
    accepted = (int,) if types.is_integer(kind) else (int, float, Decimal) if is_number(kind) else ()
    if type(value) not in ((bool,) if types.is_boolean(kind) else accepted):
        raise ValueError
    return converter(kind)(value)


def _or_null(value: Any, kind: pa.DataType) -> Any:
    try:
        return _typed(value, kind)
    except (ValueError, KeyError, ArithmeticError):
        return None


def _record(text: str | None, kind: pa.DataType) -> Any:
    if not text or text.isspace():
        return None
    value = _parsed(text)
    if types.is_struct(kind):
        return _typed(value if isinstance(value, dict) else {}, kind)
    is_one_of_many = types.is_list(kind) and types.is_struct(kind.value_type) and isinstance(value, dict)
    return _or_null([value] if is_one_of_many else value, kind)


def _loose(kind: pa.DataType, times_as_text: bool) -> pa.DataType:
    """With every part nullable."""
    loose = partial(_loose, times_as_text=times_as_text)
    if types.is_struct(kind):
        return pa.struct((field.name, loose(field.type)) for field in kind)
    if types.is_map(kind) and kind.key_type == STRING:
        return pa.map_(STRING, loose(kind.item_type))
    if types.is_list(kind):
        return pa.list_(pa.field("element", loose(kind.value_type)))
    if types.is_date(kind) or types.is_timestamp(kind):
        return STRING if times_as_text else kind
    if not (is_number(kind) or kind in (STRING, pa.bool_())):
        raise Unsupported(f"from_json of the type {simple_name(kind)}")
    return kind


def _from_json(text: Term, schema: Term, options: Term | None = None) -> Term:
    if (mode := options_of(options, {"mode": "PERMISSIVE"}, "from_json")["mode"]).upper() != "PERMISSIVE":
        raise Unsupported(f"the mode {shown(mode)} of from_json")
    spelled = schema.constant(str, "the schema of from_json")
    wanted = type_from_json(json.loads(spelled)) if spelled.startswith("{") else to_arrow_type(spelled)
    kind = _loose(wanted, times_as_text=True)

    def run(texts: pa.Array) -> pa.Array:
        return from_python([_record(each, kind) for each in to_python(texts)], kind, text.name)

    return cast(of_values("from json", run, kind, given(text, STRING), nullable=True), _loose(wanted, False))


def _at_path(text: str, path: str) -> str | None:
    if "*" in path or ".." in path:
        raise Unsupported(f"wildcards in the JSON path {shown(path)}")
    if not re.fullmatch(rf"\$(?:{_STEP})*", path) or (value := _parsed(text)) is _BROKEN:
        return None
    for name, quoted_name, place in re.findall(_STEP, path):
        if isinstance(value, list) and 0 < len(place) < 20 and int(place) < len(value):
            value = value[int(place)]
        elif place or not isinstance(value, dict) or (value := value.get(name or quoted_name)) is None:
            return None
    return _as_text(value) if value is not None else "null"


def _member(text: str, name: str) -> str | None:
    return _as_text(value.get(name)) if isinstance(value := _parsed(text), dict) else None


def _look_up(function: Any, text: Term, where: Term) -> Term:
    return each_row(function, STRING, given(text, STRING), given(where, STRING), nullable=True)


def _json_tuple(text: Term, first: Term, *rest: Term) -> Generator:
    return side_by_side({f"c{n}": [_look_up(_member, text, name)] for n, name in enumerate([first, *rest])})


RULES: dict[str, Rule] = {"from_json": _from_json, "get_json_object": partial(_look_up, _at_path)}
GENERATORS = {"json_tuple": _json_tuple}
NAMES = {"from_json": lambda text, schema, *_: "entries" if re.match(_MAP, schema) else f"from_json({text})"}

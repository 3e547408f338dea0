"""Nested values as JSON text, spelled as Spark spells it."""

import json
from collections.abc import Mapping

import pyarrow as pa
from pyarrow import types

from firesteel.core.errors import shown
from firesteel.sql.expressions.casts import cast, wrong_type
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import STRING, Term, derive
from firesteel.sql.plan.duck import quoted
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.arrays import joined
from firesteel.sql.rules.base import Rule, nullable
from firesteel.sql.rules.date_printing import printed_time
from firesteel.sql.rules.lambdas import each_item
from firesteel.sql.rules.maps import entries
from firesteel.sql.rules.nested import field_at, fields_of
from firesteel.sql.values import TIMESTAMP

_CLOCK = "yyyy-MM-dd'T'HH:mm:ss.SSS"
_OPTIONS = {
    "dateformat": "yyyy-MM-dd",
    "timestampformat": _CLOCK + "XXX",
    "timestampntzformat": _CLOCK,
    "ignorenullfields": "true",
}


def options_of(given: Term | None, defaults: Mapping[str, str], function: str) -> dict[str, str]:
    options = {} if given is None else given.constant(dict, f"the options of {function}")
    for name in options:
        if name.lower() not in defaults:
            raise Unsupported(f"the option {shown(name)} of {function}")
    return {**defaults, **{name.lower(): str(value) for name, value in options.items()}}


def _text(sql: str, *parts: Term) -> Term:
    return derive(sql, STRING, *parts)


def _enclosed(texts: Term, brackets: str) -> Term:
    inside = joined(texts, literal(","), literal("null"))
    return _text(f"'{brackets[0]}' || {inside} || '{brackets[1]}'", inside)


def _json(x: Term, options: Mapping[str, str]) -> Term:
    """Null for null."""
    kind = x.type
    if types.is_struct(kind):
        return _object(x.stored(), options)
    if types.is_list(kind):
        return _enclosed(each_item(x, lambda item: _json(item, options)), "[]")
    if types.is_map(kind):
        return _enclosed(each_item(entries(x), lambda entry: _member(entry, options)), "{}")
    if types.is_date(kind) or types.is_timestamp(kind):
        option = "date" if types.is_date(kind) else "timestamp" if kind == TIMESTAMP else "timestampntz"
        moment = cast(x, pa.timestamp("us")) if types.is_date(kind) else x
        return _json(printed_time(moment, options[option + "format"]), options)
    if types.is_binary(kind):
        return _json(_text(f"to_base64({x})", x), options)
    text = cast(x, STRING)
    if types.is_floating(kind):
        return _text(f"""CASE WHEN isfinite({x}) THEN {text} ELSE '"' || {text} || '"' END""", x, text)
    return _text(f"to_json({text})", text) if kind == STRING else text


def _member(entry: Term, options: Mapping[str, str]) -> Term:
    key, value = fields_of(entry)
    key, value = _json(cast(key, STRING), options), _json(value, options)
    return _text(f"{key} || ':' || coalesce({value}, 'null')", key, value)


def _object(x: Term, options: Mapping[str, str]) -> Term:
    values = [_json(field_at(x, place), options) for place in range(x.type.num_fields)]
    for_null = "NULL" if options["ignorenullfields"].lower() == "true" else "'null'"
    members = [
        f"{quoted(json.dumps(name, ensure_ascii=False) + ':')} || coalesce({value}, {for_null})"
        for name, value in zip(x.type.names, values)
    ]
    inside = f"concat_ws(',', {', '.join(members) or 'NULL'})"
    return _text(f"CASE WHEN {x} IS NOT NULL THEN '{{' || {inside} || '}}' END", x, *values)


def _to_json(x: Term, options: Term | None = None) -> Term:
    if not types.is_nested(x.type):
        raise wrong_type(x, "a struct, an array or a map", "Wrap it in struct().")
    return nullable(_json(x, options_of(options, _OPTIONS, "to_json")))


RULES: dict[str, Rule] = {"to_json": _to_json}
NAMES = {"to_json": "to_json({0})"}

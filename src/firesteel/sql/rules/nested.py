"""Making arrays and structs, and reaching the parts of any nested value."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow.types import is_floating, is_integer, is_list, is_map, is_nested

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field, Schema, is_matrix, is_vector
from firesteel.sql.expressions.call_names import BY_RULE
from firesteel.sql.expressions.casts import alike, cast, wrong_type
from firesteel.sql.expressions.items import Items, list_type
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import INT, NULL, Term, derive
from firesteel.sql.plan.sources import lists_like
from firesteel.sql.rules.base import Rule, WrongCount
from firesteel.sql.values import from_python

# A field of a struct keeps the metadata of its column, such as `ml_attr`, under this key.
_METADATA = b"firesteel.metadata"


def listed(term: Term) -> Term:
    """A term where an array is needed."""
    if not is_list(term.type):
        raise wrong_type(term, "an array", "Use split for text, or vector_to_array for a vector.")
    return term


def has_fields(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and not is_vector(kind) and not is_matrix(kind)


def _size(items: Term) -> Term:
    count = f"cardinality({items})" if is_map(items.type) else f"len({listed(items)})"
    return derive(f"coalesce({count}, -1)", INT, items, nullable=False)


def part_of(whole: Term, key: Term) -> Term:
    """An item of an array, counted from 0, a value of a map, or a field of one struct or many."""
    kind = whole.type
    if is_map(kind):
        return _value_of(whole, cast(key, kind.key_type))
    if is_list(kind) and (is_integer(key.type) or key.type == NULL):
        place = f"CASE WHEN {key} >= 0 THEN CAST({key} AS BIGINT) + 1 END"
        return derive(f"list_extract({whole}, {place})", kind.value_type, whole, key, nullable=True)
    if is_list(kind) and has_fields(kind.value_type):
        return _field_of_each(whole, _place(kind.value_type, key))
    if is_list(kind):
        raise wrong_type(key, "a whole number")
    if is_vector(kind):
        raise AnalysisException(f"{shown(whole.name)} is a vector. Use vector_to_array to reach its items.")
    if not pa.types.is_struct(kind):
        raise wrong_type(whole, "an array, a map or a struct")
    return field_at(whole, _place(kind, key))


def _value_of(mapping: Term, key: Term) -> Term:
    kind = mapping.type.item_type
    if not mapping.is_constant or is_floating(key.type):
        return derive(f"map_extract_value({mapping}, {key})", kind, mapping, key, nullable=True)
    import pyarrow.compute as pc

    # DuckDB would search a fixed map from its start for every row.
    keys = from_python(list(mapping.value), key.type, mapping.name)
    values = from_python(list(mapping.value.values()), kind, mapping.name)
    return of_values(f"in {mapping}", lambda x: values.take(pc.index_in(x, keys)), kind, key, nullable=True)


def _place(struct: pa.DataType, key: Term) -> int:
    fields = Schema(Field(field.name, field.type, field.nullable) for field in struct)
    return struct.names.index(fields[key.constant(str, "a field's name")].name)


def _field_of_each(whole: Term, place: int) -> Term:
    item = whole.type.value_field
    field = item.type[place]
    kind = list_type(field.type, item.nullable or field.nullable)

    def pick(lists: pa.Array) -> pa.Array:
        return lists_like(lists, lists.flatten().flatten()[place], kind)

    return of_values(f"each field {place}", pick, kind, whole, nullable=whole.nullable)


def field_at(whole: Term, place: int) -> Term:
    """Arrow has each field as an array already, so vectors need not pass through DuckDB."""
    import pyarrow.compute as pc

    field = whole.type[place]
    term = of_values(
        f"field {place}",
        lambda structs: pc.struct_field(structs, [place]),
        field.type,
        whole,
        nullable=whole.nullable or field.nullable,
        expanded=True,
    ).named(field.name)
    if term.origin and (kept := (field.metadata or {}).get(_METADATA)):
        described = Field.parse(field.name, term.type, term.nullable, json.loads(kept))
        return replace(term, origin=term.origin._replace(field=described))
    return term


def _as_field(part: Term) -> pa.Field:
    metadata = part.origin and part.origin.field.metadata()
    return pa.field(
        part.name, part.type, part.nullable, {_METADATA: json.dumps(metadata)} if metadata else None
    )


def _bracketed(whole: Term, key: Term) -> Term:
    is_field = not is_map(whole.type) and isinstance(key.value, str)
    return part_of(whole, key).named(f"{whole.name}.{key.name}" if is_field else f"{whole.name}[{key.name}]")


def _struct(whole: Term) -> Term:
    if not has_fields(whole.type):
        raise wrong_type(whole, "a struct", "Use vector_to_array for a vector.")
    return whole.stored()


def fields_of(whole: Term) -> list[Term]:
    whole = _struct(whole)
    return [field_at(whole, place) for place in range(whole.type.num_fields)]


def struct_of(first: Term, *rest: Term) -> Term:
    parts = [first, *rest]
    fields = list(map(_as_field, parts))

    def run(*arrays: pa.Array) -> pa.Array:
        return pa.StructArray.from_arrays(arrays, fields=fields)

    return of_values("struct", run, pa.struct(fields), *parts, nullable=False, expanded=True)


def _named_struct(*parts: Term) -> Term:
    if len(parts) % 2 or not parts:
        raise WrongCount
    names = [name.constant(str, "a field's name") for name in parts[::2]]
    return struct_of(*map(Term.named, parts[1::2], names))


def rebuilt(whole: Term, parts: list[Term]) -> Term:
    """A struct of the parts, which is null where the old one was."""
    new = struct_of(*parts)

    def run(old: pa.Array, structs: pa.Array) -> pa.Array:
        return pa.StructArray.from_arrays(structs.flatten(), fields=list(new.type), mask=old.is_null())

    return of_values("null like", run, new.type, whole, new, nullable=whole.nullable)


def _edited(whole: Term, path: str, value: Term | None) -> Term:
    """With a field set, or dropped if there is no value. Dots lead to a field of a field."""
    name, _, deeper = (path.strip("`"), "", "") if path.startswith("`") else path.partition(".")
    parts = [replace(part, nullable=field.nullable) for part, field in zip(fields_of(whole), whole.type)]
    if deeper:
        value = _edited(part_of(whole, literal(name)), deeper, value)
    new = [] if value is None else [value.named(name)]
    edited = [each for part in parts for each in (new if part.name.lower() == name.lower() else [part])]
    edited += [] if any(part.name.lower() == name.lower() for part in parts) else new
    if not edited:
        raise AnalysisException(f"{shown(whole.name)} would have no field left. Drop the column instead.")
    return rebuilt(whole, edited)


def _drop_fields(whole: Term, *names: Term) -> Term:
    for name in names:
        whole = _edited(whole, name.constant(str, "a field's name"), None)
    return whole


def array_of(*parts: Term) -> Term:
    items = alike(parts)
    item = items[0].type if items else NULL
    kind = list_type(item, any(each.nullable for each in items))
    if item != NULL and not is_nested(item):
        return derive(f"[{', '.join(map(str, items))}]", kind, *items, nullable=False)

    def run(*arrays: pa.Array) -> pa.Array:
        rows = len(arrays[0])
        layout = Items(np.full(rows, len(items)))
        return layout.packed(pa.concat_arrays(arrays).take(layout.places * rows + layout.rows), kind)

    return of_values(
        f"array of {len(items)}", run, kind, *items or [literal(None)], nullable=False, expanded=True
    )


RULES: dict[str, Rule] = {
    "array": array_of,
    "struct": struct_of,
    "named_struct": _named_struct,
    "with_field": lambda whole, name, value: _edited(whole, name.constant(str, "a field's name"), value),
    "drop_fields": _drop_fields,
    "size": _size,
    "[]": _bracketed,
}
SYNONYMS = {"cardinality": "size"}
NAMES = {
    "[]": BY_RULE,
    "with_field": "update_fields({0}, WithField({2}))",
    "drop_fields": lambda whole, *names: f"update_fields({whole}{', dropfield()' * len(names)})",
}

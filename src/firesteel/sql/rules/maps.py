"""Functions of maps. As in Spark, a null key or a repeated one is an error."""

from dataclasses import replace

import pyarrow as pa
from pyarrow.types import is_map, is_nested

from firesteel.sql.expressions.casts import wrong_type
from firesteel.sql.expressions.items import Items, items_at, lengths_of, list_type
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import NULL, Term, derive
from firesteel.sql.rules import arrays
from firesteel.sql.rules.base import Rule, WrongCount
from firesteel.sql.rules.nested import array_of, has_fields, listed, part_of


def _mapping(term: Term) -> pa.DataType:
    if not is_map(term.type):
        raise wrong_type(term, "a map", "Make one with create_map or from_json.")
    return term.type


def from_arrays(keys: Term, values: Term) -> Term:
    item = listed(values).type.value_field.with_name("value")
    if listed(keys).type.value_type == NULL:  # Arrow has no such map, so an empty one has text keys.
        keys = arrays.holding(keys, pa.string())
    return derive(f"map({keys}, {values})", pa.map_(keys.type.value_type, item), keys, values)


def _map(*parts: Term) -> Term:
    if len(parts) % 2:
        raise WrongCount
    made = from_arrays(array_of(*parts[::2]), array_of(*parts[1::2]))
    if all(part.is_constant and not is_nested(part.type) for part in parts) and not made.steps:
        pairs = {key.value: value.value for key, value in zip(parts[::2], parts[1::2])}
        if None not in pairs and 2 * len(pairs) == len(parts):
            return replace(made, value=pairs)
    return made


def _keys(mapping: Term) -> Term:
    return derive(f"map_keys({mapping})", list_type(_mapping(mapping).key_type, True), mapping)


def _values(mapping: Term) -> Term:
    return derive(f"map_values({mapping})", list_type(_mapping(mapping).item_type, True), mapping)


def entries(mapping: Term) -> Term:
    kind = list_type(_mapping(mapping).field(0).type, False)

    def run(maps: pa.Array) -> pa.Array:
        items = Items(lengths_of(maps))
        return items.packed(items_at(maps, items.rows, items.places), kind, maps)

    return of_values("entries", run, kind, mapping, nullable=mapping.nullable)


def _from_entries(pairs: Term) -> Term:
    pair = listed(pairs).type.value_type
    if not has_fields(pair) or pair.num_fields != 2:
        raise wrong_type(pairs, "an array of structs with two fields", "Use map_from_arrays.")
    keys, values = (part_of(pairs, literal(name)) for name in pair.names)
    whole = derive(f"CASE WHEN list_count({pairs}) = len({pairs}) THEN {keys} END", keys.type, pairs, keys)
    made = from_arrays(whole, replace(values, type=list_type(pair[1].type, pair[1].nullable)))
    return replace(made, nullable=pairs.nullable or arrays.has_nulls(pairs))


def _concat(first: Term, *rest: Term) -> Term:
    maps = [first, *rest]
    keys, values = arrays.concat(*map(_keys, maps)), arrays.concat(*map(_values, maps))
    kind = list_type(values.type.value_type, any(each.type.item_field.nullable for each in maps))
    return from_arrays(keys, replace(values, type=kind))


RULES: dict[str, Rule] = {
    "map": _map,
    "map_concat": _concat,
    "map_contains_key": lambda mapping, key: arrays.RULES["array_contains"](_keys(mapping), key),
    "map_entries": entries,
    "map_from_arrays": from_arrays,
    "map_from_entries": _from_entries,
    "map_keys": _keys,
    "map_values": _values,
}

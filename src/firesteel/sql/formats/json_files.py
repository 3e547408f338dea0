"""JSON files: a record on each line, an array of records, or records that span lines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import islice

import pyarrow as pa

from firesteel.core.memory import BlockStore
from firesteel.core.schema import Field, Schema, is_matrix, is_vector
from firesteel.core.threads import parallel_map
from firesteel.sql.formats.decoding import TextFile
from firesteel.sql.formats.json import regular, types
from firesteel.sql.formats.json.options import JsonOptions
from firesteel.sql.formats.json.pieces import Piece, pieces_of
from firesteel.sql.formats.json.syntax import Syntax
from firesteel.sql.formats.json.values import converted
from firesteel.sql.formats.read_results import relation_of
from firesteel.sql.plan.relation import Relation
from firesteel.store.location import Location


def read(paths: Sequence[Location], schema: Schema | None, options: Mapping[str, str]) -> Relation:
    """Reads the files now, so that their faults show here, and each later pass is cheap."""
    chosen = JsonOptions.parse(options, schema)
    syntax = Syntax(chosen, exact_fractions=any("decimal" in str(field.type) for field in schema or []))
    files = (TextFile(path, chosen.encoding, chosen.lineSep) for path in paths)
    pieces: Iterable[Piece] = (piece for file in files for piece in pieces_of(file, syntax))
    if schema is None:
        pieces = BlockStore(pieces)
        if chosen.allowNonNumericNumbers:
            with suppress(regular.Irregular):  # Mostly, the first piece tells all, and one pass is enough.
                fields = _fields(syntax, islice(pieces, 1))
                return relation_of(
                    parallel_map(partial(regular.all_columns, _struct(fields)), pieces), fields
                )
        fields = _fields(syntax, pieces)
    else:
        fields = [replace(field, type=_with_nulls(field.type)) for field in schema]
    return relation_of(parallel_map(partial(_columns, syntax, fields), pieces), fields)


def _fields(syntax: Syntax, pieces: Iterable[Piece]) -> list[Field]:
    found = reduce(types.merged, parallel_map(partial(_type_of, syntax), pieces), pa.struct([]))
    return [Field(field.name, field.type) for field in types.settled(found, syntax.options) or []]


def _struct(fields: Sequence[Field]) -> pa.DataType:
    return pa.struct((field.name, field.type) for field in fields)


def _type_of(syntax: Syntax, piece: Piece) -> pa.DataType:
    if syntax.options.allowNonNumericNumbers and (kind := regular.type_of(piece)) is not None:
        return kind
    corrupt = {syntax.options.columnNameOfCorruptRecord: "text"}
    return types.type_of([corrupt if each.value is None else each.value for each in piece.records(syntax)])


def _with_nulls(kind: pa.DataType) -> pa.DataType:
    """Any part of a value may be missing from a file, whatever the schema says."""
    if pa.types.is_struct(kind) and not (is_vector(kind) or is_matrix(kind)):
        return pa.struct(field.with_type(_with_nulls(field.type)).with_nullable(True) for field in kind)
    return pa.list_(pa.field("element", _with_nulls(kind.value_type))) if pa.types.is_list(kind) else kind


def _columns(syntax: Syntax, fields: Sequence[Field], piece: Piece) -> list[pa.Array]:
    options = syntax.options
    if fields and options.allowNonNumericNumbers and (columns := regular.columns(piece, _struct(fields))):
        return columns
    records = piece.records(syntax)
    objects = [record.value or {} for record in records]
    parts = [converted([each.get(f.name) for each in objects], f.type, options) for f in fields]
    if not options.is_lenient:
        for field, part in zip(fields, parts):
            for place, (value, wanted) in sorted(part.misfits.items()):
                # 'NA' or '' stands for a gap, but anything else holds what null would lose.
                if options.mode or type(value) is not str or re.search(r"\d", value):
                    raise options.misfit(
                        f"line {records[place].line} of {piece.path}", field.name, value, wanted
                    )
                options.note_lost(field.name, [value], wanted)
        return [part.array for part in parts]
    faulty = {place for part in parts for place in part.misfits}
    is_sound = [record.value is not None and place not in faulty for place, record in enumerate(records)]
    if options.mode == "DROPMALFORMED":
        return [part.array.filter(pa.array(is_sound, pa.bool_())) for part in parts]
    texts = pa.array(
        [None if sound else record.text for record, sound in zip(records, is_sound)], pa.string()
    )
    return [texts if f.name == options.columnNameOfCorruptRecord else p.array for f, p in zip(fields, parts)]

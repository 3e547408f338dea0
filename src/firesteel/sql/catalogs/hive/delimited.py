"""Hive's delimited text. It has no quotes, and a value that does not parse is null."""

import base64
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from firesteel.core.block import Block
from firesteel.core.errors import shown
from firesteel.core.schema import Schema
from firesteel.core.threads import parallel_map
from firesteel.sql.catalogs.hive.columns import as_declared
from firesteel.sql.expressions.padding import DECLARED
from firesteel.sql.expressions.parsing import NUMBER
from firesteel.sql.formats import text_files
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import lists_like, outputs_of, positions
from firesteel.sql.refusals import Unsupported
from firesteel.store.location import Location

_HADOOPS_OWN = (".deflate", ".snappy", ".lz4", ".lzo", ".lzo_deflate")
_USUAL = {
    "line.delim": ("\n", "10"),
    "timestamp.formats": (),
    "hive.lazysimple.extended_boolean_literal": ("false",),
}
_DAY = r"\d{4}-\d\d?-\d\d?"
# What Hive takes for each type, which is less than a cast would.
_SHAPES = {
    types.is_integer: r"[+-]?\d+(\.\d*)?",
    types.is_floating: rf"\s*({NUMBER}[dDfF]?|[+-]?(Infinity|NaN))\s*",
    types.is_decimal: rf"\s*{NUMBER}\s*",
    types.is_boolean: "(?i)true|false",
    types.is_date: _DAY,
    types.is_timestamp: rf"{_DAY} \d\d?:\d\d?:\d\d?(\.\d{{1,9}})?",
}
_SPARE = 0xFDD0  # the first of Unicode's noncharacters, which stand in for escaped ones


def read(
    files: Sequence[Location], schema: Schema, settings: Mapping[str, str], width: int, table: str
) -> Relation:
    """The files have the first `width` columns."""
    for key in (key for key, usual in _USUAL.items() if key in settings and settings[key] not in usual):
        raise Unsupported(f"{table}, which has {key}={shown(settings[key])}")
    for file in (file for file in files if file.name.endswith(_HADOOPS_OWN)):
        raise Unsupported(f"the compression of {file}, in {table}")
    layout, fields = _Layout(settings), list(schema)[:width]
    outputs = outputs_of(Schema(replace(field, type=_as_text(field.type)) for field in fields))
    places = {output.slot: place for place, output in enumerate(outputs)}
    texts = [
        text_files.read([f], None, {"encoding": settings.get("serialization.encoding", "UTF-8")})
        for f in files
    ]

    def source(slots: Sequence[str]) -> Iterator[Block]:
        def block(numbered: tuple[int, pa.Array]) -> Block:
            start, lines = numbered
            cells, columns = layout.cells(lines, 0, width) if slots else None, {}
            for slot, field in ((slot, fields[places[slot]]) for slot in slots):
                columns[slot] = layout.values(_nth(cells, places[slot]), field.type, 1)
                if length := re.search(r"\d+", field.notes.get(DECLARED, "")):
                    columns[slot] = pc.utf8_slice_codeunits(columns[slot], 0, int(length[0]))
            return Block(columns, positions(start, start + len(lines)))

        return parallel_map(block, _lines(texts, settings))

    return as_declared(Relation(source, outputs), [*outputs, *[None] * len(schema)], schema)


def _lines(files: Sequence[Relation], settings: Mapping[str, str]) -> Iterator[tuple[int, pa.Array]]:
    """Each piece with the number of the rows before it."""
    header, footer = (int(settings.get(f"skip.{part}.line.count", 0)) for part in ("header", "footer"))
    start = 0
    for file in files:
        column, first = file.outputs[0].stored, header
        stop = file.count() - footer if footer else sys.maxsize  # Counting reads the file.
        for block in file.blocks([column.name]):
            if len(lines := block.arrow(column)[max(first, 0) : max(stop, 0)]):
                yield start, lines
            start, first, stop = start + len(lines), first - len(block), stop - len(block)


def _as_text(kind: pa.DataType) -> pa.DataType:
    if types.is_map(kind):
        return pa.map_(_as_text(kind.key_type), _as_text(kind.item_type))
    if types.is_list(kind):
        return pa.list_(_as_text(kind.value_type))
    if types.is_struct(kind):
        return pa.struct((field.name, _as_text(field.type)) for field in kind)
    return kind if types.is_binary(kind) else pa.string()


def _nth(lists: pa.Array, place: int) -> pa.Array:
    """Null where a list is too short."""
    starts = lists.offsets.to_numpy()
    return lists.values.take(pa.array(starts[:-1] + place, mask=np.diff(starts) <= place))


def _byte(text: str | None, default: str) -> str:
    """A number stands for the character of that code."""
    is_code = text and re.fullmatch(r"-?\d{1,3}", text) and -128 <= int(text) < 128
    found = chr(int(text) % 256) if text and is_code else (text or default)[:1]
    if not found.isascii():
        raise Unsupported(f"the delimiter {shown(text)} of a Hive table, which is not ASCII")
    return found


class _Layout:
    def __init__(self, settings: Mapping[str, str]) -> None:
        given = (
            settings.get("field.delim", settings.get("serialization.format")),
            settings.get("collection.delim", settings.get("colelction.delim")),  # as Hive 2 spells it
            settings.get("mapkey.delim"),
        )
        self._separators = [_byte(text, chr(n)) for n, text in enumerate([*given, *[None] * 5], 1)]
        self._escape = _byte(settings["escape.delim"], "\\") if "escape.delim" in settings else ""
        self._hidden = list(dict.fromkeys([self._escape, *self._separators])) if self._escape else []
        self._null = settings.get("serialization.null.format", r"\N")
        self._takes_rest = settings.get("serialization.last.column.takes.rest", "").lower() == "true"

    def cells(self, texts: pa.Array, depth: int, count: int | None = None) -> pa.Array:
        if depth >= len(self._separators):
            raise Unsupported(f"a Hive text table whose types nest more than {depth} deep")
        for code, character in enumerate(self._hidden if depth == 0 else (), _SPARE):
            texts = pc.replace_substring(texts, self._escape + character, chr(code))
        most = count - 1 if count and self._takes_rest else None
        return pc.split_pattern(texts, self._separators[depth], max_splits=most)

    def values(self, texts: pa.Array, kind: pa.DataType, depth: int) -> pa.Array:
        """Of the type `_as_text(kind)`, and ready for a cast."""
        texts = pc.if_else(pc.equal(texts, self._null), None, texts)
        if types.is_struct(kind):
            cells = self.cells(texts, depth, kind.num_fields)
            parts = [self.values(_nth(cells, n), field.type, depth + 1) for n, field in enumerate(kind)]
            return pa.StructArray.from_arrays(parts, fields=list(_as_text(kind)), mask=texts.is_null())
        if types.is_nested(kind):
            lists = self.cells(texts, depth)
            lists = pc.if_else(pc.equal(texts, ""), pa.scalar([], lists.type), lists)
            if types.is_map(kind):
                return self._maps(lists, kind, depth + 1)
            return lists_like(lists, self.values(lists.flatten(), kind.value_type, depth + 1), _as_text(kind))
        if shape := next((shape for is_kind, shape in _SHAPES.items() if is_kind(kind)), None):
            return pc.if_else(pc.match_substring_regex(texts, f"^(?:{shape})$"), texts, None)
        texts = self._unescaped(texts) if self._escape else texts
        return pa.array(map(_bytes, texts.to_pylist()), kind) if types.is_binary(kind) else texts

    def _maps(self, lists: pa.Array, kind: pa.DataType, depth: int) -> pa.Array:
        """The first value of a key counts, and an entry without a key is dropped."""
        pairs = pc.split_pattern(lists.flatten(), self._separators[depth], max_splits=1)
        parts = [
            self.values(_nth(pairs, n), t, depth + 1) for n, t in enumerate((kind.key_type, kind.item_type))
        ]
        rows = lists.value_parent_indices().to_numpy()
        entries = pa.table({"row": rows, "key": parts[0], "place": np.arange(len(rows))}).drop_null()
        kept = np.sort(entries.group_by(["row", "key"]).aggregate([("place", "min")])["place_min"].to_numpy())
        starts = np.searchsorted(rows[kept], np.arange(len(lists) + 1)).astype(np.int32)
        keys, items = (part.take(kept) for part in parts)
        return pa.MapArray.from_arrays(starts, keys, items, _as_text(kind), mask=lists.is_null())

    def _unescaped(self, texts: pa.Array) -> pa.Array:
        for letter, character in (("n", "\n"), ("r", "\r")):
            texts = pc.replace_substring(texts, self._escape + letter, character)
        texts = pc.replace_substring_regex(texts, rf"\x{ord(self._escape):02x}(.)", r"\1")
        for code, character in enumerate(self._hidden, _SPARE):
            texts = pc.replace_substring(texts, chr(code), character)
        return texts


def _bytes(text: str | None) -> bytes | None:
    """Base64, if it is that."""
    if text is None:
        return None
    with suppress(ValueError):
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    return text.encode()

"""Text files, with a row for each line or for each file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import block_spans
from firesteel.core.errors import AnalysisException, IllegalArgumentException
from firesteel.core.jit import kernel
from firesteel.core.schema import Field, Schema
from firesteel.core.threads import parallel_map
from firesteel.core.utf8 import S, U, load, scratch, store
from firesteel.sql.formats.files import check_options, flag
from firesteel.sql.formats.lines import decoded, is_utf8, pieces, raw_pieces
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import numbered, stored
from firesteel.store.location import Location

_SMALL_BYTES = 1 << 18  # Python splits this much sooner than a kernel loads.
_ONES = U(0x0101010101010101)


def read(paths: Sequence[Location], schema: Schema | None, options: Mapping[str, str]) -> Relation:
    """Reads the files now, so that their faults show here, and each later pass is cheap."""
    check_options(options, "text", known={"wholetext", "linesep", "encoding"})
    fields = [Field("value", pa.string())] if schema is None else list(schema)
    if [field.type for field in fields] != [pa.string()]:
        raise AnalysisException("the schema of a text file must be one string column. Use read.csv for more.")
    if options.get("linesep") == "":
        raise IllegalArgumentException("the option lineSep is empty. Leave it out, or pass what ends a line.")
    output = Output.new(replace(fields[0], nullable=True))
    encoding, separator = options.get("encoding", "UTF-8"), options.get("linesep", "").encode()
    if flag(options, "wholetext"):
        arrays = _whole_files(paths, encoding)
    else:
        arrays = (lines for path in paths for lines in _lines(path, encoding, separator))
    tables = (pa.table({"": a[start:stop]}) for a in arrays for start, stop in block_spans(len(a), len(a)))
    return stored(numbered(tables, [output.stored]), (output,))


def _whole_files(paths: Sequence[Location], encoding: str) -> Iterator[pa.Array]:
    """Several small files make one array, since a block has a cost of its own."""
    texts, size = [], 0
    for path in paths:
        if whole := b"".join(raw_pieces(path, encoding)):
            texts.append(decoded(whole, path, 1))
            size += len(whole)
        if size > 1 << 23:
            yield pa.array(texts, pa.string())
            texts, size = [], 0
    yield pa.array(texts, pa.string())


def _lines(path: Location, encoding: str, separator: bytes) -> Iterator[pa.Array]:
    end, line = separator or b"\n", 1
    split = parallel_map(lambda p: (p, is_utf8(p), _split(p, end)), pieces(path, encoding, separator))
    for piece, is_sound, lines in split:
        yield lines if is_sound else _split(decoded(piece, path, line, end).encode(), end)
        line += len(lines)


def _strings(offsets: Array, text: bytes | Array) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def _split(piece: bytes, end: bytes) -> pa.Array:
    if len(end) > 1 or len(piece) < _SMALL_BYTES or not piece.endswith(end):
        parts = piece.split(end)
        return pa.array(parts if parts[-1] else parts[:-1], pa.binary()).view(pa.string())
    starts, text = scratch(len(piece) + 1, np.int32), scratch(len(piece), np.uint8)
    count = _drop_ends(np.frombuffer(piece, np.uint8), end[0], starts, text)
    return _strings(starts[: count + 1], text)


@kernel(_nrt=False)
def _drop_ends(data: Array, end: int, starts: Array, out: Array) -> int:
    """Copies the lines eight bytes at a time, notes where each starts, and returns their number."""
    at, lines, starts[0] = 0, 0, 0
    while at + 8 <= len(data):
        word = load(data, at)
        store(out, at - lines, word)
        other = word ^ _ONES * U(end)
        found = (other - _ONES) & ~other & _ONES << U(7)  # Its lowest bit marks the first end.
        if found:
            before = ((found & ~found + U(1)) >> U(7)) - U(1) & _ONES  # 1 in each byte before that one
            at += S(before * _ONES >> U(56)) + 1
            lines += 1
            starts[U(lines)] = at - lines
        else:
            at += 8
    for last in range(at, len(data)):
        out[last - lines] = data[last]
        if data[last] == end:
            lines += 1
            starts[lines] = last + 1 - lines
    return lines

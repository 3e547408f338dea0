"""LIBSVM files: on each line a label, then `index:value` pairs whose indices rise from 1."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from firesteel.core.attributes import Slots
from firesteel.core.block import Block, block_spans
from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.memory import BlockStore
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.threads import parallel_map
from firesteel.sql.formats.files import UnreadableFile, check_options
from firesteel.sql.formats.libsvm_lines import Examples, Fault, parse
from firesteel.sql.formats.lines import pieces
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import outputs_of, positions
from firesteel.store.location import Location


def read(paths: Sequence[Location], schema: Schema | None, options: Mapping[str, str]) -> Relation:
    """Reads the files now, since the width of the vectors may depend on the last line."""
    check_options(options, "libsvm", known={"numfeatures", "vectortype", "encoding"})
    if (form := options.get("vectortype", "sparse")) not in ("sparse", "dense"):
        raise IllegalArgumentException(f"the option vectorType is {shown(form)}. Pass 'sparse' or 'dense'.")
    fields = list(schema or [Field("label", pa.float64()), Field("features", VECTOR)])
    if [field.type for field in fields] != [pa.float64(), VECTOR]:
        raise AnalysisException("the schema of a libsvm file must be a double and a vector. Leave it out.")
    given = _width(options.get("numfeatures", str(fields[1].notes.get("numFeatures", 0))))
    encoding = options.get("encoding", "UTF-8")
    store = BlockStore(part for path in paths for part in _parts(path, encoding, given))
    width = given or max([1, *(part.features.width for part in store)])
    fields[1] = replace(fields[1], slots=Slots.unnamed(width), notes={"numFeatures": width})
    label, features = outputs_of(Schema(replace(field, nullable=True) for field in fields))

    def source(slots: Sequence[str]) -> Iterator[Block]:
        key = 0
        for part in store:
            for start, stop in block_spans(len(part.labels), len(part.features.values)):
                rows = _rows(part.features, start, stop, width)
                vectors = Matrix(stop - start, (rows,), layout="dense" if form == "dense" else "sparse")
                columns = {label.slot: part.labels[start:stop], features.slot: vectors}
                yield Block(columns, positions(key + start, key + stop))
            key += len(part.labels)

    return Relation(source, (label, features))


def _width(text: str) -> int:
    """0 if the data is to decide."""
    if not text.removeprefix("-").isdecimal() or int(text) >= 1 << 31:
        raise IllegalArgumentException(f"the option numFeatures is {shown(text)}. Pass a whole number.")
    return max(int(text), 0)


def _parts(path: Location, encoding: str, width: int) -> Iterator[Examples]:
    line = 1
    for part in parallel_map(lambda piece: parse(piece, width), pieces(path, encoding)):
        if isinstance(part, Fault):
            raise UnreadableFile(f"line {line + part.line} of {path} {part.reason}")
        line += part.lines
        yield part


def _rows(rows: Sparse, start: int, stop: int, width: int) -> Sparse:
    first, last = rows.starts[start], rows.starts[stop]
    return Sparse(
        rows.starts[start : stop + 1] - first, rows.indices[first:last], rows.values[first:last], width
    )

"""What each `primitive` records for one row. Stages are built from these and NumPy, and have no form here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.buckets import above, buckets
from firesteel.algorithms.circle import on_circle
from firesteel.algorithms.clustering.centres import Centres
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.indices import as_indices
from firesteel.algorithms.trees.one_row import levels, packed, walk_row
from firesteel.algorithms.trees.predict import Walker
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.groups import Dense, OneHot
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field
from firesteel.core.tracing import take
from firesteel.core.unpacking import labelled
from firesteel.ml.columns import is_index
from firesteel.ml.feature.categories.known import Known
from firesteel.ml.feature.categories.string_indexer import find_labels
from firesteel.ml.feature.imputer import filled, gaps
from firesteel.serving.rows.columns import (
    KEY,
    Entries,
    Held,
    Plain,
    alone,
    cells_of,
    fetching,
    laid_out,
    loaded,
)
from firesteel.serving.rows.lookups import looked_up
from firesteel.serving.rows.tape import Tape, Untraceable
from firesteel.serving.rows.traced import Traced, add_rows, cleared

_WIDEST_LOADED = 2048  # A wider vector from the block path is most likely sparse, and stays so.


def _numbers(tape: Tape, block: Block, name: str) -> Any:
    if isinstance(column := block.columns[name], Plain) and column.number is not None:
        column = column.number
    if isinstance(column, Traced):
        return column.astype(np.float64)
    fetch = fetching(column, tape)
    return loaded(tape, lambda *row: alone(fetch(*row)).numbers(""), 1)


def _nulls(tape: Tape, block: Block, name: str) -> None:
    if isinstance(column := block.columns[name], Plain) and column.number is not None:
        np.isnan(column.number).any()
    elif not isinstance(column, Traced | Matrix):
        fetch = fetching(column, tape)
        tape.work.append(lambda *row: getattr(fetch(*row), "null_count", 0))


def _matrix(tape: Tape, block: Block, name: str) -> Matrix:
    if isinstance(column := block.columns[name], Matrix):
        return column
    if not isinstance(column, Held) or not column.width:
        raise Untraceable
    fetch, width = fetching(column, tape), column.width

    def real(*row: Any) -> Matrix:
        return alone(fetch(*row)).matrix("")

    if width > _WIDEST_LOADED:
        place = tape.keep(lambda *row: real(*row).to_sparse())
        tape.work.append(lambda _, objects: objects[place].width != width)
        entries: Any = Entries(lambda _, objects: objects[place], width)
        matrix = Matrix(1, (entries,))
    else:
        matrix = _from_dense(tape, loaded(tape, lambda *row: real(*row).to_dense(), 1, width))
    return laid_out(matrix, lambda *row: real(*row)._with_fixed_layout().layout)


def _applied(tape: Tape, matrix: Matrix) -> Matrix:
    if matrix.centre is None is matrix.scale:
        return matrix
    return replace(_from_dense(tape, _to_dense(tape, matrix)), layout=matrix.layout)


def _with_fixed_layout(tape: Tape, matrix: Matrix) -> Matrix:
    fetch = fetching(matrix, tape)
    return laid_out(matrix, lambda *row: fetch(*row)._with_fixed_layout().layout)


def _from_dense(tape: Tape, values: Traced) -> Matrix:
    """Its columns are views, as the real ones are, which see a later change to the values."""
    return Matrix(1, (Dense(list(Traced(tape, values.places.T))),))


def _cells(tape: Tape, matrix: Matrix, slots: Array) -> Traced:
    """These rising slots of the row."""
    parts = [Traced(tape, np.empty((1, 0), np.int64))]
    for group, span in matrix.spans():
        own = slots[(slots >= span.start) & (slots < span.stop)] - span.start
        parts.append(
            group.codes[:, None] == own if isinstance(group, OneHot) else cells_of(group, tape)[:, own]
        )
    centre, scale = matrix.pending()
    return (np.concatenate(parts, axis=1) - centre[slots]) * scale[slots]


def _to_dense(tape: Tape, matrix: Matrix) -> Traced:
    return _cells(tape, matrix, np.arange(matrix.width))


def _dot(tape: Tape, matrix: Matrix, weights: Array) -> Traced:
    (centre, scale), total, held = matrix.pending(), cleared(tape, 1, weights.shape[1]), list[Traced]()
    for group, span in matrix.spans():
        own = np.ascontiguousarray(weights[span] * scale[span, None])
        if isinstance(group, OneHot):
            table = np.vstack([own, np.zeros(own.shape[1])])
            table -= centre[span] @ own if centre[span].any() else 0.0
            add_rows(total, 1, np.minimum(group.codes, group.width), table)
        elif isinstance(group, Entries):
            product = loaded(tape, partial(_sparse_product, group, own), 1, own.shape[1])
            held.append(product - centre[span] @ own)
        else:
            add_rows(total, cells_of(group, tape) - centre[span], np.arange(group.width), own)
    return reduce(np.add, held, total)


def _sparse_product(group: Entries, weights: Array, *row: Any) -> Array:
    group.fetch(*row).add_product(weights, product := np.zeros((1, weights.shape[1])))
    return product


def _first_not_finite(tape: Tape, matrix: Matrix) -> None:
    if not np.isfinite(matrix.pending()).all():
        raise Untraceable
    for group in matrix.groups:
        if isinstance(group, Entries):
            tape.work.append(lambda *row, fetch=group.fetch: not np.isfinite(fetch(*row).values).all())
        elif not isinstance(group, OneHot):
            np.isfinite(cells_of(group, tape)).all()


def _walked(tape: Tape, walker: Walker, matrix: Matrix, roots: Array, depth: int, values: Array) -> Traced:
    """The sums of the values, and then each tree's last node."""
    sources, count = _cells(tape, matrix, walker.slots).places.ravel(), values.shape[1] + len(roots)
    room = tape.fresh(1, count + len(sources) + 1)
    roots, depth = roots.astype(np.int64), levels(walker.steps, roots, depth)
    given = (packed(walker), walker.steps, walker.bits, walker.categorical, roots, depth, values, sources)
    walk = partial(walk_row.entry(*given, 0, np.empty(0)), *given, room.item(0))
    tape.work.append(lambda registers, objects: walk(registers))
    return Traced(tape, room[:, :count])


def _sums(tape: Tape, walker: Walker, matrix: Matrix, roots: Array, depth: int, values: Array) -> Traced:
    return _walked(tape, walker, matrix, roots, depth, values)[:, : values.shape[1]]


def _take(tape: Tape, table: Array, rows: Any, mode: str = "raise") -> Traced:
    rows = np.minimum(rows, len(table) - 1) if mode == "clip" else rows
    ((rows >= 0) & (rows < len(table))).all()
    lines = table.reshape(len(table), -1)
    add_rows(found := cleared(tape, rows.places.size, lines.shape[1]), 1, rows.reshape(-1), lines)
    return Traced(tape, found.places.reshape(rows.shape + table.shape[1:]), table.dtype)


def _filled(tape: Tape, block: Block, source: Field, filler: pa.Scalar, missing: float) -> Traced:
    if pa.types.is_decimal(source.type):
        raise Untraceable
    values: Any = np.where(gaps(block, source.name, missing), filler.as_py(), block.numbers(source.name))
    if source.type == pa.int64():
        (values * values < 2.0**106).all()  # A register would round a larger one.
    values.kind, values.in_arrow = pa.array([filler]).to_numpy().dtype, source.type != pa.float64()
    return values


def _labelled(tape: Tape, places: Traced, nulls: None, labels: pa.Array) -> Plain:
    texts, register = labels.to_pylist(), places.places.item()
    return Plain(tape.keep(lambda registers, _: texts[int(registers[register])]), Field("", pa.string()))


def _by_itself(function: Callable[..., Any], *shape: int) -> Callable[..., Traced]:
    """For a function that is quick enough on one row as it is."""

    def record(tape: Tape, values: Traced, *others: Any) -> Traced:
        fetch = fetching(values.astype(np.float64), tape)
        return loaded(tape, lambda *row: function(fetch(*row), *others), *(shape or values.shape))

    return record


def _every_bucket(values: Array, splits: Array) -> Array | None:
    found, complete = buckets(values, splits)
    return found if complete else None


def _nearest(tape: Tape, centres: Centres, points: Points) -> Traced:
    nearest = _by_itself(lambda cells: centres.nearest(Points(cells, None, KEY)), 1)
    return Traced(tape, nearest(tape, points.cells).places, np.int32)


FORMS: dict[Any, Callable[..., Any]] = {
    Block.numbers: _numbers,
    Block.nulls: _nulls,
    Block.matrix: _matrix,
    Matrix.from_dense: _from_dense,
    Matrix.to_dense: _to_dense,
    Matrix.dot: _dot,
    Matrix.first_not_finite: _first_not_finite,
    Matrix.applied: _applied,
    Matrix._with_fixed_layout: _with_fixed_layout,
    Walker.sums: _sums,
    Walker.ends: partial(_walked, values=np.empty((0, 0))),
    Known.find: lambda tape, known, *column: looked_up(tape, Known.find, known, known.values, *column),
    find_labels: lambda tape, labels, *column: looked_up(tape, find_labels, labels, labels.texts, *column),
    as_indices: lambda tape, values, size: np.where(is_index(values, size), values, size),
    take: _take,
    labelled: _labelled,
    filled: _filled,
    above: _by_itself(above),
    buckets: lambda *given: (_by_itself(_every_bucket)(*given), True),
    on_circle: _by_itself(lambda *given: np.array(on_circle(*given)), 2, 1),
    Points.of: lambda tape, matrix, weights, keys: Points(_to_dense(tape, matrix), weights, keys),
    Centres.nearest: _nearest,
}

"""What stands for a column while a row is traced, and how the real column is had from it for a later row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.groups import Dense, OneHot
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field
from firesteel.serving.rows.tape import Tape, Untraceable
from firesteel.serving.rows.traced import Traced
from firesteel.serving.values import column_of

KEY = np.zeros(1, np.uint64)

Fetch = Callable[[Array, list[Any]], Any]


@dataclass(frozen=True)
class Plain:
    """One of the row's objects, a Python value. A number is also in a register, with NaN for null."""

    place: int
    field: Field
    number: Traced | None = None


@dataclass(frozen=True)
class Held:
    """One of the row's objects, which is a real column of one row."""

    place: int
    width: int = 0  # of a vector


@dataclass(frozen=True)
class Entries:
    """A group of a Matrix that is too wide for registers. `fetch` gives a row's as `Sparse`."""

    fetch: Fetch
    width: int

    def cleared(self, marked: Array) -> "Entries":
        return Entries(lambda *row: self.fetch(*row).cleared(marked), self.width)


@dataclass(frozen=True)
class Layout:
    """Whether a row's vector is dense or sparse. Few operations can tell, so it is found only for those."""

    fetch: Fetch


def laid_out(matrix: Matrix, fetch: Fetch) -> Matrix:
    layout: Any = Layout(fetch)
    return replace(matrix, layout=layout)


def alone(values: Any) -> Block:
    return Block({"": values}, KEY)


def cells_of(group: Any, tape: Tape) -> Traced:
    """A `Dense` group, as one row."""
    one = Traced(tape, np.empty(0, np.int64))
    return Traced(tape, np.concatenate([one.places, *map(one.places_of, group.columns)])[None, :])


def fetching(column: Any, tape: Tape) -> Fetch:
    """From a row's registers and objects to the column as the block path would have it."""
    if isinstance(column, Held):
        return lambda registers, objects: objects[column.place]
    if isinstance(column, Plain):
        return lambda registers, objects: column_of([objects[column.place]], column.field)
    if isinstance(column, Traced):
        places, dtype = column.places.copy(), column.kind
        if column.in_arrow:
            return lambda registers, objects: pa.array(registers[places].astype(dtype))
        return lambda registers, objects: registers[places].astype(dtype, copy=False)
    if isinstance(column, Matrix):
        groups = [_fetching_group(group, tape) for group in column.groups]
        layout = column.layout.fetch if isinstance(column.layout, Layout) else lambda *_: column.layout
        return lambda *row: replace(column, groups=tuple(get(*row) for get in groups), layout=layout(*row))
    if isinstance(column, np.ndarray | pa.Array):
        return lambda registers, objects: column
    raise Untraceable


def _fetching_group(group: Any, tape: Tape) -> Fetch:
    if isinstance(group, Entries):
        return group.fetch
    if isinstance(group, Dense):
        cells = cells_of(group, tape).places
        return lambda registers, objects: Dense(registers[cells].T)
    if isinstance(group, OneHot) and isinstance(group.codes, Traced):
        code = group.codes.places.copy()
        return lambda registers, objects: OneHot(registers[code].astype(np.int32), group.width)
    raise Untraceable


def loaded(tape: Tape, fetch: Fetch, *shape: int) -> Traced:
    """Registers that get what a function gives for each row. An array of another shape trips a guard."""
    targets = tape.fresh(*shape)

    def step(registers: Array, objects: list[Any]) -> bool:
        if (values := fetch(registers, objects)) is None or values.shape != shape:
            return True
        registers[targets] = values
        return False

    tape.work.append(step)
    return Traced(tape, targets.copy())

"""Taking in a row's fields. Numbers and vectors go to registers."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field, is_vector
from firesteel.serving.rows.columns import Fetch, Held, Plain, fetching, laid_out
from firesteel.serving.rows.machine import NARROW
from firesteel.serving.rows.tape import Step, Tape
from firesteel.serving.rows.traced import Traced
from firesteel.serving.values import WIDEST_LIST, Declared, Types, as_vector, getter, type_of


def read_fields(tape: Tape, declared: Declared, types: Types, example: Sequence[Any]) -> list[Any]:
    """A stand-in for each field. Guards see to it that `type_of` would give a later row the same types."""
    numeric = [place for place, kind in enumerate(types) if _fits_register(kind)]
    numbers = dict(zip(numeric, Traced(tape, tape.fresh(len(numeric), 1))))
    tape.early += [_packing(numeric, len(types), tape.size - len(numeric))] if numeric else []
    columns: list[Any] = []
    for place, ((field, loose), kind, value) in enumerate(zip(declared, types, example)):
        column: Any = Plain(place, Field(field.name, kind))
        if place in numbers:
            column = Plain(place, column.field, _checked(numbers[place], kind, loose or kind == field.type))
        elif is_vector(kind) and _is_dense(value) and 0 < len(value) <= WIDEST_LIST:
            cells = tape.fresh(len(value), 1)
            tape.early.append(_packing_vector(place, field.name, len(value), cells.item(0)))
            column = laid_out(Matrix(1, (Dense(list(Traced(tape, cells))),)), _layout_of(place))
        elif is_vector(kind) and value is not None:
            tape.early.append(_type_check(place, field, loose, kind))
            column = Held(tape.keep(fetching(column, tape)), len(as_vector(value, field.name)))
        elif kind != pa.string() or field.type != kind or not isinstance(value, str | None):
            tape.early.append(_type_check(place, field, loose, kind))
        columns.append(column)
    return columns


def _fits_register(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()


def _is_dense(vector: Any) -> bool:
    return isinstance(vector, list | tuple | np.ndarray) or hasattr(vector, "toArray")


def _layout_of(place: int) -> Fetch:
    return lambda _, objects: "sparse" if hasattr(as_vector(objects[place], ""), "indices") else "dense"


def _checked(number: Traced, kind: pa.DataType, takes_nan: bool) -> Traced:
    if not takes_nan:  # It would be a gap in a field of the declared type.
        np.isnan(number).any()
    if pa.types.is_integer(kind):
        limit = 2.0 ** min(kind.bit_width - 1, 53)
        ((np.floor(number) == number) & (-limit < number) & (number < limit) | np.isnan(number)).all()
    return number.apply(NARROW, number) if kind == pa.float32() else number


def _packing(places: list[int], fields: int, first: int) -> Step:
    pack, pick, start = struct.Struct(f"{len(places)}d").pack_into, getter(places), 8 * first
    is_all = len(places) == fields

    def step(registers: Any, objects: list[Any]) -> None:
        try:
            pack(registers, start, *(objects if is_all else pick(objects)))
        except struct.error:
            pack(registers, start, *[math.nan if value is None else value for value in pick(objects)])

    return step


def _packing_vector(place: int, name: str, width: int, first: int) -> Step:
    pack = struct.Struct(f"{width}d").pack_into

    def step(registers: Any, objects: list[Any]) -> bool:
        if type(cells := objects[place]) is list:
            pack(registers, 8 * first, *cells)
        elif type(cells) is np.ndarray and cells.shape == (width,) and cells.dtype.kind in "biuf":
            registers[first : first + width] = cells
        elif len(vector := as_vector(cells, name)) == width:
            registers[first : first + width] = vector.toArray()
        else:
            return True
        return False

    return step


def _type_check(place: int, field: Field, loose: bool, kind: pa.DataType) -> Step:
    return lambda registers, objects: type_of(objects[place], field, loose) != kind

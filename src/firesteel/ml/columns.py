"""Checks on the columns that a stage reads and adds, with the errors that name them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import FiresteelError, IllegalArgumentException, blame, shown
from firesteel.core.matrix import Matrix
from firesteel.core.room import MAX_SLOTS
from firesteel.core.schema import Field, Schema, is_number, is_vector
from firesteel.core.spark_schema import type_name
from firesteel.core.threads import one_blas_thread
from firesteel.engine import Frame, open_frame

MAX_CLASSES = 100_000
FILL_OR_DROP = "Fill such values with Imputer, or drop those rows."


class WrongType(IllegalArgumentException):
    """A column has a type that the stage cannot read. `add_example` shows one of its values."""

    def __init__(self, field: Field, needed: str, fix: str) -> None:
        self.field, self.needed, self.fix = field, needed, fix
        self.add_example(None)

    def add_example(self, value: object) -> None:
        example = "" if value is None else f" (such as {shown(value)})"
        found = f"column {shown(self.field.name)} is of type {type_name(self.field.type)}{example}"
        self.args = (f"{found}, where {self.needed} is needed. {self.fix}",)

    def __reduce__(self) -> tuple[object, ...]:
        return IllegalArgumentException, self.args, {"stage": self.stage}


@contextmanager
def examples_from(frame: Frame) -> Iterator[None]:
    """Show a value from a column of the wrong type: "12,5" explains more than "string" does."""
    try:
        yield
    except WrongType as error:
        if error.field.name in frame.schema and not pa.types.is_nested(error.field.type):
            with suppress(FiresteelError):
                error.add_example(frame.first(error.field.name))
        raise


@contextmanager
def reading(dataset: Any, stage: type) -> Iterator[Frame]:
    """For a method other than `fit` and `transform` that makes passes over a user's frame."""
    with blame(stage.__name__), examples_from(frame := open_frame(dataset)), one_blas_thread():
        yield frame


def number_field(schema: Schema, name: str) -> Field:
    """A numeric or boolean column."""
    field = schema[name]
    if not (is_number(field.type) or field.type in (pa.bool_(), pa.null())):
        raise WrongType(field, "a number", "Cast it to double or, if it holds categories, use StringIndexer.")
    return field


def vector_field(schema: Schema, name: str) -> Field:
    field = schema[name]
    if not (is_vector(field.type) or field.type == pa.null()):  # An empty pandas column has no type.
        raise WrongType(field, "a vector", "Make one with VectorAssembler.")
    return field


def new_name(schema: Schema, name: str, param: str, *, any_case: bool = False) -> str:
    """As in Spark, a stage may make `label` from `Label`."""
    if name in schema and (any_case or name in schema.names or "`" in name):
        raise IllegalArgumentException(
            f"column {shown(name)} already exists. Drop it, or give {param} another name."
        )
    return name


def refuse_value(block: Block, name: str, bad: Array, fix: str) -> NoReturn:
    """Raise for the first row of a numeric column that `bad` marks."""
    row, nulls = int(np.argmax(bad)), block.nulls(name)
    value = None if nulls is not None and nulls[row] else block.numbers(name)[row]
    raise IllegalArgumentException(f"column {shown(name)} holds {shown(value)}. {fix}")


def refuse_slot(field: Field, slot: int, value: float, fix: str) -> NoReturn:
    """Raise for a cell of a vector column, naming the column that the slot was made from."""
    label = field.slots.label(slot) if field.slots else None
    origin = f", which comes from {shown(label)}" if label else ""
    raise IllegalArgumentException(
        f"column {shown(field.name)} holds {shown(value)} in slot {slot}{origin}. {fix}"
    )


def is_index(values: Array, limit: int | Array) -> Array:
    return (values >= 0) & (values < limit) & (values == np.floor(values))


def read_labels(block: Block, name: str, classes: int | None = None) -> Array:
    """Finite numbers or, given a number of classes, whole numbers below it."""
    labels = block.numbers(name)
    if classes is None:
        if not (good := np.isfinite(labels)).all():
            refuse_value(block, name, ~good, "Labels must be finite: drop or fill those rows.")
    elif not (good := is_index(labels, classes)).all():
        rule = "0 or 1" if classes == 2 else f"whole numbers from 0 to {classes - 1}"
        refuse_value(
            block, name, ~good, f"Labels must be {rule}: drop nulls, and use StringIndexer for others."
        )
    return labels


def read_weights(block: Block, name: str | None) -> Array | None:
    if name is None:
        return None
    weights = block.numbers(name)
    if not (good := (weights >= 0) & (weights < np.inf)).all():
        refuse_value(block, name, ~good, "Weights must be finite and not negative: drop or fill those rows.")
    return weights


def check_total_weight(total: float, name: str | None) -> None:
    if not total:
        raise IllegalArgumentException(
            f"column {shown(name)} holds only zeros. Give some rows a positive weight."
        )


def read_vectors(block: Block, field: Field, width: int | None = None) -> Matrix:
    """Vectors of the given size, or else of the size that the column's metadata states."""
    matrix = block.matrix(field.name)
    width = field.slots.size if width is None and field.slots else width
    if width is not None and matrix.width != width:
        raise IllegalArgumentException(
            f"column {shown(field.name)} holds vectors of size {matrix.width}, where {width} is expected. "
            "Build every row's vector from the same columns and fitted stages as in training."
        )
    return matrix


def check_spread(squares: Array, name: str) -> None:
    if not (good := np.isfinite(squares)).all():
        raise IllegalArgumentException(
            f"column {shown(name)} holds values in slot {good.argmin()} whose variance overflows. "
            "Divide them by a large constant."
        )


def read_finite_vectors(block: Block, field: Field, width: int | None = None) -> Matrix:
    matrix = read_vectors(block, field, width)
    if found := matrix.first_not_finite():
        refuse_slot(field, *found, FILL_OR_DROP)
    return matrix


def check_slot_count(size: int) -> None:
    if size > MAX_SLOTS:
        found = f"{size:,}" if size < 10**18 else "over 10^18"
        raise IllegalArgumentException(
            f"its vectors would have {found} slots, and a vector holds at most {MAX_SLOTS:,}. "
            "Select fewer slots first, with VectorSlicer or a selector."
        )

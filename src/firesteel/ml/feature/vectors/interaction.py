"""Products of columns."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from firesteel.algorithms.vectors.products import dense_products, sparse_products
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Names, Run, Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_vector
from firesteel.ml import columns
from firesteel.ml.feature.vectors.joining import Joiner, joined_runs


class Interaction(Joiner):
    """Multiplies each slot of each column by each slot of the others. It one-hot encodes categories."""

    def _operations(self, schema: Schema) -> list[Operation]:
        if not (fields := self._inputs(schema)):
            raise IllegalArgumentException("inputCols is empty. Name at least one column.")
        factors = [_Factor.of(field) for field in fields]
        sized = all(field.slots or not is_vector(field.type) for field in fields)
        slots = _product_slots([factor.encoded for factor in factors]) if sized else None
        output = Field(columns.new_name(schema, self.getOutputCol(), "outputCol"), VECTOR, slots=slots)
        numeric = all(factor.categories is None for factor in factors)

        def run(block: Block) -> Block:
            parts = [factor.read(block) for factor in factors]
            cells = [part.to_dense() for part in parts] if numeric and all(p.is_dense for p in parts) else []
            # A vector's zero times NaN is zero, since it is no entry at all.
            if cells and all(np.isfinite(each).all() for each in cells):
                products = Matrix.from_dense(dense_products(cells))
            else:
                entries = [factor.entries(part) for factor, part in zip(factors, parts)]
                columns.check_slot_count(math.prod(each.width for each in entries))
                products = Matrix(len(block), (sparse_products(entries),))
            return block.with_columns({output.name: replace(products, layout="smaller")})

        return [Operation(tuple(dict.fromkeys(field.name for field in fields)), (output,), run)]

    def _spark_faults(self, beside: Sequence[object]) -> Iterator[str]:
        if len(set(self.getInputCols())) < len(self.getInputCols()):
            yield "Spark refuses a column that inputCols names twice. For Spark, multiply by a copy."


@dataclass(frozen=True)
class _Factor:
    field: Field
    encoded: Slots
    categories: Array | None  # of each slot before encoding, with 0 for a number, if any slot has some

    @staticmethod
    def of(field: Field) -> "_Factor":
        known = field.attribute or Attribute()
        single = Run(replace(known, name=known.name or field.name, source=known.source or field.name))
        runs = list(joined_runs(field)) if is_vector(field.type) else [single]
        counts = [run.attribute.categories if run.attribute.kind == "nominal" else 0 for run in runs]
        if None in counts:
            raise IllegalArgumentException(
                f"column {shown(field.name)} is categorical, but its metadata does not count its categories. "
                "Index it with StringIndexer."
            )
        categories = np.repeat(np.array(counts), [run.size for run in runs]) if any(counts) else None
        return _Factor(field, Slots(tuple(each for run in runs for each in _encoded(run))), categories)

    def read(self, block: Block) -> Matrix:
        if is_vector(self.field.type):
            return columns.read_vectors(block, self.field)
        if (nulls := block.nulls(self.field.name)) is not None:
            columns.refuse_value(block, self.field.name, nulls, "Fill it with Imputer, or drop those rows.")
        return Matrix.from_dense(block.numbers(self.field.name)[:, None])

    def entries(self, matrix: Matrix) -> Sparse:
        if is_vector(self.field.type):
            stored = matrix.to_sparse().without_zeros()
        else:
            rows = matrix.rows
            stored = Sparse(np.arange(rows + 1), np.zeros(rows, np.int32), matrix.to_dense().ravel(), 1)
        return stored if self.categories is None else self._one_hot(stored, self.categories)

    def _one_hot(self, stored: Sparse, categories: Array) -> Sparse:
        if len(stored.values) < stored.rows * stored.width:
            stored = stored.with_zeros(np.flatnonzero(categories))
        firsts = np.append(0, np.cumsum(np.maximum(categories, 1))).astype(np.int32)
        counts = categories.take(stored.indices)
        codes = np.where(nominal := counts > 0, stored.values, 0.0)
        if (bad := nominal & ~columns.is_index(codes, counts)).any():
            raise IllegalArgumentException(
                f"column {shown(self.field.name)} holds {shown(codes[bad][0])}, where an index from 0 to "
                f"{counts[bad][0] - 1} is needed. Drop those rows, or index it with StringIndexer."
            )
        indices = firsts.take(stored.indices) + codes.astype(np.int32)
        return Sparse(stored.starts, indices, np.where(nominal, 1.0, stored.values), int(firsts[-1]))


def _encoded(run: Run) -> Iterator[Run]:
    known = run.attribute
    if known.kind != "nominal":
        yield Run(Attribute(name=known.name), run.size, run.suffixes, run)
        return
    for index in range(run.size):
        indicator = Attribute("binary", run.name(index), source=run.label(index))
        yield Run(indicator, count := known.categories or 0, known.values or range(count))


def _product_slots(factors: Sequence[Slots]) -> Slots:
    if len(factors) == 1:
        return factors[0]
    columns.check_slot_count(size := math.prod(factor.size for factor in factors))
    names, labels = (Names(size, partial(_spelled, factors, spell)) for spell in (Slots.name, Slots.label))
    return Slots((Run(Attribute(), size, names, Run(Attribute(), size, labels)),))


def _spelled(factors: Sequence[Slots], spell: Callable[[Slots, int], str | None], slot: int) -> str:
    parts = []
    for factor in reversed(factors):
        slot, own = divmod(slot, factor.size)
        parts.append(spell(factor, own) or "")
    return ":".join(reversed(parts))

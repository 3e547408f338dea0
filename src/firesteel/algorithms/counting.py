"""How often each distinct value occurs, or any other sums for each."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.hashing import can_hash, distinct
from firesteel.core.jit import kernel


def encode(values: pa.Array) -> tuple[pa.Array, Array]:
    """Candidate values, and each row's position among them. A null row gets their number."""
    if can_hash(values.type):
        return distinct(values)
    encoded = values.dictionary_encode()
    indices = encoded.indices.cast(pa.int32())
    indices = indices.fill_null(len(encoded.dictionary)) if indices.null_count else indices
    return encoded.dictionary, indices.to_numpy()


@dataclass
class Counts:
    """Partial sums, added up only now and then so that merging stays linear. Null is a value too."""

    parts: list[tuple[pa.Array, Array]]

    @staticmethod
    def of(candidates: pa.Array, codes: Array) -> "Counts":
        return Counts.summed(candidates, _count(codes, len(candidates) + 1))

    @staticmethod
    def summed(candidates: pa.Array, sums: Array) -> "Counts":
        """`sums` has a row for each candidate, and then one for null. Rows of zeros are left out."""
        values = pa.concat_arrays([candidates, pa.nulls(1, candidates.type)])
        present = _nonzero_rows(sums.reshape(len(sums), -1))
        if len(present) and present[-1] == len(present) - 1:
            return Counts([(values[: len(present)], sums[: len(present)])])
        return Counts([(values.take(present), sums[present])])

    def merge(self, other: "Counts") -> "Counts":
        self.parts += other.parts
        if (
            sum(len(counts) for _, counts in self.parts) > 2 * len(self.parts[0][1]) + 2_000_000
            or len(self.parts) > 256
        ):
            self.parts = Counts.summed(*self.totals_and_null()).parts
        return self

    def totals_and_null(self) -> tuple[pa.Array, Array]:
        """The distinct values, and a row of sums for each, and then one for null."""
        values, codes = encode(pa.concat_arrays([values for values, _ in self.parts]))
        totals, start = np.zeros((len(values) + 1, *self.parts[0][1].shape[1:])), 0
        flat = totals.reshape(len(totals), -1)
        for _, sums in self.parts:
            rows = np.ascontiguousarray(sums, np.float64).reshape(len(sums), flat.shape[1])
            _add_rows(codes[start : start + len(sums)], rows, flat)
            start += len(sums)
        return values, totals

    def totals(self) -> tuple[pa.Array, Array]:
        values, totals = self.totals_and_null()
        return values, totals[:-1]


@kernel
def _count(codes: Array, size: int) -> Array:
    counts = np.zeros(size, np.int64)
    for code in codes:
        counts[np.uint32(code)] += 1
    return counts.astype(np.float64)


@kernel
def _nonzero_rows(sums: Array) -> Array:
    rows, count = np.empty(len(sums), np.int64), 0
    for row in range(len(sums)):
        present = False
        for column in range(sums.shape[1]):
            present |= sums[row, column] != 0
        rows[count] = row
        count += present
    return rows[:count]


@kernel
def _add_rows(codes: Array, rows: Array, totals: Array) -> None:
    for row, code in enumerate(codes):
        for column in range(rows.shape[1]):
            totals[code, column] += rows[row, column]

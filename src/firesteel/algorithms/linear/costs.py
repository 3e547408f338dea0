"""Whether a Hessian is worth its price. The answer never depends on the thread count or on a clock."""

import math
from dataclasses import astuple, dataclass

from firesteel.algorithms.linear.design import Design

_LARGEST_HESSIAN = 3000  # coordinates: 72 MB in each task
_REMOTE_CORES = 8


@dataclass(frozen=True)
class Work:
    """The multiplications in a pass, by kind."""

    blocks: int
    rows: int
    dense_cells: int
    scattered_cells: int
    dense_pairs: float
    scattered_pairs: float

    @staticmethod
    def of(design: Design, tail_entries: int) -> "Work":
        rows, dense = design.rows, len(design.dense_slots)
        scattered = design.codes.size + tail_entries + (len(design.sparse.values) if design.sparse else 0)
        pairs = scattered * (dense + scattered / rows / 2)
        return Work(1, rows, rows * dense, scattered, rows * dense**2 / 2, pairs)

    def merge(self, other: "Work") -> "Work":
        return Work(*(a + b for a, b in zip(astuple(self), astuple(other))))

    def suits_single_rows(self, width: int) -> bool:
        """Whether the rows are like text: mostly sparse, with several entries, and too wide for a Hessian."""
        return width > _LARGEST_HESSIAN and self.scattered_cells >= max(self.dense_cells, 8 * self.rows)

    def hessian_price(self, outputs: int, width: int, remote: bool) -> float:
        """What measuring and factorising the Hessian adds to a pass, in passes. Times are in nanoseconds."""
        if (size := outputs * width) > _LARGEST_HESSIAN:
            return math.inf
        plain = outputs * (2 * self.rows + 0.25 * self.dense_cells + 1.2 * self.scattered_cells)
        plain += 0.2 * self.dense_cells  # which come from memory only once
        one_gram = self.rows + 0.7 * self.dense_cells + 0.03 * self.dense_pairs + 0.7 * self.scattered_pairs
        hessian = outputs * (outputs + 1) / 2 * (one_gram + self.blocks * 5e4) + self.blocks * 6 * size**2
        factorising = size**3 / 100 + 5 * size**2
        if remote:
            return (hessian / _REMOTE_CORES + factorising + 100 * size**2) / (plain / _REMOTE_CORES + 2e8)
        return (hessian + factorising) / (plain + 5e5)

"""The largest eigenvalues of a semi-definite matrix that can only be multiplied, by block Lanczos."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.memory import check_fits
from firesteel.core.progress import progress
from firesteel.core.room import empty
from firesteel.core.threads import interruptibly, parallel_map

TOLERANCE = 1e-10  # of each residual, relative to its eigenvalue
NOISE = 1e-14  # relative to the largest eigenvalue

_MOST_STEPS = 10_000
_STRIP = 1 << 12  # slots


@dataclass(frozen=True)
class Eigenpairs:
    values: Array  # falling
    vectors: Array  # a row for each

    @staticmethod
    def of(square: Array, count: int) -> "Eigenpairs":
        values, vectors = interruptibly(np.linalg.eigh, square, is_long=len(square) > 500)
        return Eigenpairs(values[::-1][:count], vectors.T[::-1][:count].copy())


def largest(times: Callable[[Array], Array], width: int, count: int, block: int) -> Eigenpairs:
    """`times` multiplies each row of an array by the matrix, and is given `block` rows at once."""
    kept = count + max(count // 2, block)
    room = kept + max(count, 8 * block)
    check_fits(8 * width * (room + kept + 4 * block), f"{count:,} components of {width:,} slots", "Lower k.")
    if width < room + 2 * block:
        parts = (np.eye(min(block, width - low), width, low) for low in range(0, width, block))
        return Eigenpairs.of(np.vstack(list(map(times, parts))), count)
    found = _iterate(times, _Basis(width, room + block, block), count, kept)
    # A block cannot see more copies of one eigenvalue than it has rows.
    values, close = found.values, 1e-7 * found.values + NOISE * found.values[0]
    if (
        (values[:-block] - values[block - 1 : -1] < close[:-block]) & (values - values[-1] > close)[:-block]
    ).any():
        return largest(times, width, count, min(4 * block, count))
    return found


def _iterate(times: Callable[[Array], Array], basis: "_Basis", count: int, kept: int) -> Eigenpairs:
    block, due, settled, unit = basis.block, count, 0, 0.0
    with progress("Components", count) as advance:
        for _ in range(_MOST_STEPS):
            products = times(basis.newest)
            # Their squares could leave the range of a float. A power of two rounds nothing.
            unit = unit or np.ldexp(1.0, np.frexp(np.abs(products).max())[1])
            coupling = basis.extend(np.divide(products, unit, products))
            size, is_full = basis.size, basis.size + 2 * block > len(basis.rows)
            if size < due and not is_full:
                continue
            ritz = Eigenpairs.of(basis.projected[:size, :size], kept)
            values, vectors = ritz.values[:count], ritz.vectors[:count]
            residuals = np.linalg.norm(vectors[:, -block:] @ coupling, axis=1)
            good = np.count_nonzero(residuals <= TOLERANCE * values + NOISE * values[0])
            if good == count:
                return Eigenpairs(values * unit, basis.combined(vectors))
            advance(max(good - settled, 0))
            settled = max(good, settled)
            if is_full:
                basis.restart(ritz)
            due = basis.size + count - good  # Looking costs as much as a small step.
    raise IllegalArgumentException(f"only {settled} of {count} components converged. Choose another k.")


class _Basis:
    """Orthonormal rows: `size` that have been multiplied, and then the newest block."""

    def __init__(self, width: int, room: int, block: int) -> None:
        self.block, self.size, self._coupled = block, 0, 0
        self.rows, self.projected = empty(room, width), np.zeros((room, room))  # its lower triangle
        self._random = np.random.default_rng(0)
        edges = np.linspace(0, width, min(width // _STRIP, 8) + 2, dtype=int)
        self._strips = [slice(*pair) for pair in pairwise(edges)]
        self.newest[:] = self._normalised(self._random.random((block, width)) - 0.5, 0)

    @property
    def newest(self) -> Array:
        return self.rows[self.size : self.size + self.block]

    def extend(self, products: Array) -> Array:
        """Takes the newest block's products, and returns what they have of each row of the next block."""
        first, self.size = self.size, self.size + self.block
        # In exact arithmetic, the first of these would leave nothing for the second.
        parts = np.zeros((self.block, self.size))
        parts[:, self._coupled :] = self._remove(products, self._coupled)
        parts += self._remove(products, 0)
        self.projected[first : self.size, : self.size], self._coupled = parts, first
        self.newest[:] = self._normalised(products, np.abs(parts).max())
        return products @ self.newest.T

    def restart(self, ritz: Eigenpairs) -> None:
        count, newest = len(ritz.values), self.newest.copy()
        self.rows[:count], self.projected[:count, :count] = self.combined(ritz.vectors), np.diag(ritz.values)
        self.size, self._coupled = count, 0
        self.newest[:] = newest

    def combined(self, weights: Array) -> Array:
        out = empty(len(weights), self.rows.shape[1])
        self._each(lambda strip: np.matmul(weights, self.rows[: self.size, strip], out[:, strip]))
        return out

    def _each(self, function: Callable[[slice], Array]) -> list[Array]:
        return list(parallel_map(function, self._strips))

    def _remove(self, vectors: Array, start: int) -> Array:
        """Subtracts, and returns, their parts along the rows from `start` on."""
        rows = self.rows[start : self.size]
        parts = np.sum(self._each(lambda strip: rows[:, strip] @ vectors[:, strip].T), axis=0).T
        self._each(lambda strip: np.subtract(vectors[:, strip], parts @ rows[:, strip], vectors[:, strip]))
        return parts

    def _normalised(self, vectors: Array, scale: float) -> Array:
        """Orthonormal rows that span these. Where they have run out of directions, new ones are drawn."""
        squares, axes = np.linalg.eigh(vectors @ vectors.T)
        if squares[0] > max(1e-3 * squares[-1], (1e-6 * scale) ** 2):
            return (axes / np.sqrt(squares)).T @ vectors
        noise = 1e-16 * (max(scale, np.sqrt(squares[-1])) or 1) / np.sqrt(vectors.shape[1])
        vectors = np.linalg.qr((vectors + noise * (self._random.random(vectors.shape) - 0.5)).T)[0].T.copy()
        self._remove(vectors, 0)
        return self._normalised(vectors, 1e5)  # Once more, if little is left.

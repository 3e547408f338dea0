"""From features to naive Bayes' raw scores, of shape (rows, classes), and the values that it cannot take."""

from collections.abc import Callable
from functools import partial

import numpy as np

from firesteel.algorithms.bayes.fitting import Distributions
from firesteel.algorithms.linear.scoring import margins, softmax
from firesteel.algorithms.statistics.products import pieces
from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

_HUGE = 1e300
_CANCELS = 1e3  # a term that would cost digits if it were added and then taken out again

Scorer = Callable[[Matrix], Array]


def first_invalid(matrix: Matrix, binary: bool) -> tuple[int, float] | None:
    """The slot and value of a stored cell that is negative or, if `binary`, neither 0 nor 1."""

    def faults(values: Array) -> Array:
        return (values != 0) & (values != 1) if binary else values < 0

    for group, span in matrix.spans():
        if isinstance(group, Sparse):
            if (bad := faults(group.values)).any():
                return span.start + int(group.indices[bad.argmax()]), float(group.values[bad.argmax()])
        elif not isinstance(group, OneHot) and any(faults(part).any() for part in _parts(group)):
            for slot, column in enumerate(group.columns, span.start):
                if (bad := faults(column)).any():
                    return slot, float(column[bad.argmax()])
    return None


def _parts(group: Dense) -> list[Array]:
    return [group.columns] if isinstance(group.columns, np.ndarray) else list(group.columns)


def probabilities(raw: Array) -> Array:
    """Classes that are all impossible are equally likely."""
    return softmax(np.maximum(raw, -_HUGE))


def scorer(kind: str, model: Distributions) -> Scorer:
    pi, theta = model.pi, np.ascontiguousarray(model.theta.T)
    if model.sigma is not None:
        constants = pi - np.log(model.sigma).sum(axis=1) / 2
        return partial(_gaussian, constants, model.theta, 0.5 / model.sigma)
    if kind == "complement":
        return partial(_log_shares, _counting(np.zeros(len(pi)), theta, None, np.inf))
    with np.errstate(divide="ignore"):
        return _counting(pi, theta, np.log1p(-np.exp(theta)) if kind == "bernoulli" else None, -np.inf)


def _counting(pi: Array, present: Array, absent: Array | None, limit: float) -> Scorer:
    """`pi + x·present + (1 - x)·absent`. Without smoothing a weight may be `limit`, and 0 times that is 0."""

    def linear(change: Callable[[Array], Array], constants: Array) -> Scorer:
        if absent is None:
            return partial(margins, change(present), constants)
        return partial(margins, change(present) - change(absent), constants + change(absent).sum(axis=0))

    def decisive(weights: Array) -> Array:
        """What no class has ever shown says nothing about any."""
        infinite = np.isinf(weights)
        return (infinite & ~infinite[:, pi > -np.inf].all(axis=1, keepdims=True)).astype(np.float64)

    if all(each is None or np.isfinite(each).all() for each in (present, absent)):
        return linear(np.asarray, pi)
    finite = linear(lambda weights: np.where(np.isinf(weights), 0.0, weights), pi)
    return partial(_with_limit, finite, linear(decisive, np.zeros(len(pi))), limit)


def _with_limit(finite: Scorer, hits: Scorer, limit: float, features: Matrix) -> Array:
    return np.where(hits(features) > 0, limit, finite(features))


def _log_shares(score: Scorer, features: Matrix) -> Array:
    raw = np.minimum(score(features), _HUGE)
    raw -= raw.max(axis=1, keepdims=True)
    raw -= np.log(np.exp(raw).sum(axis=1, keepdims=True))
    return raw


def _gaussian(constants: Array, means: Array, factors: Array, features: Matrix) -> Array:
    out = np.tile(constants, (features.rows, 1))
    features = Matrix.from_dense(features.to_dense()) if features.is_dense else features.applied()
    for piece, span in pieces(features):
        mean, factor = np.ascontiguousarray(means[:, span]), np.ascontiguousarray(factors[:, span])
        if isinstance(piece, Sparse):
            of_zero = mean**2 * factor
            spelled_out = np.flatnonzero(of_zero.max(axis=0, initial=0.0) > _CANCELS)
            of_zero[:, spelled_out] = 0.0
            out -= of_zero.sum(axis=1)
            _sparse_distances(*piece.with_zeros(spelled_out).entries, mean, factor, of_zero, out)
        else:
            _dense_distances(piece, mean, factor, out)
    return out


@kernel(fastmath=VECTORISED)
def _dense_distances(values: Array, means: Array, factors: Array, out: Array) -> None:
    for row in range(len(out)):
        for label in range(len(means)):
            total = 0.0
            for slot in range(values.shape[1]):
                gap = values[row, slot] - means[label, slot]
                total += gap * gap * factors[label, slot]
            out[row, label] -= total


@kernel
def _sparse_distances(
    starts: Array, slots: Array, values: Array, means: Array, factors: Array, of_zero: Array, out: Array
) -> None:
    """Each entry takes the place of the zero that `out` has already counted."""
    for row in range(len(out)):
        for label in range(len(means)):
            for entry in range(starts[row], starts[row + 1]):
                slot = np.uint32(slots[entry])
                gap = values[entry] - means[label, slot]
                out[row, label] -= gap * gap * factors[label, slot] - of_zero[label, slot]

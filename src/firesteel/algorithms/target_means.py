"""Each category's mean label: over all rows, or over all folds but one."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.random import scramble


@kernel
def random_folds(keys: Array, salt: np.uint64, count: int) -> Array:
    folds = np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        folds[row] = ((scramble(keys[row] ^ salt) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)
    return folds


@kernel
def label_sums(codes: Array, size: int, folds: Array, count: int, labels: Array) -> Array:
    """By code and fold, the number of labels that are not NaN, and their sum."""
    sums = np.zeros((size, count, 2))
    for row in range(len(codes)):
        if not np.isnan(labels[row]):
            code, fold = np.uint32(codes[row]), np.uint32(folds[row])
            sums[code, fold, 0] += 1
            sums[code, fold, 1] += labels[row]
    return sums


def smoothed(counts: Array, means: Array, prior: float, smoothing: float) -> Array:
    """The means, as if each category had `smoothing` more rows of the prior."""
    weights = counts / np.where(counts > 0, counts + smoothing, 1)
    return weights * means + (1 - weights) * prior


@kernel
def out_of_fold(sums: Array, smoothing: float) -> Array:
    """By category and fold, the smoothed mean of the other folds. If they hold no label at all, it is 0."""
    others, encodings = np.empty(sums.shape[1:]), np.empty(sums.shape[:2])
    _leave_out(sums.sum(axis=0), others)
    priors = others[:, 1] / np.maximum(others[:, 0], 1)
    for category in range(len(sums)):
        _leave_out(sums[category], others)
        for fold, prior in enumerate(priors):
            count, total = others[fold, 0], others[fold, 1]
            encodings[category, fold] = (
                prior + (total - count * prior) / (count + smoothing) if count else prior
            )
    return encodings


@kernel(inline="always")
def _leave_out(sums: Array, others: Array) -> None:
    """Subtracting a fold from the total would leave a trace of its labels in the last digits."""
    for column in range(2):
        before = after = 0.0
        for fold in range(len(sums)):
            others[fold, column] = before
            before += sums[fold, column]
        for fold in range(len(sums) - 1, -1, -1):
            others[fold, column] += after
            after += sums[fold, column]

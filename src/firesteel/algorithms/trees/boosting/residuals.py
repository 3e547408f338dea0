"""What a tree learns: minus the slope of the loss, with Spark's scaling. Classes are -1 and 1.

Rows that bin alike have one score. So for two of the losses, the sums of their residuals follow from the
totals of their labels, and the rows themselves are not needed.
"""

import numpy as np

from firesteel.algorithms.linear.losses import Binomial
from firesteel.algorithms.linear.series import exp
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


def targets(loss: str, labels: Array) -> Array:
    return 2 * labels - 1 if loss == "logistic" else labels


def total_loss(loss: str, scores: Array, labels: Array, weights: Array | None) -> float:
    """The weighted sum, for labels that are `targets`."""
    if loss == "logistic":
        return 2 * Binomial()(2 * scores[None], (labels + 1) / 2, weights).value
    errors = np.square(labels - scores) if loss == "squared" else np.abs(labels - scores)
    return float((errors if weights is None else errors * weights).sum())


@kernel(_nrt=False)
def squared(totals: Array, scores: Array, amounts: Array) -> None:
    """From the flattened amounts of the labels to those of 2 (label - score)."""
    for row in range(len(scores)):
        weight, total, count, squares = (
            totals[4 * row],
            totals[4 * row + 1],
            totals[4 * row + 2],
            totals[4 * row + 3],
        )
        score = scores[row]
        rest = total - score * weight
        amounts[4 * row], amounts[4 * row + 1], amounts[4 * row + 2] = weight, 2 * rest, count
        amounts[4 * row + 3] = 4 * (squares - score * (total + rest))


@kernel(_nrt=False, fastmath={"contract"})
def logistic(totals: Array, scores: Array, amounts: Array) -> None:
    """The same for 4 label / (1 + exp(2 label score))."""
    for row in range(len(scores)):
        weight, total, count = totals[4 * row], totals[4 * row + 1], totals[4 * row + 2]
        odds = exp(2 * scores[row])
        up = 4 / (1 + odds)
        down, ones, zeros = up * odds, (weight + total) / 2, (weight - total) / 2
        amounts[4 * row], amounts[4 * row + 1], amounts[4 * row + 2] = weight, ones * up - zeros * down, count
        amounts[4 * row + 3] = ones * up * up + zeros * down * down


FROM_TOTALS = {"squared": squared, "logistic": logistic}

"""The products of both models with packed rows, in float32. It imports Numba, so import it late.

A table has a row for each feature. Wherever compressed rows pick from one, it is a multiple of `LANES` wide.
"""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.lanes.floats import LANES, load, multiply_add, repeat, store

Entries = tuple[Array, Array, Array]

_STRIP = 256  # rows whose outputs are still in the cache when BLAS hands them back
_EXP_SERIES = tuple(np.float32(math.log(2) ** power / math.factorial(power)) for power in range(6, -1, -1))
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_LOG2_E, _SATURATED = np.float32(1 / math.log(2)), np.float32(40)


def padded(width: int) -> int:
    return width + -width % LANES


def aligned(*shape: int) -> Array:
    """As `np.empty`, but lanes do not straddle two lines of the cache."""
    return np.frombuffer(pa.allocate_buffer(4 * math.prod(shape)), np.float32).reshape(shape)


def zeros(*shape: int) -> Array:
    (made := aligned(*shape)).fill(0.0)
    return made


@kernel(inline="always")
def _sigmoid(x: Any) -> Any:
    """A series for the power of 2, since the C library's exp takes one number at a time."""
    power = min(max(-x * _LOG2_E, -_SATURATED), _SATURATED)
    whole, series = np.floor(power + _HALF), _ZERO
    for term in _EXP_SERIES:
        series = series * (power - whole) + term
    return _ONE / (_ONE + series * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


@kernel(fastmath={"contract", "nnan", "nsz"})
def forward(inputs: Array, entries: Entries, table: Array, hidden: bool, shift: Any, out: Array) -> None:
    """One layer, whose biases are the table's last row. A hidden one gives its sigmoid less `shift`."""
    starts, slots, values = entries
    rows, full, width = len(out), inputs.shape[1], out.shape[1]
    biases = np.empty(min(rows, _STRIP) * width, np.float32)  # in a row, so that narrow layers vectorise
    for row in range(min(rows, _STRIP)):
        for unit in range(width):
            biases[row * width + unit] = table[-1, unit]
    for low in range(0, rows, _STRIP):
        high = min(low + _STRIP, rows)
        cells = out[low:high].reshape(-1)
        if full:
            np.dot(inputs[low:high], table[:full], out[low:high])
        else:
            cells[:] = _ZERO
        for lane in range(0, width if len(slots) else 0, LANES):
            for row in range(low, high):
                total = load(out, row * width + lane)
                for entry in range(starts[row], starts[row + 1]):
                    total = multiply_add(
                        repeat(values[entry]), load(table, slots[entry] * width + lane), total
                    )
                store(out, row * width + lane, total)
        if hidden:
            for i in range(len(cells)):
                cells[i] = _sigmoid(cells[i] + biases[i]) - shift
        else:
            for i in range(len(cells)):
                cells[i] += biases[i]


@kernel(fastmath={"contract"})
def backward(inputs: Array, entries: Entries, turned: Array, shift: Any, slopes: Array, sums: Array) -> None:
    """Adds one layer's gradient to `sums`.

    Given its transposed weights in `turned`, it replaces `inputs` by the slopes of the layer that made them.
    """
    starts, slots, values = entries
    rows, full, width = len(slopes), inputs.shape[1], slopes.shape[1]
    product, biases = np.empty((full, width), np.float32), np.zeros(_STRIP * width, np.float32)
    spare = np.empty((_STRIP if len(turned) else 0, full), np.float32)
    totals, added, pulls = sums.reshape(-1), product.reshape(-1), spare.reshape(-1)
    for low in range(0, rows, _STRIP):
        high = min(low + _STRIP, rows)
        cells = slopes[low:high].reshape(-1)
        for i in range(len(cells)):
            biases[i] += cells[i]
        if full:
            np.dot(inputs[low:high].T, slopes[low:high], product)
            for i in range(len(added)):
                totals[i] += added[i]
        for lane in range(0, width if len(slots) else 0, LANES):
            for row in range(low, high):
                slope = load(slopes, row * width + lane)
                for entry in range(starts[row], starts[row + 1]):
                    at = slots[entry] * width + lane
                    store(sums, at, multiply_add(repeat(values[entry]), slope, load(sums, at)))
        if len(turned):
            np.dot(slopes[low:high], turned, spare[: high - low])
            cells = inputs[low:high].reshape(-1)
            for i in range(len(cells)):
                cells[i] = pulls[i] * (cells[i] + shift) * (_ONE - shift - cells[i])
    for row in range(min(rows, _STRIP)):
        for unit in range(width):
            sums[-1, unit] += biases[row * width + unit]


@kernel
def narrow_slopes(slopes: Array, out: Array) -> None:
    """Transposes them into float32. Those near its smallest numbers would slow every product down."""
    out[:] = _ZERO
    for unit in range(len(slopes)):
        for row in range(len(out)):
            out[row, unit] = 0.0 if abs(slopes[unit, row]) < 1e-18 else slopes[unit, row]


# A machine's table holds `size` factors, the linear weight, and then the sum of the squared factors.
# That last lane is multiplied by the square of the feature, and `squared` marks it with a 1.


@kernel(inline="always")
def _powers(x: Any, squared: Any, plain: Any) -> Any:
    return multiply_add(repeat(x * x), squared, multiply_add(repeat(x), plain, repeat(_ZERO)))


@kernel(fastmath={"contract", "reassoc"})
def interact(
    dense: Array, entries: Entries, table: Array, marks: Array, size: int, sums: Array, scores: Array
) -> None:
    """Scores without the intercept. Each row of `sums` becomes the score's derivative by that row."""
    starts, slots, values = entries
    width = table.shape[1]
    for lane in range(0, width, LANES):
        squared, plain = load(marks, lane), load(marks, width + lane)
        for row in range(len(scores)):
            total = repeat(_ZERO)
            for slot in range(dense.shape[1]):
                powers = _powers(dense[row, slot], squared, plain)
                total = multiply_add(powers, load(table, slot * width + lane), total)
            for entry in range(starts[row], starts[row + 1]):
                powers = _powers(values[entry], squared, plain)
                total = multiply_add(powers, load(table, slots[entry] * width + lane), total)
            store(sums, row * width + lane, total)
    for row in range(len(scores)):
        own = sums[row]
        pairs = -own[size + 1]
        for factor in range(size):
            pairs += own[factor] * own[factor]
        scores[row] = own[size] + _HALF * pairs
        own[size] = own[size + 1] = _ONE


@kernel
def spread(dense: Array, entries: Entries, marks: Array, sums: Array, slopes: Array, table: Array) -> None:
    """The transpose of `interact`, which adds to `table`."""
    starts, slots, values = entries
    width = table.shape[1]
    for lane in range(0, width, LANES):
        squared, plain = load(marks, lane), load(marks, width + lane)
        for row in range(len(slopes)):
            pull = multiply_add(
                repeat(np.float32(slopes[row])), load(sums, row * width + lane), repeat(_ZERO)
            )
            for slot in range(dense.shape[1]):
                at = slot * width + lane
                store(
                    table, at, multiply_add(_powers(dense[row, slot], squared, plain), pull, load(table, at))
                )
            for entry in range(starts[row], starts[row + 1]):
                at = slots[entry] * width + lane
                store(table, at, multiply_add(_powers(values[entry], squared, plain), pull, load(table, at)))

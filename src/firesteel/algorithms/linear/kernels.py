"""X·v, Xᵀ·v and XᵀDX over stored values, for each kind of slot.

Dense columns come as in `core.columns`, which has their first two products. `codes` has a row of slot
numbers for each one-hot column. Sparse rows are compressed. Slot numbers are unsigned, which spares
Numba's check for negative indices.
"""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel

_CHUNK = 512  # rows whose working arrays stay in the first-level cache


@kernel
def number_codes(codes: Array, first: int, stop: int, spare: int, out: Array) -> None:
    """From one column's own codes to slots."""
    for i in range(len(codes)):
        out[i] = first + codes[i] if first + codes[i] < stop else spare


@kernel
def deal_entries(starts: Array, slots: Array, codes: Array) -> None:
    """Each row's first slot to the first row of `codes`, and so on."""
    for i in range(len(starts) - 1):
        for place in range(starts[i + 1] - starts[i]):
            codes[place, i] = slots[starts[i] + place]


@kernel(fastmath=VECTORISED)
def row_product(values: Array, shifts: Array, v: Array, out: Array) -> None:
    for i in range(len(out)):
        total = 0.0
        for j in range(len(shifts)):
            total += (values[i, j] - shifts[j]) * v[j]
        out[i] += total


@kernel
def code_product(codes: Array, v: Array, out: Array) -> None:
    for group in range(len(codes)):
        for i in range(len(out)):
            out[i] += v[codes[group, i]]


@kernel(fastmath={"contract"})
def sparse_product(starts: Array, slots: Array, values: Array, v: Array, out: Array) -> None:
    for i in range(len(out)):
        total = 0.0
        for entry in range(starts[i], starts[i + 1]):
            total += values[entry] * v[slots[entry]]
        out[i] += total


# These add Σ slope·x, Σ curvature·x and Σ curvature·x² to a slot's row of `sums`.


@kernel(fastmath={"contract"})
def row_sums(values: Array, shifts: Array, slopes: Array, curvatures: Array, sums: Array) -> None:
    """Here `sums` has a column for each slot. Two rows at a time halve the writing."""
    first, second, third = sums[0], sums[1], sums[2]
    for a in range(0, len(slopes), 2):
        b = min(a + 1, len(slopes) - 1)
        ra, rb, ha, hb = slopes[a], slopes[b] * (b > a), curvatures[a], curvatures[b] * (b > a)
        for j in range(len(shifts)):
            xa, xb = values[a, j] - shifts[j], values[b, j] - shifts[j]
            first[j] += ra * xa + rb * xb
            second[j] += ha * xa + hb * xb
            third[j] += ha * xa * xa + hb * xb * xb


@kernel
def code_sums(codes: Array, slopes: Array, curvatures: Array, sums: Array) -> None:
    """Leaves out the third sum, which equals the second."""
    flat = sums.reshape(-1)
    for group in range(len(codes)):
        for i in range(len(slopes)):
            at, slope, curvature = np.uint64(3) * codes[group, i], slopes[i], curvatures[i]
            flat[at] += slope
            flat[at + np.uint64(1)] += curvature


@kernel(fastmath={"contract"})
def sparse_sums(
    starts: Array, slots: Array, values: Array, slopes: Array, curvatures: Array, sums: Array
) -> None:
    for i in range(len(slopes)):
        slope, curvature = slopes[i], curvatures[i]
        for entry in range(starts[i], starts[i + 1]):
            slot, x = slots[entry], values[entry]
            sums[slot, 0] += slope * x
            sums[slot, 1] += curvature * x
            sums[slot, 2] += curvature * x * x


@kernel(fastmath={"contract"})
def finish_sums(
    sums: Array, one_hot: Array, scale: Array, offset: Array, gradient: Array, diagonal: Array
) -> None:
    """From sums over stored values to sums over `stored * scale + offset`."""
    slope, curvature = sums[-1, 0], sums[-1, 1]
    for j in range(len(scale)):
        a, b, squares = scale[j], offset[j], sums[j, 1] if one_hot[j] else sums[j, 2]
        gradient[j] = a * sums[j, 0] + b * slope
        diagonal[j] = a * a * squares + 2 * a * b * sums[j, 1] + b * b * curvature


# These add Σ weight·x·y for each pair of different slots, to one side of `gram`'s diagonal or the other.


@kernel(fastmath=VECTORISED)
def dense_pairs(
    memory: Array, starts: Array, shifts: Array, slots: Array, weights: Array, gram: Array
) -> None:
    """Four columns by four at a time, so that each number that is read serves four products."""
    size = (len(starts) + 3) // 4 * 4
    rooted, roots = np.zeros((size, _CHUNK + 8)), np.empty(_CHUNK)  # The gap spreads them over the cache.
    for low in range(0, len(weights), _CHUNK):
        chunk = weights[low : low + _CHUNK]
        for i in range(len(chunk)):
            roots[i] = np.sqrt(chunk[i])
        for j in range(len(starts)):
            column, shift, out = memory[starts[j] + low :], shifts[j], rooted[j]
            for i in range(len(chunk)):
                out[i] = (column[i] - shift) * roots[i]
        for j in range(0, size, 4):
            for k in range(0, j + 1, 4):
                ta = tb = tc = td = (0.0, 0.0, 0.0, 0.0)
                for i in range(len(chunk)):
                    y = rooted[k, i], rooted[k + 1, i], rooted[k + 2, i], rooted[k + 3, i]
                    ta, tb = _plus_times(ta, rooted[j, i], y), _plus_times(tb, rooted[j + 1, i], y)
                    tc, td = _plus_times(tc, rooted[j + 2, i], y), _plus_times(td, rooted[j + 3, i], y)
                totals = (ta, tb, tc, td)
                for a in range(j, min(j + 4, len(starts))):
                    for b in range(k, min(k + 4, a)):
                        gram[slots[a], slots[b]] += totals[a - j][b - k]


@kernel(fastmath=VECTORISED)
def _plus_times(sums: tuple[float, ...], x: float, y: tuple[float, ...]) -> tuple[float, ...]:
    return sums[0] + x * y[0], sums[1] + x * y[1], sums[2] + x * y[2], sums[3] + x * y[3]


@kernel(fastmath={"contract"})
def dense_code_pairs(
    memory: Array, starts: Array, shifts: Array, slots: Array, codes: Array, weights: Array, gram: Array
) -> None:
    last = len(starts) - 1
    for a in range(0, last + 1, 3):  # Adding to one cell must wait for the last time, so three go together.
        b, c = min(a + 1, last), min(a + 2, last)
        xa, xb, xc = memory[starts[a] :], memory[starts[b] :], memory[starts[c] :]
        sa, sb, sc = shifts[a], shifts[b], shifts[c]
        sums = np.zeros((len(gram), 3))
        for group in range(len(codes)):
            for i in range(len(weights)):
                slot, weight = codes[group, i], weights[i]
                wa, wb, wc = weight * (xa[i] - sa), weight * (xb[i] - sb), weight * (xc[i] - sc)
                sums[slot, 0] += wa
                sums[slot, 1] += wb
                sums[slot, 2] += wc
        for j in range(a, c + 1):
            for k in range(len(gram)):
                gram[slots[j], k] += sums[k, j - a]


@kernel
def code_pairs(codes: Array, weights: Array, gram: Array) -> None:
    for group in range(len(codes)):
        for other in range(group):
            for i in range(len(weights)):
                gram[codes[other, i], codes[group, i]] += weights[i]


@kernel(fastmath={"contract"})
def sparse_pairs(
    memory: Array,
    dense_starts: Array,
    shifts: Array,
    dense_slots: Array,
    codes: Array,
    starts: Array,
    slots: Array,
    values: Array,
    weights: Array,
    gram: Array,
) -> None:
    """Sparse entries with slots of every kind."""
    for i in range(len(weights)):
        for entry in range(starts[i], starts[i + 1]):
            slot, weighted = slots[entry], weights[i] * values[entry]
            for other in range(starts[i], entry):
                gram[slot, slots[other]] += weighted * values[other]
            for group in range(len(codes)):
                gram[slot, codes[group, i]] += weighted
            for j in range(len(dense_starts)):
                gram[slot, dense_slots[j]] += weighted * (memory[dense_starts[j] + i] - shifts[j])


@kernel
def dense_rooted(memory: Array, starts: Array, shifts: Array, roots: Array, out: Array) -> None:
    """Columns times the roots of the weights, for BLAS to square."""
    for j in range(len(starts)):
        column, shift = memory[starts[j] :], shifts[j]
        for i in range(len(roots)):
            out[j, i] = (column[i] - shift) * roots[i]


@kernel
def rows_rooted(values: Array, shifts: Array, roots: Array, out: Array) -> None:
    """The same, for the first rows of `values`."""
    for i in range(len(out)):
        for j in range(len(shifts)):
            out[i, j] = (values[i, j] - shifts[j]) * roots[i]

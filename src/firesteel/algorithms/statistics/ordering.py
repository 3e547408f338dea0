"""Putting numbers in order, with as little comparing as they allow."""

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


def distinct(values: Array) -> tuple[Array, Array]:
    """The distinct values in rising order, and each value's place among them. Negative zero is zero."""
    seen, places = np.zeros(4 * len(values), bool), np.empty(len(values), np.intp)
    if (bound := _mark_indices(values, seen, places)) >= 0:
        found = np.flatnonzero(seen[:bound])
        places = places if len(found) == bound else (np.cumsum(seen[:bound]) - 1).take(places)
        return found.astype(values.dtype), places
    encoded = pa.array(values + 0).dictionary_encode()
    found = encoded.dictionary.to_numpy()
    order, places = found.argsort(), np.empty(len(found), np.intp)
    places[order] = np.arange(len(found))
    return found[order], places.take(encoded.indices.to_numpy())


def rising_order(values: Array) -> tuple[Array, Array]:
    """An argsort of floats without NaN, and the sorted values.

    Sorting integers that hold a value's leading bits and its position is several times quicker.
    """
    mask = np.uint64((1 << len(values).bit_length()) - 1)
    keys = _sort_keys(np.ascontiguousarray(values).view(np.uint64), mask)
    keys.sort()
    keys &= mask
    order = keys.view(np.int64)
    ordered = values.take(order)
    if (ordered[1:] < ordered[:-1]).any():  # Few are out of place, which a stable sort is quick to see.
        mended = ordered.argsort(kind="stable")
        return order.take(mended), ordered.take(mended)
    return order, ordered


@kernel
def _mark_indices(values: Array, seen: Array, places: Array) -> int:
    """One more than the largest value, or -1 unless they are all indices of `seen`."""
    bound = 0
    for i in range(len(values)):
        if not 0 <= values[i] < len(seen) or int(values[i]) != values[i]:
            return -1
        places[i] = place = int(values[i])
        seen[np.uint64(place)] = True
        bound = max(bound, place + 1)
    return bound


@kernel
def _sort_keys(bits: Array, mask: np.uint64) -> Array:
    keys, sign = np.empty_like(bits), np.uint64(1) << np.uint64(63)
    for i in range(len(bits)):
        rising = ~bits[i] if bits[i] & sign else bits[i] | sign
        keys[i] = (rising & ~mask) | np.uint64(i)
    return keys

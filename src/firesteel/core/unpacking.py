"""Conversions of Arrow's arrays that Arrow itself makes slowly."""

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.tracing import primitive
from firesteel.core.utf8 import SLACK, Texts, U, copy, scratch


def gaps_filled(numbers: pa.Array, filler: float, missing: float = np.nan) -> Array:
    """A float64 array with `filler` in the place of null and of `missing`, which may be NaN."""
    bits, stored = numbers.buffers()
    values, out = (
        np.frombuffer(stored, np.float64, len(numbers), 8 * numbers.offset),
        scratch(len(numbers), np.float64),
    )
    valid = None
    if numbers.null_count:  # As bytes, since a loop over bits gets no vector instructions.
        whole, spare = divmod(numbers.offset, 8)
        stored_bits = np.frombuffer(bits, np.uint8, offset=whole)
        valid = np.unpackbits(stored_bits, count=spare + len(numbers), bitorder="little")[spare:]
    _replace(values, valid, missing, filler, out)
    return out


@primitive
def labelled(places: Array, nulls: Array | None, labels: pa.Array) -> pa.Array:
    """The label at each place, as a dictionary. Only a null may have a place past the end."""
    return pa.DictionaryArray.from_arrays(pa.array(places, mask=nulls), labels, safe=False)


def spelled_out(coded: pa.DictionaryArray) -> pa.Array:
    """A dictionary of texts as plain strings."""
    if coded.null_count or coded.dictionary.null_count or len(coded.dictionary) > len(coded):
        return coded.dictionary_decode()
    known, codes = Texts.of(coded.dictionary), coded.indices.cast(pa.int32()).to_numpy()
    starts = scratch(len(codes) + 1, np.int32)
    if (size := _measure(known.starts, codes, starts)) >= 2**31:
        return coded.dictionary_decode()
    _gather(known.starts, known.data, codes, starts, data := scratch(size + SLACK, np.uint8))
    return pa.Array.from_buffers(pa.string(), len(codes), [None, pa.py_buffer(starts), pa.py_buffer(data)])


@kernel
def _replace(values: Array, valid: Array | None, missing: float, filler: float, out: Array) -> None:
    any_nan = np.isnan(missing)
    for row in range(len(values)):
        gap = (values[row] == missing) | (any_nan & np.isnan(values[row]))
        if valid is not None:
            gap |= valid[row] == 0
        out[row] = filler if gap else values[row]


@kernel
def _measure(known: Array, codes: Array, starts: Array) -> int:
    size = starts[0] = 0
    for row in range(len(codes)):
        size += known[U(codes[row] + 1)] - known[U(codes[row])]
        starts[row + 1] = size
    return size


@kernel(_nrt=False)
def _gather(known: Array, data: Array, codes: Array, starts: Array, out: Array) -> None:
    for row in range(len(codes)):
        copy(data, known[U(codes[row])], known[U(codes[row] + 1)], out, np.int64(starts[row]))

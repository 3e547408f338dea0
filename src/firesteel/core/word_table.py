"""A hash table of texts. One of up to 15 bytes is held whole in two integers, so that is all that is read."""

from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import S, Texts, U, first_bytes, load, scratch

_ODD, _OTHER_ODD = U(0x9E3779B97F4A7C15), U(0xD6E8FEB86659FD93)
_FREE = -1


class WordTable(NamedTuple):
    """Distinct texts, numbered in the order of their first appearance."""

    places: Array  # open addressing
    keys: Array  # two for each distinct text
    firsts: Array  # where in `texts` each first appears
    texts: Texts

    @staticmethod
    def of(texts: Texts) -> tuple["WordTable", Array]:
        """The table, and each text's number as int32."""
        keys, firsts = scratch(2 * texts.number, np.uint64), scratch(texts.number, np.int32)
        codes = scratch(texts.number, np.int32)
        places, count = _insert(texts, keys, firsts, codes)
        return WordTable(places, keys[: 2 * count], firsts[:count], texts), codes

    def find(self, texts: Texts) -> Array:
        """Each text's number as int32. An unknown text gets the count of known ones."""
        codes = scratch(texts.number, np.int32)
        _find(self.places, self.keys, self.firsts, self.texts, texts, codes)
        return codes


@kernel(forceinline=True)
def _key(data: Array, start: int, size: int) -> tuple[np.uint64, np.uint64]:
    head, tail = first_bytes(load(data, start), size), first_bytes(load(data, start + 8), size - 8)
    done = 16
    while done < size:
        tail = (tail ^ tail >> U(29)) * _ODD + first_bytes(load(data, start + done), size - done)
        done += 8
    if size >= 16:
        tail = (tail ^ tail >> U(29)) * _ODD >> U(8)
    return head, tail | U(min(size, 16)) << U(56)


@kernel(forceinline=True)
def _home(head: np.uint64, tail: np.uint64, places: int) -> int:
    mixed = head * _ODD + tail
    return S((mixed ^ mixed >> U(32)) * _OTHER_ODD >> U(32)) & (places - 1)


@kernel(forceinline=True)
def _same(data: Array, start: int, size: int, known: Texts, other: int) -> bool:
    at = known.starts[other]
    same, done = known.starts[other + 1] - at == size, 0
    while same and done < size:
        same = first_bytes(load(data, start + done) ^ load(known.data, at + done), size - done) == 0
        done += 8
    return same


@kernel(forceinline=True)
def _seek(
    places: Array, keys: Array, firsts: Array, known: Texts, texts: Texts, row: int
) -> tuple[int, np.uint64, np.uint64]:
    """The text's place, or else the free one for it, and its key."""
    start = texts.starts[U(row)]
    size = texts.starts[U(row + 1)] - start
    head, tail = _key(texts.data, start, size)
    place = _home(head, tail, len(places))
    while places[U(place)] != _FREE:
        code = places[U(place)]
        equal = (keys[U(2 * code)] == head) & (keys[U(2 * code + 1)] == tail)
        if equal and (size < 16 or _same(texts.data, start, size, known, firsts[code])):
            break
        place = (place + 1) & (len(places) - 1)
    return place, head, tail


@kernel(_nrt=False)
def _find(places: Array, keys: Array, firsts: Array, known: Texts, texts: Texts, codes: Array) -> None:
    for row in range(len(codes)):
        code = places[U(_seek(places, keys, firsts, known, texts, row)[0])]
        codes[row] = len(firsts) if code == _FREE else code


@kernel(_nrt=False)
def _fill(
    places: Array, keys: Array, firsts: Array, texts: Texts, codes: Array, row: int, count: int
) -> tuple[int, int]:
    """Enter the texts known so far, then more until a quarter of the places are taken."""
    for code in range(count):
        place = _home(keys[2 * code], keys[2 * code + 1], len(places))
        while places[U(place)] != _FREE:
            place = (place + 1) & (len(places) - 1)
        places[U(place)] = code
    while row < len(codes) and 4 * count < len(places):
        place, head, tail = _seek(places, keys, firsts, texts, texts, row)
        if places[U(place)] == _FREE:
            places[U(place)], firsts[count], keys[2 * count], keys[2 * count + 1] = count, row, head, tail
            count += 1
        codes[U(row)] = places[U(place)]
        row += 1
    return row, count


def _insert(texts: Texts, keys: Array, firsts: Array, codes: Array) -> tuple[Array, int]:
    row, count, size = 0, 0, 1 << 12
    while True:
        places = np.full(size, _FREE, np.int32)
        row, count = _fill(places, keys, firsts, texts, codes, row, count)
        if row == len(codes):
            return places, count
        size *= 4

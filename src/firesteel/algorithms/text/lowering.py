"""Java's `String.toLowerCase`."""

import unicodedata
from functools import cache

import numpy as np

from firesteel.algorithms.text.facts import POINTS, case_table, ranges
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import S, Texts, U, decode, encode, load, step_back, store

_PLAIN, _TURKIC, _LITHUANIAN = range(3)
_RULES = {"tr": _TURKIC, "az": _TURKIC, "lt": _LITHUANIAN}

# What a character means to its neighbours.
_CASED, _LETTER, _DIGIT, _MARK, _UNSEEN, _IN_WORD, _IN_NUMBER = (1 << bit for bit in range(7))
_ABOVE, _ELSEWHERE = 1 << 7, 1 << 8  # where an accent sits

_CAPITAL_I, _DOTTED_I, _DOTLESS_I, _DOT, _SIGMA, _FINAL_SIGMA = map(ord, "I\u0130\u0131\u0307\u03a3\u03c2")
_EACH_BYTE = U(0x0101010101010101)


def lowered(texts: Texts, language: str = "") -> Texts:
    rules = _RULES.get(language, _PLAIN)
    out = Texts.room(texts.number, (3 if rules else 2) * texts.size)
    _lower(texts, case_table("lower"), _roles(), rules, out)
    return out.first(texts.number)


@cache
def _roles() -> Array:
    """Java finds the end of a word, for the final sigma, by the rules of its `BreakIterator`."""
    roles = np.zeros(POINTS, np.uint16)
    for role, categories in (
        (_LETTER | _CASED, "Lu Ll Lt"),
        (_LETTER, "Lm Lo Mc"),
        (_DIGIT, "Nd Nl No"),
        (_MARK, "Mn Me"),
        (_UNSEEN, "Cf"),
        (_IN_WORD, "Pd Pc"),
    ):
        for start, stop in (each for name in categories.split() for each in ranges("category", name)):
            roles[start:stop] = role
    roles[[0xAD, 0x2027]], roles[[0x2C, 0x66B]] = _IN_WORD, _IN_NUMBER
    roles[list(b"\"'.")] = _IN_WORD | _IN_NUMBER
    for ideographs in (
        0x3005,
        np.r_[0x3041:0x3095, 0x309D:0x309F, 0x30A1:0x30FF, 0x4E00:0x9FA6, 0xF900:0xFA2E],
    ):
        roles[ideographs] = 0
    roles[np.r_[0x2B0:0x2B9, 0x2C0:0x2C2, 0x2E0:0x2E5, 0x345, 0x37A, 0x1D2C:0x1D62, 0x2160:0x2180]] |= _CASED
    for start, stop in ranges("category", "Mn"):
        for mark in range(start, stop):
            if position := unicodedata.combining(chr(mark)):
                roles[mark] |= _ABOVE if position == 230 else _ELSEWHERE
    return roles


@kernel
def _cased_in_word(data: Array, at: int, start: int, stop: int, ahead: bool, roles: Array) -> bool:
    """Whether the word that holds the letter at `at` has a cased one on that side of it."""
    last, joint, marked = _LETTER, False, False
    while ahead or at > start:
        at = at + decode(data, at)[1] if ahead else step_back(data, at, start)
        if at >= stop:
            break
        role = roles[decode(data, at)[0]]
        kind = role & (_LETTER | _DIGIT)
        if kind and (kind == last or not joint):
            last, joint, marked = kind, False, False
        elif role & (_IN_WORD if last == _LETTER else _IN_NUMBER) and not joint and (ahead or not marked):
            joint = True
        elif role & _MARK and not (joint and ahead):  # A joint that bears a mark joins nothing.
            marked = True
        elif not role & _UNSEEN:
            break
        if role & _CASED and not joint:
            return True
    return False


@kernel
def _next_above(data: Array, at: int, stop: int, roles: Array) -> int:
    """The position of the first accent on top of the letter that ends at `at`, or -1."""
    while at < stop:
        point, size = decode(data, at)
        if not roles[point] & _ELSEWHERE:
            return at if roles[point] & _ABOVE else -1
        at += size
    return -1


@kernel(_nrt=False)
def _lower(texts: Texts, table: Array, roles: Array, rules: int, out: Texts) -> None:
    data, free = texts.data, 0
    for row in range(len(texts.starts) - 1):
        start, stop = texts.starts[U(row)], texts.starts[U(row + 1)]
        at, absorbed = start, -1
        while at < stop:
            word = load(data, at)
            if rules == _PLAIN and not word & U(0x80):  # Up to eight ASCII letters at once.
                capitals = (word + U(0x3F) * _EACH_BYTE) & ~(word + U(0x25) * _EACH_BYTE)
                store(out.data, free, word | (capitals & U(0x80) * _EACH_BYTE) >> U(2))
                size, high = 8, word & U(0x80) * _EACH_BYTE
                if high:  # Count the bytes before the first that is not ASCII.
                    size = S(((high ^ (high - U(1))) >> U(8) & _EACH_BYTE) * _EACH_BYTE >> U(56))
                size = min(size, stop - at)
                at, free = at + size, free + size
                continue
            point, size = decode(data, at)
            lower = table[U(point)] if point < len(table) else point
            if point == _SIGMA and _cased_in_word(data, at, start, stop, False, roles):
                lower = lower if _cased_in_word(data, at, start, stop, True, roles) else _FINAL_SIGMA
            elif point == _CAPITAL_I and rules == _TURKIC:
                above = _next_above(data, at + 1, stop, roles)
                absorbed = above if above >= 0 and decode(data, above)[0] == _DOT else -1
                lower = lower if absorbed >= 0 else _DOTLESS_I
            elif point == _DOTTED_I and rules != _TURKIC:
                free, lower = encode(lower, out.data, free), _DOT
            elif rules == _LITHUANIAN:  # An i keeps its dot under an accent.
                if point in (0xCC, 0xCD, 0x128):
                    free = encode(_DOT, out.data, encode(0x69, out.data, free))
                    lower = 0x303 if point == 0x128 else 0x300 + point - 0xCC
                elif point in (0x49, 0x4A, 0x12E) and _next_above(data, at + size, stop, roles) >= 0:
                    free, lower = encode(lower, out.data, free), _DOT
            if at + size > stop:  # Damaged text, cut inside a character.
                size, lower = 1, 0x3F
            if at != absorbed:
                free = encode(lower, out.data, free)
            at += size
        out.starts[U(row + 1)] = free

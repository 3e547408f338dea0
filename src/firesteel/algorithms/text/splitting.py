"""Texts into words, as Java's `split` and `find` cut them."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from firesteel.algorithms.text.documents import Documents
from firesteel.algorithms.text.facts import POINTS
from firesteel.algorithms.text.patterns import machine, tree
from firesteel.algorithms.text.patterns.characters import EVERY, edges
from firesteel.algorithms.text.patterns.compiler import Program, compiled
from firesteel.algorithms.text.patterns.machine import NO_MATCH, STACK_FULL, Sets, holds, match
from firesteel.algorithms.text.patterns.parser import parse
from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.jit import kernel
from firesteel.core.text import value_at
from firesteel.core.utf8 import Texts, U, copy, decode

_DECODE, _AS_BEFORE = 2, 3  # what a byte may be, beside 0 for a gap and 1 for part of a word
_FUEL = 500_000_000  # retries and rereadings for one text, which take a few seconds
_GAVE_UP = STACK_FULL - 1


class Hopeless(IllegalArgumentException):
    """A pattern backtracks without end on some text."""


@lru_cache(64)
def splitter(pattern: str, *, gaps: bool, shortest: int) -> Callable[[Texts], Documents]:
    """Cuts at the matches or, without `gaps`, keeps them. Words of under `shortest` UTF-16 units go."""
    root = parse(pattern)
    match root:
        case tree.Character(members) | tree.Repeat(tree.Character(members), 1, _) if gaps and shortest:
            cut = _by_set(members ^ EVERY, empties=False)
        case tree.Character(members) if gaps and members < 1 << 128:
            cut = _by_set(members ^ EVERY, empties=True)
        case tree.Repeat(tree.Character(members), 1, tree.ENDLESS, "greedy" | "possessive") if not gaps:
            cut = _by_set(members, empties=False)
        case _:
            cut = partial(_by_program, compiled(root, pattern), gaps, not shortest)
    return cut if shortest < 2 else lambda texts: cut(texts).at_least(shortest)


def _by_set(members: int, *, empties: bool) -> Callable[[Texts], Documents]:
    """The common case, where each character is in a word or not, whatever its neighbours are."""
    sets = machine.packed([edges(members)])
    kinds = sets.direct[0, :256].astype(np.uint8)
    if members >> 128 in (0, (1 << POINTS - 128) - 1):
        kinds[128:] = kinds[128]
    else:
        kinds[0x80:0xC0], kinds[0xC0:] = _AS_BEFORE, _DECODE

    def cut(texts: Texts) -> Documents:
        starts, out = np.zeros_like(texts.starts), Texts.room(texts.size + texts.number, texts.size)
        (_cut_at_each if empties else _cut_runs)(texts, kinds, sets, starts, out)
        return Documents(starts, out.first(starts[-1]))

    return cut


@kernel(_nrt=False)
def _cut_runs(texts: Texts, kinds: Array, sets: Sets, starts: Array, out: Texts) -> None:
    """Every byte is written, and counted only if it belongs. That leaves no branch to mispredict."""
    data, letters, ends = texts.data, out.data, out.starts[1:]
    count = free = U(0)
    for row in range(len(starts) - 1):
        before = U(0)
        for at in range(U(texts.starts[row]), U(texts.starts[row + 1])):
            inside = U(kinds[data[at]])
            if inside >= _DECODE:
                inside = U(holds(sets, 0, decode(data, np.int64(at))[0])) if inside == _DECODE else before
            letters[free], ends[count] = data[at], free
            count, free, before = count + (before & ~inside), free + inside, inside
        ends[count] = free
        count += before
        starts[row + 1] = count


@kernel(_nrt=False)
def _cut_at_each(texts: Texts, kinds: Array, sets: Sets, starts: Array, out: Texts) -> None:
    """Java keeps the empty words between two gaps, but not those at the end."""
    data, letters, ends = texts.data, out.data, out.starts[1:]
    count = free = U(0)
    for row in range(len(starts) - 1):
        start, stop = texts.starts[row], texts.starts[row + 1]
        end = stop
        while end > start and not kinds[data[end - 1]]:
            end -= 1
        for at in range(U(start), U(end)):
            byte = data[at]
            inside = U(kinds[byte])
            letters[free], ends[count] = byte, free
            count, free = count + (inside ^ U(1)), free + inside
        ends[count] = free
        count += U(end > start or stop == start)
        starts[row + 1] = count


def _by_program(program: Program, gaps: bool, empties: bool, texts: Texts) -> Documents:
    starts, out = np.zeros_like(texts.starts), Texts.room(texts.size + 2 * texts.number, texts.size)
    notes, stack, row = np.empty(program.registers, np.int64), np.empty(3 << 10, np.int64), 0
    while True:
        row, fault = _cut_matches(program, texts, gaps, empties, _FUEL, row, notes, stack, starts, out)
        if fault == _GAVE_UP:
            raise Hopeless(shown(value_at(texts.arrow(), row)))
        if fault != STACK_FULL:
            return Documents(starts, out.first(starts[-1]))
        stack = np.empty(8 * len(stack), np.int64)


@kernel(_nrt=False)
def _cut_matches(
    program: Program,
    texts: Texts,
    gaps: bool,
    empties: bool,
    allowance: int,
    first_row: int,
    notes: Array,
    stack: Array,
    starts: Array,
    out: Texts,
) -> tuple[int, int]:
    """Returns the row at which it had to stop, and why."""
    data, ends = texts.data, out.starts
    for row in range(first_row, len(starts) - 1):
        start, stop, count, fuel = texts.starts[row], texts.starts[row + 1], starts[row], allowance
        at = rest = start
        while at <= stop:
            point, size = decode(data, at)
            end = NO_MATCH
            if program.may_be_empty or holds(program.sets, 0, point):
                for register in range(len(notes)):
                    notes[register] = -1
                end, fuel = match(program.steps, program.sets, data, start, stop, at, notes, stack, fuel)
                if end == STACK_FULL or fuel <= 0:
                    return row, _GAVE_UP if fuel <= 0 else end
            if end > start or (end == start and not gaps):
                low, high = (rest, at) if gaps else (at, end)
                ends[U(count + 1)] = copy(data, low, high, out.data, ends[U(count)])
                count, rest = count + (empties or high > low), end
            at = end if end > at else at + 1 if at == stop else min(at + size, stop)
        if gaps:
            ends[count + 1] = copy(data, rest, stop, out.data, ends[count])
            count += 1
            while (rest > start or not empties) and count > starts[row] and ends[count] == ends[count - 1]:
                count -= 1
        starts[row + 1] = count
    return 0, 0

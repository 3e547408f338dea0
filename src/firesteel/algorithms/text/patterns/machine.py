"""A backtracking matcher, which tries the same things in the same order as Java's."""

from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import U, decode, step_back

# A step is one of these, and up to three numbers a, b and c.
(
    ONE,  # Take a character of set a.
    GREEDY,  # Take from b to c characters of set a, and give them back one by one.
    POSSESSIVE,  # The same, giving none back.
    FORK,  # Go to a and, if that fails, to b. If c, then a needs a character of set c - 1.
    JUMP,  # Go to a.
    NOTE,  # Put the position in register a, until that is undone.
    COPY,  # Put register b in register a, likewise.
    IF_STILL,  # Go to b if the position is that in register a.
    ENTER,  # Put the position in register a, and the stack's depth in the next.
    COMMIT,  # Forget the choices since that ENTER. If b, return to its position.
    BACK,  # Move back by one character.
    AGAIN,  # Take the text between register a and the next.
    BOUNDARY,  # See tree.Boundary, whose sets are a, b and c.
    FAIL,
    DONE,
) = range(15)

DIRECT = 0x800  # Characters below this, which take in most alphabets, need no search.
NO_MATCH, STACK_FULL = -1, -2


class Sets(NamedTuple):
    """Set i has row i of `direct`, and its ranges in `edges` from `starts[i]` on."""

    direct: Array
    starts: Array
    edges: Array


@kernel(forceinline=True)
def holds(sets: Sets, which: int, point: int) -> bool:
    if point < DIRECT:
        return sets.direct[U(which), U(point)]
    low, high = sets.starts[which], sets.starts[which + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if sets.edges[U(middle)] <= point else (low, middle)
    return (low - sets.starts[which]) & 1 == 1


@kernel(forceinline=True)
def _is_word(
    data: Array, at: int, start: int, sets: Sets, word: int, marks: int, bases: int
) -> tuple[bool, int]:
    """Also how far back it had to look for the letter under an accent."""
    point, base = decode(data, at)[0], at
    if holds(sets, word, point):
        return True, 0
    while base > start and holds(sets, marks, point):
        base = step_back(data, base, start)
        point = decode(data, base)[0]
    return holds(sets, bases, point), at - base


@kernel(forceinline=True)
def match(
    steps: Array,
    sets: Sets,
    data: Array,
    start: int,
    stop: int,
    at: int,
    notes: Array,
    stack: Array,
    fuel: int,
) -> tuple[int, int]:
    """Where a match from `at` ends, and the fuel that is left. With none left, the answer means nothing.

    The stack holds (step, position, the lowest position to give back to), or (~register, its old value, 0).
    """
    now = depth = 0
    while True:
        kind, a, b, c = steps[U(now), 0], steps[U(now), 1], steps[U(now), 2], steps[U(now), 3]
        now, good = now + 1, True
        if depth + 3 > len(stack):
            return STACK_FULL, fuel
        if kind <= POSSESSIVE:
            count, lowest = 0, at
            while count < c and at < stop:
                point, size = decode(data, at)
                if not holds(sets, a, point):
                    break
                at, count = min(at + size, stop), count + 1
                lowest = at if count <= b else lowest
            good, fuel = count >= b, fuel - (count >> 1)  # A possessive repeat rereads without a retry.
            if kind == GREEDY and at > lowest:
                stack[U(depth)], stack[U(depth + 1)], stack[U(depth + 2)] = (
                    now,
                    step_back(data, at, lowest),
                    lowest,
                )
                depth += 3
        elif kind == DONE:
            return at, fuel
        elif kind == FORK and c and not holds(sets, c - 1, decode(data, at)[0]):
            now = b
        elif kind == FORK:
            stack[U(depth)], stack[U(depth + 1)], stack[U(depth + 2)] = b, at, at
            now, depth = a, depth + 3
        elif kind == JUMP:
            now = a
        elif kind == BOUNDARY:
            before, back = _is_word(data, max(step_back(data, at, start), start), start, sets, a, b, c)
            after = at < stop and _is_word(data, at, start, sets, a, b, c)[0]
            good, fuel = (before and at > start) != after, fuel - back
        elif kind in (NOTE, COPY):
            stack[depth], stack[depth + 1] = ~a, notes[a]
            notes[a], depth = at if kind == NOTE else notes[b], depth + 3
        elif kind == IF_STILL:
            now = b if at == notes[a] else now
        elif kind == ENTER:
            notes[a], notes[a + 1] = at, depth
        elif kind == COMMIT:
            at, depth = notes[a] if b else at, notes[a + 1]
        elif kind == BACK:
            good, at = at > start, step_back(data, at, start)
        elif kind == AGAIN:
            good, other = notes[a] >= 0, notes[a]
            while good and other < notes[a + 1]:
                good, at, other = at < stop and data[at] == data[other], at + 1, other + 1
        else:
            good = False
        while not good:
            if depth == 0 or fuel <= 0:
                return NO_MATCH, fuel
            depth, fuel = depth - 3, fuel - 1
            now, at = stack[U(depth)], stack[U(depth + 1)]
            good = now >= 0
            if not good:
                notes[~now] = at
            elif at > stack[U(depth + 2)]:
                stack[U(depth + 1)] = step_back(data, at, stack[U(depth + 2)])
                depth += 3


def packed(edges: list[Array]) -> Sets:
    """From the points at which each set's ranges start and stop."""
    direct = np.array([np.searchsorted(each, np.arange(DIRECT), "right") % 2 == 1 for each in edges])
    return Sets(direct, np.cumsum([0, *map(len, edges)]), np.concatenate(edges))

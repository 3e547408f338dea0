"""The support vector machine by its dual, one row's multiplier at a time.

Wide sparse rows hardly overlap, so each such step is nearly final, and rows far from the margin drop out.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.kernels import sparse_product
from firesteel.algorithms.linear.rows import ALONG, SHARE, SIGN, SQUARE, Rows
from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel

_NEAR = 1e-2  # a gap, as a share of the objective, from which no other route would get further
_TRIAL = 16  # passes before the pace is judged
_OVERSHOOT = 1.4  # Any multiple of the best step below 2 ascends, and a long one crosses valleys sooner.
_STIFFNESS = 0.003  # the intercept's squared length as a feature, as a share of a usual row's
_AHEAD = 32  # rows
_CALL_ENTRIES = 1 << 24  # between two chances for Ctrl-C


class Ascent(NamedTuple):
    point: Array
    objectives: list[float]  # the best so far, at the start and after each pass's worth of rows
    gap: float  # to the dual objective, which is below the optimum
    near: bool


def ascend(
    rows: Rows, l2: float, intercept: bool, tol: float, passes: int, advance: Callable[[int], None]
) -> Ascent:
    """Gives up early where it crawls, as it does if a weak penalty leaves many rows on the wrong side."""
    best, objectives, gaps, floor = np.zeros(len(rows.offset)), [1.0], [1.0], 0.0
    tol, checks = max(tol, 1e-12), _checks(rows, l2, intercept, tol)
    while True:
        spent, point, objective, bound = next(checks)
        advance(spent := min(spent, passes + 1 - len(gaps)))
        objectives += objectives[-1:] * spent
        gaps += gaps[-1:] * spent
        if objective < objectives[-1]:
            best, objectives[-1] = point, objective
        floor = max(floor, bound)
        gaps[-1] = gap = max(objectives[-1] - floor, 0.0)
        near = gap <= max(_NEAR, tol) * objectives[-1]
        crawls = len(gaps) > _TRIAL and not near and gap > gaps[len(gaps) // 2] / 2
        if crawls or gap <= tol * objectives[-1] or len(gaps) > passes:
            return Ascent(best, objectives, gap, near)


def _checks(rows: Rows, l2: float, intercept: bool, tol: float) -> Iterator[tuple[int, Array, float, float]]:
    """After every few sweeps: the passes that they were worth, the point, its objective and the dual's.

    The intercept has no penalty, so the signed multipliers must sum to 0. Each sweep treats it as one
    more feature, which is penalised for leaving the place where the last sweep left it.
    """
    facts, offset, count = rows.facts, rows.offset, len(rows.facts)
    signs, shares, square = facts[:, SIGN].copy(), facts[:, SHARE].copy(), offset @ offset
    multipliers, sums, totals = np.zeros(count), np.zeros(len(offset)), np.zeros(2)
    random, step = np.random.default_rng(0), max(1, _CALL_ENTRIES * count // len(rows.entries[1]))
    active, bias, reach, goal = np.flatnonzero(shares), 0.0, math.inf, 0.0
    stiffness = _STIFFNESS * float(np.median(facts[active, SQUARE])) * intercept
    while True:
        gap, spent = math.inf, 0.0
        while gap > goal and spent <= 3:
            random.shuffle(active)
            spent += max(len(active) / count, 0.02)
            kept, found = np.empty(len(active), bool), np.zeros(3)
            settings = l2, square, stiffness, bias, reach
            for low in range(0, len(active), step):
                some = active[low : low + step], kept[low:]
                _sweep(*rows.entries, facts, *some, *settings, multipliers, sums, totals, found)
            active, (gap, reach, _), bias = active[kept], found, bias + stiffness * totals[0]
        point = sums + totals[0] * offset
        scores = np.full(count, point @ offset + bias)
        sparse_product(*rows.entries, point, scores)
        short, penalty = 1 - signs * scores, l2 * float(point @ point) / 2
        objective = float(shares @ np.maximum(short, 0.0)) + penalty
        # Multipliers out of balance overstate the bound by their excess times the optimal intercept.
        excess = abs(totals[0]) * (1 + 2 * abs(bias)) * intercept
        bound = l2 * float(multipliers.sum() - excess) - penalty
        point *= rows.stretch
        point[-1] = bias
        yield math.ceil(spent), point, objective, bound
        held = np.where(multipliers > 0, (multipliers >= shares / l2) * short, -short) > reach
        active, goal = np.flatnonzero(shares * ~held), max((objective - bound) / 30, tol * objective)


@kernel(fastmath=VECTORISED)
def _sweep(
    starts: Array,
    slots: Array,
    values: Array,
    facts: Array,
    order: Array,
    kept: Array,
    l2: float,
    offset_square: float,
    stiffness: float,
    bias: float,
    reach: float,
    multipliers: Array,
    sums: Array,
    totals: Array,
    found: Array,
) -> None:
    """The coefficients are `sums + totals[0] * offset`, and `totals[1]` is `sums · offset`.

    A row is not `kept` if a bound holds it and it lies beyond `reach` of the margin. `found` gathers the
    duality gap and the farthest that a row was from its place, each as it was when the row was visited.
    Its third number only keeps the compiler from dropping the reads ahead.
    """
    for place, i in enumerate(order):
        if place % _AHEAD == 0:  # Reads that depend on nothing wait for memory together, not in turn.
            touched = 0.0
            for later in order[place : place + _AHEAD]:
                touched += facts[later, SIGN] + multipliers[later]
                for entry in range(starts[later], starts[later + 1], np.uint64(8)):
                    touched += values[entry] + slots[entry]
            found[2] = touched
        sign, share, along = facts[i, SIGN], facts[i, SHARE], facts[i, ALONG]
        score = bias + totals[1] + totals[0] * (along + offset_square + stiffness)
        for entry in range(starts[i], starts[i + 1]):
            score += values[entry] * sums[slots[entry]]
        short, old, most = 1.0 - sign * score, multipliers[i], share / l2
        new = min(max(old + _OVERSHOOT * short / (facts[i, SQUARE] + stiffness + 1e-300), 0.0), most)
        kept[place] = new != old or abs(short) <= reach
        if new != old:
            found[0] += share * max(short, 0.0) - l2 * old * short
            found[1] = max(found[1], abs(short))
            multipliers[i], change = new, sign * (new - old)
            totals[0] += change
            totals[1] += change * along
            for entry in range(starts[i], starts[i + 1]):
                sums[slots[entry]] += change * values[entry]

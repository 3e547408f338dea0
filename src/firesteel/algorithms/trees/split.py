"""The best split of one node, from its histogram."""

import math
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.trees.bins import RANKING, SUBSETS, THRESHOLD, Bins
from firesteel.algorithms.trees.histogram import Picks
from firesteel.algorithms.trees.kernels import Record, at, inner
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.table import LOW
from firesteel.core.arrays import Array

# Sums taken in another order differ in their last digits, which must not decide anything.
_BETTER = 1 + 1e-10
_NOISE = 1e-13

_PRIOR_ROWS = 20
_GRADES = 256

_WEIGHT, _VALUE, _COUNT, _LEFT, _CHOSEN = range(5)
_FOUND, _ORDER, _SPARE, _KEPT = range(4)


class Search(NamedTuple):
    """Room for the search. Its rows are named by the constants above."""

    numbers: Array  # weight, value and count by occupied bin; the cells left of this split and of the best
    indices: Array  # the occupied bins, their order, room for sorting, and the bins left of the best split
    marks: Array  # a bit for each bin, all clear between uses
    buckets: Array
    grades: Array  # weight, value and count by grade

    @staticmethod
    def room(bins: Bins, rules: Rules) -> "Search":
        size = max(int(bins.features["size"].max()), rules.stats) + 1
        marks, buckets = np.zeros(size // 32 + 1, np.int64), np.empty(256, np.int64)
        return Search(
            np.empty((5, size)), np.empty((4, size), np.int64), marks, buckets, np.empty((3, _GRADES))
        )


@inner
def can_split(stats: Array, depth: int, rules: Rules) -> bool:
    present = 0
    for index in range(rules.classes):
        present += stats[index] > 0
    mixed = present > 1 or (rules.classes == 0 and stats[0] > 0)
    return mixed and depth < rules.max_depth and stats[rules.classes or 2] >= 2 * rules.min_count


@inner
def best_split(
    sums: Array,
    stats: Array,
    words: Array,
    rows: Array,
    bins: Bins,
    rules: Rules,
    picks: Picks,
    search: Search,
) -> tuple[int, float, int]:
    """The feature or -1, the gain, and how many bins go left. The rest stays in `search`.

    Given the node's rows, it skips a large histogram's empty bins, and leaves the histogram zeroed.
    """
    numbers, indices = search.numbers, search.indices
    cell, weight = (rules.classes or 2) + rules.weighted, 0.0
    for index in range(max(rules.classes, 1)):
        weight += stats[index]
    floor = _NOISE if rules.classes else (1e-10 * stats[1] / weight) ** 2
    best_slot, best_gain, best_size = -1, max(floor, rules.min_gain / _BETTER**2), 0
    for slot in picks.features:
        feature, own = bins.features[slot], sums[picks.places[slot] :]
        if feature.size < 2:
            continue
        size = np.int64(feature.size)
        plain = not (rules.classes or len(rows) or feature.missing) and feature.kind == THRESHOLD
        if plain and not _may_gain(own, size, cell, stats, best_gain):
            continue
        listed = feature.word >= 0 and 0 < len(rows) < (size >> 1) - 32
        if listed:
            size = _list_bins(words, rows, feature, search.marks, indices[_FOUND])
        size = _gather(own, size, listed, rules, numbers, indices)
        by_class = rules.classes > 2 or rules.entropy
        graded = feature.kind == RANKING and size > _GRADES and rules.random and not by_class
        if feature.kind == RANKING and size > 1 and not graded:
            _rank(own, size, stats[1] / weight, rules, search)
        gappy = feature.missing and size > 1 and indices[_FOUND, size - 1] == feature.size - 1
        for turn in range(2 if gappy and feature.kind == THRESHOLD else 1):
            for position in range(size * turn):  # Missing values were last, and are now first.
                indices[_ORDER, position] = position - 1 if position else size - 1
            if graded:
                gain, left = _scan_grades(size, stats, weight, best_gain, rules, search)
            elif by_class:
                subsets = feature.kind == SUBSETS
                gain, left = _scan_classes(own, size, subsets, stats, weight, best_gain, rules, search)
            else:
                gain, left = _scan_means(size, stats, weight, best_gain, rules, numbers, indices[_ORDER])
            if left > turn:  # The first turn has tried the missing values alone.
                swap = feature.kind == RANKING and _swaps(size, left, weight, gappy, rules, search)
                best_slot, best_gain, best_size = slot, gain, size - left if swap else left
                _keep(own, cell, left * swap, best_size, search)
        if listed:
            for index in range(cell):
                for position in range(size):
                    own[at(indices[_FOUND, position] * cell + index)] = 0.0
        elif len(rows):
            for index in range(feature.size * cell):
                own[index] = 0.0
    return best_slot, best_gain, best_size


@inner
def _may_gain(sums: Array, size: int, cell: int, stats: Array, best: float) -> bool:
    """A quick form of `_scan_means`, which rules out most features of a wide table."""
    weight, total, bar = stats[0], stats[1], best * stats[0] * stats[0]
    left = value = 0.0
    for index in range(size - 1):
        left, value = left + sums[at(index * cell)], value + sums[at(index * cell + 1)]
        gap, spread = value * weight - total * left, left * (weight - left)
        if gap * gap > bar * spread and spread > 0:
            return True
    return False


@inner
def _swaps(size: int, left: int, weight: float, gappy: bool, rules: Rules, search: Search) -> bool:
    """Absent categories go right. So must missing values, and in a random tree the heavier side should."""
    lefts, gap = 0.0, False
    for position in range(left if gappy or rules.random else 0):
        lefts += search.numbers[_WEIGHT, at(search.indices[_ORDER, position])]
        gap |= search.indices[_ORDER, position] == size - 1
    return gap if gappy else 2 * lefts > weight * _BETTER


@inner
def _keep(sums: Array, cell: int, first: int, size: int, search: Search) -> None:
    """Note the bins that go left, which are a run of the order, and their sums."""
    numbers, indices = search.numbers, search.indices
    for index in range(cell):
        numbers[_CHOSEN, index] = 0.0
    for position in range(size):
        found = indices[_KEPT, position] = indices[_FOUND, at(indices[_ORDER, first + position])]
        for index in range(cell):
            numbers[_CHOSEN, index] += sums[at(found * cell + index)]


@inner
def record(
    node: Record, slot: int, gain: float, size: int, bins: Bins, search: Search, categories: Array
) -> int:
    """Write the split that was just found. Returns how many left categories it put in `categories`."""
    feature, kept = bins.features[slot], search.indices[_KEPT]
    node.feature, node.gain = slot, gain
    if feature.kind == THRESHOLD:
        node.cut, node.missing_left = kept[size - 1], kept[0] == feature.size - 1
        all_values = node.cut == feature.size - 1 - feature.missing
        node.threshold = math.inf if all_values else bins.thresholds[feature.first + node.cut]
        return 0
    # Spark sends NaN with the larger set, so a feature that has some claims enough categories on the right.
    node.cut, node.arity, node.size = -1, max(feature.size, 2 * size * feature.missing), size
    for index in range(size):
        categories[index] = kept[index]
    return size


@inner
def divide_stats(stats: Array, search: Search, rules: Rules, left: Array, right: Array) -> None:
    """The children's stats are in the histogram, all but the squares."""
    cell, count_at, count = (rules.classes or 2) + rules.weighted, rules.classes or 2, 0.0
    for index in range(cell):
        left[index] = search.numbers[_CHOSEN, index]
        right[index] = stats[index] - left[index]
    if not rules.weighted:
        for index in range(max(rules.classes, 1)):
            count += left[index]
        left[count_at], right[count_at] = count, stats[count_at] - count


@inner
def _list_bins(words: Array, rows: Array, feature: Record, marks: Array, found: Array) -> int:
    word, shift, mask = at(feature.word), feature.shift, feature.mask
    for row in rows:
        index = words[row, word] >> shift & mask
        marks[at(index >> 5)] |= 1 << (index & 31)
    size = 0
    for index in range((feature.size >> 5) + 1):
        bits, marks[index] = marks[index], 0
        while bits:
            # The exponent of the lowest bit, as a float, is its position.
            found[at(size)] = index * 32 + (np.float64(bits & -bits).view(np.int64) >> 52) - 1023
            bits &= bits - 1
            size += 1
    return size


@inner
def _gather(sums: Array, size: int, listed: bool, rules: Rules, numbers: Array, indices: Array) -> int:
    """List the occupied bins with their weight, count and value: the label's sum, or class 1's weight."""
    cell, kept = (rules.classes or 2) + rules.weighted, 0
    binary = 1.0 if rules.classes else 0.0
    for position in range(size):
        found = indices[_FOUND, position] if listed else position
        value = sums[at(found * cell + 1)]
        count = weight = sums[at(found * cell)] + binary * value
        if cell > 2:
            for index in range(2, rules.classes):
                weight += sums[at(found * cell + index)]
            count = sums[at(found * cell + cell - 1)] if rules.weighted else weight
        indices[_FOUND, at(kept)], indices[_ORDER, at(kept)] = found, kept
        numbers[_WEIGHT, at(kept)], numbers[_VALUE, at(kept)], numbers[_COUNT, at(kept)] = (
            weight,
            value,
            count,
        )
        kept += count > 0
    return kept


@inner
def _rank(sums: Array, size: int, mean: float, rules: Rules, search: Search) -> None:
    """Order categories as Spark does: by mean label, by the weight of class 1, or by impurity.

    Random trees use the mean label or the share of class 1, which a rare category takes mostly from its node.
    """
    numbers, order, spare = search.numbers, search.indices[_ORDER], search.indices[_SPARE]
    dropped = 16 if rules.random else 0  # Two digits of the score serve them as well, and sort faster.
    for position in range(size):
        weight, score = numbers[_WEIGHT, position], numbers[_VALUE, position]
        if weight <= 0:
            score = math.inf
        elif rules.random and rules.classes <= 2:
            score = _smoothed(weight, score, numbers[_COUNT, position], mean)
        elif rules.classes == 0:
            score = score / weight - mean
        elif rules.classes > 2:
            place, score = search.indices[_FOUND, position] * (rules.classes + rules.weighted), 0.0
            for index in range(rules.classes):
                share = sums[at(place + index)] / weight
                score -= _x_log_x(share) if rules.entropy else share * share
        bits = np.int64(np.float32(score).view(np.int32))
        bits = (bits ^ (bits >> 31 | 1 << 31)) & LOW  # An integer that sorts as the score does.
        spare[position] = bits >> dropped << 31 | position
    if size <= 64:  # Counting the smaller keys is vectorised, and has no branch to mispredict.
        for position in range(size):
            smaller = 0
            for other in range(size):
                smaller += spare[other] < spare[position]
            order[at(smaller)] = position
        return
    buckets = search.buckets
    for shift in range(31, 63 - dropped, 8):
        for index in range(256):
            buckets[index] = 0
        for position in range(size):
            buckets[spare[position] >> shift & 255] += 1
        if buckets[spare[0] >> shift & 255] == size:
            continue
        passed = 0
        for index in range(256):
            buckets[index], passed = passed, passed + buckets[index]
        for position in range(size):
            digit = spare[position] >> shift & 255
            order[at(buckets[digit])] = spare[position]
            buckets[digit] += 1
        order, spare = spare, order
    for position in range(size):
        search.indices[_ORDER, position] = spare[position] & (1 << 31) - 1


@inner
def _smoothed(weight: float, value: float, count: float, mean: float) -> float:
    return (value - mean * weight) * count / (weight * (count + _PRIOR_ROWS)) if weight > 0 else 0.0


@inner
def _scan_grades(
    size: int, stats: Array, weight: float, best: float, rules: Rules, search: Search
) -> tuple[float, int]:
    """A random tree does not sort many categories, but grades their scores and cuts between two grades."""
    numbers, order, graded, grades = (
        search.numbers,
        search.indices[_ORDER],
        search.indices[_SPARE],
        search.grades,
    )
    weights, values, counts, scores = numbers[_WEIGHT], numbers[_VALUE], numbers[_COUNT], numbers[_LEFT]
    mean, reach = stats[1] / weight, 1e-300
    for position in range(size):
        scores[position] = _smoothed(weights[position], values[position], counts[position], mean)
    for position in range(size):
        reach = max(reach, abs(scores[position]))
    for grade in range(_GRADES):
        search.buckets[grade] = grade
        grades[_WEIGHT, grade] = grades[_VALUE, grade] = grades[_COUNT, grade] = 0.0
    step = (_GRADES / 2 - 1) / reach
    for position in range(size):
        graded[position] = np.int64(scores[position] * step + (_GRADES + 1) / 2) & (_GRADES - 1)
    for position in range(size):
        place = at(graded[position])
        grades[_WEIGHT, place] += weights[position]
        grades[_VALUE, place] += values[position]
        grades[_COUNT, place] += counts[position]
    gain, cut = _scan_means(np.int64(_GRADES), stats, weight, best, rules, grades, search.buckets)
    left = 0
    for position in range(size if cut else 0):
        order[at(left)] = position
        left += graded[position] < cut
    right = left
    for position in range(size if cut else 0):
        order[at(right)] = position
        right += graded[position] >= cut
    return gain, left


@inner
def _scan_means(
    size: int, stats: Array, weight: float, best: float, rules: Rules, numbers: Array, order: Array
) -> tuple[float, int]:
    """Variance falls by the spread of the two sides' means, and two classes' Gini by twice that."""
    scale = (2.0 if rules.classes else 1.0) / (weight * weight)
    total, most, lightest = stats[1], stats[2] - rules.min_count, max(rules.min_weight, _NOISE * weight)
    bar, chosen = best / scale, 0
    left = value = count = 0.0
    for position in range(size - 1):
        index = at(order[position])
        left += numbers[_WEIGHT, index]
        value += numbers[_VALUE, index]
        count += numbers[_COUNT, index]
        gap, right = value * weight - total * left, weight - left
        score = gap * gap / (left * right)
        allowed = (count >= rules.min_count) & (count <= most) & (left >= lightest) & (right >= lightest)
        score = score if allowed else 0.0
        better = score * (1 / _BETTER) > bar
        chosen, bar = position + 1 if better else chosen, score if better else bar
    return bar * scale, chosen


@inner
def _x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@inner
def _scan_classes(
    sums: Array,
    size: int,
    subsets: bool,
    stats: Array,
    weight: float,
    best: float,
    rules: Rules,
    search: Search,
) -> tuple[float, int]:
    """Try each prefix of the order, or each subset of the bins. The best subset is left as a prefix."""
    numbers, order, cell = search.numbers, search.indices[_ORDER], rules.classes + rules.weighted
    sides, lightest = numbers[_LEFT], max(rules.min_weight, _NOISE * weight)
    before = left = count = 0.0
    for index in range(rules.classes if rules.entropy else 0):
        before -= _x_log_x(stats[index] / weight)
    chosen = 0
    for trial in range(1, 1 << max(size - 1, 0) if subsets else size):
        if subsets or trial == 1:
            left = count = 0.0
            for index in range(rules.classes):
                sides[index] = 0.0
        for position in range(0 if subsets else trial - 1, size if subsets else trial):
            if not subsets or trial >> position & 1:
                added = at(order[position])
                left += numbers[_WEIGHT, added]
                count += numbers[_COUNT, added]
                place = search.indices[_FOUND, added] * cell
                for index in range(rules.classes):
                    sides[index] += sums[at(place + index)]
        right = weight - left
        if min(count, stats[rules.classes] - count) < rules.min_count or min(left, right) < lightest:
            continue
        gain = 0.0
        if rules.entropy:
            for index in range(rules.classes):
                gain += _x_log_x(sides[index] / weight) + _x_log_x((stats[index] - sides[index]) / weight)
            gain += before - _x_log_x(left / weight) - _x_log_x(right / weight)
        else:
            for index in range(rules.classes):
                gap = sides[index] * weight - stats[index] * left
                gain += gap * gap
            gain /= left * right * weight * weight
        if gain > best * _BETTER:
            best, chosen = gain, trial
    if not subsets:
        return best, chosen
    members = 0
    for position in range(size):
        order[members] = position
        members += chosen >> position & 1
    return best, members

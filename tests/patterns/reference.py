"""Frequent patterns by their definitions, and results in a form that has no order."""

import math
from collections import Counter
from itertools import combinations


def subsets(items, longest):
    return [frozenset(each) for size in range(1, longest + 1) for each in combinations(set(items), size)]


def subsequences(sequence, longest):
    found = {()}
    for items in sequence:
        found |= {(*old, new) for old in found for new in subsets(items, longest - sum(map(len, old)))}
    return found - {()}


def frequent(rows, support, patterns_of):
    rows = [row for row in rows if row is not None]
    counts = Counter(pattern for row in rows for pattern in patterns_of(row))
    return {pattern: count for pattern, count in counts.items() if count >= math.ceil(support * len(rows))}


def frequent_sets(baskets, support):
    return frequent(baskets, support, lambda basket: subsets(basket, len(basket)))


def frequent_sequences(rows, support, longest):
    return frequent(rows, support, lambda row: subsequences(row, longest))


def _without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def sets_of(model):
    return _without_repeats([(frozenset(items), count) for items, count in model.freqItemsets.collect()])


def rules_of(model):
    rows = model.associationRules.collect()
    return _without_repeats([((frozenset(given), then), tuple(numbers)) for given, (then,), *numbers in rows])


def sequences_of(frame):
    return _without_repeats([(tuple(map(frozenset, sets)), count) for sets, count in frame.collect()])

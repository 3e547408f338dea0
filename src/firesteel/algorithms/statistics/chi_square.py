"""Pearson's test of independence between each slot and the label."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.statistics.contingency import Contingency
from firesteel.algorithms.statistics.ordering import distinct
from firesteel.algorithms.statistics.significance import Significance
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class ChiSquare:
    statistics: Array
    freedom: Array

    @staticmethod
    def of(table: Contingency) -> "ChiSquare":
        cells = table.added_up().parts[0]
        label_counts = cells.counts[cells.slots == table.width]
        statistics, categories = np.zeros(table.width + 1), np.zeros(table.width + 1, np.int32)
        bounds = np.append(np.flatnonzero(cells.opens_category()), len(cells.slots))
        codes = distinct(cells.labels)[1]
        _statistics(bounds, cells.slots, codes, cells.counts, label_counts, statistics, categories)
        freedom = np.maximum(categories[:-1] - 1, 0) * (len(label_counts) - 1)
        return ChiSquare(np.where(freedom > 0, statistics[:-1], 0.0), freedom)

    def significance(self) -> Significance:
        from scipy import special

        p_values, tested = np.ones(len(self.freedom)), self.freedom > 0
        p_values[tested] = special.chdtrc(self.freedom[tested], self.statistics[tested])
        with np.errstate(divide="ignore"):
            evidence = -np.log(p_values)
        far = p_values < 1e-300  # There, the tail of the gamma function is nearly its first term.
        a, x = self.freedom[far] / 2, self.statistics[far] / 2
        evidence[far] = x - a * np.log(x) + special.gammaln(a) + np.log(x - a + 1)
        return Significance(p_values, evidence)


@kernel
def _statistics(
    bounds: Array, slots: Array, codes: Array, counts: Array, totals: Array, out: Array, categories: Array
) -> None:
    """Σ (observed - expected)² / expected. The labels that a category lacks are summed in one term."""
    rows, stored, first = totals.sum(), np.zeros(len(totals)), 0
    for category in range(len(bounds) - 1):
        low, high = bounds[category], bounds[category + 1]
        slot, share, others = slots[low], counts[low:high].sum() / rows, rows
        for cell in range(low, high):
            expected = share * totals[codes[cell]]
            out[slot] += (counts[cell] - expected) ** 2 / expected
            stored[codes[cell]] += counts[cell]
            others -= totals[codes[cell]]
        out[slot] += share * others
        categories[slot] += 1
        if high < len(slots) and slots[high] == slot:
            continue
        # The slot's last category is zero, which has the rows that are left.
        share, others = (rows - counts[first:high].sum()) / rows, rows
        for code in codes[first:high]:
            if stored[code] and share:
                expected = share * totals[code]
                out[slot] += (totals[code] - stored[code] - expected) ** 2 / expected
                others -= totals[code]
            stored[code] = 0
        if share:
            out[slot] += others * (1 - share) ** 2 / share
            categories[slot] += 1
        first = high

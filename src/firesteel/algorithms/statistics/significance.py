"""The results of testing each slot against a label, and the rules that choose slots by them."""

from dataclasses import dataclass

import numpy as np

from firesteel.core.arrays import Array

RULES = ("numTopFeatures", "percentile", "fpr", "fdr", "fwe")


@dataclass(frozen=True)
class Significance:
    """One value for each slot. A slot that cannot be tested has NaN."""

    p_values: Array
    evidence: Array  # rises as the p-value falls, and goes on rising after that has rounded to zero

    def ranking(self) -> Array:
        """The most significant slot first. Slots that differ only by rounding keep their order."""
        fraction, exponent = np.frexp(self.evidence)
        return np.argsort(-np.ldexp(fraction.round(11), exponent), kind="stable")

    def choose(self, rule: str, threshold: float) -> Array:
        width = len(self.p_values)
        if rule in ("fpr", "fwe"):
            return np.flatnonzero(self.p_values < (threshold if rule == "fpr" else threshold / max(width, 1)))
        ranking = self.ranking()
        if rule == "fdr":  # Benjamini and Hochberg's step-up procedure
            passed = np.flatnonzero(self.p_values[ranking] <= threshold * np.arange(1, width + 1) / width)
            return ranking[: passed.max(initial=-1) + 1]
        return ranking[: int(threshold * width if rule == "percentile" else threshold)]

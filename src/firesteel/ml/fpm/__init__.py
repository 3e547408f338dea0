"""Frequent item sets and sequences."""

from firesteel.ml.fpm.fp_growth import FPGrowth, FPGrowthModel
from firesteel.ml.fpm.prefix_span import PrefixSpan

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan"]

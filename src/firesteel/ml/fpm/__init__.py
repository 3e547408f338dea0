"""Frequent item sets and sequences."""

from firesteel.ml.fpm.fp_growth import FPGrowth, FPGrowthModel

__all__ = ["FPGrowth", "FPGrowthModel"]

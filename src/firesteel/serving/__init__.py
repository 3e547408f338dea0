"""Scoring rows with a saved model."""

from firesteel.serving.scorer import SKIPPED, Scorer, load
from firesteel.serving.values import plain_values

__all__ = ["SKIPPED", "Scorer", "load", "plain_values"]

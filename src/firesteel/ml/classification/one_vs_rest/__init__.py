"""Many classes from a classifier of two."""

from firesteel.ml.classification.one_vs_rest.learner import OneVsRest
from firesteel.ml.classification.one_vs_rest.model import OneVsRestModel

__all__ = ["OneVsRest", "OneVsRestModel"]

"""Statistics of vector columns."""

from firesteel.ml.stat.correlation import Correlation
from firesteel.ml.stat.gaussian import MultivariateGaussian
from firesteel.ml.stat.hypotheses import ChiSquareTest, KolmogorovSmirnovTest
from firesteel.ml.stat.summarizer import Summarizer, SummaryBuilder

__all__ = [
    "ChiSquareTest",
    "Correlation",
    "KolmogorovSmirnovTest",
    "MultivariateGaussian",
    "Summarizer",
    "SummaryBuilder",
]

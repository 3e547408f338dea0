"""Regressors."""

from firesteel.ml.regression.isotonic import IsotonicRegression, IsotonicRegressionModel
from firesteel.ml.regression.survival import AFTSurvivalRegression, AFTSurvivalRegressionModel
from firesteel.ml.regression.trees import (
    DecisionTreeRegressionModel,
    DecisionTreeRegressor,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

__all__ = [
    "AFTSurvivalRegression",
    "AFTSurvivalRegressionModel",
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "IsotonicRegression",
    "IsotonicRegressionModel",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
]

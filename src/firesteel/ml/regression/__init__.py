"""Regressors."""

from firesteel.ml.regression.factorization import FMRegressionModel, FMRegressor
from firesteel.ml.regression.generalized import GeneralizedLinearRegression, GeneralizedLinearRegressionModel
from firesteel.ml.regression.generalized_summary import (
    GeneralizedLinearRegressionSummary,
    GeneralizedLinearRegressionTrainingSummary,
)
from firesteel.ml.regression.isotonic import IsotonicRegression, IsotonicRegressionModel
from firesteel.ml.regression.linear import LinearRegression, LinearRegressionModel
from firesteel.ml.regression.linear_summary import LinearRegressionSummary, LinearRegressionTrainingSummary
from firesteel.ml.regression.survival import AFTSurvivalRegression, AFTSurvivalRegressionModel
from firesteel.ml.regression.trees import (
    DecisionTreeRegressionModel,
    DecisionTreeRegressor,
    GBTRegressionModel,
    GBTRegressor,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

__all__ = [
    "AFTSurvivalRegression",
    "AFTSurvivalRegressionModel",
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "FMRegressionModel",
    "FMRegressor",
    "GBTRegressionModel",
    "GBTRegressor",
    "GeneralizedLinearRegression",
    "GeneralizedLinearRegressionModel",
    "GeneralizedLinearRegressionSummary",
    "GeneralizedLinearRegressionTrainingSummary",
    "IsotonicRegression",
    "IsotonicRegressionModel",
    "LinearRegression",
    "LinearRegressionModel",
    "LinearRegressionSummary",
    "LinearRegressionTrainingSummary",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
]

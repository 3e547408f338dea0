"""Stages that build one features vector from many columns."""

from firesteel.ml.feature.recipes.column_model import ColumnTransformerModel
from firesteel.ml.feature.recipes.column_transformer import ColumnTransformer
from firesteel.ml.feature.recipes.groups import ColumnSelector
from firesteel.ml.feature.recipes.rformula import RFormula, RFormulaModel

__all__ = ["ColumnSelector", "ColumnTransformer", "ColumnTransformerModel", "RFormula", "RFormulaModel"]

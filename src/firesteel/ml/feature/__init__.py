"""Stages that turn columns into features."""

# ruff: noqa: F401, F403
from firesteel.ml.feature.binning import *
from firesteel.ml.feature.categories import *
from firesteel.ml.feature.imputer import Imputer, ImputerModel
from firesteel.ml.feature.neighbours import *
from firesteel.ml.feature.recipes import *
from firesteel.ml.feature.scaling import *
from firesteel.ml.feature.selection import *
from firesteel.ml.feature.sql_transformer import SQLTransformer
from firesteel.ml.feature.text import *
from firesteel.ml.feature.vectors import *

__all__ = [name for name in dir() if name[0].isupper()]

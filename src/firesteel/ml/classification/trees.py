"""Decision tree, random forest and boosted classifiers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from firesteel.algorithms.trees.boosting.ensemble import Ensemble
from firesteel.algorithms.trees.forest import Forest
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.classification.summary import (
    BinaryRandomForestClassificationSummary,
    BinaryRandomForestClassificationTrainingSummary,
    RandomForestClassificationSummary,
    RandomForestClassificationTrainingSummary,
)
from firesteel.ml.predictor import ClassificationModel, Classifier
from firesteel.ml.regression.trees import DecisionTreeRegressionModel
from firesteel.ml.summary import HasSummary
from firesteel.ml.tree.boosting import BoostedModel, Booster
from firesteel.ml.tree.learner import TreeLearner
from firesteel.ml.tree.models import DecisionTreeModel, ForestModel, TreesModel
from firesteel.ml.tree.params import ForestParams, GBTClassifierParams, TreeClassifierParams


def _shares(raw: Array) -> Array:
    totals = raw @ np.ones((raw.shape[1], 1))
    return raw / np.where(totals == 0, 1.0, totals)


class _TreesClassificationModel(TreesModel, ClassificationModel, TreeClassifierParams):
    @property
    def numClasses(self) -> int:
        return self._forest.classes

    def _normaliser(self) -> Callable[[Array], Array]:
        return _shares


class DecisionTreeClassificationModel(DecisionTreeModel, _TreesClassificationModel):
    """Its raw prediction is the weight of each class in the row's leaf."""

    _raw_ranks_rows = False

    def _scorer(self) -> Callable[[Matrix], Array]:
        return self._forest.class_weights


class DecisionTreeClassifier(
    TreeLearner[DecisionTreeClassificationModel],
    Classifier[DecisionTreeClassificationModel],
    TreeClassifierParams,
):
    """One tree, grown greedily on binned features."""

    def _model(self, forest: Forest, frame: Frame) -> DecisionTreeClassificationModel:
        return DecisionTreeClassificationModel._of(forest)


class RandomForestClassificationModel(
    ForestModel, _TreesClassificationModel, HasSummary[RandomForestClassificationTrainingSummary]
):
    """Its raw prediction is the sum of its trees' probabilities."""

    _tree_kind = DecisionTreeClassificationModel

    def evaluate(self, dataset: Any) -> RandomForestClassificationSummary:
        """The model on these rows."""
        binary = self.numClasses <= 2
        return (BinaryRandomForestClassificationSummary if binary else RandomForestClassificationSummary)(
            self, dataset
        )

    def _scorer(self) -> Callable[[Matrix], Array]:
        return self._forest.votes


class RandomForestClassifier(
    TreeLearner[RandomForestClassificationModel],
    Classifier[RandomForestClassificationModel],
    TreeClassifierParams,
    ForestParams,
):
    """Trees that each see a random sample of the rows, and at each node a random subset of the features."""

    def _model(self, forest: Forest, frame: Frame) -> RandomForestClassificationModel:
        model = self._adopt(RandomForestClassificationModel._of(forest))
        if forest.classes <= 2:
            return model._keep_summary(BinaryRandomForestClassificationTrainingSummary(model, frame))
        return model._keep_summary(RandomForestClassificationTrainingSummary(model, frame))


def _from_margins(raw: Array) -> Array:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-2 * raw))


class GBTClassificationModel(BoostedModel, ClassificationModel, GBTClassifierParams):
    """Its raw prediction is minus and plus the weighted sum of its trees, which is half the log odds."""

    _tree_kind = DecisionTreeRegressionModel

    @property
    def numClasses(self) -> int:
        return 2

    def evaluateEachIteration(self, dataset: Any) -> list[float]:
        """The mean loss on these rows after each tree: twice the log loss."""
        return self._losses(dataset, "logistic")

    def __repr__(self) -> str:
        return self._heading(numTrees=len(self._forest), numClasses=2).replace(
            "uid=", "uid = ", 1
        )  # as Spark

    def _scorer(self) -> Callable[[Matrix], Array]:
        scores = self._ensemble.scores
        return lambda features: scores(features)[:, None] * (-1.0, 1.0)

    def _normaliser(self) -> Callable[[Array], Array]:
        return _from_margins


class GBTClassifier(Booster[GBTClassificationModel], Classifier[GBTClassificationModel], GBTClassifierParams):
    """Regression trees for two classes, each fitted to the slope of the loss that the earlier ones leave."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        self._check_threshold_count(2)

    def _label_limit(self, schema: Schema) -> int:
        return 2

    def _model(self, ensemble: Ensemble) -> GBTClassificationModel:
        return GBTClassificationModel._of(ensemble)

"""Decision tree, random forest and boosted regressors."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from firesteel.algorithms.trees.boosting.ensemble import Ensemble
from firesteel.algorithms.trees.forest import Forest
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.param.shared import HasVarianceCol
from firesteel.ml.tree.boosting import BoostedModel, Booster
from firesteel.ml.tree.learner import TreeLearner
from firesteel.ml.tree.models import DecisionTreeModel, ForestModel
from firesteel.ml.tree.params import ForestParams, GBTRegressorParams, TreeRegressorParams


class DecisionTreeRegressionModel(DecisionTreeModel, TreeRegressorParams, HasVarianceCol):
    """It predicts the mean label of the row's leaf, and can add those labels' variance."""

    def _predictor(self) -> Callable[[Matrix], Array]:
        return self._forest.means

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        operations, forest = list(super()._operations(schema)), self._forest
        if output := self._output(schema, self.varianceCol, pa.float64(), attribute=Attribute()):
            operations.insert(
                bool(self.getPredictionCol()), self._from_features(schema, output, forest.variances)
            )
        return operations


class DecisionTreeRegressor(TreeLearner[DecisionTreeRegressionModel], TreeRegressorParams, HasVarianceCol):
    """One tree, grown greedily on binned features."""

    def _model(self, forest: Forest, frame: Frame) -> DecisionTreeRegressionModel:
        return DecisionTreeRegressionModel._of(forest)


class RandomForestRegressionModel(ForestModel, TreeRegressorParams):
    """It predicts the mean of its trees' predictions."""

    _tree_kind = DecisionTreeRegressionModel

    def _predictor(self) -> Callable[[Matrix], Array]:
        return self._forest.means


class RandomForestRegressor(TreeLearner[RandomForestRegressionModel], TreeRegressorParams, ForestParams):
    """Trees that each see a random sample of the rows, and at each node a random subset of the features."""

    def _model(self, forest: Forest, frame: Frame) -> RandomForestRegressionModel:
        return RandomForestRegressionModel._of(forest)


class GBTRegressionModel(BoostedModel, GBTRegressorParams):
    """It predicts the weighted sum of its trees' predictions."""

    _tree_kind = DecisionTreeRegressionModel

    def evaluateEachIteration(self, dataset: Any, loss: str) -> list[float]:
        """The mean `squared` or `absolute` error on these rows after each tree."""
        return self._losses(dataset, loss)

    def _predictor(self) -> Callable[[Matrix], Array]:
        return self._ensemble.scores


class GBTRegressor(Booster[GBTRegressionModel], GBTRegressorParams):
    """Trees that are each fitted to the slope of the loss that the earlier ones leave."""

    def _model(self, ensemble: Ensemble) -> GBTRegressionModel:
        return GBTRegressionModel._of(ensemble)

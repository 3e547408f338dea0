"""A search by log loss, where one fold holds a class that the others lack."""

import numpy as np
import pytest

from firesteel.core.errors import SkippedFoldWarning
from tests.compare import OURS as ml
from tests.compare import column
from tests.statistics.support import table


@pytest.mark.parametrize("learner", ["LogisticRegression", "DecisionTreeClassifier"])
def test_that_fold_is_left_out(learner):
    random, folds = np.random.default_rng(0), np.arange(600) % 3
    values = random.normal(size=(600, 2))
    labels = (values[:, 0] + random.normal(size=600) > 0) * 1.0
    labels[np.flatnonzero(folds == 2)[:20]] = 2
    data, estimator = table(values, label=labels, fold=folds), getattr(ml, learner)()
    evaluator = ml.MulticlassClassificationEvaluator(metricName="logLoss", eps=1e-6)
    search = ml.CrossValidator(
        estimator=estimator, estimatorParamMaps=[{}], evaluator=evaluator, foldCol="fold"
    )
    with pytest.warns(SkippedFoldWarning, match="Fold 2 .* holds 2.0, a class that the model never saw"):
        model = search.fit(data)

    def loss(fold):
        scored = estimator.fit(data.filter(folds != fold)).transform(data.filter(folds == fold))
        shares = np.array([vector.toArray() for vector in column(scored, "probability")])
        return -np.log(shares[np.arange(200), labels[folds == fold].astype(int)].clip(1e-6, 1 - 1e-6)).mean()

    assert model.avgMetrics == pytest.approx([(loss(0) + loss(1)) / 2])
    assert model.bestModel.numClasses == 3

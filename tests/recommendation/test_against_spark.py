"""Fits, predictions and recommendations beside MLlib's."""

import numpy as np
import pytest

from firesteel.ml.recommendation import ALS
from tests.compare import MLLIB
from tests.recommendation.support import (
    MODES,
    TABLE,
    assert_optimal,
    objective,
    predictions,
)


@pytest.mark.parametrize("mode", MODES)
def test_the_objective_is_sparks_and_is_reached_no_later(frame, mode):
    settings = {
        "rank": 4,
        "maxIter": 3,
        "regParam": 0.05,
        "numUserBlocks": 1,
        "numItemBlocks": 1,
        **MODES[mode],
    }
    stage, theirs = ALS(**settings), MLLIB.ALS(seed=1, **settings).fit(frame)
    assert_optimal(theirs, stage, TABLE)
    ours = [objective(stage.fit(TABLE, {stage.seed: seed}), stage, TABLE) for seed in range(3)]
    assert np.median(ours) < objective(theirs, stage, TABLE) + 0.02 * np.median(ours)


def test_spark_predicts_the_same_bits_and_recommends_the_same(frame, tmp_path):
    ours = ALS(rank=37, maxIter=2).fit(TABLE)
    ours.save(tmp_path)
    theirs = MLLIB.ALSModel.load(str(tmp_path))
    assert predictions(ours.transform(frame)) == predictions(theirs.transform(frame))
    assert ours.userFactors.dtypes == theirs.userFactors.dtypes
    some = frame.where("item < 30")
    for ask in (
        lambda model: model.recommendForAllUsers(3),
        lambda model: model.recommendForItemSubset(some, 3),
    ):
        mine, other = ask(ours), ask(theirs)
        assert mine.schema == other.schema
        np.testing.assert_allclose(
            *([row[1] for row in sorted(each.collect())] for each in (mine, other)), 1e-5
        )

"""A classifier as a user would write it, for Arrow tables and DataFrames."""

import numpy as np

from firesteel.ml import Estimator, Model
from firesteel.ml.param import Param, Params, TypeConverters
from firesteel.ml.param.shared import HasFeaturesCol, HasLabelCol, HasRawPredictionCol
from firesteel.ml.util import DefaultParamsReadable, DefaultParamsWritable
from tests.logistic.support import table
from tests.margins.support import numbers


class _Columns(
    HasFeaturesCol, HasLabelCol, HasRawPredictionCol, DefaultParamsReadable, DefaultParamsWritable
):
    pass


class NearestMeanModel(Model, _Columns):
    mean = Param(Params._dummy(), "mean", "The mean of class 1.", TypeConverters.toListFloat)

    def _transform(self, dataset):
        distances = ((numbers(dataset, self.getFeaturesCol()) - self.getOrDefault(self.mean)) ** 2).sum(
            axis=1
        )
        raw = table(np.outer(distances, [1, -1]), distances)["features"]
        if not hasattr(dataset, "toArrow"):
            return dataset.append_column(self.getRawPredictionCol(), raw)
        return dataset.sparkSession.createDataFrame(self._transform(dataset.toArrow()))


class NearestMean(Estimator, _Columns):
    def _fit(self, dataset):
        features, labels = numbers(dataset, self.getFeaturesCol()), numbers(dataset, self.getLabelCol())
        return self._copyValues(NearestMeanModel()._set(mean=features[labels == 1].mean(axis=0)))

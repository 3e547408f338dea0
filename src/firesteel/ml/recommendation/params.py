"""The parameters of ALS and its model."""

import numpy as np

from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.converters import Rule, at_least
from firesteel.ml.param.shared import (
    NO_EFFECT,
    HasBlockSize,
    HasCheckpointInterval,
    HasMaxIter,
    HasPredictionCol,
    HasRegParam,
    HasSeed,
)

_STORED = [
    *(
        f"{place}{form}{copies}"
        for place in ("MEMORY_ONLY", "MEMORY_AND_DISK")
        for form in ("", "_SER")
        for copies in ("", "_2")
    ),
    *("DISK_ONLY", "DISK_ONLY_2", "DISK_ONLY_3", "OFF_HEAP"),
]
_LEVEL = "a storage level of Spark's, such as 'MEMORY_AND_DISK'"
_FINITE = Rule("finite, and at least 0", lambda value: 0 <= value < np.inf)


class _ALSModelParams(HasPredictionCol, HasBlockSize):
    userCol: Param[str] = param(
        TypeConverters.toString,
        "The column of user ids, which are whole numbers.",
        default="user",
        after_fit=True,
    )
    itemCol: Param[str] = param(
        TypeConverters.toString,
        "The column of item ids, which are whole numbers.",
        default="item",
        after_fit=True,
    )
    coldStartStrategy: Param[str] = param(
        TypeConverters.toString,
        "Whether a row with an unknown user or item gets NaN, or is dropped.",
        default="nan",
        valid=one_of("nan", "drop", any_case=True),
        after_fit=True,
    )
    blockSize: Param[int] = HasBlockSize.blockSize.but(default=4096)._with(after_fit=True)


class _ALSParams(_ALSModelParams, HasMaxIter, HasRegParam, HasCheckpointInterval, HasSeed):
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=10, doc="How many times to solve each side.")
    regParam: Param[float] = HasRegParam.regParam.but(
        default=0.1, valid=_FINITE, doc="The penalty on a vector's squared length, for each of its ratings."
    )
    checkpointInterval: Param[int] = HasCheckpointInterval.checkpointInterval.but(default=10)
    rank: Param[int] = param(TypeConverters.toInt, "The size of each vector.", default=10, valid=at_least(1))
    ratingCol: Param[str] = param(
        TypeConverters.toString, "The column of ratings. If it is '', every rating is 1.", default="rating"
    )
    implicitPrefs: Param[bool] = param(
        TypeConverters.toBoolean,
        "Whether a rating is the confidence in a liking, and a pair without one counts as not liked.",
        default=False,
    )
    alpha: Param[float] = param(
        TypeConverters.toFloat,
        "The confidence that one unit of an implicit rating adds.",
        default=1.0,
        valid=_FINITE,
    )
    nonnegative: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to keep every factor at 0 or above.", default=False
    )
    numUserBlocks: Param[int] = param(TypeConverters.toInt, NO_EFFECT, default=10, valid=at_least(1))
    numItemBlocks: Param[int] = param(TypeConverters.toInt, NO_EFFECT, default=10, valid=at_least(1))
    intermediateStorageLevel: Param[str] = param(
        TypeConverters.toString,
        NO_EFFECT,
        default="MEMORY_AND_DISK",
        valid=Rule(_LEVEL, lambda name: name in _STORED),
    )
    finalStorageLevel: Param[str] = param(
        TypeConverters.toString,
        "How Spark stores the factors that stay on the cluster.",
        default="MEMORY_AND_DISK",
        valid=Rule(_LEVEL, lambda name: name in (*_STORED, "NONE")),
    )

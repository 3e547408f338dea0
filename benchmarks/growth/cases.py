"""The race that stands for each estimator, and what ten times the features means for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.growth.widening import copies
from benchmarks.stages import numbers, recipes

Make = Callable[[Any, int], Any]  # of the library, for so many times the features


class Case(NamedTuple):
    race: str
    rows: int
    make: Make | None = None  # instead of the race's stage
    wider: str = "table"  # or "stage", if a setting grows and the table does not, or ""
    reads: str = ""  # the one column that it needs besides the label, if the table has others


def _stage(name: str, **settings: Any) -> Make:
    return lambda ml, _: getattr(ml, name)(**settings)


def _of_columns(name: str, columns: list[str], **settings: Any) -> Make:
    def make(ml: Any, times: int) -> Any:
        names = copies(columns, times)
        return getattr(ml, name)(inputCols=names, outputCols=[f"{each}_out" for each in names], **settings)

    return make


def _of_shops(name: str, column: str, race: str = "", **settings: Any) -> Case:
    return Case(race or name, 400_000, _of_columns(name, [column], **settings), reads=column)


def _perceptron(ml: Any, times: int) -> Any:
    return ml.MultilayerPerceptronClassifier(layers=[numbers.WIDTH * times, 32, 4], maxIter=20)


def _columns(ml: Any, times: int) -> Any:
    scaled = [ml.Imputer(), ml.StandardScaler(withMean=True)], copies(recipes.NUMBERS, times)
    return ml.ColumnTransformer([scaled, (ml.OneHotEncoder(), copies(list(recipes.TEXTS), times))])


def _pipeline(ml: Any, times: int) -> Any:
    assembler = ml.VectorAssembler(inputCols=copies(numbers.NAMES, times), outputCol="v")
    return ml.Pipeline(stages=[assembler, ml.StandardScaler(inputCol="v", outputCol="out")])


def _calibrator(ml: Any, _: int) -> Any:
    return ml.ProbabilityCalibrator(classifier=ml.LogisticRegression())


_ROWS = 100_000
CASES = {
    "AFTSurvivalRegression": Case("AFTSurvivalRegression, dense", _ROWS),
    "ALS": Case("ALS-explicit", 200_000, lambda ml, times: ml.ALS(rank=10 * times, maxIter=5), "stage"),
    "BisectingKMeans": Case("BisectingKMeans-blobs", _ROWS),
    "BucketedRandomProjectionLSH": Case("BucketedRandomProjectionLSH", _ROWS // 2),
    "ChiSqSelector": Case("ChiSqSelector", _ROWS // 2),
    "ColumnTransformer": Case("ColumnTransformer", 200_000, _columns),
    "CountVectorizer": Case("CountVectorizer", _ROWS // 4),
    "CrossValidator": Case("CrossValidator", _ROWS),
    "DecisionTreeClassifier": Case("DecisionTreeClassifier", _ROWS),
    "DecisionTreeRegressor": Case("DecisionTreeRegressor", _ROWS),
    "FMClassifier": Case("FMClassifier, numbers", _ROWS // 4),
    "FMRegressor": Case("FMRegressor, numbers", _ROWS // 4),
    "FPGrowth": Case("FPGrowth", _ROWS // 2, _stage("FPGrowth", minSupport=0.02)),
    "FrequencyEncoder": _of_shops("FrequencyEncoder", "shop"),
    "GBTClassifier": Case("DecisionTreeClassifier", _ROWS, _stage("GBTClassifier")),
    "GBTRegressor": Case("DecisionTreeRegressor", _ROWS, _stage("GBTRegressor")),
    "GaussianMixture": Case("GaussianMixture-blobs", _ROWS // 2),
    "GeneralizedLinearRegression": Case("GeneralizedLinearRegression, Poisson, dense", _ROWS // 2),
    "IDF": Case("IDF", _ROWS // 4),
    "Imputer": _of_shops("Imputer", "gappy", "Imputer, median", strategy="median"),
    "IsotonicRegression": Case("IsotonicRegression, scores", 400_000, wider=""),
    "KMeans": Case("KMeans-blobs", _ROWS),
    "LDA": Case("LDA", _ROWS // 2),
    "LinearRegression": Case("LinearRegression, elastic net, dense", _ROWS // 2),
    "LinearSVC": Case("LinearSVC, dense", _ROWS),
    "LogisticRegression": Case("LogisticRegression", _ROWS),
    "MaxAbsScaler": Case("MaxAbsScaler, sparse", _ROWS),
    "MinHashLSH": Case("MinHashLSH", _ROWS // 4),
    "MinMaxScaler": Case("MinMaxScaler", _ROWS),
    "MultilayerPerceptronClassifier": Case("MultilayerPerceptronClassifier, numbers", _ROWS, _perceptron),
    "NaiveBayes": Case("NaiveBayes, words", _ROWS // 2),
    "OneHotEncoder": _of_shops("OneHotEncoder", "index"),
    "OneVsRest": Case("OneVsRest, dense", _ROWS // 2),
    "PCA": Case("PCA", _ROWS // 2),
    "Pipeline": Case("VectorAssembler + StandardScaler", _ROWS, _pipeline),
    "PowerIterationClustering": Case("PowerIterationClustering", 400_000, wider=""),
    "PrefixSpan": Case("PrefixSpan", 30_000, wider=""),
    "ProbabilityCalibrator": Case("LogisticRegression", _ROWS, _calibrator),
    "QuantileDiscretizer": Case(
        "QuantileDiscretizer", 200_000, _of_columns("QuantileDiscretizer", numbers.NAMES[:4], numBuckets=10)
    ),
    "RFormula": Case("RFormula", 200_000),
    "RandomForestClassifier": Case("RandomForestClassifier", _ROWS),
    "RandomForestRegressor": Case("RandomForestRegressor", _ROWS),
    "RareCategoryGrouper": _of_shops("RareCategoryGrouper", "shop", minCount=100),
    "RobustScaler": Case("RobustScaler", _ROWS),
    "SVD": Case("SVD", _ROWS // 2),
    "StandardScaler": Case("StandardScaler", _ROWS),
    "StringIndexer": _of_shops("StringIndexer", "shop"),
    "TargetEncoder": _of_shops("TargetEncoder", "shop"),
    "TrainValidationSplit": Case("TrainValidationSplit", _ROWS),
    "UnivariateFeatureSelector": Case("UnivariateFeatureSelector, ANOVA", _ROWS // 2),
    "VarianceThresholdSelector": Case("VarianceThresholdSelector", _ROWS // 2),
    "VectorIndexer": Case("VectorIndexer", _ROWS),
    "Word2Vec": Case("Word2Vec", 5_000),
}

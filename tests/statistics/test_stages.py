"""Statistics, selectors and PCA without Spark: kinds of frame, names, wide vectors and bad input."""

import numpy as np
import polars
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

from firesteel.core.attributes import OWN_KEY
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow
from firesteel.engine.local import LocalDataset
from firesteel.ml import Pipeline
from firesteel.ml.feature import (
    PCA,
    ChiSqSelector,
    OneHotEncoder,
    StandardScaler,
    StringIndexer,
    UnivariateFeatureSelector,
    VarianceThresholdSelector,
    VectorAssembler,
)
from firesteel.ml.linalg import DenseMatrix, Vectors
from firesteel.ml.stat import ChiSquareTest, Correlation, KolmogorovSmirnovTest, MultivariateGaussian
from tests.compare import column
from tests.statistics.support import sample, table

NAN, INF = float("nan"), float("inf")
VALUES, LABELS = sample()


def univariate(features="continuous", label="categorical", **settings):
    return UnivariateFeatureSelector(featureType=features, labelType=label, outputCol="out", **settings)


def pca(k=1):
    return PCA(inputCol="features", outputCol="out", k=k)


def sparse_table(rows, **others):
    group = Sparse(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data, rows.shape[1])
    return pa.table({"features": matrix_to_arrow(Matrix(rows.shape[0], (group,), layout="sparse")), **others})


@pytest.mark.parametrize("kind", ["arrow", "embedded", "pandas", "polars"])
def test_results_are_the_callers_kind_of_frame(session, kind):
    arrow = table(VALUES[:, 3:5], label=LABELS)
    embedded = session.createDataFrame(arrow)
    frame = {
        "arrow": arrow,
        "embedded": embedded,
        "pandas": embedded.toPandas(),
        "polars": polars.from_arrow(arrow),
    }[kind]
    results = [
        Correlation.corr(frame, "features"),
        ChiSquareTest.test(frame, "features", "label"),
        ChiSquareTest.test(frame, "features", "label", flatten=True),
        KolmogorovSmirnovTest.test(frame, "label", "norm", 2, 3),
    ]
    assert {type(each) for each in results} == {type(frame)}
    assert_allclose(column(results[0], "pearson(features)")[0].toArray(), np.corrcoef(VALUES[:, 3:5].T))
    assert list(column(results[1], "pValues")[0]) == column(results[2], "pValue")
    assert_allclose(column(results[3], "statistic"), stats.kstest(LABELS, stats.norm(2, 3).cdf).statistic)


def test_a_gaussian_holds_its_mean_and_covariance():
    mean, cov = Vectors.dense(1, 2), DenseMatrix(2, 2, [1, 0, 0, 1])
    assert vars(MultivariateGaussian(mean, cov)) == {"mean": mean, "cov": cov}


def test_a_slot_that_is_not_finite_spoils_only_its_own_correlations():
    cells = [[1e-9, 1, 1, 1], [2e-9, 2, NAN, 2], [4e-9, 4, 3, INF]]
    for form in ("rows", "sparse"):
        (found,) = column(Correlation.corr(table(cells, form), "features"), "pearson(features)")
        assert_allclose(found.toArray()[0], [1, 1, NAN, NAN])


@pytest.mark.parametrize("scaled", [False, True])
def test_selected_slots_keep_their_names(session, scaled):
    rows = [(["UA", "AA", "DL", "DL"][i % 4], 1.0, float(i % 4 == 0)) for i in range(40)]
    stages = [
        StringIndexer(inputCol="carrier", outputCol="index"),
        OneHotEncoder(inputCol="index", outputCol="hot", dropLast=False),
        VectorAssembler(inputCols=["one", "hot"], outputCol="joined"),
        *[StandardScaler(inputCol="joined", outputCol="scaled", withMean=True)][:scaled],
        ChiSqSelector(featuresCol="scaled" if scaled else "joined", outputCol="out", numTopFeatures=1),
        PCA(inputCol="out", outputCol="pca", k=1),
    ]
    frame = session.createDataFrame(rows, ["carrier", "one", "label"])
    schema = Pipeline(stages=stages).fit(frame).transform(frame).schema
    assert [schema[name].metadata[OWN_KEY]["slots"] for name in ("out", "pca")] == [
        ["carrier=UA"],
        ["pc1(out)"],
    ]


@pytest.mark.parametrize("types", [("categorical",) * 2, ("continuous", "categorical"), ("continuous",) * 2])
def test_the_strongest_slot_wins_where_every_p_value_rounds_to_zero(types):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=40_000)
    cells = (labels[:, None] + (random.random((40_000, 3)) < [0.2, 0.1, 0.01])) % 2
    assert univariate(*types, selectionThreshold=2).fit(table(cells, label=labels)).selectedFeatures == [2, 1]


def test_a_million_slots_are_tested_by_their_non_zeros():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=5000)
    slots = np.column_stack([random.integers(900_000, size=5000), 999_998 + labels]).ravel()
    data = sparse_table(sparse.csr_array((np.ones(10_000), slots, np.arange(0, 10_001, 2))), label=labels)
    for stage in (
        ChiSqSelector(numTopFeatures=2),
        univariate(selectionThreshold=2),
        VarianceThresholdSelector(varianceThreshold=0.1),
    ):
        assert sorted(stage.fit(data).selectedFeatures) == [999_998, 999_999]
    with pytest.raises(
        IllegalArgumentException, match=r"^Correlation: the pairs of 1,000,000 slots need [\d,.]+ GB"
    ):
        Correlation.corr(data, "features")


@pytest.mark.parametrize("width", [1100, 5000])
def test_pca_of_wide_sparse_vectors(width):
    rows = sparse.csr_array(np.maximum(np.random.default_rng(0).random((100, width)) - 0.99, 0))
    model, centred = pca(3).fit(sparse_table(rows)), rows.toarray() - rows.toarray().mean(axis=0)
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    assert_allclose(model.explainedVariance.toArray(), sizes[:3] ** 2 / np.square(centred).sum())
    assert_allclose(abs(directions[:3] @ model.pc.toArray()), np.eye(3), atol=1e-8)


@pytest.mark.parametrize(
    ("stage", "name", "values"),
    [
        (pca(), "k", [1, 3, 2]),
        (univariate(), "selectionThreshold", [1, 4]),
        (ChiSqSelector(outputCol="out"), "numTopFeatures", [2, 3]),
    ],
)
def test_a_grid_takes_one_pass_and_equals_separate_fits(monkeypatch, stage, name, values):
    data, grid = table(VALUES, label=LABELS), [{stage.getParam(name): value} for value in values]
    separate = [stage.fit(data, each).transform(data)["out"] for each in grid]
    passes, aggregate = [], LocalDataset.aggregate
    monkeypatch.setattr(LocalDataset, "aggregate", lambda *given: passes.append(1) or aggregate(*given))
    assert [model.transform(data)["out"] for _, model in stage.fitMultiple(data, grid)] == separate
    assert len(passes) == 1


def test_a_variance_equal_to_the_threshold_is_not_above_it():
    cells = np.column_stack([[0.1, 0.2, 0.3], [0.1] * 3, [0, 1, 3]])
    assert VarianceThresholdSelector().fit(table(cells, "sparse")).selectedFeatures == [0, 2]
    assert VarianceThresholdSelector(varianceThreshold=0.01).fit(table(cells)).selectedFeatures == [2]
    assert VarianceThresholdSelector().fit(table(cells[:1])).selectedFeatures == []


def fitted(stage):
    return stage.fit(table([[1, 1, 0], [1, 1, 2], [1, 1, 3]]))


def chi_square(data):
    return ChiSquareTest.test(data, "features", "label")


SOUND = table([[1, 0], [2, 1], [4, 1]], label=[0, 1, 1])
WITH_NAN = table([[1, 0], [2, NAN], [4, 1]], label=[0, 1, 1])
WITH_INFINITY = table([[1, 0], [2, INF], [4, 1]], "sparse", label=[0, 1, 1])
RAGGED = pa.concat_tables([SOUND, table([[1]], label=[0])])
CONTINUOUS = table(np.arange(30_000)[:, None] / 7, label=np.arange(30_000) % 2)


@pytest.mark.parametrize(
    ("work", "data", "message"),
    [
        (chi_square, WITH_NAN, "^ChiSquareTest: column 'features' holds NaN in slot 1"),
        (chi_square, RAGGED, "size 2 and of size 1"),
        (chi_square, SOUND[:0], "no rows"),
        (chi_square, CONTINUOUS, "'features' holds more than 10,000 distinct values in slot 0"),
        (chi_square, table(np.ones((30_000, 1)), label=np.arange(30_000)), "'label' holds more than 10,000"),
        (chi_square, table([[1], [2]], label=[0, None]), "'label' holds null"),
        (chi_square, table([[1], [2]], label=["a", "b"]), r"'label' is of type string \(such as 'a'\)"),
        (lambda d: Correlation.corr(d, "features", "kendall"), SOUND, "method is 'kendall'"),
        (lambda d: Correlation.corr(d, "features", "spearman"), WITH_NAN, "NaN in slot 1, which has no rank"),
        (lambda d: Correlation.corr(d, "features", "spearman"), SOUND[:0], "no rows"),
        (lambda d: Correlation.corr(d, "features"), SOUND[:1], "^Correlation: column 'features' has one row"),
        (lambda d: Correlation.corr(d, "label"), SOUND, "'label' is of type long.*VectorAssembler"),
        (lambda d: KolmogorovSmirnovTest.test(d, "label", "expon"), SOUND, "distName is 'expon'"),
        (lambda d: KolmogorovSmirnovTest.test(d, "label", "norm", 1), SOUND, r"parameters are \(1,\)"),
        (lambda d: KolmogorovSmirnovTest.test(d, "label", "norm", 1, 0), SOUND, "deviation above 0"),
        (lambda d: KolmogorovSmirnovTest.test(d, "x", "norm"), pa.table({"x": [1, None]}), "'x' holds null"),
        (ChiSqSelector().fit, WITH_INFINITY, "^ChiSqSelector: column 'features' holds inf in slot 1"),
        (univariate().fit, WITH_NAN, "holds NaN in slot 1"),
        (univariate(label="continuous").fit, WITH_INFINITY, "holds inf in slot 1"),
        (univariate().fit, SOUND[1:], "'label' holds only one value"),
        (univariate(label="continuous").fit, SOUND[1:], "'label' holds only one value"),
        (univariate(label="continuous").fit, table(np.eye(3), label=[1e200, 0, 1]), "'label' .* overflows"),
        (univariate().fit, SOUND[:2], "too few rows"),
        (univariate("categorical", "continuous").fit, SOUND, "no test for featureType 'categorical'"),
        (univariate(selectionThreshold=0.5).fit, SOUND, "is 0.5. For numTopFeatures, it must be a whole"),
        (univariate(selectionMode="fdr", selectionThreshold=2).fit, SOUND, "must be from 0 to 1"),
        (UnivariateFeatureSelector().fit, SOUND, "featureType is not set"),
        (VarianceThresholdSelector().fit, WITH_NAN, "holds NaN in slot 1"),
        (VarianceThresholdSelector().fit, table([[1e200], [-1e200]]), "variance overflows"),
        (
            lambda d: fitted(VarianceThresholdSelector()).transform(d),
            SOUND,
            "size 2, but slot 2 was selected",
        ),
        (pca(3).fit, SOUND, "^PCA: k is 3, but column 'features' holds vectors of size 2"),
        (pca().fit, SOUND[:1], "has one row"),
        (pca().fit, WITH_NAN, "holds NaN in slot 1"),
        (pca().fit, WITH_INFINITY, "holds inf in slot 1"),
        (lambda d: fitted(pca()).transform(d), SOUND, "size 2, where 3 is expected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(work, data, message):
    with pytest.raises(IllegalArgumentException, match=message):
        work(data)


@pytest.mark.parametrize("selected", [[0, -1], [1, 1], [0, None], [2**40]])
def test_a_damaged_selection_is_refused(tmp_path, selected):
    from pyarrow import parquet

    (model := fitted(VarianceThresholdSelector())).save(str(tmp_path / "model"))
    (part,) = (tmp_path / "model" / "data").glob("*.parquet")
    parquet.write_table(pa.table({"selectedFeatures": [selected]}), part)
    with pytest.raises(StorageError, match="cannot load"):
        type(model).load(str(tmp_path / "model"))

"""Real PySpark gives every expected value here."""

from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

from firesteel.ml.regression import GeneralizedLinearRegression, LinearRegression, LinearRegressionModel
from tests.compare import MLLIB, column
from tests.linear.support import frame, labels_of, numbers, sample

LINEAR_SUMMARY = """meanSquaredError rootMeanSquaredError meanAbsoluteError explainedVariance numInstances
    degreesOfFreedom devianceResiduals coefficientStandardErrors tValues pValues objectiveHistory"""
GENERALIZED_SUMMARY = """deviance nullDeviance dispersion rank numInstances residualDegreeOfFreedom
    residualDegreeOfFreedomNull coefficientStandardErrors tValues pValues"""


@pytest.fixture(scope="module")
def tables(spark):
    """For a family, our table and Spark's."""
    features, signal, weights = sample(rows=120)
    offsets = np.random.default_rng(5).uniform(0, 0.1, len(signal))
    labels = {
        name: labels_of(name, signal) for name in ("gaussian", "binomial", "poisson", "gamma", "tweedie")
    }
    cells = np.column_stack([weights, offsets, *labels.values()]).tolist()
    rows = [(MLLIB.Vectors.dense(x), *rest) for x, rest in zip(features, cells)]
    theirs = (
        spark.createDataFrame(rows, ["features", "weight", "offset", *labels]).coalesce(1).localCheckpoint()
    )
    return lambda name: (
        frame(features, labels[name], weights, offsets),
        theirs.withColumnRenamed(name, "label"),
    )


def assert_same_members(ours, theirs, names, tolerance):
    for name in names.split():
        assert_allclose(getattr(ours, name), getattr(theirs, name), tolerance, 1e-12, err_msg=name)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"regParam": 0.3, "weightCol": "weight"},
        {"regParam": 0.2, "standardization": False, "fitIntercept": False},
    ],
    ids=str,
)
def test_closed_forms_and_their_summaries(tables, settings):
    data, rows = tables("gaussian")
    ours, theirs = LinearRegression(**settings).fit(data), MLLIB.LinearRegression(**settings).fit(rows)
    assert_allclose(numbers(ours), numbers(theirs), rtol=1e-9)
    ratios = "" if "weightCol" in settings else " r2 r2adj"  # Spark's weighted r2 is one of the differences.
    assert_same_members(ours.summary, theirs.summary, LINEAR_SUMMARY + ratios, 1e-9)
    assert ours.summary.residuals.column_names == theirs.summary.residuals.columns
    assert_allclose(*(column(each.summary.residuals, "residuals") for each in (ours, theirs)), atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        {"regParam": 0.1, "elasticNetParam": 0.7, "weightCol": "weight"},
        {"regParam": 0.05, "elasticNetParam": 1.0, "standardization": False, "fitIntercept": False},
        {"regParam": 0.4, "elasticNetParam": 0.9, "solver": "l-bfgs", "weightCol": "weight"},
        {"regParam": 0.2, "solver": "l-bfgs", "standardization": False},
        {"regParam": 0.05, "loss": "huber", "epsilon": 1.6, "weightCol": "weight"},
        {"regParam": 0.01, "loss": "huber", "standardization": False, "fitIntercept": False},
    ],
    ids=str,
)
def test_iterative_fits_reach_a_tightly_converged_spark(tables, tmp_path, settings):
    data, rows = tables("gaussian")
    ours = LinearRegression(**settings).fit(data)
    theirs = MLLIB.LinearRegression(**settings, tol=1e-12).fit(rows)
    assert_allclose([*numbers(ours), ours.scale], [*numbers(theirs), theirs.scale], atol=1e-4)
    assert type(ours.coefficients).__name__ == type(theirs.coefficients).__name__
    assert_allclose(ours.summary.objectiveHistory[-1], theirs.summary.objectiveHistory[-1], rtol=1e-7)
    if "epsilon" in settings:
        theirs.save(str(tmp_path / "theirs")), ours.save(tmp_path / "ours")
        assert LinearRegressionModel.load(tmp_path / "theirs").scale == theirs.scale
        assert MLLIB.LinearRegressionModel.load(str(tmp_path / "ours")).scale == ours.scale


def test_pmml_is_the_document_that_spark_writes(tables, tmp_path):
    theirs = MLLIB.LinearRegression().fit(tables("gaussian")[1])
    theirs.save(str(tmp_path / "model"))
    found = []
    for name, model in {"ours": LinearRegressionModel.load(tmp_path / "model"), "theirs": theirs}.items():
        model.write().format("pmml").save(str(tmp_path / name))
        _, *parts = ElementTree.parse(tmp_path / name / "part-00000").getroot()
        found.append([(each.tag, each.attrib) for part in parts for each in part.iter()])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "settings",
    [
        {"family": "gaussian", "regParam": 0.2, "offsetCol": "offset", "weightCol": "weight"},
        {"family": "gaussian", "link": "inverse", "regParam": 0.01},
        {"family": "binomial", "regParam": 0.1, "weightCol": "weight", "offsetCol": "offset"},
        {"family": "binomial", "link": "probit", "fitIntercept": False},
        {"family": "binomial", "link": "cloglog", "regParam": 0.05},
        {"family": "poisson", "link": "sqrt", "weightCol": "weight", "regParam": 0.1},
        {"family": "gamma", "weightCol": "weight", "regParam": 0.1},
        {"family": "tweedie", "variancePower": 1.4, "linkPower": 0.0, "regParam": 0.3},
    ],
    ids=str,
)
def test_generalized_fits_and_their_summaries(tables, settings):
    data, rows = tables(settings["family"])
    ours = GeneralizedLinearRegression(**settings).fit(data)
    theirs = MLLIB.GeneralizedLinearRegression(**settings, tol=1e-8).fit(rows)
    assert_allclose(numbers(ours), numbers(theirs), atol=1e-5)
    aic = "" if settings["family"] == "tweedie" else " aic"
    assert_same_members(ours.summary, theirs.summary, GENERALIZED_SUMMARY + aic, 1e-3)
    for kind in ("deviance", "pearson", "working", "response") if "offsetCol" in settings else ("working",):
        found = [column(each.summary.residuals(kind), f"{kind}Residuals") for each in (ours, theirs)]
        assert_allclose(*found, atol=1e-4)
    if settings["family"] == "gaussian" and "link" not in settings:
        assert repr(ours.summary) == repr(theirs.summary).replace("on 114", "on 119", 1)

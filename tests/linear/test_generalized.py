"""GeneralizedLinearRegression beside its estimating equations, SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats
from sklearn.metrics import mean_tweedie_deviance

from firesteel.algorithms.linear.families import Tweedie
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, NotAvailable
from firesteel.ml.regression import GeneralizedLinearRegression
from tests.compare import column
from tests.linear.support import frame, labels_of, numbers, sample, with_ones

pytestmark = pytest.mark.filterwarnings("error")

MEANS = {
    "identity": lambda score: score,
    "log": np.exp,
    "inverse": np.reciprocal,
    "sqrt": np.square,
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda score: 1 - np.exp(-np.exp(score)),
}
MODELS = [
    *({"family": "gaussian", "link": link} for link in ("log", "inverse")),
    *({"family": "binomial", "link": link} for link in ("logit", "probit", "cloglog")),
    *({"family": "poisson", "link": link} for link in ("log", "identity", "sqrt")),
    *({"family": "gamma", "link": link} for link in ("inverse", "identity", "log")),
    *(
        {"family": "tweedie", "variancePower": p, "linkPower": q}
        for p, q in [(1.3, 0), (1.6, -0.6), (3, 0), (2.5, 0.3)]
    ),
]


def draw(settings, seed=0, rows=300):
    features, signal, weights = sample(rows, seed)
    family = "gamma" if settings.get("variancePower", 0) >= 2 else settings["family"]
    return features, labels_of(family, signal, seed), weights


def irls_step(settings, found, features, labels, weights, offsets, strength=0.0, intercept=True):
    """What one more of Spark's iterations would add to the scores, as a share of their size."""
    power = settings.get("linkPower")
    mean = MEANS[settings.get("link", "log")] if not power else lambda score: score ** (1 / power)
    scores = with_ones(features) @ found + offsets
    means, nudge = mean(scores), 1e-5 * abs(scores).mean()
    slopes = (mean(scores + nudge) - mean(scores - nudge)) / (2 * nudge)
    exponent = {"gaussian": 0, "poisson": 1, "gamma": 2}.get(
        settings["family"], settings.get("variancePower")
    )
    working = weights * slopes**2 / (means * (1 - means) if exponent is None else means**exponent)
    size = features.shape[1] + intercept
    cells, l2 = (
        with_ones(features)[:, :size],
        strength * working.sum() * (np.arange(size) < features.shape[1]),
    )
    gradient = cells.T @ (working * (labels - means) / slopes) - l2 * found[:size]
    return (
        abs(cells @ np.linalg.solve(cells.T * working @ cells + np.diag(l2), gradient)).max()
        / abs(scores).max()
    )


@pytest.mark.parametrize("settings", MODELS, ids=lambda each: " ".join(map(str, each.values())))
@pytest.mark.parametrize(("strength", "intercept"), [(0.0, True), (0.2, True), (0.0, False)])
def test_every_family_and_link_reaches_the_fixed_point(any_solver, settings, strength, intercept):
    features, labels, weights = draw(settings)
    offsets = np.random.default_rng(1).uniform(0, 0.05, len(labels))
    stage = GeneralizedLinearRegression(regParam=strength, fitIntercept=intercept, **settings)
    model = stage.setWeightCol("weight").setOffsetCol("offset").fit(frame(features, labels, weights, offsets))
    assert irls_step(settings, numbers(model), features, labels, weights, offsets, strength, intercept) < 2e-5


@given(settings=st.sampled_from(MODELS), unit=st.sampled_from([1e-6, 1.0, 1e8]), seed=st.integers(0, 1000))
def test_the_unit_of_the_label_does_not_matter(settings, unit, seed):
    features, labels, _ = draw(settings, seed)
    labels = labels if settings["family"] == "binomial" else labels * unit
    model = GeneralizedLinearRegression(**settings).fit(frame(features, labels))
    assert irls_step(settings, numbers(model), features, labels, 1.0, 0.0) < 2e-5


def test_counts_of_many_magnitudes_with_exposures():
    features, signal, _ = sample(500)
    offsets = np.random.default_rng(0).normal(0, 3, 500)
    labels = np.random.default_rng(1).poisson(np.exp(4 * features[:, 0] + signal + offsets))
    settings = {"family": "poisson"}
    model = GeneralizedLinearRegression(offsetCol="offset", **settings).fit(
        frame(features, labels, None, offsets)
    )
    assert irls_step(settings, numbers(model), features, labels, 1.0, offsets) < 1e-6
    null = np.exp(offsets) * labels.sum() / np.exp(offsets).sum()
    assert_allclose(model.summary.nullDeviance, 500 * mean_tweedie_deviance(labels, null, power=1), rtol=1e-9)


@pytest.mark.parametrize(
    ("family", "label"),
    [("poisson", 0.0), ("poisson", 3.0), ("binomial", 1.0), ("gamma", 0.2), ("gaussian", -2.0)],
)
def test_a_constant_label_is_predicted(family, label):
    rows = frame(sample()[0], np.full(200, label))
    predictions = GeneralizedLinearRegression(family=family).fit(rows).transform(rows)
    assert_allclose(column(predictions, "prediction"), label, atol=1e-9)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_separable_labels_give_a_finite_model_that_separates_them(link):
    features = sample()[0]
    rows = frame(features, labels := features[:, 0] > 0.2)
    model = GeneralizedLinearRegression(family="binomial", link=link, maxIter=50).fit(rows)
    assert_allclose(column(model.transform(rows), "prediction"), labels, atol=1e-6)


@pytest.mark.parametrize("link", ["log", "identity", "sqrt"])
def test_a_category_without_counts_is_predicted_to_have_none(link):
    codes = np.arange(300) % 3
    labels = np.random.default_rng(0).poisson(3.0 * codes)
    rows = frame(np.eye(3)[codes, :2], labels)
    model = GeneralizedLinearRegression(family="poisson", link=link).fit(rows)
    means = np.bincount(codes, labels)[codes] / 100
    assert_allclose(column(model.transform(rows), "prediction"), means, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_poisson_with_the_identity_link_finds_an_optimum_on_the_edge(seed):
    random = np.random.default_rng(seed)
    cells = with_ones(random.normal(size=(200, 3)))
    labels = random.poisson(np.exp(1.5 * cells[:, 0]))
    model = GeneralizedLinearRegression(family="poisson", link="identity").fit(frame(cells[:, :3], labels))
    expected = optimize.minimize(
        lambda found: np.mean(cells @ found - labels * np.log(np.maximum(cells @ found, 1e-12))),
        [0, 0, 0, labels.mean()],
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda found: cells @ found},
        tol=1e-14,
    )
    assert (cells @ expected.x).min() < 1e-8
    assert_allclose(numbers(model), expected.x, atol=1e-4)


@given(power=st.sampled_from([0, 1, 1.001, 1.5, 2, 3.2]), label=st.floats(1e-3, 50), mean=st.floats(1e-3, 50))
def test_tweedie_deviance_equals_scikit_learn(power, label, mean):
    labels = np.array([label, 0.0 if power < 2 else label])
    expected = mean_tweedie_deviance(labels, [mean, mean], power=power)
    assert_allclose(Tweedie(power).deviance(labels, np.full(2, mean)).mean(), expected, rtol=1e-8, atol=1e-8)


def test_rows_of_weight_zero_are_as_good_as_absent():
    features, labels, _ = draw({"family": "poisson"})
    stage, kept = GeneralizedLinearRegression(family="poisson", weightCol="weight"), np.arange(300) % 3 > 0
    features[~kept] *= 1e4
    model = stage.fit(frame(features, labels, kept * 1.0))
    means = np.exp(with_ones(features[kept]) @ numbers(model))
    assert irls_step({"family": "poisson"}, numbers(model), features[kept], labels[kept], 1.0, 0.0) < 1e-6
    assert_allclose(model.summary.aic, 12 - 2 * stats.poisson.logpmf(labels[kept], means).sum())
    assert model.summary.degreesOfFreedom == 194


def test_a_grid_equals_separate_fits():
    features, labels, _ = draw({"family": "gamma"})
    rows, stage = frame(features, labels, None, features[:, 0] / 50), GeneralizedLinearRegression()
    grid = [
        {stage.family: family, stage.regParam: strength, stage.offsetCol: offset}
        for family in ("gaussian", "poisson")
        for strength, offset in [(0.0, ""), (0.1, ""), (0.1, "offset")]
    ]
    for settings, model in zip(grid, stage.fit(rows, grid)):
        assert_array_equal(numbers(model), numbers(stage.fit(rows, settings)))


def test_more_features_than_spark_allows():
    codes = np.arange(400) % 4
    features, labels = np.eye(4, 5000)[codes], 1.0 + codes
    rows = frame(features, labels, layout="sparse")
    for family in ("gaussian", "poisson"):
        model = GeneralizedLinearRegression(family=family).fit(rows)
        assert_allclose(column(model.transform(rows), "prediction"), labels, rtol=1e-5)


def test_refusals_and_warnings():
    features, labels, _ = draw({"family": "poisson"})
    rows = frame(features, labels, None, np.where(labels > 5, np.nan, 0.0))
    for settings, message in [
        ({"family": "gamma"}, "'label' holds 0.0. Labels of the gamma family must be above 0"),
        ({"family": "binomial"}, "must be from 0 to 1"),
        ({"family": "poisson", "link": "logit"}, "link is 'logit', and the poisson family takes 'log'"),
        ({"offsetCol": "offset"}, "'offset' holds NaN"),
    ]:
        with pytest.raises(IllegalArgumentException, match=f"GeneralizedLinearRegression: .*{message}"):
            GeneralizedLinearRegression(**settings).fit(rows)
    with pytest.raises(IllegalArgumentException, match="positive score"):
        GeneralizedLinearRegression(family="gamma", fitIntercept=False).fit(
            frame(features[:, :1], labels + 1)
        )
    with pytest.warns(UserWarning, match="does not read link"):
        model = GeneralizedLinearRegression(family="tweedie", variancePower=1.5, link="log").fit(rows)
    assert "link=power(-0.5)" in repr(model)
    with pytest.raises(NotAvailable, match="no AIC"):
        _ = model.summary.aic
    with pytest.raises(IllegalArgumentException, match="Did you mean 'pearson'"):
        model.summary.residuals("person")
    with pytest.warns(ConvergenceWarning, match="Raise maxIter"):
        GeneralizedLinearRegression(family="poisson", maxIter=1).fit(
            frame(features, np.exp(5 * features[:, 0]))
        )

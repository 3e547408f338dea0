import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import weibull_min

from firesteel.algorithms.linear.costs import Work
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException
from firesteel.ml.regression import AFTSurvivalRegression
from tests.compare import MLLIB
from tests.logistic import support
from tests.margins.support import numbers, on_spark, with_columns

pytestmark = pytest.mark.filterwarnings("error::firesteel.core.errors.ConvergenceWarning")


def sample(seed=0, shape=1.5, rows=300):
    features, random = support.sample(seed=seed, rows=rows)[0], np.random.default_rng(seed)
    times = np.exp(1 + features @ [0.5, -0.03, 1, 0.1, 0, 0.3, -0.4, 0.2]) * random.weibull(shape, rows)
    ends = np.median(times) * random.exponential(3, rows)
    return features, np.minimum(times, ends), (times <= ends) * 1.0


def fit(features, times, events, layout="dense", **chosen):
    return AFTSurvivalRegression(**chosen).fit(with_columns(features, times, layout=layout, censor=events))


def point(model):
    return np.append(model.coefficients.toArray(), [model.intercept, model.scale])


def loss(found, features, times, events):
    """Minus the mean log likelihood, from SciPy's distribution."""
    law = weibull_min(1 / found[-1], scale=np.exp(features @ found[:-2] + found[-2]))
    return -np.where(events, law.logpdf(times), law.logsf(times)).mean()


def steepest_slope(model, features, times, events):
    z = (np.log(times) - np.log([model.predict(row) for row in features])) / model.scale
    errors, centred = np.exp(z) - events, features - features.mean(axis=0)
    slopes = errors @ centred / np.maximum(centred.std(axis=0), 1e-9)
    return max(*abs(slopes), abs(errors.sum()), abs(errors @ z - events.sum())) / len(z)


@pytest.mark.parametrize("intercept", [True, False])
def test_it_finds_sparks_optimum(intercept, spark):
    features, times, events = data = sample()
    chosen = {"fitIntercept": intercept, "quantileProbabilities": [0.1, 0.7]}
    frame = on_spark(spark, features, 1, label=times, censor=events)
    ours, theirs = fit(*data, **chosen), MLLIB.AFTSurvivalRegression(tol=1e-12, **chosen).fit(frame)
    np.testing.assert_allclose(point(ours), point(theirs), atol=1e-4)
    row = MLLIB.Vectors.dense(features[0])
    np.testing.assert_allclose(
        ours.predictQuantiles(row).toArray(), theirs.predictQuantiles(row).toArray(), 1e-3
    )
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 iterations"):
        early = fit(*data, maxIter=2, **chosen)
    theirs = MLLIB.AFTSurvivalRegression(maxIter=2, **chosen).fit(frame)
    assert loss(point(early), *data) <= loss(point(theirs), *data)


@given(
    st.integers(0, 999), st.sampled_from([0.3, 1.0, 30.0]), st.sampled_from([1e-9, 1.0, 1e9]), st.booleans()
)
def test_the_likelihood_is_level_at_any_shape_and_unit_of_time(seed, shape, unit, sparse):
    features, times, events = sample(seed, shape, rows=100)
    model = fit(features, times * unit, events, "sparse" if sparse else "dense")
    assert steepest_slope(model, features, times * unit, events) < 1e-5


@pytest.mark.parametrize("price", [6.0, math.inf])
def test_the_routes_of_wide_data_reach_the_same_model(price, monkeypatch, many_blocks):
    expected = point(fit(*sample()))
    monkeypatch.setattr(Work, "hessian_price", lambda *_: price)
    np.testing.assert_allclose(point(fit(*sample())), expected, atol=1e-4)


def test_outlying_times_and_large_ones_without_an_intercept():
    features, times, events = sample(rows=20_000)
    wild = np.append(times[1:], 1e200)
    assert steepest_slope(fit(features, wild, events), features, wild, events) < 1e-5
    hot = np.eye(2)[np.arange(len(times)) % 2]  # which stands in for the intercept
    free, fixed = (fit(hot, 1e9 * times, events, fitIntercept=each) for each in (True, False))
    assert (fixed.predict(hot[0]), fixed.scale) == pytest.approx((free.predict(hot[0]), free.scale), rel=1e-4)


def test_quantiles_are_the_weibull_distributions():
    features, times, events = sample()
    model = fit(features, times, events).setQuantileProbabilities([0.2, 0.9]).setQuantilesCol("q")
    scales = np.exp(features @ model.coefficients.toArray() + model.intercept)
    expected = weibull_min(1 / model.scale, scale=scales[:, None]).ppf([0.2, 0.9])
    np.testing.assert_allclose(numbers(model.transform(with_columns(features, times)), "q"), expected)
    np.testing.assert_allclose(model.predictQuantiles(features[0]).toArray(), expected[0])


def test_times_that_the_features_determine_give_a_finite_model_and_a_warning():
    x = np.linspace(0, 1, 20)[:, None]
    with pytest.warns(ConvergenceWarning, match="the scale falls to 0"):
        model = fit(x, np.exp(2 * x[:, 0] + 1), np.ones(20))
    np.testing.assert_allclose(point(model), [2, 1, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("times", "events", "message"),
    [
        ([1, 0, 2], [1, 1, 1], "'label' holds 0.0"),
        ([1, np.inf, 2], [1, 1, 1], "'label' holds inf"),
        ([1, 3, 2], [1, 0.5, 1], "'censor' holds 0.5"),
        ([1, 3, 2], [1, np.nan, 1], "'censor' holds NaN"),
        ([1, 3, 2], [0, 0, 0], "no event was seen"),
        ([2, 2, 2], [1, 1, 0], "a single time"),
    ],
)
def test_bad_input(times, events, message):
    with pytest.raises(IllegalArgumentException, match=f"AFTSurvivalRegression: .*{message}"):
        fit([[0.0], [1.0], [3.0]], times, events)

"""The scikit-learn adapter, against scikit-learn's own estimators."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn import linear_model, preprocessing, svm
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import make_blobs, make_classification, make_regression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from firesteel.integrations.sklearn import asSklearn
from firesteel.ml import Pipeline, feature
from firesteel.ml.classification import LinearSVC, LogisticRegression, RandomForestClassifier
from firesteel.ml.clustering import KMeans
from firesteel.ml.regression import LinearRegression
from tests.serving.shop import orders, pipeline

X, Y = make_classification(
    300, 6, n_informative=4, n_redundant=0, n_classes=3, weights=[0.2, 0.5], random_state=0
)
NAMES = np.array(["ash", "birch", "cedar"])[Y]
PLAIN = linear_model.LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_matrix])
@pytest.mark.parametrize("indexed", [False, True])
def test_probabilities_follow_the_order_of_the_classes(form, indexed):
    indexer = [feature.StringIndexer(inputCol="tree", outputCol="label")] * indexed
    scaler = feature.StandardScaler(inputCol="raw", outputCol="features")
    ours = asSklearn(Pipeline(stages=[scaler, *indexer, LogisticRegression(tol=1e-12)]))
    assert is_classifier(ours)
    found, expected = (
        cross_val_predict(each, form(X), NAMES, method="predict_proba") for each in (ours, PLAIN)
    )
    assert found == pytest.approx(expected, abs=1e-4)
    assert list(ours.fit(form(X), NAMES).predict(form(X))) == list(clone(PLAIN).fit(X, NAMES).predict(X))


@pytest.mark.parametrize("form", [lambda table: table, pl.from_pandas])
def test_a_table_is_scored_as_by_the_same_steps_in_scikit_learn(form):
    table = orders()
    ours = asSklearn(pipeline()).set_params(logisticregression__regParam=0.0)
    encoded = np.c_[preprocessing.OneHotEncoder(drop="first").fit_transform(table[["city", "zip"]]).toarray()]
    expected = cross_val_score(
        PLAIN, np.c_[encoded, table[["items", "price"]]], table.label, scoring="roc_auc"
    )
    found = cross_val_score(ours, form(table.drop(columns="label")), table.label, scoring="roc_auc")
    assert found == pytest.approx(expected, abs=1e-9)


def test_a_grid_search_sets_parameters_and_leaves_the_stages_alone():
    X, y = make_regression(100, 4, noise=5, random_state=0)
    ours = asSklearn(stage := LinearRegression())
    search = GridSearchCV(ours, {"linearregression__regParam": [500.0, 0.0]}).fit(X, y)
    assert is_regressor(ours) and not stage.isSet("regParam")
    assert search.best_params_ == {"linearregression__regParam": 0.0}
    assert search.best_score_ == pytest.approx(cross_val_score(linear_model.LinearRegression(), X, y).mean())
    assert pickle.loads(pickle.dumps(search)).predict(X) == pytest.approx(search.predict(X))
    with pytest.raises(ValueError, match="Did you mean 'linearregression__regParam'"):
        ours.set_params(linearregression__regparm=1)


def test_weights_are_honoured():
    X, y = make_regression(50, 3, noise=20, random_state=1)
    weights = np.random.default_rng(0).exponential(size=50)
    expected = linear_model.LinearRegression().fit(X, y, weights).predict(X)
    assert asSklearn(LinearRegression()).fit(X, y, weights).predict(X) == pytest.approx(expected)


def test_only_margins_that_rank_rows_are_offered():
    assert not hasattr(asSklearn(RandomForestClassifier()), "decision_function")
    ours = asSklearn(LinearSVC(regParam=0.01)).fit(X, NAMES == "ash")
    theirs = svm.LinearSVC(loss="hinge", max_iter=100_000).fit(X, NAMES == "ash")
    assert not hasattr(ours, "predict_proba")
    assert list(ours.decision_function(X) > 0) == list(ours.predict(X))
    assert np.corrcoef(ours.decision_function(X), theirs.decision_function(X))[0, 1] > 0.95


def test_a_clusterer_and_a_transformer_work_in_a_pipeline():
    X, blobs = make_blobs(200, centers=3, cluster_std=0.3, random_state=0)
    scaler = asSklearn(feature.MinMaxScaler(inputCol="raw", outputCol="scaled"))
    assert scaler.fit(X).transform(X) == pytest.approx(preprocessing.minmax_scale(X))
    assert adjusted_rand_score(blobs, make_pipeline(scaler, asSklearn(KMeans(k=3))).fit_predict(X)) == 1


def test_fit_transform_does_not_leak_the_target():
    table = orders(1000)
    encoder = asSklearn(feature.TargetEncoder(inputCol="id", outputCol="mean"))
    encoded = encoder.fit_transform(table[["id"]], table.label)
    assert roc_auc_score(table.label, encoded[:, 0]) < 0.6  # Each id occurs once, so it tells nothing.


def test_a_dropped_row_and_a_fitted_model_are_refused():
    table = orders()
    ours = asSklearn(pipeline()).fit(table, table.label)
    with pytest.raises(ValueError, match="drops row 3 of X"):
        ours.predict(table.assign(price=table.price.mask(table.index == 3)))
    with pytest.raises(ValueError, match="PipelineModel, which cannot be fitted"):
        asSklearn(ours.model_)
    with pytest.raises(ValueError, match="StringIndexer reads columns by name"):
        ours.fit(X, Y)

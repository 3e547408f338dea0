"""A pipeline as an estimator of scikit-learn's."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, RegressorMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, shown, suggestion
from firesteel.core.groups.sparse import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.schema import is_vector
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml.inspection.parts import named_by, parts_of
from firesteel.ml.pipeline.running import is_estimator
from firesteel.serving import SKIPPED, load

_WEIGHT = "sample_weight"
_OUTPUTS = "outputCol", "outputCols", "featuresCol"
_WIDEST_ARRAY = 1000


def asSklearn(estimator: Any) -> "Adapter":
    """A classifier, a regressor, a clusterer or a transformer, according to the last stage that predicts."""
    if not is_estimator(estimator):
        raise IllegalArgumentException(
            f"got a {type(estimator).__name__}, which cannot be fitted. Pass a Pipeline or another estimator."
        )
    if (learner := _learner(estimator)) is None:
        return Transformer(estimator)
    if not learner.hasParam("labelCol"):
        return Clusterer(estimator)
    return Classifier(estimator) if learner.hasParam("rawPredictionCol") else Regressor(estimator)


def _stages(stage: Any) -> Iterator[Any]:
    if stage.hasParam("stages"):
        for inner in stage.getStages():
            yield from _stages(inner)
    else:
        yield from _stages(stage.getEstimator()) if stage.hasParam("estimatorParamMaps") else [stage]


def _learner(estimator: Any) -> Any:
    return next((stage for stage in [*_stages(estimator)][::-1] if stage.hasParam("predictionCol")), None)


class Adapter(BaseEstimator):
    """After `fit`, `model_` is Firesteel's model. A stage's parameter is `logisticregression__regParam`."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.estimator.copy())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _params(self) -> dict[str, tuple[Any, Any]]:
        stages = list(_stages(self.estimator))
        kinds, found = Counter(type(stage) for stage in stages), dict[str, tuple[Any, Any]]()
        for place, stage in enumerate(stages):
            number = sum(type(each) is type(stage) for each in stages[: place + 1])
            name = type(stage).__name__.lower() + (f"-{number}" if kinds[type(stage)] > 1 else "")
            found |= {f"{name}__{param.name}": (stage, param) for param in stage.params}
        return found

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        inner = self._params().items() if deep else ()
        values = {name: s.getOrDefault(param) if s.isDefined(param) else None for name, (s, param) in inner}
        return {"estimator": self.estimator, **values}

    def set_params(self, **values: Any) -> Self:
        """It changes a copy, since the caller may hold the stages too."""
        self.estimator = values.pop("estimator", self.estimator)
        self.estimator = self.estimator.copy() if values else self.estimator
        params = self._params()
        for name, value in values.items():
            if name not in params:
                raise IllegalArgumentException(
                    f"there is no parameter {shown(name)}. {suggestion(name, params)}"
                )
            stage, param = params[name]
            if value is None:
                stage.clear(param)
            else:
                stage.set(param, value)
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        estimator, table = self._training(X, y, sample_weight)
        self.model_ = estimator.fit(table)
        return self

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, pa.Table]:
        check_consistent_length(X, y, sample_weight)
        table, estimator = self._table(X, reset=True), self.estimator.copy()
        added = {label: self._targets(y)} if (label := self._label()) and y is not None else {}
        if sample_weight is not None:
            weighed = _learner(estimator)
            if not (weighed and weighed.hasParam("weightCol")):
                raise IllegalArgumentException(
                    "the last stage has no weightCol, so it takes no sample_weight."
                )
            added[weighed.setWeightCol(_WEIGHT).getWeightCol()] = np.asarray(sample_weight, float)
        for name, values in added.items():
            others = [each for each in table.column_names if each.lower() != name.lower()]
            table = table.select(others).append_column(name, pa.array(values))
        return estimator, table

    def _targets(self, y: Any) -> Array:
        return column_or_1d(y, dtype=np.float64, warn=True)

    def _label(self) -> str | None:
        """The column in which the pipeline expects its label, before any stage has indexed it."""
        stages = list(_stages(self.estimator))
        name = next((name for stage in stages[::-1] for name in named_by(stage, "labelCol")), None)
        for stage in stages[::-1]:
            if name and type(stage).__name__ == "StringIndexer":
                name = dict(zip(*_pairs(stage))).get(name, name)
            elif type(stage).__name__ == "RFormula" and stage.getLabelCol() == name:
                name = stage.getFormula().partition("~")[0].strip(" `")
        return name

    def _table(self, X: Any, reset: bool = False) -> pa.Table:
        """A table keeps its columns. An array is the vector that the first stage reads."""
        if hasattr(X, "columns"):
            if reset:
                validate_data(self, X, skip_check_array=True)
            return pa.Table.from_pandas(X, preserve_index=False) if hasattr(X, "iloc") else pa.table(X)
        X = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
        )
        first = next(_stages(self.estimator))
        if not (names := named_by(first, "inputCol", "featuresCol")):
            raise IllegalArgumentException(
                f"{type(first).__name__} reads columns by name, and X has none. Pass a DataFrame."
            )
        return pa.table({names[0]: matrix_to_arrow(_matrix(X))})

    def _output(self, *params: str) -> str:
        check_is_fitted(self)
        stages = parts_of(self.model_).stages
        return next(name for stage in stages[::-1] for name in named_by(stage, *params)[-1:])

    def _column(self, X: Any, *params: str) -> Any:
        name, table = self._output(*params), self._table(X)
        scored = load(self.model_, [name], schema=table).score(table)
        if SKIPPED in scored.column_names and (rows := np.flatnonzero(scored[SKIPPED])).size:
            raise _dropped(f"row {rows[0]}")
        return _values(scored, name)


def _dropped(rows: str) -> IllegalArgumentException:
    return IllegalArgumentException(
        f"the pipeline drops {rows} of X, but scikit-learn needs a result for each row. "
        "Set handleInvalid='keep', or filter the rows first."
    )


def _values(table: pa.Table, name: str) -> Any:
    values = table[name].combine_chunks()
    return matrix_from_arrow(values, name) if is_vector(values.type) else values.to_numpy(False).copy()


def _pairs(stage: Any) -> tuple[list[str], list[str]]:
    inputs = named_by(stage, "inputCol", "inputCols")
    return named_by(stage, "outputCols") or named_by(stage, "outputCol"), inputs


def _matrix(X: Any) -> Matrix:
    if not sparse.issparse(X):
        return Matrix.from_dense(X)
    (X := X.copy()).sum_duplicates()
    cells = Sparse(X.indptr.astype(np.int64), X.indices.astype(np.int32), X.data, X.shape[1])
    return Matrix(X.shape[0], (cells,), layout="sparse")


class Classifier(ClassifierMixin, Adapter):
    def _targets(self, y: Any) -> Array:
        check_classification_targets(y := column_or_1d(y, warn=True))
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes.astype(np.float64)

    def _codes(self) -> Array:
        """The place in `classes_` of each of the model's classes. An indexer has an order of its own."""
        parts = parts_of(self.model_)
        for stage in (each for each in parts.before if type(each).__name__ == "StringIndexerModel"):
            if labels := dict(zip(_pairs(stage)[0], stage.labelsArray)).get(parts.learner.getLabelCol()):
                return np.array(labels, float).astype(int)
        return np.arange(len(self.classes_))

    def _by_class(self, X: Any, param: str) -> Array:
        scores, codes = self._column(X, param).to_dense(), self._codes()
        ordered, count = np.zeros((len(scores), len(self.classes_))), min(len(codes), scores.shape[1])
        ordered[:, codes[:count]] = scores[:, :count]
        return ordered

    def predict(self, X: Any) -> Array:
        predicted = self._column(X, "predictionCol").astype(int)
        return self.classes_[self._codes()[predicted]]

    @available_if(lambda self: _learner(self.estimator).hasParam("probabilityCol"))
    def predict_proba(self, X: Any) -> Array:
        return self._by_class(X, "probabilityCol")

    # scikit-learn ranks by this if it can, and the raw scores of trees and naive Bayes do not rank rows.
    @available_if(lambda self: not _learner(self.estimator).hasParam("probabilityCol"))
    def decision_function(self, X: Any) -> Array:
        scores = self._by_class(X, "rawPredictionCol")
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores


class Regressor(RegressorMixin, Adapter):
    def predict(self, X: Any) -> Array:
        return self._column(X, "predictionCol")


class Clusterer(ClusterMixin, Adapter):
    def predict(self, X: Any) -> Array:
        return self._column(X, "predictionCol")

    def fit_predict(self, X: Any, y: Any = None, **arguments: Any) -> Array:
        return self.fit(X, **arguments).predict(X)


class Transformer(TransformerMixin, Adapter):
    def _targets(self, y: Any) -> Array:
        y = column_or_1d(y, warn=True)
        return (y if y.dtype.kind in "biuf" else np.unique(y, return_inverse=True)[1]).astype(np.float64)

    def transform(self, X: Any) -> Any:
        return _features(self._column(X, *_OUTPUTS))

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """A target encoder gives its training rows other values than `transform` would, so as not to leak."""
        estimator, table = self._training(X, y, sample_weight)
        self.model_, made = estimator.fitTransform(table)
        if len(made) < len(table):
            raise _dropped(f"{len(table) - len(made):,} rows")
        return _features(_values(made, self._output(*_OUTPUTS)))


def _features(values: Matrix | Array) -> Any:
    """The width alone decides the form, so that it is the same for all rows."""
    if not isinstance(values, Matrix):
        return values[:, None]
    if values.width <= _WIDEST_ARRAY:
        return values.to_dense()
    return sparse.csr_matrix(values.to_sparse().entries[::-1], (len(values), values.width))

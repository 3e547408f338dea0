"""From a frame's columns to the checked outcomes that each kind of metric reads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from firesteel.algorithms.bayes.scoring import probabilities
from firesteel.algorithms.metrics.matches import Lists
from firesteel.algorithms.metrics.outcomes import Outcomes, ratio
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import EmptyData, IllegalArgumentException, UndefinedMetric, shown
from firesteel.core.schema import Field, Schema, is_vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.evaluation.list_columns import holds_lists, read_lists
from firesteel.ml.predictor import IN_LOGS, RANK_BY

_DROP = "Drop or fill those rows."


def scores(frame: Frame, score_col: str, label_col: str, weight_col: str | None) -> Dataset[Outcomes]:
    """A score that ranks the rows, beside a label that is 1 for the positive ones."""
    field = _ranking_field(frame.schema, score_col)

    def read(block: Block, label: str) -> tuple[Array, Array]:
        labels = block.numbers(label)
        if not (good := (labels == 0) | (np.abs(labels) == 1)).all():
            fix = "Labels must be 1 and 0 (or -1). For more classes, use MulticlassClassificationEvaluator."
            columns.refuse_value(block, label, ~good, _DROP if np.isnan(labels[good.argmin()]) else fix)
        return _read_scores(block, field), labels

    return _outcomes(frame, field, label_col, weight_col, read)


def classes(frame: Frame, prediction_col: str, label_col: str, weight_col: str | None) -> Dataset[Outcomes]:
    """A predicted class beside the true one. Any finite number may name a class."""
    field = columns.number_field(frame.schema, prediction_col)

    def read(block: Block, label: str) -> tuple[Array, Array]:
        return read_classes(block, field.name), columns.read_labels(block, label)

    return _outcomes(frame, field, label_col, weight_col, read)


def likelihoods(
    frame: Frame, probability_col: str, label_col: str, weight_col: str | None
) -> Dataset[Outcomes]:
    """The probability that each row's true class was given."""
    field = _probability_field(frame.schema, probability_col)

    def read(block: Block, label: str) -> tuple[Array, Array]:
        starts, items = _read_probabilities(block, field)
        labels = _known_classes(block, label, np.diff(starts), field)
        chosen = items.take(starts[:-1] + labels.astype(np.intp))
        if not (good := (chosen >= 0) & (chosen <= 1 + 1e-6)).all():  # Float32 sums may pass 1.
            raise IllegalArgumentException(
                f"column {shown(field.name)} holds {shown(chosen[good.argmin()])}. "
                "Set probabilityCol to a column of probabilities, from 0 to 1."
            )
        return chosen, labels

    return _outcomes(frame, field, label_col, weight_col, read)


def numbers(frame: Frame, prediction_col: str, label_col: str, weight_col: str | None) -> Dataset[Outcomes]:
    """A predicted number beside the true one. A prediction may be NaN, but not null."""
    field = columns.number_field(frame.schema, prediction_col)

    def read(block: Block, label: str) -> tuple[Array, Array]:
        if (nulls := block.nulls(field.name)) is not None:
            columns.refuse_value(block, field.name, nulls, _DROP)
        return block.numbers(field.name), columns.read_labels(block, label)

    return _outcomes(frame, field, label_col, weight_col, read)


def counted_rows(block: Block, weight: str | None) -> tuple[Block, Array | None]:
    """The rows whose weight is above 0, and their weights."""
    weights = columns.read_weights(block, weight)
    if weights is None or (counted := weights > 0).all():
        return block, weights
    return block.filter(counted), weights[counted]


def read_classes(block: Block, name: str) -> Array:
    values = block.numbers(name)
    if not (good := np.isfinite(values)).all():
        columns.refuse_value(block, name, ~good, _DROP)
    return values


def defined_area(area: float, metric: str, label_col: str) -> float:
    """Spark answers 0 or 1 where an area does not exist, and a search would rank models by that."""
    if np.isnan(area):
        lacks = "only one class" if metric == "areaUnderROC" else "no 1"
        raise UndefinedMetric(
            f"column {shown(label_col)} holds {lacks}, so {metric} is undefined. "
            "Evaluate on rows of both classes; in a search, use fewer folds."
        )
    return area


@contextmanager
def explain_no_rows(weight_col: str | None) -> Iterator[None]:
    """Rows of weight 0 are dropped, so a metric cannot tell them from no rows at all."""
    try:
        yield
    except EmptyData:
        if weight_col is None:
            raise
        raise EmptyData(
            f"no row has a weight above 0 in column {shown(weight_col)}. Check the weights and any filters."
        ) from None


def _outcomes(
    frame: Frame,
    field: Field,
    label_col: str,
    weight_col: str | None,
    read: Callable[[Block, str], tuple[Array, Array]],
) -> Dataset[Outcomes]:
    label = columns.number_field(frame.schema, label_col).name
    weight = columns.number_field(frame.schema, weight_col).name if weight_col else None

    def outcomes(block: Block) -> Outcomes | None:
        block, weights = counted_rows(block, weight)
        return Outcomes(*read(block, label), weights) if len(block) else None

    return frame.dataset(dict.fromkeys(filter(None, (field.name, label, weight)))).map(outcomes)


def _probability_field(schema: Schema, name: str) -> Field:
    if not (is_vector((field := schema[name]).type) or holds_lists(field)):
        raise columns.WrongType(field, "a vector", "Set probabilityCol to a classifier's probability column.")
    return field


def _read_probabilities(block: Block, field: Field) -> Lists:
    if not is_vector(field.type):
        return read_lists(block, field.name)
    table = block.matrix(field.name).to_dense()
    return Lists(np.arange(len(table) + 1) * table.shape[1], table.ravel())


def _known_classes(block: Block, label: str, sizes: Array, probabilities: Field) -> Array:
    labels = columns.read_labels(block, label)
    if (known := columns.is_index(labels, sizes)).all():
        return labels
    if not (is_class := columns.is_index(labels, columns.MAX_CLASSES)).all():
        columns.refuse_value(block, label, ~is_class, "Labels must be class indices: use StringIndexer.")
    raise UndefinedMetric(
        f"column {shown(label)} holds {shown(labels[known.argmin()])}, a class that the model never saw: "
        f"column {shown(probabilities.name)} covers only the classes below {sizes[known.argmin()]}. "
        "Train on rows of every class, or drop those rows."
    )


def _ranking_field(schema: Schema, name: str) -> Field:
    field = schema[name]
    if not is_vector(field.type):
        return columns.number_field(schema, name)
    better = field.notes.get(RANK_BY)
    return schema[better] if better and better in schema and is_vector(schema[better].type) else field


def _read_scores(block: Block, field: Field) -> Array:
    if not is_vector(field.type):
        values = block.numbers(field.name)
        if (bad := np.isnan(values)).any():
            columns.refuse_value(block, field.name, bad, f"Such a score has no rank. {_DROP}")
        return values
    table, name = block.matrix(field.name).to_dense(), shown(field.name)
    if table.shape[1] < 2:
        raise UndefinedMetric(
            f"column {name} holds vectors of size {table.shape[1]}, with no score for class 1. "
            "Train the model on rows of both classes."
        )
    if IN_LOGS in field.notes:
        values = probabilities(table)[:, 1].copy()
    else:
        values = _shares(table, name) if RANK_BY in field.notes else np.ascontiguousarray(table[:, 1])
    if np.isnan(values).any():
        raise IllegalArgumentException(f"column {name} holds NaN. Such a score has no rank. {_DROP}")
    return values


def _shares(votes: Array, name: str) -> Array:
    """Class 1's probability, from a tree's raw counts."""
    if (lowest := votes.min()) < 0:
        raise IllegalArgumentException(
            f"column {name} holds {shown(lowest)}, and does not rank rows. Keep the probability column."
        )
    return ratio(votes[:, 1], votes.sum(axis=1), 0.0)

"""A model's mean prediction, as one input takes each of several values in every row."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block, Values
from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field, is_number, is_vector
from firesteel.core.spark_schema import type_name
from firesteel.engine import Frame, open_frame
from firesteel.ml import columns
from firesteel.ml.inspection.features import features_of, traced_inputs
from firesteel.ml.inspection.parts import Parts, named_by, parts_of
from firesteel.ml.inspection.trials import Input, Trials
from firesteel.ml.param.arguments import check_count
from firesteel.ml.table import Table
from firesteel.sql.tables import to_python

_WEIGHTS = "firesteel_unchanged_weights"
_BYTES = 1 << 22  # of rows that go through the model together


def partialDependence(
    model: Any,
    frame: Any,
    col: str,
    *,
    values: Sequence[Any] | None = None,
    numPoints: int = 20,
    numRows: int = 10_000,
    seed: int = 0,
) -> Table:
    """The mean prediction, or each class's mean probability, if every row had each value in `col`.

    Unless `values` are given, it takes up to `numPoints` that occur: quantiles of numbers and dates, or the
    commonest texts. The mean is over a random sample of at most `numRows` rows, brought to the driver.
    """
    with blame("partialDependence"):
        check_count("numPoints", numPoints, 2)
        parts, frame = parts_of(model), open_frame(frame)
        weights = named_by(parts.needed_learner(), "weightCol")
        varied, classes = _input(parts, frame, col)
        trials = Trials.of(parts, frame, (), [varied.column, *weights], numRows, seed)
        rows, field = trials.rows, trials.schema[varied.column]
        if varied.slots is not None:
            field = Field(varied.name, pa.float64())
        grid = (
            _grid(_seen(varied, rows, field), field, numPoints) if values is None else _given(values, field)
        )
        if weights := [trials.schema[name].name for name in weights if name in trials.schema]:
            trials = trials.with_copy(weights[0], _WEIGHTS)
        output, names = _output(parts, classes)
        means = _means(trials, varied, grid, partial(_sums, output, weights, len(names)))
    heading = f"{varied.name} (value)" if varied.name in names else varied.name
    return Table({heading: to_python(grid), **dict(zip(names, means.T))})


def _means(trials: Trials, varied: Input, grid: pa.Array, sums: Callable[[Frame, Array], Array]) -> Array:
    """Where that changes nothing, copies of the rows go through the model together, one for each value."""
    size = len(trials.rows)
    together = min(max(_BYTES // trials.rows.nbytes, 1), len(grid)) if trials.is_fused else 1
    copies = trials.rows.take(np.tile(np.arange(size), together))

    def measure(start: int) -> Array:
        some = grid.slice(start, together)
        places = np.repeat(np.arange(len(some), dtype=np.int32), size)
        rows = copies if len(some) == together else copies.take(np.arange(len(places)))
        rows = Block(rows.columns, np.arange(len(places), dtype=np.uint64))
        ends = np.arange(1, len(some), dtype=np.uint64) * np.uint64(size)
        return sums(trials.scored(varied.replaced(rows, _spread_out(some, places, varied))), ends)

    totals = np.concatenate(trials.each(measure, range(0, len(grid), together), len(copies)))
    if not totals[:, -1].all():
        value = to_python(grid)[totals[:, -1].argmin()]
        raise IllegalArgumentException(
            f"no row with a weight is left when {shown(varied.name)} is {shown(value)}. "
            "Give values that the model does not skip, and rows whose weights are not all zero."
        )
    return totals[:, :-1] / totals[:, -1:]


def _input(parts: Parts, frame: Frame, name: str) -> tuple[Input, list[str]]:
    """What to vary, and the names of the classes."""
    if not isinstance(name, str):
        raise IllegalArgumentException(f"col is {shown(name)}. Give the name of one column.")
    if not named_by(parts.learner, "featuresCol"):
        return Input(frame.schema[name].name, frame.schema[name].name), []
    features, schema = features_of(parts, frame), frame.schema
    classes = features.class_names(getattr(parts.learner, "numClasses", 0))
    found = {each: Input(each, each) for each in ([] if traced_inputs(parts, frame)[1] else schema.names)}
    for column, traced in features.inputs.items():
        if column in schema and is_vector(schema[column].type):
            # An indicator cannot change without its fellows.
            lone = ((slot, each) for slot, each in enumerate(traced.names) if "=" not in each)
            found |= {each: Input(each, column, np.array([slot])) for slot, each in lone}
        elif column in schema:
            found[column] = Input(column, column)
    found |= {
        schema[n].name: Input(n, schema[n].name) for n in named_by(parts.learner, "offsetCol") if n in schema
    }
    if varied := found.get(name) or found.get(schema[name].name if name in schema else name):
        return varied, classes
    if name in features.inputs:
        schema[name]  # The model needs it, so the fault is the frame's.
    raise IllegalArgumentException(
        f"{shown(name)} is not an input of the model that can vary by itself. {suggestion(name, found)}"
    )


def _seen(varied: Input, rows: Block, field: Field) -> pa.Array:
    values = varied.values(rows)
    seen = pa.array(values.to_dense()[:, 0]) if isinstance(values, Matrix) else rows.arrow(field)
    return seen.filter(~seen.is_null(nan_is_null=True).to_numpy(zero_copy_only=False))


def _grid(seen: pa.Array, field: Field, count: int) -> pa.Array:
    if pa.types.is_nested(field.type) or not len(seen):
        held = f"is of type {type_name(field.type)}" if len(seen) else "holds only nulls"
        raise IllegalArgumentException(
            f"column {shown(field.name)} {held}. Give the values to try, in values=."
        )
    if not (is_number(field.type) or pa.types.is_temporal(field.type)):
        counted = seen.sort().value_counts()
        return counted.field(0).take(np.argsort(-counted.field(1).to_numpy(), kind="stable")[:count])
    ordered = (
        pa.array(np.sort(seen.to_numpy())) if pa.types.is_floating(seen.type) else seen.sort()
    )  # for speed
    quantiles = ordered.take(((np.arange(count) + 0.5) * len(ordered) / count).astype(np.int64)).unique()
    return distinct if len(distinct := _runs(ordered, count)) <= count else quantiles


def _runs(ordered: pa.Array, count: int) -> pa.Array:
    """The distinct values or, as soon as that shows, some that are more than `count`."""
    some = ordered.slice(0, 50 * count).unique()
    return some if len(some) > count else ordered.unique()


def _given(values: Sequence[Any], field: Field) -> pa.Array:
    try:
        given = pa.array([] if isinstance(values, str) else list(values))
        if len(given) and (given.type == pa.string()) <= (not is_number(field.type)):
            return given.cast(field.type)
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    raise IllegalArgumentException(
        f"values is {shown(values)}. Give a list of values that column {shown(field.name)}, "
        f"of type {type_name(field.type)}, can hold."
    )


def _spread_out(values: pa.Array, places: Array, varied: Input) -> Values:
    if varied.slots is not None:
        return Matrix.from_dense(values.to_numpy(zero_copy_only=False).take(places)[:, None])
    if values.type == pa.string() and not values.null_count:
        return pa.DictionaryArray.from_arrays(places, values, safe=False)
    return values.take(pa.array(places))


def _output(parts: Parts, classes: list[str]) -> tuple[str, list[str]]:
    """The column to average, and a heading for each of its numbers."""
    learner = parts.learner
    groups = classes or [f"cluster {index}" for index in range(getattr(learner, "_clusters", 0))]
    for param, heading in (("probabilityCol", "P"), ("rawPredictionCol", "score")):
        if groups and (names := [n for stage in (learner, *parts.after) for n in named_by(stage, param)]):
            return names[0], [f"{heading}({group})" for group in groups]
    if not (names := named_by(learner, "predictionCol")) or hasattr(learner, "associationRules"):
        raise IllegalArgumentException(f"{type(learner).__name__} predicts no number to average.")
    return names[0], [f"share({group})" for group in groups] or ["prediction"]


def _sums(output: str, weights: list[str], width: int, scored: Frame, ends: Array) -> Array:
    """For each copy of the rows, the weighted sums of the output and then of 1. Keys tell copies apart."""
    field = scored.schema[output]
    held = [name for name in (_WEIGHTS, *weights) if name in scored.schema][:1]

    def summarise(block: Block) -> Array:
        masses = columns.read_weights(block, held[0]) if held else None
        masses = np.ones(len(block)) if masses is None else masses
        if is_vector(field.type):
            cells = block.matrix(field.name).to_dense()[:, :width]  # A model of one class may score two.
        else:
            cells = block.numbers(field.name)[:, None]
            cells = cells == np.arange(width) if width > 1 else cells
        cuts = [0, *np.searchsorted(block.keys, ends), len(block)]
        return np.array([[*masses[a:b] @ cells[a:b], masses[a:b].sum()] for a, b in pairwise(cuts)])

    return sum(
        scored.dataset([field.name, *held]).map(summarise).collect(), np.zeros((len(ends) + 1, width + 1))
    )

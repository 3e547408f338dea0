"""Whether one model is really better than another, on one holdout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms import jackknife
from firesteel.core.arrays import Array
from firesteel.core.block import Block, blocks_to_table
from firesteel.core.dataset import Dataset
from firesteel.core.errors import EmptyData, IllegalArgumentException, blame, shown
from firesteel.core.random import uniform
from firesteel.core.schema import Schema
from firesteel.core.threads import one_blas_thread, parallel_map
from firesteel.engine import Frame, open_frame
from firesteel.ml import columns
from firesteel.ml.inspection.compared import Comparison
from firesteel.ml.inspection.pairing import ROW_ID, Blocks, Pair, numbered, paired
from firesteel.ml.inspection.parts import Parts, named_by, parts_of
from firesteel.ml.inspection.trials import Held, as_block, check_evaluator
from firesteel.ml.param import Rule, TypeConverters
from firesteel.ml.param.arguments import argument, check_count
from firesteel.ml.pipeline.running import apply_stages, check_stages, is_ours, measure
from firesteel.ml.predictor import RANK_BY

_CONFIDENCE = Rule("above 0 and below 1", lambda level: 0 < level < 1)


@dataclass(frozen=True)
class _Side:
    """What is kept of one model's output."""

    schema: Schema
    prediction: str | None  # None if its values mean nothing to the other model, as with clusters
    classifies: bool
    classes: Sequence[str] | None
    weight: str | None

    @staticmethod
    def of(parts: Parts, scored: Frame, evaluator: Any) -> "_Side":
        learner, schema = parts.needed_learner(), scored.schema
        check_stages([evaluator], scored)

        def present(stage: Any, param: str) -> str | None:
            return next((schema[name].name for name in named_by(stage, param) if name in schema), None)

        prediction = None if learner.hasParam("k") else present(learner, "predictionCol")
        read = evaluator._reads() if is_ours(evaluator) else schema.names
        wanted = [name for name in read if name in schema and name != ROW_ID.name]
        wanted += [name for each in wanted if (name := schema[each].notes.get(RANK_BY)) and name in schema]
        fields = {field.name: field for field in map(schema.__getitem__, filter(None, [*wanted, prediction]))}
        label = (name := present(learner, "labelCol")) and schema[name].attribute
        classifies, classes = learner.hasParam("rawPredictionCol"), label.values if label else None
        return _Side(
            Schema(fields.values()), prediction, classifies, classes, present(evaluator, "weightCol")
        )


def compareModels(
    a: Any,
    b: Any,
    frame: Any,
    evaluator: Any,
    *,
    confidence: float = 0.95,
    numRows: int = 200_000,
    seed: int = 0,
) -> Comparison:
    """Both models' scores on the rows that neither skips, and a paired interval for the difference.

    The interval's width is worked out on a sample of about `numRows` rows, which is brought to the driver.
    """
    with blame("compareModels"):
        confidence = argument("confidence", confidence, TypeConverters.toFloat, _CONFIDENCE)
        check_count("numRows", numRows, 1000)
        check_evaluator(evaluator)
        both, frame = [parts_of(a), parts_of(b)], numbered(open_frame(frame))
        scored = [apply_stages(parts.stages, frame) for parts in both]
        sides = [_Side.of(parts, each, evaluator) for parts, each in zip(both, scored)]
        metric, gaps = next(iter(named_by(evaluator, "metricName")), "score"), _gap_reader(*sides)
        _check_comparable(metric, *sides)
        rows = frame.dataset([]).aggregate(len, int.__add__)
        if rows > numRows and not is_ours(evaluator):
            raise IllegalArgumentException(
                f"{type(evaluator).__name__} needs all {rows:,} rows on the driver. "
                "Raise numRows, or use one of Firesteel's evaluators."
            )
        with paired(scored, [side.schema for side in sides], rows).persist() as pairs:
            sums, samples = pairs.aggregate(partial(_survey, sides, gaps, numRows / rows, seed), _merge)
            by_a, by_b, common, weight, gap = sums.tolist()
            if not common:
                raise EmptyData("no row is scored by both models. Check what they skip, with checkData.")
            sample = [
                as_block(pa.concat_tables(tables), side.schema.fields)
                for tables, side in zip(zip(*samples), sides)
            ]
            held = partial(_score_held, evaluator, frame)
            scores = [
                _score(evaluator, pairs, place, side) if rows > numRows else held(side, sample[place])
                for place, side in enumerate(sides)
            ]
        for name, score in zip("ab", scores):
            if not np.isfinite(score):
                fix = "Drop the rows that it cannot predict, as coldStartStrategy='drop' does."
                raise IllegalArgumentException(f"model {name} has the {metric} {shown(score)}. {fix}")
        left_out = _left_out(held, sides, sample, seed, threads=is_ours(evaluator))
    difference, interval, better = scores[1] - scores[0], None, None
    if left_out is not None:
        half = jackknife.half_width(left_out, confidence, len(sample[0]) / common)
        interval = difference - half, difference + half
        better = "ab"[(difference > 0) == evaluator.isLargerBetter()] if abs(difference) > half else None
    mean = gap / weight if gaps else None
    counts = int(common), max(rows - int(by_a), 0), max(rows - int(by_b), 0)
    apart = (mean, None) if sides[0].classifies else (None, mean)
    return Comparison(metric, scores[0], scores[1], difference, interval, confidence, better, *counts, *apart)


def _check_comparable(metric: str, a: _Side, b: _Side) -> None:
    """Retraining may index the labels in another order."""
    if metric != "areaUnderPR" and not metric.endswith("ByLabel"):
        return
    first, second = list(a.classes or ()), list(b.classes or ())
    if any(ours != theirs for ours, theirs in zip(first, second)):
        raise IllegalArgumentException(
            f"model a numbers the classes as {shown(first)} and b as {shown(second)}, so {metric} "
            "would measure different ones. Index both with stringOrderType='alphabetAsc'."
        )


def _gap_reader(a: _Side, b: _Side) -> Callable[[Pair], Array] | None:
    """How far apart each row's two predictions are. Classes match by name, where they have names."""
    first, second, classifies, renumbered = a.prediction, b.prediction, a.classifies, None
    if not first or not second or classifies != b.classifies:
        return None
    if a.classes and b.classes:
        places = {name: place for place, name in enumerate(a.classes)}
        renumbered = np.array([*(places.get(name, -1) for name in b.classes), -1])

    def gaps(pair: Pair) -> Array:
        ours, theirs = pair.sides[0].numbers(first), pair.sides[1].numbers(second)
        if not classifies:
            return np.abs(ours - theirs)
        return ours != (
            theirs if renumbered is None else renumbered.take(theirs.astype(np.intp), mode="clip")
        )

    return gaps


def _survey(sides: Sequence[_Side], gaps: Any, rate: float, seed: int, pair: Pair) -> tuple[Array, list[Any]]:
    rows = pair.sides[0]
    weights = columns.read_weights(rows, sides[0].weight)
    weights = np.ones(len(rows)) if weights is None else weights
    sums = np.array([*pair.scored, len(rows), weights.sum(), (weights * gaps(pair)).sum() if gaps else 0.0])
    drawn = uniform(rows.keys, seed, "comparison sample") < rate
    return sums, [
        [blocks_to_table([block.filter(drawn)], side.schema) for block, side in zip(pair.sides, sides)]
    ]


def _merge(left: tuple[Array, list[Any]], right: tuple[Array, list[Any]]) -> tuple[Array, list[Any]]:
    return left[0] + right[0], left[1] + right[1]


def _score(evaluator: Any, pairs: Dataset[Pair], place: int, side: _Side) -> float:
    source: Any = Blocks(pairs.map(lambda pair: pair.sides[place] or None), side.schema)
    return float(measure(evaluator, Frame(source, side.schema)))


def _score_held(evaluator: Any, home: Frame, side: _Side, rows: Block) -> float:
    held = Held(rows, side.schema)
    frame = Frame(held, side.schema) if is_ours(evaluator) else open_frame(home.source.from_table(held.data))
    return float(measure(evaluator, frame))


def _left_out(
    score: Callable[[_Side, Block], float],
    sides: Sequence[_Side],
    sample: Sequence[Block],
    seed: int,
    threads: bool,
) -> Array | None:
    """The difference without each group of rows. None if one group holds all the rows of a class."""
    groups = jackknife.groups_of(uniform(sample[0].keys, seed, "comparison groups"))

    def without(group: int) -> float:
        first, second = (score(side, rows.filter(groups != group)) for side, rows in zip(sides, sample))
        return second - first

    if len(groups) < 2:
        return None
    try:
        with one_blas_thread():
            found = np.array(list((parallel_map if threads else map)(without, range(groups.max() + 1))))
    except (
        IllegalArgumentException
    ):  # The evaluator has accepted all the rows, so it lacks only those left out.
        return None
    return found if np.isfinite(found).all() else None

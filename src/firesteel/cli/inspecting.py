"""What `firesteel inspect` prints. It is plain text, so no name in a model can act as markup."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from firesteel.cli.terminal import printable
from firesteel.core.errors import IllegalArgumentException, StorageError, shown
from firesteel.ml.inspection.features import features_of, input_columns
from firesteel.ml.inspection.outline import chosen_params
from firesteel.ml.inspection.parts import Parts, parts_of
from firesteel.ml.inspection.weights import INTERCEPT, UnknownSpread, coefficient_table, importance_table
from firesteel.ml.pipeline.running import is_estimator
from firesteel.ml.provenance import provenanceOf
from firesteel.ml.table import Table
from firesteel.ml.util.reading import load_part
from firesteel.store.atomic import current


def description(path: str, top: int) -> Iterator[str]:
    model = load_part(folder := current(path))
    if is_estimator(model) or not hasattr(model, "transform"):
        raise IllegalArgumentException(
            f"{path} holds a {type(model).__name__}, which is no fitted model. Give the folder of one."
        )
    parts, metadata = parts_of(model), folder.read_metadata()
    ours = metadata.get("firesteel")
    author = f"Firesteel {ours.get('version')}" if ours else f"Spark {metadata.get('sparkVersion')}"
    yield f"{type(model).__name__}, saved by {author}"
    yield from _section("Stages, with the parameters that differ from their defaults", _stages(parts.stages))
    yield from _section("Required input columns", [", ".join(input_columns(parts)) or "None are named."])
    yield from _section("Training data", _provenance(model))
    if parts.learner is None or parts.learner.hasParam("featuresCol"):
        yield from _features(parts, top)
    if parts.search:
        yield from _search(parts.search, top)


def _section(title: str, lines: Any) -> Iterator[str]:
    yield from ("", title, *(f"  {line}" for line in lines))


def _stages(stages: list[Any]) -> Iterator[str]:
    for number, stage in enumerate(stages, 1):
        yield f"{number}. {type(stage).__name__}"
        for name, value in chosen_params(stage).items():
            yield f"     {name}: {type(value).__name__ if hasattr(value, 'uid') else shown(value, 300)}"


def _provenance(model: Any) -> list[str]:
    try:
        return list(record.lines()) if (record := provenanceOf(model)) else ["The model does not record it."]
    except StorageError as error:
        return [f"Not shown: {error}"]


def _features(parts: Parts, top: int) -> Iterator[str]:
    if parts.learner is None:
        return
    features = features_of(parts)
    count = len(features.names)
    try:
        ranked = importance_table(parts, features, None, by_column=False)
    except UnknownSpread:
        table = coefficient_table(parts.learner, features)
        sizes = np.where(np.array(table["feature"], object) == INTERCEPT, -1, np.abs(table["coefficient"]))
        note = (
            "The model does not record its features' spread, so a coefficient's size depends on their units."
        )
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= 0)]
        yield from _section(
            f"The largest coefficients, of {count:,} features", [*_rows(table, order, top), note]
        )
    except IllegalArgumentException:
        note = "This kind of model does not rank its features. Use permutationImportance, with data."
        lines = _rows(Table({"feature": features.names}), range(count), top)
        yield from _section(f"Features ({count:,})", [*lines, note])
    else:
        yield from _section(f"The features that matter most, of {count:,}", _rows(ranked, range(count), top))
        if len(summed := importance_table(parts, features, None, by_column=True)) < count:
            yield from _section("The same, by input column", _rows(summed, range(len(summed)), top))
    if features.classes:
        yield from _section(
            "Classes", [", ".join(f"{n}: {name}" for n, name in enumerate(features.classes[:100]))]
        )
    if features.doubts:
        yield from _section("Notes", features.doubts)


def _search(search: Any, top: int) -> Iterator[str]:
    results, evaluator = search.results, search.getEvaluator()
    scores = np.array(results["mean"], float) * (-1 if evaluator.isLargerBetter() else 1)
    order = sorted(np.argsort(scores, kind="stable"), key=lambda index: index != search.bestIndex)
    metric = evaluator.getMetricName() if evaluator.hasParam("metricName") else type(evaluator).__name__
    title = f"Search: {len(results):,} points by {metric}, the chosen one first"
    yield from _section(title, _rows(results, order, top))


def _rows(table: Table, order: Any, top: int) -> list[str]:
    """The first of these rows, without the columns that are empty in them."""
    cells = {name: table[name] for name in table.columns}
    kept = {name: [values[row] for row in order[:top]] for name, values in cells.items()}
    safe = {
        printable(name): [printable(each) if isinstance(each, str) else each for each in values]
        for name, values in kept.items()
        if any(each is not None for each in values)
    }
    more = [f"and {len(order) - top:,} more"] if len(order) > top else []
    return [*(Table(safe)._text(top).splitlines() if safe else []), *more]

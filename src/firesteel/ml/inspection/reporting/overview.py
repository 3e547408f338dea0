"""The sections that describe the model itself: its stages, its search and its features."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, NotAvailable
from firesteel.core.markup import Html, tag
from firesteel.engine import Frame
from firesteel.ml.inspection.features import features_of, input_columns
from firesteel.ml.inspection.parts import Parts, named_by
from firesteel.ml.inspection.permutation import permutationImportance
from firesteel.ml.inspection.reporting import plots
from firesteel.ml.inspection.reporting.page import section, table
from firesteel.ml.inspection.weights import importance_table
from firesteel.ml.pipeline import PipelineModel
from firesteel.ml.table import Table

_TOP = 15
_READS = ("inputCol", "inputCols", "formula", "userCol", "itemCol", "itemsCol")
_WRITES = ("outputCol", "outputCols", "predictionCol", "topicDistributionCol")


def pipeline(parts: Parts) -> Html:
    def listed(word: str, names: list[str]) -> list[Html]:
        more = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
        return [tag("small", word, ", ".join(plots.short(name, 60) for name in names[:6]), more)] * bool(
            names
        )

    steps = [tag("div", tag("b", "Input"), *listed("", input_columns(parts)), class_="box")]
    for stage in parts.stages:
        reads, writes = named_by(stage, *_READS), named_by(stage, *_WRITES)
        vectors, is_formula = named_by(stage, "featuresCol"), bool(named_by(stage, "formula"))
        reads, writes = (reads, vectors) if is_formula else (reads or vectors, writes)
        if named_by(stage, "outputCols"):
            writes = named_by(stage, "outputCols")  # outputCol still has its default.
        lines = [tag("b", type(stage).__name__), *listed("in: ", reads), *listed("out: ", writes)]
        steps += [
            tag("span", "→"),
            tag("div", *lines, class_="box learner" if stage is parts.learner else "box"),
        ]
    return section("Pipeline", tag("div", *steps, class_="row"))


def search(parts: Parts, frame: Frame | None) -> Html | None:
    if (model := parts.search) is None:
        return None
    try:
        results, best, evaluator = model.results, model.bestIndex, model.getEvaluator()
    except (NotAvailable, AttributeError):  # It was put together by hand, or is another library's.
        return None
    metric = evaluator.getMetricName() if evaluator.hasParam("metricName") else "score"
    means, spreads = np.array(results["mean"], float), np.array(results["std"], float)
    order = np.argsort(-means if evaluator.isLargerBetter() else means, kind="stable").tolist()
    order.sort(key=lambda point: point != best)
    names = results.columns[: results.columns.index("mean")]
    varied = [name for name in names if len(set(map(str, results[name]))) > 1]
    views = {name: results[name] for name in varied[:6]} or {"grid point": list(range(len(results)))}
    filled = {name: results[name] for name in results.columns if any(x is not None for x in results[name])}
    chosen = ", ".join(f"{name} = {results[name][best]}" for name in names) or "the defaults"
    return section(
        "Search",
        *_time_advice(model, frame),
        tag("p", f"Of {len(results):,} settings, the best by {metric} was: {chosen}."),
        *(_scores_by(name, values, metric, means, spreads, best) for name, values in views.items()),
        table(Table({name: [cells[point] for point in order] for name, cells in filled.items()}), 10),
    )


def _scores_by(name: str, values: list[Any], metric: str, means: Any, spreads: Any, best: int) -> Html:
    drawn = plots.axes(f"By {plots.short(name)}", name, metric, (3.6, 2.8))
    levels = list(dict.fromkeys(map(str, values)))
    is_number = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    if is_number and len(levels) > 8:
        places = np.array(values, float)
        drawn.set_xscale("log" if 0 < 100 * places.min() <= places.max() else "linear")
        drawn.xaxis.set_major_formatter("{x:g}")  # A log axis would write formulas, which are off.
        drawn.minorticks_off()
    else:
        levels.sort(key=float) if is_number else None
        places = np.array([levels.index(str(value)) for value in values], float)
        labels = [f"{float(level):.3g}" if is_number else plots.short(level, 12) for level in levels]
        drawn.set_xticks(range(len(levels)), labels)
        drawn.set_xlim(-0.5, len(levels) - 0.5)
    drawn.errorbar(places, means, np.nan_to_num(spreads), fmt="o", markersize=4, elinewidth=0.7, alpha=0.7)
    plots.legend(drawn, drawn.plot(places[best], means[best], "*", markersize=12), ["chosen"])
    return plots.picture(drawn)


def _time_advice(search: Any, frame: Frame | None) -> list[Html]:
    if frame is None or named_by(search, "timeCol", "foldCol") or not (name := _date_column(frame)):
        return []
    text = (
        f"The data has a date column, {name}, but the folds were random, so each model trained on rows later "
        "than those that scored it. If it will predict the future, these scores may be too good. "
        "Use folds by time: "
    )
    return [tag("p", text, tag("code", f"timeCol={name!r}"), ".", class_="advice")]


def _date_column(frame: Frame) -> str | None:
    for field in frame.schema:
        if pa.types.is_date(field.type) or pa.types.is_timestamp(field.type):
            return field.name
    # Each look at a value is a job on Spark, so the name must suggest a date too.
    texts = (f.name for f in frame.schema if f.type == pa.string() and re.search("(?i)date|time|day", f.name))
    return next((name for name in texts if re.match(r"\d{4}-\d\d-\d\d", frame.first(name) or "")), None)


def importances(parts: Parts, frame: Frame | None, evaluator: Any) -> Html | None:
    if parts.learner is None or not named_by(parts.learner, "featuresCol"):
        return None
    features = features_of(parts, frame)
    try:
        tables = {
            title: importance_table(parts, features, frame, by_column=by_column)
            for title, by_column in (("By feature", False), ("By input column", True))
        }
        axis = "share of the importance"
        if len(tables["By input column"]) == len(features.names):
            del tables["By input column"]
    except IllegalArgumentException:
        if frame is None or evaluator is None:
            return None
        shuffled = permutationImportance(PipelineModel(parts.stages), frame, evaluator, numRows=10_000)
        tables, axis = {"By input column": shuffled}, f"loss of {evaluator.getMetricName()} when shuffled"
    pictures = (
        plots.bars(
            title + (f": the top {_TOP} of {len(rows):,}" if len(rows) > _TOP else ""),
            axis,
            rows[rows.columns[0]][:_TOP],
            rows["importance"][:_TOP],
        )
        for title, rows in tables.items()
    )
    return section("Importances", *pictures, *(tag("p", doubt) for doubt in features.doubts))

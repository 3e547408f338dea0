"""What a run records of one fit. The names are those of MLflow's own autologging for Spark."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import Metric, Param

from firesteel.core.errors import shown
from firesteel.ml.inspection.outline import is_stages, safe_value
from firesteel.ml.provenance import provenanceOf
from firesteel.ml.util.portability import nested_stages

_MOST_CHARACTERS = 6000  # of a parameter's value, in MLflow
AUTOLOGGED = {"mlflow.autologging": "pyspark.ml"}


def key(text: str) -> str:
    """MLflow allows few characters in the name of a parameter or a metric."""
    return re.sub(r"[^\w.-]", "_", text)[:250]


def stage_names(estimator: Any) -> dict[str, str]:
    """By uid: the class, with a number if there are several of it."""
    kinds = {stage.uid: type(stage).__name__ for stage in nested_stages(estimator)}
    totals, seen = Counter(kinds.values()), Counter[str]()
    for uid, kind in kinds.items():
        seen[kind] += 1
        kinds[uid] = f"{kind}_{seen[kind]}" if totals[kind] > 1 else kind
    return kinds


def parameters(stage: Any, names: Mapping[str, str], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Defaults too, and those of the stages inside, as `Class.parameter`."""
    for param, value in stage.extractParamMap().items():
        if param.name != "estimatorParamMaps":
            yield key(prefix + param.name), _text(safe_value(stage, param.name, value), names)
            for inner in value if is_stages(value) else [value]:
                if hasattr(inner, "_paramMap"):
                    yield from parameters(inner, names, f"{names[inner.uid]}.")


def _text(value: Any, names: Mapping[str, str]) -> str:
    if is_stages(value):
        value = [_text(each, names) for each in value]
    elif hasattr(value, "_paramMap"):
        value = names.get(value.uid, type(value).__name__)
    return value[:_MOST_CHARACTERS] if isinstance(value, str) else shown(value, _MOST_CHARACTERS)


def log_parameters(estimator: Any) -> None:
    kind = type(estimator)
    mlflow.set_tags(
        {"estimator_name": kind.__name__, "estimator_class": f"{kind.__module__}.{kind.__name__}"}
    )
    mlflow.log_params(dict(parameters(estimator, stage_names(estimator))))


def log_provenance(model: Any) -> None:
    if record := provenanceOf(model):
        mlflow.log_dict(record.asDict(), "provenance.json")
        mlflow.set_tag("firesteel.sources", "; ".join(map(str, record.sources))[:_MOST_CHARACTERS])


def metric_name(evaluator: Any) -> str:
    return evaluator.getMetricName() if evaluator.hasParam("metricName") else type(evaluator).__name__


def log_search(search: Any, run: Any) -> None:
    """The chosen point in the run, a child run for each point, and the table of them all."""
    names, results, metric = stage_names(search), search.results, key(metric_name(search.getEvaluator()))
    stages = {stage.uid: stage for stage in nested_stages(search)}
    points = [
        {
            key(f"{names.get(p.parent, p.parent)}.{p.name}"): _text(
                safe_value(stages.get(p.parent), p.name, v), names
            )
            for p, v in point.items()
        }
        for point in search.getEstimatorParamMaps()
    ]
    titles = (
        {"mean": f"avg_{metric}", "std": f"std_{metric}"}
        if hasattr(search, "avgMetrics")
        else {"mean": metric}
    )
    scores = [
        {title: row[name] for name, title in titles.items() if row[name] is not None} for row in results
    ]
    best = points[search.bestIndex]
    mlflow.log_params({key(f"best_{name}"): value for name, value in best.items()})
    mlflow.log_metrics(scores[search.bestIndex])
    mlflow.log_dict(best, "best_parameters.json")
    table = pd.DataFrame([point | score for point, score in zip(points, scores)])
    mlflow.log_text(table.to_csv(index=False), "search_results.csv")
    client, now = mlflow.MlflowClient(), int(time.time() * 1000)
    for point, score in zip(points, scores):
        tags = AUTOLOGGED | {"mlflow.parentRunId": run.info.run_id}
        child = client.create_run(run.info.experiment_id, run.info.start_time, tags).info.run_id
        metrics = [Metric(name, value, now, 0) for name, value in score.items()]
        client.log_batch(child, metrics, [Param(*pair) for pair in point.items()])
        client.set_terminated(child)

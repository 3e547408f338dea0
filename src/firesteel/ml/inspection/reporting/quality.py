"""The section on how well a model does on some rows, for each kind of learner."""

from typing import Any, NamedTuple

import numpy as np

from firesteel.core.errors import no_rows, shown
from firesteel.core.markup import Html, tag
from firesteel.engine import Frame
from firesteel.ml.columns import check_total_weight
from firesteel.ml.evaluation import (
    BinaryClassificationEvaluator,
    MulticlassClassificationEvaluator,
    RegressionEvaluator,
)
from firesteel.ml.inspection.features import features_of
from firesteel.ml.inspection.parts import Parts, named_by
from firesteel.ml.inspection.reporting import classes, clusters, residuals
from firesteel.ml.inspection.reporting.page import figures, section
from firesteel.ml.pipeline.running import apply_stages


class Judged(NamedTuple):
    section: Html | None = None
    metrics: dict[str, float] = {}
    evaluator: Any = None  # one that suits the learner, if the rows have labels


def judge(parts: Parts, frame: Frame | None) -> Judged:
    learner = parts.learner
    if frame is None or not named_by(learner, "predictionCol") or named_by(learner, "itemsCol", "censorCol"):
        return Judged()
    scored = apply_stages(parts.stages, frame)

    def present(*params: str) -> str | None:
        names = (name for stage in [learner, *parts.after] for name in named_by(stage, *params))
        return next((scored.schema[name].name for name in names if name in scored.schema), None)

    prediction, weight, wanted = (
        learner.getPredictionCol(),
        present("weightCol"),
        named_by(learner, "labelCol"),
    )
    if named_by(learner, "userCol"):  # A fitted ALS does not keep the name of its ratings.
        wanted = named_by(parts.search and parts.search.getEvaluator(), "labelCol") or ["rating"]
    label = next((scored.schema[name].name for name in wanted if name in scored.schema), None)
    if wanted and not label:
        return Judged(
            section("Quality", tag("p", f"The rows lack the label {shown(wanted[0])} to score by."))
        )
    probability = present("probabilityCol")
    score, vectors = probability or present("rawPredictionCol"), None if label else present("featuresCol")
    with scored.persist(filter(None, (prediction, label, weight, score, vectors))) as scored:
        if not (rows := sum(scored.dataset([]).map(len).collect())):
            raise no_rows()
        if weight:
            masses = scored.dataset([weight]).map(lambda block: np.count_nonzero(block.numbers(weight)))
            check_total_weight(sum(masses.collect()), weight)
        evaluator: Any = None
        if not label:
            metrics, pictures = clusters.judge(scored, learner, weight, features_of(parts, frame).names)
        elif hasattr(learner, "getRawPredictionCol"):
            count = getattr(learner, "numClasses", None) or len(
                learner.models
            )  # PySpark's OneVsRest has none.
            names = features_of(parts, frame).class_names(count)
            columns = classes.Columns(prediction, label, weight, score, bool(probability))
            metrics, pictures = classes.judge(scored, columns, names)
            evaluator = MulticlassClassificationEvaluator(predictionCol=prediction)
            if score and "areaUnderROC" in metrics:  # With a rare class, shuffling may change no prediction.
                evaluator = BinaryClassificationEvaluator(rawPredictionCol=score)
        else:
            metrics, pictures = residuals.judge(scored, prediction, label, weight)
            evaluator = RegressionEvaluator(predictionCol=prediction)
    if evaluator:
        evaluator.setParams(labelCol=label, **({"weightCol": weight} if weight else {}))
    metrics = {"rows": rows, **metrics}
    notes = [tag("p", f"Rows are weighted by {weight}.")] if weight else []
    return Judged(section("Quality", figures(metrics), *notes, *pictures), metrics, evaluator)

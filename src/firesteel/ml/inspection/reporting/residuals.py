"""A regressor's errors."""

import math

import numpy as np

from firesteel.algorithms.metrics.regression import Residuals, mean_errors
from firesteel.core.markup import Html, tag
from firesteel.core.operations import Operation
from firesteel.engine import Frame
from firesteel.ml.evaluation import outcomes
from firesteel.ml.inspection.reporting import plots
from firesteel.ml.inspection.trials import sample_rows

_POINTS = 5000


def judge(
    scored: Frame, prediction: str, label: str, weight: str | None
) -> tuple[dict[str, float], list[Html]]:
    unknown = sum(
        scored.dataset([prediction]).map(lambda b: int(np.isnan(b.numbers(prediction)).sum())).collect()
    )
    known = Operation(
        (prediction,), (), lambda b: b.filter(~np.isnan(b.numbers(prediction))), drops_rows=True
    )
    scored = scored.apply([known]) if unknown else scored  # ALS has no prediction for a new user.
    data = outcomes.numbers(scored, prediction, label, weight)
    absolute, squared = mean_errors(data)
    metrics = {"rmse": math.sqrt(squared), "mae": absolute, "r2": Residuals.of(data).r2(False)}
    metrics |= {"rows with no prediction": unknown} if unknown else {}

    fields = [scored.schema[name] for name in dict.fromkeys(filter(None, (prediction, label, weight)))]
    sample = sample_rows(scored, fields, _POINTS, 0)
    sample, weights = outcomes.counted_rows(sample, weight)
    predicted, true = sample.numbers(prediction), sample.numbers(label)
    errors, opacity = true - predicted, min(0.8, max(0.15, 200 / max(len(sample), 1)))
    against = plots.axes("Truth against prediction", "predicted", label)
    against.scatter(predicted, true, 7, alpha=opacity, linewidths=0, rasterized=True)
    against.axline((middle := float(np.median(predicted)), middle), slope=1, **plots.GUIDE)
    left = plots.axes("Residuals", "predicted", "truth minus prediction")
    left.scatter(predicted, errors, 7, alpha=opacity, linewidths=0, rasterized=True)
    left.axhline(0, **plots.GUIDE)
    spread = plots.axes("Spread of the residuals", "truth minus prediction", "rows")
    finite = np.isfinite(errors)
    spread.hist(errors[finite], 40, weights=None if weights is None else weights[finite])
    notes = [tag("p", f"The plots show a random {_POINTS:,} rows.")] if len(sample) == _POINTS else []
    return metrics, [*map(plots.picture, (against, left, spread)), *notes]

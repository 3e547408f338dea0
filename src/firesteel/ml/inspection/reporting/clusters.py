"""A clustering's sizes, its spread, and what sets each cluster apart."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from firesteel.algorithms.metrics.multiclass import Confusion
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.errors import UndefinedMetric
from firesteel.core.markup import Html, tag
from firesteel.core.matrix import Matrix
from firesteel.engine import Frame
from firesteel.ml.evaluation import ClusteringEvaluator, outcomes
from firesteel.ml.evaluation.list_columns import holds_lists, read_as_vectors
from firesteel.ml.inspection.parts import named_by
from firesteel.ml.inspection.reporting import plots
from firesteel.ml.inspection.trials import sample_rows
from firesteel.ml.pipeline.running import measure

_POINTS, _MOST_SLOTS, _MOST_CLUSTERS, _TOP = 5000, 300, 12, 12


def judge(
    scored: Frame, learner: Any, weight: str | None, names: Sequence[str]
) -> tuple[dict[str, float], list[Html]]:
    vectors, cluster = scored.schema[learner.getFeaturesCol()], scored.schema[learner.getPredictionCol()]
    sizes = Confusion.of(outcomes.classes(scored, cluster.name, cluster.name, weight))
    metrics: dict[str, float] = {"clusters": len(sizes.labels)}
    evaluator = ClusteringEvaluator(featuresCol=vectors.name, predictionCol=cluster.name)
    if named_by(learner, "distanceMeasure") == ["cosine"]:
        evaluator.setDistanceMeasure("cosine")
    with suppress(UndefinedMetric):
        metrics["silhouette"] = measure(evaluator.setWeightCol(weight) if weight else evaluator, scored)

    largest = np.argsort(-sizes.support, kind="stable")[:_MOST_CLUSTERS]
    sample = sample_rows(scored, [vectors, cluster], _POINTS, 0)
    matrix = read_as_vectors(sample, vectors.name) if holds_lists(vectors) else sample.matrix(vectors.name)
    slots, points = _most_varied(matrix)
    members = {
        f"{k:g}": rows for k in sizes.labels[largest] if (rows := sample.numbers(cluster.name) == k).any()
    }
    counts = plots.bars(
        "Sizes", "rows", [f"cluster {k:g}" for k in sizes.labels[largest]], sizes.support[largest]
    )
    note = f"The plots show up to {_MOST_CLUSTERS} of the largest clusters. The map and the profiles "
    note += f"come from {len(sample):,} rows" + (
        f" and the {_MOST_SLOTS} most varied features." if len(slots) < len(names) else "."
    )
    profiles = _profiles(points, members, [names[slot] for slot in slots])
    return metrics, [_map(points, members), profiles, counts, tag("p", note)]


def _most_varied(matrix: Matrix) -> tuple[Array, Array]:
    """Those slots, and their values less their means."""
    slots = np.sort(np.argsort(-Moments.of(matrix, None).std, kind="stable")[:_MOST_SLOTS])
    points = matrix.select(slots).to_dense()
    return slots, points - points.mean(axis=0)


def _map(points: Array, members: dict[str, Array]) -> Html:
    directions = np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :2]
    x, y = np.pad(points @ directions, [(0, 0), (0, 2 - directions.shape[1])]).T
    drawn = plots.axes("Map", "first principal component", "second principal component", (5.0, 3.9))
    marks = [
        drawn.scatter(
            x[rows], y[rows], 9, marker="o^"[n // len(plots.COLOURS)], alpha=0.6, lw=0, rasterized=True
        )
        for n, rows in enumerate(members.values())
    ]
    drawn.legend(marks, members, loc="upper left", bbox_to_anchor=(1, 1), markerscale=2, title="cluster")
    return plots.picture(drawn)


def _profiles(points: Array, members: dict[str, Array], names: Sequence[str]) -> Html:
    spread = points.std(axis=0)
    means = np.array([points[rows].mean(axis=0) for rows in members.values()]) / np.where(spread, spread, 1)
    explained = np.array([rows.sum() for rows in members.values()]) @ means**2
    top = np.argsort(-explained, kind="stable")[:_TOP]
    size = (3.4 + 0.42 * len(members), 1.2 + 0.24 * len(top))
    drawn = plots.axes("Means, in standard deviations", "cluster", size=size)
    cells = means[:, top].T
    return plots.grid(drawn, cells / 2, cells, "+z.1f", [names[slot] for slot in top], list(members))

"""A classifier's curves and confusion matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.metrics.binary import Curve, area_under_pr, area_under_roc
from firesteel.algorithms.metrics.lift import score_groups
from firesteel.algorithms.metrics.multiclass import Confusion, confusion_matrix
from firesteel.algorithms.metrics.outcomes import Outcomes, ratio
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.markup import Html, tag
from firesteel.engine import Frame
from firesteel.ml.evaluation import outcomes
from firesteel.ml.feature.categories.string_indexer import UNKNOWN
from firesteel.ml.inspection.reporting import plots

_MOST_CURVES, _MOST_CELLS, _POINTS = 6, 15, 300


class Columns(NamedTuple):
    prediction: str
    label: str
    weight: str | None
    score: str | None
    is_probability: bool


def judge(scored: Frame, columns: Columns, names: Sequence[str]) -> tuple[dict[str, float], list[Html]]:
    data = outcomes.classes(scored, columns.prediction, columns.label, columns.weight)
    confusion = Confusion.of(data)
    metrics = {"accuracy": confusion.accuracy, "f1": confusion.weighted(confusion.f_measure(1.0))}
    commonest = confusion.labels[np.argsort(-confusion.support, kind="stable")]
    known = [int(label) for label in commonest if label in range(len(names))]
    pictures, notes = [], []
    if names[-1] == UNKNOWN and len(names) - 1 not in known:  # An indexer kept a class for no row.
        names = names[:-1]
    if len(commonest) < 2:
        notes.append("The rows have one class only, so there are no curves.")
    elif columns.score:
        drawn = [label for label in known if label] if len(names) == 2 else sorted(known[:_MOST_CURVES])
        each = {names[label]: _against_rest(scored, columns, columns.score, label) for label in drawn}
        pictures = _curves(each, columns.is_probability) if each else []
        if len(names) == len(known) == len(commonest) == 2:
            metrics |= {
                "areaUnderROC": area_under_roc(*each.values()),
                "areaUnderPR": area_under_pr(*each.values()),
            }
        elif each:
            notes.append(f"Each curve sets one of the {len(each)} commonest classes against the rest.")
    if len(commonest) > _MOST_CELLS:
        notes.append(f"The matrix has the {_MOST_CELLS} commonest of {len(commonest):,} classes.")
    shown = np.union1d(commonest[:_MOST_CELLS], np.arange(len(names)) if len(names) <= _MOST_CELLS else [])
    pictures.append(_matrix(data, shown, confusion, names))
    return metrics, [*pictures, *(tag("p", note) for note in notes)]


def _against_rest(scored: Frame, columns: Columns, score: str, label: int) -> Dataset[Outcomes]:
    truth, weight = columns.label, columns.weight

    def read(block: Block) -> Outcomes | None:
        block, weights = outcomes.counted_rows(block, weight)
        if not len(block):
            return None
        scores = np.ascontiguousarray(block.matrix(score).to_dense()[:, label])
        return Outcomes(scores, (block.numbers(truth) == label).astype(float), weights)

    return scored.dataset(dict.fromkeys(filter(None, (score, truth, weight)))).map(read)


def _curves(each: dict[str, Dataset[Outcomes]], is_probability: bool) -> list[Html]:
    found = {name: Curve.of(data, _POINTS) for name, data in each.items()}
    roc = plots.axes("ROC", "false positive rate", "true positive rate")
    pr = plots.axes("Precision and recall", "recall", "precision")
    pictures = [
        plots.curves(roc, {name: curve.roc for name, curve in found.items()}, diagonal=True),
        plots.curves(pr, {name: curve.pr for name, curve in found.items()}, diagonal=False),
    ]
    if is_probability:
        groups = {name: score_groups(data, 10) for name, data in each.items()}
        lines = {name: (tenths.means, tenths.positives / tenths.weights) for name, tenths in groups.items()}
        drawn = plots.axes("Calibration, by decile", "predicted probability", "observed rate")
        pictures.append(plots.curves(drawn, lines, diagonal=True, marker="o"))
    return pictures


def _matrix(data: Dataset[Outcomes], shown: np.ndarray, confusion: Confusion, names: Sequence[str]) -> Html:
    def among_shown(block: Outcomes) -> Outcomes:
        keep = np.isin(block.labels, shown)
        weights = None if block.weights is None else block.weights[keep]
        return Outcomes(block.predictions[keep], block.labels[keep], weights)

    cells = confusion_matrix(data.map(among_shown), shown)
    support = dict(zip(confusion.labels, confusion.support))
    shares = ratio(cells, np.array([[support.get(label, 0.0)] for label in shown]), 0.0)
    labels = [names[int(label)] if label in range(len(names)) else f"{label:g}" for label in shown]
    size = (2.6 + 0.55 * len(shown), 2.2 + 0.3 * len(shown))
    drawn = plots.axes("Confusion matrix", "predicted", "true", size)
    return plots.grid(drawn, -shares, cells, ",.0f" if cells.max() >= 10 else ".3g", labels, labels)

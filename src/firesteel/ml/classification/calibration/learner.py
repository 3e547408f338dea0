"""Learning a calibration from scores of rows that the classifier has not seen."""

from collections.abc import Hashable, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np

from firesteel.algorithms.calibration import Tally, class_scores, fit_curve
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.engine import Frame
from firesteel.engine.local import LocalDataset
from firesteel.ml import columns
from firesteel.ml.classification.calibration.folds import FOLD_PARAMS, HasFolds
from firesteel.ml.classification.calibration.model import ProbabilityCalibratorModel
from firesteel.ml.classification.calibration.params import CalibratorParams
from firesteel.ml.classification.calibration.step import Scored
from firesteel.ml.evaluation.outcomes import counted_rows, explain_no_rows
from firesteel.ml.leakage.kinds import CALIBRATOR
from firesteel.ml.pipeline.fitting import fit_recipes, train_recipes
from firesteel.ml.pipeline.running import (
    apply_stages,
    columns_picked,
    columns_read,
    is_estimator,
    is_ours,
    outline,
)
from firesteel.ml.stage import Learner, Trained
from firesteel.ml.stage.grouping import by_group
from firesteel.ml.thresholds import check_threshold_count
from firesteel.ml.util.foreign import copy_stage
from firesteel.ml.util.portability import nested_stages

_MORE_ROWS = "Train on rows of every class; with few of one, set stratifyCol."


class ProbabilityCalibrator(CalibratorParams, Learner[ProbabilityCalibratorModel], HasFolds):
    """Calibrates a classifier on its out-of-fold scores, or a fitted one on the rows that `fit` is given."""

    _leak_kind = CALIBRATOR

    def _reads(self) -> list[str]:
        own = self._named_by("weightCol", "foldCol", "groupCol", "timeCol", "stratifyCol")
        return [*columns_read([self.getClassifier()]), *own]

    def _writes(self) -> list[str]:
        inner = (stage for stage in nested_stages(self.getClassifier()) if is_ours(stage))
        return [
            *(name for stage in inner for name in stage._writes()),
            *(super()._writes() or ["probability"]),
        ]

    def _check(self, schema: Schema) -> None:
        for name in self._named_by("weightCol"):
            columns.number_field(schema, name)
        if not is_estimator(classifier := self.getClassifier()):
            for name in filter(self.isSet, FOLD_PARAMS):
                raise IllegalArgumentException(
                    f"{name} is set, but the classifier is fitted, so there are no folds. Change either."
                )
        else:
            self._splitter()._check(schema)
        for stage in nested_stages(classifier):
            if own := _own_threshold(stage):
                raise IllegalArgumentException(
                    f"{type(stage).__name__} has {own} set, but predictions will follow the calibrated "
                    "probabilities. Clear it, and set the calibrator's thresholds."
                )

    def _outline(self, schema: Schema) -> Schema | None:
        self._check(schema)
        after = outline([self.getClassifier()], schema)
        return after and after.with_fields(
            [Field(self._optional(self.probabilityCol) or "probability", VECTOR)]
        )

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[ProbabilityCalibratorModel]:
        return [each.model for each in self._train_grid(frame, variants)]

    def _train_grid(
        self, frame: Frame, variants: Sequence[Self]
    ) -> list[Trained[ProbabilityCalibratorModel]]:
        def train(alike: list[Self]) -> list[Any]:
            return alike[0]._train_alike(frame, alike)

        return by_group(variants, ProbabilityCalibrator._sharing_key, train)

    def _sharing_key(self) -> Hashable:
        return is_estimator(self.getClassifier()), *self._fold_settings().items()

    def _train_alike(self, frame: Frame, alike: Sequence[Self]) -> list[Trained[ProbabilityCalibratorModel]]:
        """In each fold, the classifiers share what work they can."""
        classifiers = [each.getClassifier() for each in alike]
        if not is_estimator(classifiers[0]):
            copies = [Trained.plainly(copy_stage(each, None)) for each in classifiers]
            return [each._trained(own, [each._tallies(own.model, frame)]) for each, own in zip(alike, copies)]
        recipes, needed = [[each] for each in classifiers], columns_picked(classifiers, frame.schema)
        with frame.with_fixed_keys().persist([*columns_read(alike), *needed]) as kept:
            splits, by_fold = self._splitter()._splits(kept), []
            finals = [final for (final,) in train_recipes(kept, recipes)]
            names = [Scored.of(final.model).class_names(kept) for final in finals]
            for split in splits:
                models = fit_recipes(kept.apply([split.training]), recipes)
                unseen = kept.apply([split.validation])
                by_fold.append([c._tallies(m, unseen, own) for c, (m,), own in zip(alike, models, names)])
        return [each._trained(final, folds) for each, final, folds in zip(alike, finals, zip(*by_fold))]

    def _tallies(self, model: Any, frame: Frame, names: Sequence[str] = ()) -> list[Tally]:
        """One pass, which scores the rows. `names` are the classes, in the order wanted."""
        scored, stage = Scored.of(model), type(self).__name__
        order = _places(names, scored.class_names(frame)) if names else None
        frame, are_shares = apply_stages([*scored.before, scored.learner], frame), scored.are_shares
        if getattr(scored.learner, "numClasses", 2) < 2:
            raise IllegalArgumentException(
                f"the classifier was trained where column {shown(scored.column('labelCol'))} holds only 0. "
                + _MORE_ROWS
            )
        source, read = scored.reader(frame.schema, None)
        label = columns.number_field(frame.schema, scored.column("labelCol") or "label").name
        weight = next((frame.schema[name].name for name in self._named_by("weightCol")), None)

        def tally(block: Block) -> list[Tally] | None:
            with blame(stage):
                block, weights = counted_rows(block, weight)
                if not len(block):
                    return None
                table = read(block)
                labels = columns.read_labels(block, label, columns.MAX_CLASSES)
                _check_classes(table, labels, source.name, label)
            if order is not None:
                table, labels = table[:, order], order.argsort()[labels.astype(np.intp)]
            scores = class_scores(table, are_shares)
            return [
                Tally.of(each, labels == own, weights) for own, each in enumerate(scores, len(scores) == 1)
            ]

        with explain_no_rows(weight):
            data = frame.dataset(filter(None, (source.name, label, weight)))
            return data.map(tally).aggregate(list, _merged)

    def _trained(
        self, final: Trained[Any], folds: Sequence[list[Tally]]
    ) -> Trained[ProbabilityCalibratorModel]:
        tallies, label = reduce(_merged, folds), Scored.of(final.model).column("labelCol")
        if not any(each.rows.all() for each in tallies):
            raise IllegalArgumentException(
                f"column {shown(label)} holds only one class. Calibrate on rows of each."
            )
        isotonic = self.getMethod() == "isotonic"
        curves = [fit_curve(each, isotonic, lambda block: LocalDataset(lambda: [block])) for each in tallies]
        model = self._adopt(ProbabilityCalibratorModel(curves))._set(classifier=final.model)
        check_threshold_count(self._optional(self.thresholds), model.numClasses)
        if final.stand_in is final.model:
            return Trained.plainly(model)
        return Trained(model, model.copy()._set(classifier=final.stand_in))


def _own_threshold(stage: Any) -> str | None:
    if not stage.hasParam("rawPredictionCol"):
        return None
    for name in (name for name in ("threshold", "thresholds") if stage.hasParam(name) and stage.isSet(name)):
        if stage.getOrDefault(name) != stage._defaultParamMap.get(stage.getParam(name)):
            return name
    return None


def _places(names: Sequence[str], in_fold: Sequence[str]) -> Array | None:
    """An indexer inside the classifier may number the classes differently in each fold."""
    if list(names) == list(in_fold):
        return None
    places = {name: place for place, name in enumerate(in_fold)}
    for name in (name for name in names if name not in places):
        raise IllegalArgumentException(f"a fold trains on no row of class {shown(name)}. {_MORE_ROWS}")
    return np.array([places[name] for name in names])


def _check_classes(table: Array, labels: Array, source: str, label: str) -> None:
    if (highest := labels.max()) >= table.shape[1]:
        raise IllegalArgumentException(
            f"column {shown(label)} holds {shown(highest)}, which the classifier never saw. {_MORE_ROWS}"
        )
    if not np.isfinite(table).all():
        raise IllegalArgumentException(
            f"column {shown(source)} holds an infinite score: the classifier rules a class out. {_MORE_ROWS}"
        )


def _merged(left: list[Tally], right: list[Tally]) -> list[Tally]:
    return [ours.merge(theirs) for ours, theirs in zip(left, right, strict=True)]

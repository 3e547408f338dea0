"""What cross-validation and a single split share: score the grid on each split, and refit the best."""

import math
import os
from collections.abc import Sequence
from typing import Any, Self, TypeVar

from firesteel.core.errors import EmptyData, IllegalArgumentException, blame
from firesteel.core.progress import announce, progress
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.param.shared import HasCollectSubModels, HasParallelism
from firesteel.ml.pipeline.running import apply_stages, columns_read
from firesteel.ml.stage import Learner, Trained
from firesteel.ml.tuning.candidates import Candidates
from firesteel.ml.tuning.checkpoint import Ledger
from firesteel.ml.tuning.counting import FitCount, fits_left
from firesteel.ml.tuning.halving import Round, schedule
from firesteel.ml.tuning.owners import warn_of_moves
from firesteel.ml.tuning.result import SearchModel, SearchParams, best_place
from firesteel.ml.tuning.trials import Split, Standing, Trials, no_rows_in
from firesteel.store.folder import Folder
from firesteel.store.paths import qualified

__all__ = ["Search", "SearchModel", "SearchParams", "Split"]

M = TypeVar("M", bound=SearchModel)

_MOST_FITS = 1_000_000


def _to_path(value: Any) -> str:
    return TypeConverters.toString(os.fspath(value) if isinstance(value, os.PathLike) else value)


class Search(SearchParams, Learner[M], HasParallelism, HasCollectSubModels):
    checkpointDir: Param[str] = param(
        _to_path,
        "A folder for the scores so far, from which an interrupted search resumes.",
        since=ADDITION,
    )

    def countFits(self) -> FitCount:
        """How many fits of the learner the grid implies, and how many `fit` will run. It reads no data."""
        with blame(type(self).__name__):
            candidates = self._candidates()
            return self._count(candidates, self._rounds(candidates), Ledger(None))

    def _split_columns(self) -> list[str]:
        """The columns that `_splits` and its operations read."""
        return []

    def _split_count(self) -> int:
        raise NotImplementedError

    def _splits(self, frame: Frame) -> Sequence[Split]:
        """The frame is persisted, and its keys are fixed. Nothing has been fitted yet."""
        raise NotImplementedError

    def _result(self, best: Any, means: list[float], spreads: list[float], models: Any) -> M:
        """`models` is by split and then by grid point, or None."""
        raise NotImplementedError

    def _outline(self, schema: Schema) -> None:
        return None

    def _check(self, schema: Schema) -> None:
        for name in ("numSamples", "halvingFactor", "checkpointDir"):
            if self._optional(self.getParam(name)) and self.getCollectSubModels():
                raise IllegalArgumentException(
                    f"collectSubModels needs every fit of the grid, and {name} skips some. Unset one."
                )

    def _reads(self) -> list[str]:
        return [*columns_read([self.getEstimator(), self.getEvaluator()]), *self._split_columns()]

    def _adopt(self, model: M) -> M:
        return self._copyValues(model)

    def _learn(self, frame: Frame) -> M:
        return self._train(frame).model

    def _train_grid(self, frame: Frame, variants: Sequence[Self]) -> list[Trained[M]]:
        return [variant._train(frame) for variant in variants]

    def _train(self, frame: Frame) -> Trained[M]:
        evaluator, split_columns, name = self.getEvaluator(), self._split_columns(), type(self).__name__
        candidates = self._candidates()
        warn_of_moves(self)
        frame = apply_stages(candidates.lead, frame)
        candidates.check(frame, evaluator)
        frame = frame.with_fixed_keys()
        needed = [*candidates.columns(frame.schema), *columns_read([evaluator]), *split_columns]
        with frame.persist(needed) as frame:
            splits = self._splits(frame)
            rounds = self._rounds(candidates, self._least_shares(candidates, frame, splits))
            trials = Trials(self, candidates, frame, splits, self._ledger(frame))
            announce(f"{name}: {self._count(candidates, rounds, trials.ledger)}")
            with progress(f"{name} (models)", sum(r.points * len(r.splits) for r in rounds) + 1) as advance:
                standings = trials.compete(rounds, advance)
                return self._refit(trials, standings, len(rounds))

    def _candidates(self) -> Candidates:
        points = len(self.getEstimatorParamMaps()[: self._optional(self.numSamples)])
        if (fits := points * (splits := self._split_count())) > _MOST_FITS:
            raise IllegalArgumentException(
                f"a grid of {points:,} on {splits:,} splits makes {fits:,} fits, and the limit is "
                f"{_MOST_FITS:,}. Set numSamples to try some of the points, or use fewer folds."
            )
        return Candidates(self, self._split_columns())

    def _rounds(self, candidates: Candidates, least: Sequence[float] = (0.0, 0.0)) -> list[Round]:
        points, factor = len(candidates), self._optional(self.halvingFactor)
        fits = candidates.count_fits(range(points))
        return schedule(points, fits, self._split_count(), factor, least, candidates.are_linear())

    def _least_shares(self, candidates: Candidates, frame: Frame, splits: Sequence[Split]) -> list[float]:
        if all(each.validation == 1 for each in self._rounds(candidates)):
            return [1.0, 1.0]
        sides = splits[-1].training, splits[-1].validation
        try:
            return candidates.least_shares(*(frame.apply([side]) for side in sides))
        except EmptyData:
            raise no_rows_in(len(splits) - 1) from None

    def _ledger(self, frame: Frame) -> Ledger:
        if not (path := self._optional(self.checkpointDir)):
            return Ledger(None)
        from firesteel.ml.tuning.fingerprint import fingerprint  # It imports pyarrow.compute.

        return Ledger(Folder(qualified(path)) / fingerprint(self, frame))

    def _count(self, candidates: Candidates, rounds: Sequence[Round], ledger: Ledger) -> FitCount:
        implied = len(self.getEstimatorParamMaps()) * self._split_count() + 1
        return FitCount(implied, fits_left(candidates, rounds, ledger) + 1, exact=len(rounds) == 1)

    def _refit(self, trials: Trials, standings: Sequence[Standing], last_round: int) -> Trained[M]:
        """A point that has no full score gets the worst, so that scripts' `argmax` finds the chosen one."""
        candidates, larger = trials.candidates, self.getEvaluator().isLargerBetter()
        by_place = dict(zip(candidates.in_grid, standings))
        everyone = [by_place.get(place) for place in range(len(self.getEstimatorParamMaps()))]
        finalists = [point for point, each in enumerate(standings) if each.round == last_round]
        winner = finalists[best_place([standings[point].mean for point in finalists], larger)]
        best = candidates.train_one(trials.frame, winner)
        full = [each if each and each.round == last_round else None for each in everyone]
        worst = -math.inf if larger else math.inf
        means = [each.mean if each else worst for each in full]
        if self.isSet(self.numSamples) or self.isSet(self.halvingFactor):  # A plain search keeps Spark's NaN.
            means = [worst if math.isnan(mean) else mean for mean in means]
        spreads = [each.spread if each else math.inf for each in full]
        result = self._result(best.model, means, spreads, trials.sub_models())
        result._record = {
            "bestIndex": candidates.in_grid[winner],
            "seconds": [each and each.seconds for each in everyone],
            "round": [each and each.round for each in everyone],
            "roundScore": [each and each.mean for each in everyone],
        }
        return Trained(result, best.stand_in)

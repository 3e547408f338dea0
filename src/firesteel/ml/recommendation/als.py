"""Learning a vector for each user and each item from ratings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from firesteel.algorithms.als.factors import Factors
from firesteel.algorithms.als.ratings import Ratings
from firesteel.algorithms.als.settings import Settings
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.progress import progress
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.recommendation.ids import id_field, read_ids
from firesteel.ml.recommendation.model import ALSModel, prediction_field
from firesteel.ml.recommendation.params import _ALSParams
from firesteel.ml.recommendation.tables import Table
from firesteel.ml.stage import Learner
from firesteel.ml.stage.grouping import by_group

if TYPE_CHECKING:
    from firesteel.algorithms.als.training import Prepared


class ALS(Learner[ALSModel], _ALSParams):
    """Factorises explicit or implicit ratings by alternating least squares."""

    def setNumBlocks(self, value: int) -> Self:
        return self._set(numUserBlocks=value, numItemBlocks=value)

    def _reads(self) -> list[str]:
        return self._named_by("userCol", "itemCol", "ratingCol")

    def _check(self, schema: Schema) -> None:
        self._columns(schema)

    def _outline(self, schema: Schema) -> Schema:
        self._check(schema)
        return schema.with_fields([prediction_field(schema, self.getPredictionCol())])

    def _columns(self, schema: Schema) -> tuple[str, ...]:
        ids = [id_field(schema, name) for name in (self.getUserCol(), self.getItemCol())]
        ratings = [columns.number_field(schema, name) for name in self._named_by("ratingCol")]
        return tuple(field.name for field in (*ids, *ratings))

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[ALSModel]:
        """Those that read the same columns share the grouped ratings."""
        from firesteel.algorithms.als.training import prepared

        def fit(alike: list[Self]) -> list[ALSModel]:
            names = alike[0]._columns(frame.schema)
            data = frame.dataset(names).map(partial(_read_ratings, names))
            with prepared(data, max(each.getRank() for each in alike)) as ratings:
                return [each._model(ratings, advance) for each in alike]

        with progress("ALS (iterations)", sum(variant.getMaxIter() for variant in variants)) as advance:
            return by_group(variants, lambda each: each._columns(frame.schema), fit)

    def _model(self, ratings: "Prepared", advance: Callable[[int], None]) -> ALSModel:
        settings = Settings(
            rank=self.getRank(),
            iterations=self.getMaxIter(),
            penalty=self.getRegParam(),
            implicit=self.getImplicitPrefs(),
            alpha=self.getAlpha(),
            nonnegative=self.getNonnegative(),
            seed=self.getSeed(),
        )
        many, few = ratings.fit(settings, advance)
        if isinstance(many, Factors):
            larger = Table.of(many)
        else:
            larger = Table.kept(many, settings.rank, ratings.wide, self.getFinalStorageLevel())
        smaller = Table.of(few)
        model = ALSModel(larger, smaller) if ratings.more_users else ALSModel(smaller, larger)
        vars(model)["_estimator"] = self.copy()  # The model lacks its parameters: scripts ask `parent()`.
        return model


def _read_ratings(names: Sequence[str], block: Block) -> Ratings:
    def ids(name: str) -> Array:
        if (found := read_ids(block, name)).null_count:
            missing = found.is_null().to_numpy(zero_copy_only=False)
            columns.refuse_value(block, name, missing, "A rating needs a user and an item: drop those rows.")
        return found.to_numpy()

    user, item, *rated = names
    with np.errstate(over="ignore"):
        values = block.numbers(rated[0]).astype(np.float32) if rated else np.ones(len(block), np.float32)
    if not (good := np.isfinite(values)).all():
        columns.refuse_value(block, rated[0], ~good, "Ratings must be finite 32-bit floats: drop those rows.")
    return Ratings(ids(user), ids(item), values)

"""Fitting trees and forests, with one fit for all the variants that differ only in size."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.fit import fit_forest
from firesteel.algorithms.trees.forest import Forest
from firesteel.algorithms.trees.survey import NoWeight, Settings
from firesteel.algorithms.trees.table import NotACategory
from firesteel.core.dataset import Dataset
from firesteel.core.memory import check_fits
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.predictor import Classifier, Predictor
from firesteel.ml.tree.models import TreesModel
from firesteel.ml.tree.params import EnsembleParams, ForestParams, TreeParams, features_per_node

M = TypeVar("M", bound=TreesModel)

_LEAST_TREE_BYTES = 1000


class TreesLearner(Predictor[M], TreeParams):
    """What forests and boosting share. A subclass defines `_fit_grid`."""

    def _all_but(self, *ignored: str) -> str:
        """The parameters that shape the trees. Those that a model may still change do not, save its input."""
        shaping = {
            p.name: v
            for p, v in self.extractParamMap().items()
            if not self._declared.get(p.name, p).after_fit
        }
        values: dict[str, Any] = shaping | {
            "featureSubsetStrategy": self._strategy(),
            **dict.fromkeys(ignored),
        }
        return repr((self.getFeaturesCol(), self.getHandleInvalid(), sorted(values.items())))

    def _strategy(self) -> str:
        strategy = self.getFeatureSubsetStrategy().lower() if isinstance(self, EnsembleParams) else "all"
        if strategy != "auto":
            return strategy
        if not isinstance(self, ForestParams) or self.getNumTrees() == 1:
            return "all"
        return "sqrt" if isinstance(self, Classifier) else "onethird"

    def _settings(self, schema: Schema) -> Settings:
        slots = schema[self.getFeaturesCol()].slots
        return Settings(
            impurity=self.getImpurity().lower(),
            classes=(self._declared_classes(schema) or 0) if isinstance(self, Classifier) else 0,
            categories=slots.categories() if slots else {},
            max_depth=self.getMaxDepth(),
            max_bins=self.getMaxBins(),
            min_count=self.getMinInstancesPerNode(),
            min_weight_share=self.getMinWeightFractionPerNode(),
            min_gain=self.getMinInfoGain(),
            picks=partial(features_per_node, self._strategy()),
            rate=self.getSubsamplingRate() if isinstance(self, EnsembleParams) else 1.0,
            seed=self.getSeed(),
            histogram_bytes=self.getMaxMemoryInMB() << 20,
            missing=self.getHandleInvalid() == "keep",
        )

    @contextmanager
    def _training(self, frame: Frame) -> Iterator[Dataset[Examples]]:
        """The persisted rows. Errors about them get the names of their columns."""
        try:
            with self._examples(frame).persist() as data:
                yield data
        except NoWeight:
            columns.check_total_weight(0.0, self.getWeightCol())
        except NotACategory as error:
            field, (_, slot, value) = frame.schema[self.getFeaturesCol()], error.args
            last = self._settings(frame.schema).categories[slot] - 1
            fix = f"Its metadata allows only the categories 0 to {last}: index that column again."
            columns.refuse_slot(field, slot, value, fix)


class TreeLearner(TreesLearner[M]):
    """A forest, or one tree."""

    def _model(self, forest: Forest, frame: Frame) -> M:
        raise NotImplementedError

    def _fit_key(self) -> str:
        """Equal for variants that one fit answers."""
        return self._all_but("numTrees", "maxDepth", "pruneTree")

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        """Draws depend on the tree and the node alone, so a small forest is a corner of a large one."""
        groups, models = defaultdict(list), {}
        for index, variant in enumerate(variants):
            groups[variant._fit_key()].append((index, variant._settings(frame.schema)))
        for group in groups.values():
            trees, depth = max(s.trees for _, s in group), max(s.max_depth for _, s in group)
            first, settings = group[0]
            check_fits(trees * _LEAST_TREE_BYTES, f"{trees:,} trees, however small,", "Lower numTrees.")
            with variants[first]._training(frame) as data:
                forest = fit_forest(data, replace(settings, trees=trees, max_depth=depth))
            for index, settings in group:
                corner = forest.part(slice(settings.trees), settings.max_depth)
                prune = isinstance(self, Classifier) and variants[index].getPruneTree()
                models[index] = variants[index]._model(corner.pruned() if prune else corner, frame)
        return [models[index] for index in range(len(variants))]

    def _settings(self, schema: Schema) -> Settings:
        settings = super()._settings(schema)
        if not isinstance(self, ForestParams):
            return settings
        return replace(settings, trees=self.getNumTrees(), replace=self.getBootstrap())

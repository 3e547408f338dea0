"""Each row's contributions to its score, as columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from firesteel.algorithms.contributions.linear import LinearShares
from firesteel.algorithms.contributions.outputs import Owners
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.core.operations import Operation
from firesteel.core.schema import Schema
from firesteel.engine import Frame, open_frame
from firesteel.ml import columns
from firesteel.ml.inspection import additive
from firesteel.ml.inspection.contribution_columns import Shares, every_name, largest_few
from firesteel.ml.inspection.features import features_of
from firesteel.ml.inspection.parts import parts_of
from firesteel.ml.param.arguments import check_count
from firesteel.ml.pipeline.running import apply_stages

_NAME = "contributions"


def contributions(
    model: Any,
    frame: Any,
    *,
    label: int | str | None = None,
    byColumn: bool = False,
    top: int | None = None,
    background: Any = None,
    prefix: str = "",
) -> Any:
    """The frame with `baseValue`, `contribution_NAME` for each feature, and their sum `explainedValue`.

    They are exact Shapley values, for linear models and trees. `label` is the class to explain. `byColumn`
    sums them by original column, and `top` keeps each row's largest few. A linear model compares rows with
    the mean of `background`, or else of the frame. `prefix` goes before each new name.
    """
    with blame(_NAME):
        _check_options(byColumn, top, prefix)
        parts, given = parts_of(model), open_frame(frame)
        additive.check_additive(learner := parts.needed_learner())
        prepared = apply_stages(parts.before, given)
        with columns.examples_from(prepared):
            inputs, read = additive.term_reader(learner, prepared.schema)
        features = features_of(parts, given).warned()
        score = additive.score_of(learner, _class_index(learner, label, features.classes))

        names, owners = features.by_column if byColumn else (features.names, np.arange(learner.numFeatures))
        for offset in inputs[1:]:
            names = names if byColumn and offset in names else [*names, offset]
            owners = np.append(owners, names.index(offset) if byColumn else len(names) - 1)
        fields, compute = every_name(names) if top is None else largest_few(names, min(int(top), len(names)))
        fields = [
            replace(f, name=columns.new_name(prepared.schema, prefix + f.name, "prefix", any_case=True))
            for f in fields
        ]

        others = None if background is None else apply_stages(parts.before, open_frame(background))
        shares = _shares(score, learner, prepared, others)
        by_owner = Owners(owners[shares.slots].astype(np.int64), len(names))
        outputs = [field.name for field in fields]

        def run(block: Block) -> Block:
            return block.with_columns(dict(zip(outputs, compute(shares, by_owner, read(block)))))

        operation = Operation(inputs, tuple(fields), run, stage=_NAME, together=True)
        made = {field.name for each in prepared.operations for field in each.outputs}
        return _without(
            prepared.apply([operation]), made - {*given.schema.names, *prepared.source.schema.names}
        )


def _check_options(by_column: Any, top: Any, prefix: Any) -> None:
    if not isinstance(by_column, bool | np.bool_):
        raise IllegalArgumentException(f"byColumn is {shown(by_column)}. Pass True or False.")
    if top is not None:
        check_count("top", top, 1)
    if not isinstance(prefix, str):
        raise IllegalArgumentException(f"prefix is {shown(prefix)}. Pass a text.")


def _class_index(learner: Any, label: Any, names: Sequence[str] | None) -> int:
    if not (count := getattr(learner, "numClasses", 0)):
        if label is not None:
            raise IllegalArgumentException(f"{type(learner).__name__} has no classes. Leave label out.")
        return 1
    if label is None and count <= 2:
        return count - 1
    if isinstance(label, str) and names and label in names:
        return names.index(label)
    if isinstance(label, int | float | np.number) and label in range(count):
        return int(label)
    fault = f"the model has {count} classes" if label is None else f"it has no class {shown(label)}"
    by_name = f", or a name. {suggestion(str(label or ''), names)}" if names else "."
    raise IllegalArgumentException(f"{fault}. Pass as label an index from 0 to {count - 1}{by_name}")


def _shares(score: Any, learner: Any, frame: Frame, background: Frame | None) -> Shares:
    if isinstance(score, additive.LinearScore):
        mean = _mean(learner, background or frame, chosen=background is not None)
        weights = np.pad(score.weights, (0, len(mean) - len(score.weights)), constant_values=1.0)
        return LinearShares(weights, score.intercept, mean)
    if background is not None:
        raise IllegalArgumentException(
            "trees compare a row with their training rows, whose weights they hold. Leave background out."
        )
    from firesteel.algorithms.contributions.trees import TreeShares  # It imports Numba.

    return TreeShares.of(score.forest, score.output, score.weights)


def _mean(learner: Any, frame: Frame, chosen: bool) -> Array:
    inputs, read = additive.term_reader(learner, frame.schema)
    named = (name for name in learner._named_by("weightCol") if name in frame.schema)
    weight = next((columns.number_field(frame.schema, name).name for name in named), None)
    rows, moments = frame.dataset([*inputs, *([weight] if weight else [])]).aggregate(
        lambda block: (len(block), Moments.of(read(block), columns.read_weights(block, weight))),
        lambda left, right: (left[0] + right[0], left[1].merge(right[1])),
    )
    columns.check_total_weight(moments.weight, weight)
    if rows == 1 and not chosen:
        raise IllegalArgumentException(
            "the frame has one row, which is its own mean, so every contribution would be 0. "
            "Pass the training rows as background."
        )
    return moments.mean


def _without(frame: Frame, names: set[str]) -> Any:
    """A table is built from the schema. A lazy frame has every output, and never computes a dropped one."""
    result = replace(frame, schema=Schema(each for each in frame.schema if each.name not in names)).native()
    return result.drop(*names) if names and not frame.source.is_table else result

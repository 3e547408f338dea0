"""Checking a frame before a model scores it."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from firesteel.core.errors import FiresteelError, blame
from firesteel.core.schema import Field, Schema
from firesteel.core.spark_schema import type_name
from firesteel.engine import Frame, open_frame
from firesteel.ml.columns import WrongType
from firesteel.ml.inspection.checking import knowledge
from firesteel.ml.inspection.checking.findings import Column, DataCheck, column_table, share
from firesteel.ml.inspection.checking.rehearsal import Rehearsal, rehearse
from firesteel.ml.inspection.checking.samples import kind_of, sampled_drifts
from firesteel.ml.inspection.features import input_columns
from firesteel.ml.inspection.parts import Parts, parts_of
from firesteel.ml.param.arguments import check_count
from firesteel.ml.pipeline.running import outline
from firesteel.ml.table import Table


def checkData(
    model: Any, frame: Any, reference: Any = None, *, numRows: int = 100_000, seed: int = 0
) -> DataCheck:
    """Missing columns, changed types, nulls, unseen categories, drift, and the rows that each stage drops.

    `reference` holds rows like those of training. Drift from it is measured on at most `numRows` random
    rows of each frame, which are brought to the driver. All counts are exact.
    """
    with blame("checkData"):
        check_count("numRows", numRows, 2)
        parts, frame = parts_of(model), open_frame(frame)
        reference = None if reference is None else open_frame(reference)
        known = list(knowledge.known_categories(parts.stages, frame.schema))
        categorical = {each.column for each in known if not each.place and each.column in frame.schema}
        found = {each.name: each for each in _typed_columns(parts, frame, reference, categorical)}
        rehearsal = _examine(parts.stages, frame, known, found)
        for opened in knowledge.opened_recipes(parts.stages) if reference is None else ():
            _examine(opened, frame, [], found)
        if reference is not None:
            names = [name for name in found if name in frame.schema and name in reference.schema]
            nulls = rehearse([], reference, [knowledge.null_probe(reference.schema[name]) for name in names])
            for at, name in enumerate(names):
                found[name].reference_nulls = nulls.answers[at] / nulls.rows[0]
            for name, drift in sampled_drifts([reference, frame], names, categorical, numRows, seed):
                found[name].drift, found[name].basis = drift, "reference"
    rows, stages = rehearsal.rows[0], _stage_table(parts.stages, rehearsal)
    problems = [problem for each in found.values() for problem in each.problems(rows)]
    for stage in stages:
        if stage.error:
            problems.append(f"transform would fail. {stage.error}")
        elif stage.dropped:
            problems.append(f"Stage {stage.position}, {stage.stage}, drops {share(stage.dropped, rows)}.")
    return DataCheck(rows, problems, column_table(list(found.values())), stages)


def _typed_columns(
    parts: Parts, frame: Frame, reference: Frame | None, categorical: set[str]
) -> Iterator[Column]:
    """The columns that the model needs, with what the schemas alone say of them."""
    schema = frame.schema
    try:
        names = input_columns(parts, reference or frame)
    except FiresteelError:  # Another library's stage cannot run on it.
        names = input_columns(parts)
    if parts.learner is None:  # An indexer skips an absent column, so only a later stage makes it needed.
        names += sorted(categorical.difference(names))
    needs = _unmet_types(
        parts.stages, schema.with_fields(Field(n, pa.null()) for n in names if n not in schema)
    )
    for name in names:
        if name not in schema:
            yield Column(name, fault="is missing.")
            continue
        field = schema[name]
        column, kind = Column(field.name, type_name(field.type)), type_name(field.type)
        if field.name in needs:
            column.fault = f"is of type {kind}, where {needs[field.name]} is needed."
        elif (
            reference
            and name in reference.schema
            and _changed(old := reference.schema[name], field, categorical)
        ):
            column.fault = f"is of type {kind}, and was {type_name(old.type)} in the reference."
        yield column


def _changed(old: Field, new: Field, categorical: set[str]) -> bool:
    """To an indexer, 1 and 1.0 are two categories."""
    respelled = new.name in categorical and pa.types.is_floating(old.type) != pa.types.is_floating(new.type)
    return new.type != pa.null() and (respelled or kind_of(old) != kind_of(new))


def _unmet_types(stages: Sequence[Any], schema: Schema) -> dict[str, str]:
    """Stages stop at the first wrong type. Every stage takes a column of nulls, which so reveals the next."""
    needs: dict[str, str] = {}
    while True:
        try:
            outline(stages, schema)
        except WrongType as error:
            if error.field.name not in needs and error.field.type != pa.null():
                needs[error.field.name] = error.needed
                schema = schema.with_fields([Field(error.field.name, pa.null())])
                continue
        except FiresteelError:  # The rehearsal reports it.
            pass
        return needs


def _examine(
    stages: Sequence[Any], frame: Frame, known: Sequence[knowledge.Categories], found: dict[str, Column]
) -> Rehearsal:
    """Fills in what the stages can tell."""
    present = [name for name in found if name in frame.schema]
    scaled = list(knowledge.scaled_vectors(stages))
    probes = [
        *(knowledge.null_probe(frame.schema[name]) for name in present),
        *(each.probe() for each in known),
        *(each.probe() for each in scaled),
    ]
    rehearsal = rehearse(stages, frame, probes)
    failed = min(rehearsal.errors, default=len(stages))
    answers = (
        rehearsal.answers.get(at) if probe.place <= failed else None for at, probe in enumerate(probes)
    )
    for name, nulls in zip(present, answers):
        found[name].nulls = nulls
    for categories, seen in zip(known, answers):
        if seen is None or ((name := categories.column) not in found and not seen.counts[-2]):
            continue
        kind = type_name(frame.schema[name].type) if name in frame.schema else None
        column = found.setdefault(name, Column(name, kind))
        if categories.complete and column.unseen is None:
            column.unseen, column.examples = int(seen.counts[-2]), seen.examples
        if column.drift is None and (drift := categories.drift(seen)):
            column.drift, column.basis = drift, "encoder's counts"
    for vector, moments in zip(scaled, answers):
        for name, drift in vector.drifts(moments, stages, frame) if moments else ():
            if name in found and found[name].drift is None:
                found[name].drift, found[name].basis = drift, "scaler's means"
    return rehearsal


def _stage_table(stages: Sequence[Any], rehearsal: Rehearsal) -> Table:
    """After a stage that fails, nothing is known."""
    places, failed = range(len(stages)), min(rehearsal.errors, default=len(stages))
    rows = [rehearsal.rows.get(place, 0) for place in range(len(stages) + 1)]
    return Table(
        {
            "position": places,
            "stage": [type(stage).__name__ for stage in stages],
            "rows": [rows[at] if at <= failed else None for at in places],
            "dropped": [max(rows[at] - rows[at + 1], 0) if at < failed else None for at in places],
            "error": [rehearsal.errors[at] if at == failed else None for at in places],
        }
    )

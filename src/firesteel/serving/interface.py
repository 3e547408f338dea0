"""Which fields a model reads and adds. A model that Spark saved does not say, so its stages are asked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from firesteel.core.errors import FiresteelError, IllegalArgumentException, MissingColumn, shown, suggestion
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.ml.columns import WrongType
from firesteel.ml.pipeline.running import is_ours
from firesteel.ml.stage import Stage
from firesteel.ml.util.portability import nested_stages
from firesteel.serving.planning import Draft, NotRowWise, Planned

_ANY = pa.null()
_GUESSES = (pa.float64(), pa.string(), VECTOR, pa.list_(pa.string()), pa.int64(), pa.list_(pa.float64()))
_USUAL_TYPES = {
    "featuresCol": VECTOR,
    "offsetCol": pa.float64(),
    "userCol": pa.int64(),
    "itemCol": pa.int64(),
    "itemsCol": pa.list_(pa.string()),
}
_JAVA_DOUBLE = re.compile(r"-?\d+\.\d+(E-?\d+)?|-?Infinity|NaN")


@dataclass(frozen=True)
class Interface:
    schema: Schema  # all that the stages ask for. The outputs may need less.
    loose: frozenset[str]  # the fields whose type nothing settles, so that each value keeps its own
    planned: Planned
    made: Schema  # the outputs


def interface_of(stages: Sequence[Any], known: Schema, outputs: Sequence[str] | None) -> Interface:
    """Runs the stages' own checks, and gives them each column and type that they complain of."""
    search = _Search(stages, known, outputs)
    while True:
        draft, earlier = Draft(schema := Schema(search.fields.values())), None
        try:
            for stage in stages:
                earlier = draft.frame.schema if stage is search.predictor else earlier
                search.check(stage, draft.frame.schema)
                draft.add(stage)
        except FiresteelError as error:
            if not search.mend(error, stage, draft.frame.schema):
                raise
        else:
            break
    names = _default_outputs(stages, draft, earlier) if outputs is None else outputs
    for name in names:
        if name not in draft.frame.schema:
            others = suggestion(name, draft.frame.schema.names)
            raise IllegalArgumentException(f"the model has no output {shown(name)}. {others}")
    if not names:
        raise IllegalArgumentException("there is nothing to compute. Name at least one column in `outputs`.")
    planned = draft.planned(names)
    made = Schema(draft.frame.schema[name] for name in planned.outputs)
    return Interface(schema, frozenset(search.loose), planned, made)


def _default_outputs(stages: Sequence[Any], draft: Draft, before_predictor: Schema | None) -> list[str]:
    """What the last predictor and the stages after it add or, without one, what no stage goes on to use."""
    names = draft.frame.schema.names
    if before_predictor is not None:
        return [name for name in names if name not in before_predictor.names]
    planned = draft.planned(names)
    steps = planned.operations
    used = {slot for step in steps if step.outputs for slot in step.inputs}
    used -= {field.name for step in steps for field in step.outputs if field.name in step.inputs}
    labels = {name for stage in stages for name in _named(stage, "labelCol")}
    given = {(slot, field.name) for slot, field in planned.inputs.items()}
    given -= {(field.name, field.name) for step in steps for field in step.outputs}
    slots = ((field.name, name) for name, field in planned.outputs.items())
    return [
        name for slot, name in slots if (slot, name) not in given and slot not in used and name not in labels
    ]


def _named(stage: Any, *params: str) -> list[str]:
    """The columns that these parameters name, for anyone's stage."""
    if isinstance(stage, Stage):
        return stage._named_by(*params)
    defined = [name for name in params if hasattr(stage, "hasParam") and stage.hasParam(name)]
    values = [stage.getOrDefault(name) for name in defined if stage.isDefined(name)]
    return [name for value in values if value for name in ([value] if isinstance(value, str) else value)]


def _parts(stages: Sequence[Any]) -> Iterator[Any]:
    for stage in nested_stages(list(stages)):
        yield stage
        if hasattr(stage, "_recipe"):
            yield from _parts(stage._recipe.stages)


class _Search:
    def __init__(self, stages: Sequence[Any], known: Schema, outputs: Sequence[str] | None) -> None:
        self.fields: dict[str, Field] = {}
        self.loose: set[str] = set()
        self._known, self._untried = known, dict[str, list[pa.DataType]]()
        self._readers: dict[str, tuple[Any, int]] = {}
        self._indexed: dict[str, str] = {}  # An indexer passes over an absent column without complaint.
        self.predictor = None
        for stage in stages:
            for part in _parts([stage]):
                self.predictor = stage if _named(part, "predictionCol") else self.predictor
                for place, name in enumerate(_named(part, "inputCol", "inputCols", *_USUAL_TYPES)):
                    self._readers.setdefault(name.lower(), (part, place))
                if type(part).__name__ == "StringIndexerModel":
                    self._indexed |= {output.lower(): name for name, output in part._pairs()}
        written = {name.lower() for stage in stages for name in _named(stage, "outputCol", "outputCols")}
        if not all(map(is_ours, _parts(stages))):  # A user's stage may look through the columns.
            others = written | {name.lower() for name in self._indexed.values()}
            self.fields = {field.name: field for field in known if field.name.lower() not in others}
        for name in outputs or ():
            if name in known and name.lower() not in written:
                self._add(name)
        for stage in stages:  # A formula adds its label only if the rows hold the response.
            if hasattr(stage, "_resolved") and stage.getLabelCol() in (outputs or ()):
                self._add(stage._resolved.label)
        everything = outputs is None and self.predictor is None
        wanted = {name.lower() for name in outputs or ()}
        self._required = {name for made, name in self._indexed.items() if everything or made in wanted}

    def check(self, stage: Any, schema: Schema) -> None:
        """Miss the inputs that an indexer would pass over, or a user's stage report its own way."""
        for name in _named(stage, "inputCol", "inputCols"):
            if name in self._required or not is_ours(stage):
                schema[name]

    def mend(self, error: FiresteelError, stage: Any, schema: Schema) -> bool:
        """Whether there is something else to try."""
        if isinstance(error, MissingColumn) and error.column:
            others = stage._recipe.reads() if hasattr(stage, "_recipe") else _named(stage, "inputCols")
            missed = self._column_in(error.column, getattr(stage, "getStatement", str)())
            absent = [name for name in dict.fromkeys([*others, missed]) if name not in schema]
            return sum(self._add(self._indexed.get(name.lower(), name)) for name in absent) > 0
        if isinstance(error, WrongType) and error.field.name in self.fields:
            return self._retype(error.field.name)
        return not isinstance(error, NotRowWise) and sum(map(self._retype, self.loose)) > 0

    def _column_in(self, name: str, statement: str) -> str:
        """In SQL, a dot may follow the table's name or a struct's."""
        first, _, rest = name.partition(".")
        if not rest or name in self._known:
            return name
        if (
            re.search(rf"__THIS__\s+(AS\s+)?{re.escape(first)}\b", statement, re.I)
            or first.upper() == "__THIS__"
        ):
            return self._column_in(rest, "")
        return first if first in self._known else name

    def _add(self, name: str) -> bool:
        field = self._known[name] if name in self._known else Field(name, _ANY)
        if field.name in self.fields:
            return False
        if name not in self._known:
            reader, place = self._readers.get(name.lower(), (None, 0))
            field = Field(name, _first_guess(reader, name, place))
            self._untried[name] = [kind for kind in _GUESSES if kind != field.type]
            if field.type == _ANY:
                self.loose.add(name)
        self.fields[field.name] = field
        return True

    def _retype(self, name: str) -> bool:
        if not self._untried.get(name):
            return False
        self.fields[name] = replace(self.fields[name], type=self._untried[name].pop(0))
        return True


def _first_guess(reader: Any, name: str, place: int) -> pa.DataType:
    if reader is None or not is_ours(reader) or type(reader).__name__ == "FeatureHasher":
        return _ANY
    if type(reader).__name__ == "StringIndexerModel":  # It knows a number only as text, and 5 is not "5.0".
        labels = reader._vocabularies[place]
        return pa.float64() if len(labels) and all(map(_JAVA_DOUBLE.fullmatch, labels)) else pa.string()
    return next((kind for param, kind in _USUAL_TYPES.items() if name in _named(reader, param)), pa.float64())

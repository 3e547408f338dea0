"""What a fit notes about its data, and how the note stays with the model. `ml.provenance` reads it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from firesteel.core.history import History
from firesteel.core.schema import Schema
from firesteel.ml.util.foreign import inherits
from firesteel.store.folder import Folder

SIDE_FILE = "provenance/record.json"  # Spark reads only the folders that it knows.


class Facts(NamedTuple):
    """Cheap to take, and without any data. Texts in it are not masked yet."""

    estimator: str
    histories: Sequence[History]
    columns: Sequence[tuple[str, pa.DataType, bool]]
    rows: int | None
    stages: Sequence[tuple[type, Mapping[Any, Any], Mapping[Any, Any]]]  # with the default and chosen values
    spark: str | None
    timestamp: int


class Note:
    """A loaded one stays text, so that a damaged or newer record neither stops a load nor is lost."""

    def __init__(self, content: Facts | bytes) -> None:
        self._content = content

    @property
    def text(self) -> bytes:
        if isinstance(content := self._content, Facts):
            from firesteel.ml.provenance.composing import composed

            self._content = content = composed(content)
        return content

    def __reduce__(self) -> tuple[Any, ...]:
        return Note, (self.text,)


def spine(model: Any) -> Iterator[Any]:
    """A model, and those inside it that users save by themselves: a search's best, and a last model."""
    while model is not None:
        yield model
        parts = vars(model)
        held = parts["stages"] if isinstance(parts.get("stages"), list) else [parts.get("bestModel")]
        model = next(filter(_is_model, reversed(held)), None)


def _is_model(stage: Any) -> bool:
    return inherits(type(stage), "Model")


def note_of(model: Any) -> Note | None:
    """A pipeline that was put together from fitted stages has that of its last model."""
    return next(filter(None, (vars(each).get("_training") for each in spine(model))), None)


def training_schema(model: Any) -> Schema | None:
    """The columns that `fit` was given, without their metadata."""
    from firesteel.ml.provenance.record import Provenance

    return Provenance.parse(note.text).columns if (note := note_of(model)) else None


def save_note(model: Any, folder: Folder) -> None:
    if note := note_of(model):
        (file := folder / SIDE_FILE).parent.mkdir()
        file.write_bytes(note.text)


def load_note(model: Any, folder: Folder) -> Any:
    if _is_model(model) and (file := folder / SIDE_FILE).exists():
        model._training = Note(file.read_bytes())
    return model


def check_tags(model: Any) -> None:
    if (note := note_of(model)) and b'"iceberg"' in note.text:
        from firesteel.ml.provenance.notice import say_if_untagged

        say_if_untagged(model)

"""Finding the record of a model, or of the folder that holds one."""

import os
from typing import Any

from firesteel.core.errors import IllegalArgumentException
from firesteel.ml.provenance.record import Provenance
from firesteel.ml.util.training import SIDE_FILE, note_of
from firesteel.store.atomic import loaded
from firesteel.store.folder import Folder


def provenanceOf(model: Any) -> Provenance | None:
    """Of a fitted model or a saved one's path. None if Firesteel did not fit it, or recorded nothing then."""
    if isinstance(model, str | os.PathLike):
        text = loaded(model, _stored)
    elif hasattr(model, "transform") and not isinstance(model, type):
        text = note.text if (note := note_of(model)) else None
    else:
        raise IllegalArgumentException(f"got a {type(model).__name__}. Pass a fitted model, or its path.")
    return None if text is None else Provenance.parse(text)


def required_provenance(model: Any) -> Provenance:
    if (record := provenanceOf(model)) is None:
        raise IllegalArgumentException(
            "the model does not record its training data: Spark or an earlier Firesteel fitted or saved it. "
            "Fit it again."
        )
    return record


def _stored(folder: Folder) -> bytes | None:
    folder.read_metadata()  # A wrong path is an error, and not a model without a record.
    return file.read_bytes() if (file := folder / SIDE_FILE).exists() else None

"""Saying, after a save, that a training snapshot may expire. Nothing here may fail or hold up the save."""

import logging
import threading
from contextlib import suppress
from typing import Any

from firesteel.core.errors import FiresteelError
from firesteel.core.provenance import Source
from firesteel.ml.provenance.record import Provenance
from firesteel.ml.provenance.storage import provenanceOf
from firesteel.ml.provenance.tables import open_table, session_for

PATIENCE = 3.0  # the most seconds that a save waits for the catalogs
_KEEP = "Iceberg may expire it: keep it with firesteel.ml.provenance.tagTrainingSnapshot(model)."


def say_if_untagged(model: Any) -> None:
    """By the log, since a filter could turn a warning into an error."""
    with suppress(FiresteelError):
        if record := provenanceOf(model):
            for source, advice in _advice(record).items():
                log = logging.getLogger("firesteel.provenance")
                log.warning("Firesteel: the saved model was fitted on %s, %s", source, advice)


def _advice(record: Provenance) -> dict[Source, str]:
    sources = [each for each in record.sources if each.kind == "iceberg"]
    known = [each for each in sources if each.table and each.snapshotId is not None]
    advice = dict.fromkeys(
        sources, "which Firesteel cannot tag. Read it by name, with the option snapshot-id."
    )
    advice |= dict.fromkeys(known, f"whose tags could not be read. {_KEEP}")

    def look(spark: Any) -> None:
        for source in known:
            with suppress(Exception):
                is_tagged = source.snapshotId in open_table(spark, source).refs().values()
                advice[source] = "" if is_tagged else f"which is untagged. {_KEEP}"

    if known:
        thread = threading.Thread(target=look, args=[session_for(record)], name="firesteel-tags", daemon=True)
        thread.start()
        thread.join(PATIENCE)
    return {source: text for source, text in advice.items() if text}

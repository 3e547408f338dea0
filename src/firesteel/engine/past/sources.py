"""The tables and files behind any frame."""

from typing import Any

from firesteel.core.provenance import UNKNOWN, Source


def sources_of(frame: Any) -> tuple[Source, ...]:
    """As an action would read them now. It reads no data and never raises."""
    return frame._relation.sources() if hasattr(type(frame), "_blocks") else (UNKNOWN,)

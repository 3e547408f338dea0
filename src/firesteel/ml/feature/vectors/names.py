"""Reading the names of a vector's slots."""

from typing import Any

from firesteel.core.attributes import Slots
from firesteel.engine import open_frame
from firesteel.ml import columns


def slotNames(dataset: Any, column: str) -> list[str]:
    """A readable name for each slot, such as `carrier=UA`, or else one such as `features[3]`."""
    frame = open_frame(dataset)
    field = columns.vector_field(frame.schema, column)
    slots = (field.slots or Slots.unnamed(frame.width(field) or 0)).labelled(field.name)
    return [slots.label(slot) or f"{field.name}[{slot}]" for slot in range(slots.size)]

"""What the statistics have in common: any kind of frame goes in, and a small one of that kind comes out."""

from typing import Any

import pyarrow as pa

from firesteel.engine import Frame


def result(frame: Frame, values: dict[str, pa.Array], *, nullable: bool = False) -> Any:
    schema = pa.schema(pa.field(name, column.type, nullable) for name, column in values.items())
    return frame.source.from_table(pa.table(values, schema))

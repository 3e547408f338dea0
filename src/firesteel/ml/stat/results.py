"""What the statistics have in common: any kind of frame goes in, and a small one of that kind comes out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from firesteel.core.errors import blame
from firesteel.core.threads import one_blas_thread
from firesteel.engine import Frame, open_frame
from firesteel.ml.columns import examples_from


@contextmanager
def reading(dataset: Any, statistic: type) -> Iterator[Frame]:
    with blame(statistic.__name__), examples_from(frame := open_frame(dataset)), one_blas_thread():
        yield frame


def result(frame: Frame, values: dict[str, pa.Array], *, nullable: bool = False) -> Any:
    schema = pa.schema(pa.field(name, column.type, nullable) for name, column in values.items())
    return frame.source.from_table(pa.table(values, schema))

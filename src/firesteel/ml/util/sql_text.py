"""Names and values as SQL that Spark and Firesteel read alike, whatever characters they hold."""

import math
import re
import zlib

from firesteel.core.errors import StorageError, shown
from firesteel.core.text import backticked

# Spark replaces `${...}` and `__THIS__` before it parses, even between quotes. This finds a cut inside each.
_REPLACED = re.compile(r"(?<=\$)(?=\{)|(?<=__TH)(?=IS__)")


def name(column: str) -> str:
    if _REPLACED.search(column):
        raise StorageError(
            f"Spark's SQL cannot name the column {shown(column)}, since it replaces ${{...}} and __THIS__. "
            "Rename the column."
        )
    return backticked(column)


def text(value: str) -> str:
    parts = ["'" + re.sub(r"[\\']", r"\\\g<0>", part) + "'" for part in _REPLACED.split(value)]
    return parts[0] if len(parts) == 1 else f"concat({', '.join(parts)})"


def number(value: float) -> str:
    """A double. Spark would read 0.1 as a decimal."""
    if math.isfinite(value):
        return f"{value:.16e}"
    return f"CAST('{'NaN' if math.isnan(value) else 'Infinity' if value > 0 else '-Infinity'}' AS DOUBLE)"


def working_name(output: str, role: str) -> str:
    """A plain name for a column on the way to `output`. Spark 3.5's SQL has no way to drop it again."""
    return f"_{re.sub('[^A-Za-z0-9]+', '_', output)[:40]}_{role}_{zlib.crc32(output.encode()):08x}"

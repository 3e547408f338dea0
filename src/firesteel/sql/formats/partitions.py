"""Folders such as `year=2024`, whose names hold a column's value for every row inside."""

import datetime as dt
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

import pyarrow as pa

from firesteel.core.errors import shown
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.values import TIMESTAMP
from firesteel.store.location import Location

# Lists the partition columns that were text, so that a code such as 007 does not come back as 7.
TEXT_COLUMNS = "_text_columns.json"
_NULL = "__HIVE_DEFAULT_PARTITION__"
_ESCAPED = re.compile(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""")

Partition = tuple[tuple[str, str | None], ...]


def folder_name(column: str, value: str | None) -> str:
    return "=".join(_ESCAPED.sub(lambda c: f"%{ord(c[0]):02X}", text) for text in (column, value or _NULL))


def partition_of(file: Location, base: Location) -> Partition:
    pairs = (part.partition("=") for part in (file.parent.below(base) or "").split("/") if "=" in part)
    return tuple((unquote(name), None if value == _NULL else unquote(value)) for name, _, value in pairs)


def column_names(partitions: Sequence[Partition], files: Sequence[Location]) -> list[str]:
    first = [name for name, _ in partitions[0]]
    for partition, file in zip(partitions, files):
        if [name.lower() for name, _ in partition] != [name.lower() for name in first]:
            raise UnreadableFile(
                f"{files[0]} is partitioned by {shown(first)}, but {file} by "
                f"{shown([name for name, _ in partition])}. Read them apart, then use unionByName."
            )
    return first


def text_columns(base: Location) -> list[str]:
    marker = base / TEXT_COLUMNS
    return json.loads(marker.read_bytes()) if marker.is_file() else []


def inferred_type(values: Sequence[str], was_text: bool) -> pa.DataType:
    def all_like(pattern: str) -> bool:
        return bool(values) and all(re.fullmatch(pattern, value, re.ASCII) for value in values)

    if all_like(r"[-+]?\d{1,38}"):
        if was_text and any(str(int(value)) != value for value in values):
            return pa.string()
        bits = max((~int(value) if int(value) < 0 else int(value)).bit_length() for value in values)
        digits = max(len(value.lstrip("+-0")) for value in values)
        return pa.int32() if bits < 32 else pa.int64() if bits < 64 else pa.decimal128(digits, 0)
    if all_like(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|NaN|Infinity)"):
        return pa.string() if was_text and any(str(float(v)) != v for v in values) else pa.float64()
    with suppress(ValueError):
        if all_like(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?") and all(
            map(dt.datetime.fromisoformat, values)
        ):
            return TIMESTAMP if any(" " in value for value in values) else pa.date32()
    return pa.string()

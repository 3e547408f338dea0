"""JSON whose long lists never exist whole, since Python's objects take ten times the room of their text."""

import io
import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

_BATCH = 2048
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_json(value: Any) -> bytes:
    """An iterator in `value` becomes a list. Its own items may hold no other."""
    iterators, mark = list[Iterator[Any]](), os.urandom(16).hex()

    def marked(items: Iterator[Any]) -> str:
        iterators.append(items)
        return mark

    first, *rests = json.dumps(value, separators=(",", ":"), default=marked).split(f'"{mark}"')
    out = io.BytesIO()
    out.write(first.encode())
    for items, rest in zip(iterators, rests):
        out.write(b"[")
        comma = ""
        while batch := list(islice(items, _BATCH)):
            out.write((comma + _dumps(batch)[1:-1]).encode())
            comma = ","
        out.write(f"]{rest}".encode())
    return out.getvalue()

"""JSON whose long lists never exist whole, since Python's objects take ten times the room of their text."""

import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.vocabulary import Vocabulary

_BATCH, _ARROW_BATCH = 2048, 1 << 14
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Alike:
    """An item for each number and text. `item` may only place the number, and put the text in a string."""

    item: Callable[[Any, Any], Any]
    numbers: range
    texts: Sequence[object]

    def __iter__(self) -> Iterator[Any]:
        return map(self.item, self.numbers, self.texts)


@dataclass(frozen=True)
class LongList:
    """The items of all its parts. They may hold no other LongList."""

    parts: Iterable[Iterable[Any]]


def to_json(value: Any) -> bytes:
    lists, mark = list[LongList](), os.urandom(16).hex()

    def marked(items: LongList) -> str:
        lists.append(items)
        return mark

    first, *rests = json.dumps(value, separators=(",", ":"), default=marked).split(f'"{mark}"')
    out = io.BytesIO()
    out.write(first.encode())
    for items, rest in zip(lists, rests):
        out.write(b"[")
        comma = b""
        for part in items.parts:
            for batch in _batches(part):
                out.writelines([comma, batch])
                comma = b","
        out.write(f"]{rest}".encode())
    return out.getvalue()


def _batches(part: Iterable[Any]) -> Iterator[Any]:
    """The bytes of some items at a time, with commas between them."""
    if isinstance(part, Alike) and isinstance(part.texts, Vocabulary) and len(part.numbers) > _BATCH:
        for start in range(0, len(part.numbers), _ARROW_BATCH):
            numbers = part.numbers[start : start + _ARROW_BATCH]
            yield _filled(part.item, numbers, part.texts.texts.slice(start, len(numbers)))
    else:
        items = iter(part)
        while batch := list(islice(items, _BATCH)):
            yield _dumps(batch)[1:-1].encode()


def _filled(item: Callable[[Any, Any], Any], numbers: range, texts: pa.Array) -> Any:
    """Writes one item with marks, and has Arrow put every number and text in their place."""
    import pyarrow.compute as pc

    data = _bytes(texts)
    if ((data < ord(" ")) | (data > ord("~")) | (data == ord('"')) | (data == ord("\\"))).any():  # escapes
        return _dumps(list(map(item, numbers, Vocabulary(texts))))[1:-1].encode()
    number, text = os.urandom(16).hex(), os.urandom(16).hex()

    def column(piece: str) -> Any:
        if piece == f'"{number}"':
            return pa.array(np.arange(numbers.start, numbers.stop, numbers.step)).cast(texts.type)
        return texts if piece == text else pa.scalar(piece, texts.type)

    pieces = re.split(f'("{number}"|{text})', _dumps(item(number, text)) + ",")
    return _bytes(pc.binary_join_element_wise(*map(column, pieces), column("")))[:-1]


def _bytes(texts: pa.LargeStringArray) -> Array:
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]

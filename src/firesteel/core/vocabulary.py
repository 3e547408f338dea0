"""A list of texts that finds many others at once, working on Arrow's buffers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.hashing import Lookup


class Vocabulary(Sequence[str]):
    def __init__(self, texts: pa.Array | Sequence[str]) -> None:
        self.texts = texts.cast(pa.large_string()) if isinstance(texts, pa.Array) else _array(texts)

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._list)

    def __getitem__(self, index: Any) -> Any:
        return self._list[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.texts,)

    def plus(self, text: str) -> "Vocabulary":
        return Vocabulary(pa.concat_arrays([self.texts, _array([text])]))

    @cached_property
    def _list(self) -> list[str]:
        return self.texts.to_numpy(zero_copy_only=False).tolist()  # far quicker than `to_pylist`

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.texts)

    def find(self, texts: pa.Array) -> Array:
        """Each text's position as int32. Null and unknown texts get the vocabulary's length."""
        return self._lookup.find(
            texts if texts.type == pa.string() else texts.cast(pa.large_string()), null=len(self)
        )


def _array(texts: Sequence[str]) -> pa.Array:
    return pa.array(texts, pa.large_string())

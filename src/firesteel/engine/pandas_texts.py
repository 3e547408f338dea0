"""Text to and from pandas, without visiting a Python object for each value."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.hashing import distinct

_SAMPLE_ROWS = 1 << 14
_LEAST_REPEATS = 4


class WordsDtype(pd.ArrowDtype):
    def __str__(self) -> str:
        """Parquet files record this, and pandas cannot read its own name for a list back."""
        return "object"

    @classmethod
    def construct_array_type(cls) -> Any:
        return WordsArray


class WordsArray(pd.arrays.ArrowExtensionArray):
    """Lists of words, left in Arrow. Making their strings would take longer than any text stage."""

    @property
    def dtype(self) -> WordsDtype:
        return WordsDtype(super().dtype.pyarrow_dtype)

    def value_counts(self, dropna: bool = True) -> Any:
        """Arrow cannot count lists, which `describe` asks for."""
        return (
            pd.Series(self.to_numpy(), dtype=object)
            .map(tuple, na_action="ignore")
            .value_counts(dropna=dropna)
        )


def repeated_texts(objects: Array) -> pa.DictionaryArray | None:
    """The column as a dictionary, if its rows share few strings, as they do after pandas reads a file."""
    if len(objects) < _SAMPLE_ROWS or not _numbered(objects[:_SAMPLE_ROWS]):
        return None
    if not (numbered := _numbered(objects)):
        return None
    examples, codes = numbered
    if pd.api.types.infer_dtype(examples) != "string":
        return None
    texts = pa.array(examples, pa.large_string(), from_pandas=True)
    known, places = distinct(texts)  # Equal texts may be separate objects.
    indices = pa.array(places, mask=places == len(known)).take(codes)
    return pa.DictionaryArray.from_arrays(indices, known, safe=False)


def _numbered(objects: Array) -> tuple[Array, Array] | None:
    """The separate objects, told apart by address, and each row's position among them. None if many."""
    addresses, codes = distinct(pa.array(np.frombuffer(objects.tobytes(), np.intp)))
    if len(addresses) * _LEAST_REPEATS > len(objects):
        return None
    rows = np.empty(len(addresses), np.intp)
    rows[codes] = np.arange(len(codes))
    return objects[rows], codes

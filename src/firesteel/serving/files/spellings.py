"""Categories that a person or a spreadsheet has spelled another way."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.block import Block
from firesteel.core.errors import shown
from firesteel.core.vocabulary import Vocabulary
from firesteel.ml.feature.categories.string_indexer import read_texts


def _bare(texts: pa.Array) -> pa.Array:
    """Without letter case, outer spaces, the encoding of accents, and the zeros that spreadsheets drop."""
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFD")))
    return pc.replace_substring_regex(texts, r"^0*(\d+)(\.0*)?$", r"\1")


class Spellings:
    """Of one column. With `mends`, an unknown text becomes the one category that it can stand for."""

    def __init__(self, name: str, known: Vocabulary, mends: bool) -> None:
        self._name, self._known, self._mends = name, known, mends
        self._mended, self._unseen = list[tuple[int, str]](), list[tuple[int, str]]()

    @cached_property
    def _by_bare_form(self) -> tuple[Vocabulary, pa.Array]:
        """Forms that two categories share are left out."""
        forms = pa.table({"form": _bare(self._known.texts), "text": self._known.texts})
        groups = forms.group_by("form", use_threads=False).aggregate([("text", "count"), ("text", "min")])
        single = groups.filter(pc.equal(groups["text_count"], 1))
        texts = pa.concat_arrays([*single["text_min"].cast(pa.string()).chunks, pa.nulls(1, pa.string())])
        return Vocabulary(single["form"].combine_chunks()), texts

    def of(self, texts: pa.Array) -> pa.Array:
        """Numbers are first spelled as an indexer would spell them."""
        if texts.type != pa.string():
            distinct, codes = read_texts(
                Block({self._name: texts}, np.zeros(len(texts), np.uint64)), self._name
            )
            texts = pa.concat_arrays([distinct.cast(pa.string()), pa.nulls(1, pa.string())]).take(codes)
        is_odd = (self._known.find(texts) == len(self._known)) & texts.is_valid().to_numpy(False)
        if not is_odd.any():
            return texts
        odd = meant = texts.filter(is_odd)
        if self._mends:
            forms, categories = self._by_bare_form
            meant = pc.coalesce(categories.take(forms.find(_bare(odd))), odd)
        is_same = pc.equal(odd, meant).to_numpy(False)
        for row in np.flatnonzero(~is_same)[:1]:
            example = f"{shown(odd[row].as_py())} as {shown(meant[row].as_py())}"
            self._mended.append((int((~is_same).sum()), example))
        for row in np.flatnonzero(is_same)[:1]:
            self._unseen.append((int(is_same.sum()), shown(odd[row].as_py())))
        return pc.replace_with_mask(texts, is_odd, meant)

    def notes(self) -> list[str]:
        forms = (
            (self._mended, "another spelling of a known category, and were read like"),
            (self._unseen, "a category that the model has not seen, such as"),
        )
        return [
            f"in column {shown(self._name)}, {sum(n for n, _ in found):,} rows hold {what} {found[0][1]}."
            for found, what in forms
            if found
        ]

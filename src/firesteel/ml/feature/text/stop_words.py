"""Dropping the words that say little."""

import re

import pyarrow as pa

from firesteel.algorithms.text.facts import stop_words
from firesteel.algorithms.text.lowering import lowered
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown, suggestion
from firesteel.core.hashing import Lookup
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.utf8 import Texts
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.feature.text.inputs import WORDS, read_documents, words_field
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.stage import RowTransformer

_LOCALE = Rule(
    "a locale such as 'en_US' or 'tr'", lambda name: bool(re.fullmatch("([a-z]{2,3}(_.+)?)?", name))
)


class StopWordsRemover(RowTransformer, HasColumnPairs):
    """Removes the listed words from each list of words. Null words stay."""

    stopWords: Param[list[str]] = param(
        TypeConverters.toListString,
        "The words to remove. `loadDefaultStopWords` has lists for other languages than English.",
        default=lambda uid: list(stop_words()["english"]),
    )
    caseSensitive: Param[bool] = param(
        TypeConverters.toBoolean, "Whether a word must also match in letter case.", default=False
    )
    locale: Param[str] = param(
        TypeConverters.toString,
        "Whose rules of letter case apply. Only 'tr', 'az' and 'lt' have their own.",
        default="en_US",
        valid=_LOCALE,
    )

    @staticmethod
    def loadDefaultStopWords(language: str) -> list[str]:
        """The list of a language, such as "french"."""
        if language not in (lists := stop_words()):
            raise IllegalArgumentException(
                f"there are no stop words for {shown(language)}. {suggestion(str(language), lists)}"
            )
        return list(lists[language])

    def _operations(self, schema: Schema) -> list[Operation]:
        locale = None if self.getCaseSensitive() else self.getLocale()
        unwanted = Texts.of(pa.array(self.getStopWords(), pa.large_string()))
        operations = []
        for name, output in self._pairs():
            source = words_field(schema, name)
            field = Field(columns.new_name(schema, output, "outputCol"), WORDS)
            operations.append(_removing(source.name, field, unwanted, locale))
        return operations


def _removing(name: str, output: Field, unwanted: Texts, locale: str | None) -> Operation:
    def comparable(words: Texts) -> Texts:
        return words if locale is None else lowered(words, locale)

    listed, unlisted = Lookup(comparable(unwanted).arrow()), unwanted.number

    def run(block: Block) -> Block:
        documents = read_documents(block, name)
        kept = listed.find(comparable(documents.words).arrow(documents.valid), null=unlisted) == unlisted
        return block.with_columns({output.name: documents.keep(kept).arrow()})

    return Operation((name,), (output,), run)

"""From text to words, and from words to phrases."""

from firesteel.algorithms.text.lowering import lowered
from firesteel.algorithms.text.splitting import Hopeless, splitter
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.utf8 import Texts
from firesteel.ml import columns
from firesteel.ml.feature.text.inputs import WORDS, read_documents, text_field, without_nulls, words_field
from firesteel.ml.param import Param, TypeConverters, at_least, param
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.stage import RowTransformer


class _Splitting(RowTransformer, HasInputCol, HasOutputCol):
    def _splitting(
        self, schema: Schema, pattern: str, *, gaps: bool, shortest: int, lower: bool
    ) -> Operation:
        name = text_field(schema, self.getInputCol()).name
        output = columns.new_name(schema, self.getOutputCol(), "outputCol")
        split = splitter(pattern, gaps=gaps, shortest=shortest)

        def run(block: Block) -> Block:
            texts = Texts.of(without_nulls(block, name, "an empty text, as fillna('') does"))
            try:
                return block.with_columns({output: split(lowered(texts) if lower else texts).arrow()})
            except Hopeless as error:
                raise IllegalArgumentException(
                    f"column {shown(name)} holds {error}, on which the pattern {shown(pattern)} backtracks "
                    "too much. Give its repeats a limit, as in a{1,50}, or take one out of another."
                ) from None

        return Operation((name,), (Field(output, WORDS),), run)


class Tokenizer(_Splitting):
    """Puts text in lower case, and cuts it at each ASCII blank. Two blanks in a row give an empty word."""

    def _operations(self, schema: Schema) -> list[Operation]:
        return [self._splitting(schema, r"\s", gaps=True, shortest=0, lower=True)]


class RegexTokenizer(_Splitting):
    """Cuts text into words with a regular expression in Java's syntax."""

    pattern: Param[str] = param(
        TypeConverters.toString, "A regular expression, as Java reads it.", default=r"\s+"
    )
    gaps: Param[bool] = param(
        TypeConverters.toBoolean,
        "Whether the pattern matches what lies between words, or words.",
        default=True,
    )
    minTokenLength: Param[int] = param(
        TypeConverters.toInt,
        "Shorter words are dropped. An emoji counts twice.",
        default=1,
        valid=at_least(0),
    )
    toLowercase: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to put the text in lower case before it is cut.", default=True
    )

    def _operations(self, schema: Schema) -> list[Operation]:
        gaps, shortest, lower = self.getGaps(), self.getMinTokenLength(), self.getToLowercase()
        return [self._splitting(schema, self.getPattern(), gaps=gaps, shortest=shortest, lower=lower)]


class NGram(RowTransformer, HasInputCol, HasOutputCol):
    """Joins each run of n neighbouring words with spaces. A shorter list gives none."""

    n: Param[int] = param(TypeConverters.toInt, "The number of words in a run.", default=2, valid=at_least(1))

    def _operations(self, schema: Schema) -> list[Operation]:
        name, n = words_field(schema, self.getInputCol()).name, self.getN()
        output = columns.new_name(schema, self.getOutputCol(), "outputCol")

        def run(block: Block) -> Block:
            return block.with_columns({output: read_documents(block, name).ngrams(n).arrow()})

        return [Operation((name,), (Field(output, WORDS),), run)]

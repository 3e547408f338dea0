"""Columns of texts, and of lists of words."""

import pyarrow as pa

from firesteel.algorithms.text.documents import Documents
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Field, Schema, plain_type
from firesteel.ml.columns import WrongType

WORDS = pa.list_(pa.field("element", pa.string()))
_TEXT = (pa.string(), pa.null())  # An empty pandas column has no type, and nor do empty lists' items.


def item_type(field: Field) -> pa.DataType | None:
    """None unless the column holds lists."""
    if pa.types.is_list(field.type):
        return plain_type(field.type.value_type)
    return field.type if field.type == pa.null() else None


def text_field(schema: Schema, name: str) -> Field:
    if (field := schema[name]).type not in _TEXT:
        raise WrongType(field, "text", "Cast it to string, or name another column.")
    return field


def words_field(schema: Schema, name: str) -> Field:
    if item_type(field := schema[name]) not in _TEXT:
        raise WrongType(field, "a list of words", "Make one with Tokenizer or RegexTokenizer.")
    return field


def without_nulls(block: Block, name: str, filler: str = "an empty list") -> pa.Array:
    values: pa.Array = block.columns[name]
    if values.null_count:
        raise IllegalArgumentException(
            f"column {shown(name)} holds null. Drop those rows, or fill them with {filler}."
        )
    return values


def read_documents(block: Block, name: str) -> Documents:
    return Documents.of(without_nulls(block, name))

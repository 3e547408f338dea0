"""The metadata of very wide vectors is written without an object for every slot."""

import json
import tracemalloc

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.long_json import Alike, LongList, to_json
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.spark_schema import PARQUET_KEY, with_spark_schema
from firesteel.core.vocabulary import Vocabulary


@given(st.lists(st.text(), max_size=3), st.sampled_from([1, 2048, 2049]))
def test_parts_are_written_as_one_list(items, times):
    value = {"a": items * times, "b": [{"c": items}, "end"]}
    assert (
        json.loads(to_json({"a": LongList([items * times, []]), "b": [{"c": LongList([[], items])}, "end"]}))
        == value
    )


@pytest.mark.parametrize("odd", ["", "~", '"', "\\", "\n", "\x7f", "é", "😀"])
def test_a_vocabulary_is_written_as_python_would(odd):
    texts, numbers = [*map(str, range(17_000)), odd, "last", "left out"], range(5, 17_007)
    items = Alike(lambda number, text: {"idx": number, "name": f'é"_{text}]'}, numbers, Vocabulary(texts))
    expected = [0, *({"idx": number, "name": f'é"_{text}]'} for number, text in zip(numbers, texts))]
    assert to_json(LongList([[0], items])) == json.dumps(expected, separators=(",", ":")).encode()


def test_memory_stays_near_the_size_of_the_text():
    names = [f'é"{number}' for number in range(20_000)]
    run = Run(Attribute("binary", source="shop"), len(names), names)
    schema = Schema(Field(name, VECTOR, slots=Slots((run,))) for name in "abc")
    tracemalloc.start()
    try:
        stored = with_spark_schema(pa.table({}), schema).schema.metadata[PARQUET_KEY]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * len(stored)
    assert json.loads(stored)["fields"][2]["metadata"] == {
        "ml_attr": {
            "attrs": {"binary": [{"idx": slot, "name": name} for slot, name in enumerate(names)]},
            "num_attrs": len(names),
        },
        "firesteel": {"slots": [f"shop={name}" for name in names]},
    }


def test_many_labels_are_stored_in_order():
    labels = [f"shop {number}" for number in range(3000)]
    index = Field("i", pa.float64(), attribute=Attribute("nominal", "i", Vocabulary(labels)))
    stored = json.loads(with_spark_schema(pa.table({}), Schema([index])).schema.metadata[PARQUET_KEY])
    assert stored["fields"][0]["metadata"] == {"ml_attr": {"vals": labels, "name": "i", "type": "nominal"}}

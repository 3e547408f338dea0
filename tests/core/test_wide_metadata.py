"""The metadata of very wide vectors is written without an object for every slot."""

import json
import tracemalloc

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.long_json import to_json
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.spark_schema import PARQUET_KEY, with_spark_schema


@given(st.lists(st.text(), max_size=3), st.sampled_from([1, 2048, 2049]))
def test_an_iterator_is_written_as_a_list(items, times):
    value = {"a": items * times, "b": [{"c": items}, "end"]}
    assert json.loads(to_json({"a": iter(items * times), "b": [{"c": iter(items)}, "end"]})) == value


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

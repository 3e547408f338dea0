"""Looking up a number for each category, in Spark's own stages.

An indexer finds a category in constant time, where SQL would compare it with each in turn. It also keeps the
categories as data, so that none of them is ever parsed.
"""

from typing import Any

import numpy as np

from firesteel.core.arrays import Array
from firesteel.ml.feature.categories.index_to_string import IndexToString
from firesteel.ml.feature.categories.known import Known
from firesteel.ml.feature.categories.string_indexer import StringIndexerModel
from firesteel.ml.feature.imputer import ImputerModel
from firesteel.ml.feature.sql_transformer import adding
from firesteel.ml.util import sql_text


def lookup_stages(name: str, output: str, known: Known, numbers: Array) -> list[Any]:
    """`numbers` is a table about the categories, with NaN where a value is to be refused."""
    key, index, text, last = (
        sql_text.working_name(output, role) for role in ("key", "index", "text", "copy")
    )
    replaces = output.lower() == name.lower()
    prefix, null = f"{name}=", f"{name} is null"
    labels = [*(prefix + each for each in known.texts().to_pylist()), null]
    rows = np.append(np.arange(known.unseen), [known.missing, known.unseen])
    rows = rows[~np.isnan(numbers[rows])]
    policy = "keep" if known.unseen in rows else "error"
    labels = [labels[min(row, known.unseen)] for row in rows if row != known.unseen]
    spelled = f"concat({sql_text.text(prefix)}, {known.text_sql(name)})"
    stages = [
        adding({key: f"coalesce({spelled}, {sql_text.text(null)})"}),
        StringIndexerModel.from_labels(labels, key, index, policy),
        IndexToString(inputCol=index, outputCol=text, labels=list(map(repr, numbers[rows].tolist()))),
        adding({last if replaces else output: f"CAST({text} AS DOUBLE)"}),
    ]
    if replaces:  # Of Spark's stages, only an imputer can replace a column.
        stages.append(ImputerModel({last: 0.0})._set(inputCol=last, outputCol=output))
    return stages

"""Categories that are not UTF-8, as Spark's strings and a careless Parquet file may hold."""

import pyarrow as pa
import pytest

from firesteel.core.errors import IllegalArgumentException
from firesteel.ml.feature import FrequencyEncoder, RareCategoryGrouper, StringIndexer, TargetEncoder

IO = {"inputCol": "shop", "outputCol": "out"}
BYTES = pa.array([b"a", b"caf\xe9"])


def table(shops):
    return pa.table({"shop": shops, "label": [0.0, 1.0]})


@pytest.mark.parametrize("shops", [BYTES, BYTES.view(pa.string())], ids=["binary", "string"])
@pytest.mark.parametrize("stage", [StringIndexer, TargetEncoder, FrequencyEncoder, RareCategoryGrouper])
def test_training_names_the_column(stage, shops):
    with pytest.raises(IllegalArgumentException, match=f"{stage.__name__}: column 'shop' .* not UTF-8"):
        stage(**IO).fit(table(shops))


@pytest.mark.parametrize("stage", [StringIndexer, TargetEncoder])
def test_scoring_shows_the_unseen_bytes(stage):
    with pytest.raises(IllegalArgumentException, match=r"column 'shop' holds b'caf\\xe9'"):
        stage(**IO).fit(table(["a", "b"])).transform(table(BYTES.view(pa.string())))

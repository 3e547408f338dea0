"""A stage's parameters as the JSON that Spark keeps in `metadata/`."""

import math
from collections.abc import Mapping
from typing import Any

from firesteel import __version__
from firesteel.core.clock import now_millis
from firesteel.core.errors import StorageError, shown
from firesteel.core.matrices import matrix_from_struct, matrix_to_struct
from firesteel.core.vectors import vector_from_struct, vector_to_struct
from firesteel.ml.param.uids import note_saved
from firesteel.ml.util.classes import is_built_in, saved_name

SPARK_VERSION = "3.5.6"
FORMAT = 1

_NOT_FINITE = {"NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}
# Spark reads only numbers in a vector, a matrix or a list of scores, and rounds these to infinity.
HUGE = {math.inf: 10**309, -math.inf: -(10**309)}


def encode(value: Any, *, for_jvm: bool = True) -> Any:
    """The JVM wants NaN and infinity as text, and PySpark as Python's `json` writes them."""
    if for_jvm and isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if isinstance(value, list):
        return [encode(item, for_jvm=for_jvm) for item in value]
    if not hasattr(value, "toArray"):
        return value
    is_matrix = hasattr(value, "numRows")
    struct = {"class": "matrix", **matrix_to_struct(value)} if is_matrix else vector_to_struct(value)
    struct["values"] = [HUGE.get(cell, cell) for cell in map(float, struct["values"])]
    return {key: v.tolist() if hasattr(v, "tolist") else v for key, v in struct.items() if v is not None}


def decode(param: Any, value: Any) -> Any:
    convert = getattr(param.typeConverter, "__name__", "")
    if "Float" in convert and isinstance(value, list):
        return [decode(param, item) for item in value]
    if "Float" in convert and isinstance(value, str):
        return _NOT_FINITE.get(value, value)
    if not isinstance(value, dict) or convert not in ("toVector", "toMatrix"):
        return value
    value = {**value, "values": [float(str(cell)) for cell in value["values"]]}
    if convert == "toVector":
        return vector_from_struct({"size": None, "indices": None, **value})
    return matrix_from_struct({"colPtrs": None, "rowIndices": None, **value})


def describe(stage: Any, skip: tuple[str, ...] = ()) -> dict[str, Any]:
    """Spark 3.5 refuses a parameter that it does not know, so later ones are set aside."""
    metadata: dict[str, Any] = {
        "class": saved_name(type(stage)),
        "timestamp": now_millis(),
        "sparkVersion": SPARK_VERSION,
        "uid": stage.uid,
        "paramMap": {},
        "defaultParamMap": {},
        "firesteel": {"version": __version__, "format": FORMAT},
    }
    note_saved(stage.uid, metadata["timestamp"])
    for key, values in (("paramMap", stage._paramMap), ("defaultParamMap", stage._defaultParamMap)):
        for param, value in values.items():
            if param.name not in skip:
                into = aside(metadata).setdefault(key, {}) if getattr(param, "since", None) else metadata[key]
                into[param.name] = encode(value, for_jvm=is_built_in(type(stage)))
    if _names_output_by_default(stage):  # PySpark makes up a new default when it loads a stage.
        metadata["paramMap"]["outputCol"] = stage.getOutputCol()
    return metadata


def _names_output_by_default(stage: Any) -> bool:
    if not (is_built_in(type(stage)) and stage.hasParam("outputCol")) or stage._derives_outputs:
        return False
    chosen = {param.name for param in stage._paramMap}
    return bool(chosen & {"inputCol", "inputCols"}) and not chosen & {"outputCol", "outputCols"}


def aside(metadata: dict[str, Any]) -> dict[str, Any]:
    """The place for entries that Spark could not read. When we load, they override the ordinary ones."""
    return metadata["firesteel"].setdefault("aside", {})


def in_full(metadata: Mapping[str, Any]) -> dict[str, Any]:
    whole = dict(metadata)
    for key, value in metadata.get("firesteel", {}).get("aside", {}).items():
        whole[key] = whole[key] | value if isinstance(value, dict) else value
    return whole


def spark_release(metadata: Mapping[str, Any]) -> int:
    return int(metadata.get("sparkVersion", SPARK_VERSION).partition(".")[0])


def check_format(metadata: Mapping[str, Any], path: object) -> None:
    ours, spark = metadata.get("firesteel", {}), metadata.get("sparkVersion", SPARK_VERSION)
    if ours.get("format", FORMAT) > FORMAT:
        raise StorageError(
            f"{path} has the newer format of Firesteel {shown(ours.get('version'))}. Upgrade to load it."
        )
    if spark_release(metadata) not in (3, 4):
        raise StorageError(
            f"{path} was saved by Spark {shown(spark)}, and only the formats of Spark 3 and 4 are known. "
            "Save it again with one of those."
        )


def restore(stage: Any, metadata: Mapping[str, Any], skip: tuple[str, ...] = ()) -> None:
    """Set the stored parameters. A default that only a later Spark has was never chosen, so it may go."""
    defaults = {n: v for n, v in metadata.get("defaultParamMap", {}).items() if stage.hasParam(n)}
    if is_built_in(type(stage)):  # Ours count on the defaults that they declare.
        defaults = {name: value for name, value in defaults.items() if value is not None}
    for store, values in ((stage._setDefault, defaults), (stage._set, metadata["paramMap"])):
        store(**{n: decode(stage.getParam(n), value) for n, value in values.items() if n not in skip})

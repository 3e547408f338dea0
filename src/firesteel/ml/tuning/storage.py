"""A search in Spark's layout: its grid in the metadata, and a folder for each stage and model."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from firesteel.core import clock
from firesteel.core.errors import StorageError
from firesteel.ml.param import TypeConverters
from firesteel.ml.tuning.owners import meant_grid
from firesteel.ml.util.metadata import aside, decode, describe, encode, restore, spark_release
from firesteel.ml.util.portability import needs_python, nested_stages
from firesteel.ml.util.reading import load_part
from firesteel.ml.util.writing import save_part
from firesteel.store.folder import Folder

_PARTS = ("estimator", "evaluator")
_APART = (*_PARTS, "estimatorParamMaps")


def save_search(search: Any, folder: Folder, results: Mapping[str, Any]) -> None:
    """PySpark and the JVM spell a grid differently, and only PySpark can load a stage written in Python."""
    python, metadata, saved = needs_python(search), describe(search, skip=_APART), list[str]()

    def save_stage(stage: Any, name: str) -> str:
        saved.append(f"epm_{name}{len(saved)}")
        save_part(stage, folder / saved[-1])
        return saved[-1]

    def entry(param: Any, value: Any) -> dict[str, Any]:
        is_json = not any(nested_stages(value))
        if is_json:
            value = encode(value, for_jvm=not python)
        elif isinstance(value, list):
            value = [save_stage(stage, param.name) for stage in value]
        else:
            value = save_stage(value, param.name)
        spelled = (value, is_json) if python else (json.dumps(value), json.dumps(is_json))
        return {"parent": param.parent, "name": param.name, "value": spelled[0], "isJson": spelled[1]}

    grid = [{param: entry(param, v) for param, v in each.items()} for each in meant_grid(search)]
    whole = [list(each.values()) for each in grid]
    known = [[stored for param, stored in each.items() if not _is_later(param)] for each in grid]
    metadata["paramMap"]["estimatorParamMaps"] = known
    if known != whole:
        aside(metadata).setdefault("paramMap", {})["estimatorParamMaps"] = whole
    if "avgMetrics" in results:  # PySpark does not look for this among the defaults.
        metadata["paramMap"]["numFolds"] = search.getNumFolds()
    if python:
        metadata["class"] = f"pyspark.ml.tuning.{type(search).__name__}"
    for name, value in results.items():
        metadata[name] = value
        if isinstance(value, list) and not all(map(math.isfinite, value)):
            # Only a finite score survives a load and a save by every Spark, so NaN becomes the worst one.
            top = sys.float_info.max
            worst = -top if name != "stdMetrics" and search.getEvaluator().isLargerBetter() else top
            metadata[name] = np.nan_to_num(value, nan=worst).tolist()
            aside(metadata)[name] = list(map(str, value))
    if record := getattr(search, "_record", None):  # As text, since it may hold NaN.
        untimed = {"seconds": [None] * len(grid)} if clock.is_fixed() and "seconds" in record else {}
        aside(metadata)["record"] = json.dumps(record | untimed)
    folder.write_metadata(metadata)
    for part in _PARTS:
        save_part(search.getOrDefault(part), folder / part)


def _is_later(param: Any) -> bool:
    return bool(getattr(param, "since", None))


def grid_faults(search: Any) -> Iterator[str]:
    for param, value in (pair for each in search.getEstimatorParamMaps() for pair in each.items()):
        if _is_later(param):
            yield f"Spark will not see the grid's {param.name}, which is kept where Spark 3.5 does not look."
        if isinstance(value, list) and any(nested_stages(value)):
            yield f"Spark cannot load a grid over {param.name}. For Spark, save the best model by itself."


def load_search(search: Any, folder: Folder, metadata: Mapping[str, Any]) -> Any:
    restore(search._resetUid(metadata["uid"]), metadata, skip=_APART)
    search._set(**{part: load_part(folder / part) for part in _PARTS})

    @cache  # Grids that name one folder many times could nest.
    def load_stage(name: str) -> Any:
        if not name.startswith("epm_") or "/" in name or "\\" in name:
            raise ValueError("its grid names a folder outside the model")
        return load_part(folder / name)

    def value(entry: Mapping[str, Any]) -> Any:
        flag, stored = entry.get("isJson", "true"), entry["value"]
        if isinstance(flag, str):
            stored = json.loads(stored)
        if flag in (True, "true"):
            return stored
        return list(map(load_stage, stored)) if isinstance(stored, list) else load_stage(stored)

    grid = [[(entry, value(entry)) for entry in each] for each in metadata["paramMap"]["estimatorParamMaps"]]
    held = [search.getEstimator(), search.getEvaluator(), [v for each in grid for _, v in each]]
    owners = {stage.uid: stage for stage in nested_stages(held)}

    def setting(entry: Mapping[str, Any], stored: Any) -> tuple[Any, Any]:
        param = owners[entry["parent"]].getParam(entry["name"])
        if entry.get("isJson") is True and spark_release(metadata) >= 4:
            with suppress(TypeError, ValueError):  # Later PySparks write each value as JSON text.
                return param, param.typeConverter(decode(param, json.loads(stored)))
        return param, param.typeConverter(decode(param, stored))

    return search._set(estimatorParamMaps=[dict(setting(*pair) for pair in each) for each in grid])


def load_record(metadata: Mapping[str, Any], scores: Sequence[float]) -> dict[str, Any]:
    if "record" not in metadata:
        undefined = [place for place, score in enumerate(scores) if math.isnan(score)]
        # PySpark has refitted the first NaN, if there was one.
        return {"bestIndex": undefined[0]} if undefined and "firesteel" not in metadata else {}
    record = json.loads(metadata["record"])
    sizes = {len(record[name]) for name in ("seconds", "round", "roundScore")}
    sizes.add(len(metadata["paramMap"]["estimatorParamMaps"]))
    if sizes != {len(scores)} or record["bestIndex"] not in range(len(scores)):
        raise ValueError("its results do not match its scores")
    if not TypeConverters.toListInt(list(filter(None, record["round"]))):
        raise ValueError("its results have no round")
    return record


def save_models(result: Any, folder: Folder, options: Mapping[str, str]) -> dict[str, Any]:
    wanted = options.get("persistsubmodels", str(result.subModels is not None)).lower()
    if wanted not in ("true", "false") or (wanted == "true" and result.subModels is None):
        raise StorageError(
            f"persistSubModels is {wanted!r}. It may be 'false', or 'true' after collectSubModels=True."
        )
    save_part(result.bestModel, folder / "bestModel")
    for index, item in enumerate(result.subModels if wanted == "true" else ()):
        by_name = (
            {f"fold{index}/{n}": m for n, m in enumerate(item)} if isinstance(item, list) else {index: item}
        )
        for name, model in by_name.items():
            save_part(model, folder / f"subModels/{name}")
    return {"persistSubModels": wanted == "true"}


def load_sub_models(folder: Folder, metadata: Mapping[str, Any]) -> list[Any]:
    return [
        load_part(folder / str(index)) for index in range(len(metadata["paramMap"]["estimatorParamMaps"]))
    ]

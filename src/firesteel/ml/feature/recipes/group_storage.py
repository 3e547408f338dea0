"""An unfitted ColumnTransformer's groups as JSON, with a folder for each stage in them."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from firesteel.ml.feature.recipes.groups import ColumnSelector
from firesteel.ml.util.reading import load_part
from firesteel.ml.util.writing import save_part
from firesteel.store.folder import Folder


def save_groups(params: Mapping[str, Any], folder: Folder) -> dict[str, Any]:
    numbers = count()

    def stored(value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, list | tuple):
            return list(map(stored, value))
        if isinstance(value, ColumnSelector):
            return {"types": value.types, "pattern": value.pattern}
        save_part(value, folder / "stages" / str(number := next(numbers)))
        return {"stage": number}

    return {name: stored(value) for name, value in params.items()}


def load_groups(params: Mapping[str, Any], folder: Folder) -> dict[str, Any]:
    def loaded(value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, list):
            return list(map(loaded, value))
        if "types" in value:
            return ColumnSelector(*value["types"], pattern=value["pattern"])
        return load_part(folder / "stages" / f"{value['stage']:d}")

    return {name: loaded(value) for name, value in params.items()}

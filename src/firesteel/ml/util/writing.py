"""Saving a stage."""

import os
from collections.abc import Mapping
from typing import Any, Self

from firesteel.core.errors import StorageError, blame
from firesteel.ml.util.foreign import path_for
from firesteel.ml.util.metadata import describe
from firesteel.ml.util.portability import warn_of_spark_faults
from firesteel.ml.util.training import check_tags, save_note
from firesteel.store.atomic import replacing
from firesteel.store.folder import Folder


class BaseReadWrite:
    """Firesteel reads and writes without a session. These members are for PySpark-style subclasses."""

    sc = None

    def session(self, sparkSession: Any) -> Self:
        return self


class MLWriter(BaseReadWrite):
    def __init__(self) -> None:
        self.shouldOverwrite = False
        self.optionMap: dict[str, str] = {}

    def overwrite(self) -> Self:
        self.shouldOverwrite = True
        return self

    def option(self, key: str, value: Any) -> Self:
        self.optionMap[key.lower()] = str(value)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything or nothing."""
        with replacing(path, overwrite=self.shouldOverwrite) as folder:
            self.saveImpl(str(folder))

    def saveImpl(self, path: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define saveImpl(path).")


class MLWritable:
    def write(self) -> MLWriter:
        raise NotImplementedError(f"{type(self).__name__} must define write().")

    def save(self, path: str | os.PathLike[str]) -> None:
        self.write().save(path)


class DefaultParamsWriter(MLWriter):
    def __init__(self, instance: Any) -> None:
        super().__init__()
        self.instance = instance

    def save(self, path: str | os.PathLike[str]) -> None:
        super().save(path)
        warn_of_spark_faults(self.instance)
        check_tags(self.instance)

    def saveImpl(self, path: str) -> None:
        with blame(type(self.instance).__name__):
            self.instance._save(Folder(path), self.optionMap)
            save_note(self.instance, Folder(path))

    @staticmethod
    def saveMetadata(
        instance: Any,
        path: str,
        sc: Any = None,
        extraMetadata: Mapping[str, Any] | None = None,
        paramMap: Mapping[str, Any] | None = None,
    ) -> None:
        metadata = describe(instance) | ({} if paramMap is None else {"paramMap": paramMap})
        try:
            Folder(path).write_metadata({**metadata, **(extraMetadata or {})})
        except TypeError as error:
            raise StorageError(f"a parameter cannot be saved: {error}. Use text, numbers or lists.") from None


class DefaultParamsWritable(MLWritable):
    """Saves the parameters, and whatever `_save_data` writes beside them."""

    def write(self) -> MLWriter:
        return DefaultParamsWriter(self)

    def _save(self, folder: Folder, options: Mapping[str, str]) -> None:
        DefaultParamsWriter.saveMetadata(self, str(folder), extraMetadata=self._save_data(folder))

    def _save_data(self, folder: Folder) -> Mapping[str, Any] | None:
        """Write the fitted numbers, and return any further entries for the metadata."""
        return None


def save_part(stage: Any, folder: Folder, options: Mapping[str, str] | None = None) -> None:
    """Save a stage inside a pipeline or search, whose own save is already atomic."""
    if not hasattr(stage, "write"):
        raise StorageError(
            f"{type(stage).__name__} cannot be saved. "
            "Make it inherit DefaultParamsWritable and DefaultParamsReadable."
        )
    writer = stage.write()
    if isinstance(writer, MLWriter):
        writer.optionMap.update(options or {})
        writer.saveImpl(str(folder))
    else:
        writer.save(path_for(type(stage), folder))

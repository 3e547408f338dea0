"""Loading a stage."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, Generic, Self, TypeVar

from firesteel.core.errors import StorageError
from firesteel.ml.param import uids
from firesteel.ml.util.classes import saved_class
from firesteel.ml.util.foreign import is_pyspark, path_for
from firesteel.ml.util.metadata import check_format, in_full, restore
from firesteel.ml.util.training import load_note
from firesteel.ml.util.writing import BaseReadWrite
from firesteel.store.atomic import current, loaded
from firesteel.store.folder import Folder, reading

R = TypeVar("R")

_is_inside = ContextVar("is_inside", default=False)


class MLReader(BaseReadWrite, Generic[R]):
    def load(self, path: str | os.PathLike[str]) -> R:
        raise NotImplementedError(f"{type(self).__name__} must define load(path).")


class MLReadable:
    def __class_getitem__(cls, item: Any) -> Any:
        return super().__class_getitem__(item) if issubclass(cls, Generic) else cls  # type: ignore[misc, arg-type]

    @classmethod
    def read(cls) -> MLReader[Self]:
        raise NotImplementedError(f"{cls.__name__} must define read().")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.read().load(path)


class DefaultParamsReader(MLReader[R]):
    def __init__(self, cls: type[R]) -> None:
        self.cls = cls

    def load(self, path: str | os.PathLike[str]) -> R:
        if _is_inside.get():  # The outermost model's check covers its stages.
            return self._from(current(path))
        token = _is_inside.set(True)
        try:
            return loaded(path, self._from)
        finally:
            _is_inside.reset(token)

    def _from(self, folder: Folder) -> R:
        metadata = folder.read_metadata()
        with uids.loading(), reading(folder):
            check_format(metadata, folder)
            # The caller names this class, so it is allowed wherever it was defined at the time.
            same_name = metadata["class"].rpartition(".")[2] == self.cls.__name__
            kind: Any = self.cls if same_name else saved_class(metadata["class"], folder)
            if not issubclass(kind, self.cls):
                found = kind.__name__
                raise StorageError(f"{folder} holds a {found}, not a {self.cls.__name__}. Use {found}.load.")
            stage = load_note(kind._load(folder, in_full(metadata)), folder)
            return uids.note_loaded(stage, metadata, str(folder))

    @staticmethod
    def loadMetadata(path: str, sc: Any = None, expectedClassName: str = "") -> dict[str, Any]:
        metadata = Folder(path).read_metadata()
        if expectedClassName not in ("", metadata["class"]):
            raise StorageError(f"{path} holds a {metadata['class']}, not a {expectedClassName}.")
        return metadata

    @staticmethod
    def getAndSetParams(
        instance: Any, metadata: Mapping[str, Any], skipParams: list[str] | None = None
    ) -> None:
        restore(instance, metadata, tuple(skipParams or ()))

    @staticmethod
    def loadParamsInstance(path: str, sc: Any = None) -> Any:
        return load_part(Folder(path))


class DefaultParamsReadable(MLReadable):
    """Loads the parameters onto the stage that `_load_data` makes."""

    @classmethod
    def read(cls) -> MLReader[Self]:
        return DefaultParamsReader(cls)

    @classmethod
    def _load(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        stage: Any = cls._load_data(folder, metadata)
        restore(stage._resetUid(metadata["uid"]), metadata)
        return stage

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        """Read what `_save_data` wrote. A ValueError or KeyError is reported as a damaged model."""
        return cls()


def load_part(folder: Folder) -> Any:
    """Load whichever stage the folder holds."""
    name = folder.read_metadata()["class"]
    kind = saved_class(name, folder)
    if is_pyspark(kind) and name.startswith("pyspark."):
        _check_parts(folder)
    return kind.load(path_for(kind, folder))


def _check_parts(folder: Folder) -> None:
    """PySpark's reader would import whatever class a stage inside its own names."""
    for part in (folder / each.base_name for each in folder.children() if not each.is_file):
        if (part / "metadata").exists():
            saved_class(part.read_metadata()["class"], part)
        _check_parts(part)

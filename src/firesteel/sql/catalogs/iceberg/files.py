"""Gives PyIceberg our file systems."""

from typing import Any

from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
from pyiceberg.typedef import EMPTY_DICT, Properties

from firesteel.store.folder import Folder

# Iceberg's own settings for a store, which a REST catalog may also hand out with a table.
_OWN_SETTINGS = {"s3": ("s3.", "client."), "gs": ("gcs.",), "ab": ("adls.",), "wa": ("adls.",)}


class Files(PyArrowFileIO):
    def place(self, location: str) -> tuple[Any, str]:
        """An Arrow file system, and the path within it."""
        scheme, host, path = self.parse_location(location)
        if any(key.startswith(_OWN_SETTINGS.get(scheme[:2], ())) for key in self.properties):
            return self.fs_by_scheme(scheme, host), path
        if scheme == "file":  # Iceberg does not escape a path as a URI would.
            return self.fs_by_scheme(scheme, host), location.removeprefix("file:").removeprefix("//")
        folder = Folder(location)
        return folder.files, folder.path

    def new_input(self, location: str) -> PyArrowFile:
        files, path = self.place(location)
        return PyArrowFile(location, path, files)

    new_output = new_input

    def delete(self, location: Any) -> None:
        files, path = self.place(getattr(location, "location", location))
        files.delete_file(path)


class WithOurFiles:
    """Goes before a PyIceberg catalog, which would import whatever class a table's `py-io-impl` names."""

    properties: Properties

    def _load_file_io(self, properties: Properties = EMPTY_DICT, location: str | None = None) -> Files:
        return Files({**self.properties, **properties})

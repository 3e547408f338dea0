"""Gives PyIceberg our file systems."""

from typing import Any

import pyarrow as pa
from pyiceberg.io import FileIO, InputFile, OutputFile
from pyiceberg.typedef import EMPTY_DICT, Properties

from firesteel.store.location import Location

# Iceberg's names for a store's settings, which a REST catalog may also hand out with a table.
_AS_IN_HADOOP = {
    "client.region": "fs.s3a.endpoint.region",
    "s3.region": "fs.s3a.endpoint.region",
    "s3.endpoint": "fs.s3a.endpoint",
    "s3.access-key-id": "fs.s3a.access.key",
    "s3.secret-access-key": "fs.s3a.secret.key",
    "s3.session-token": "fs.s3a.session.token",
    "s3.path-style-access": "fs.s3a.path.style.access",
}


class _File(InputFile, OutputFile):
    def __init__(self, uri: str, at: Location) -> None:
        super().__init__(uri)
        self._at = at

    def __len__(self) -> int:
        return self._at.info().size

    def exists(self) -> bool:
        return self._at.exists()

    def open(self, seekable: bool = True) -> pa.NativeFile:
        with self._at.reaching():
            return self._at.open()

    def create(self, overwrite: bool = False) -> pa.NativeFile:
        if not overwrite and self.exists():
            raise FileExistsError(f"{self._at} exists")
        self._at.parent.mkdir()
        with self._at.reaching("write"):
            return self._at.create()

    def to_input_file(self) -> "_File":
        return self


class Files(FileIO):
    def __init__(self, properties: Properties = EMPTY_DICT) -> None:
        super().__init__(properties)
        self._settings = {
            k.removeprefix("hadoop."): v for k, v in properties.items() if k.startswith("hadoop.")
        }
        self._settings |= {ours: properties[key] for key, ours in _AS_IN_HADOOP.items() if key in properties}

    def location(self, uri: str) -> Location:
        return Location(uri, self._settings)

    def new_input(self, location: str) -> _File:
        return _File(location, self.location(location))

    new_output = new_input

    def delete(self, location: Any) -> None:
        file = self.location(getattr(location, "location", location))
        with file.reaching("delete"):
            file.files.delete_file(file.path)  # never a folder


class WithOurFiles:
    """Goes before a PyIceberg catalog, which would import whatever class a table's `py-io-impl` names."""

    properties: Properties

    def _load_file_io(self, properties: Properties = EMPTY_DICT, location: str | None = None) -> Files:
        return Files({**properties, **self.properties})

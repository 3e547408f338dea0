"""The file system that a URI names: this machine's disk, HDFS, an object store, or any of a live Spark's."""

import os
import re
from collections.abc import Mapping
from typing import Any

from firesteel.store.paths import is_remote


def resolved(uri: str, settings: Mapping[str, str]) -> tuple[str, Any, str]:
    """The URI in full and without credentials, its `pyarrow.fs.FileSystem`, and its path there."""
    from pyarrow import fs

    if is_remote(uri):
        from firesteel.store.filesystems.remote import opened

        return opened(uri, settings)
    return uri, fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(re.sub(r"^file:(//)?", "", uri)))

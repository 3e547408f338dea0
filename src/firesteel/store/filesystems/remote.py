"""Choosing the client for a URI that is not of this machine's disk."""

import os
import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from firesteel.core.errors import FiresteelError, StorageError
from firesteel.core.secrets import redacted
from firesteel.store.filesystems import objects, spark
from firesteel.store.filesystems.faults import Fault, explained
from firesteel.store.filesystems.hdfs import NativeHdfs
from firesteel.store.paths import live_context
from firesteel.store.settings import hadoop_settings, patience

_HADOOPS = ("hdfs", "viewfs")
_given_keys: dict[str, dict[str, str]] = {}  # Those in a bucket's URI stay here, so that no path holds them.


def opened(uri: str, given: Mapping[str, str]) -> tuple[str, Any, str]:
    scheme, authority, path = _split(uri)
    given = {**given, **_given_keys.get(authority, {})}
    root, is_store = f"{scheme}://{authority}", scheme in objects.STORES
    try:
        if (context := live_context()) and (
            not is_store or (not given and spark.has_driver(context, scheme))
        ):
            handler = spark.SparksFileSystem(context, root, patience())
            return handler.root + path, fs.PyFileSystem(handler), path
        settings = (spark.store_settings(context) if context and not given else hadoop_settings()) | given
        if not is_store and scheme not in _HADOOPS:
            raise StorageError(
                f"paths that start with {scheme}:// need a real Spark session. Without one, use "
                "file://, hdfs://, viewfs://, s3://, s3a://, gs:// or abfss://."
            )
        if not authority:
            root = _default_root(scheme, path, settings)
        files = _client(root, tuple(settings.items()), patience(), _identity())
    except FiresteelError:
        raise
    except (OSError, ValueError, ImportError, pa.ArrowException) as error:
        reason = redacted(explained(error), given)
        raise Fault(f"cannot reach {root}{path}: {reason}", reason) from None
    bucket = root.partition("://")[2].partition("@")[0] if is_store else ""
    return root + path, files, f"{bucket}{path}".rstrip("/") or "/"


def _split(uri: str) -> tuple[str, str, str]:
    """As in Hadoop, a path is not percent-encoded, and may hold ? and #."""
    scheme, _, rest = uri.partition(":")
    scheme = scheme.lower()
    if scheme.startswith("s3") and (
        keyed := re.fullmatch(r"//([^/:@]+):([^@]+)@([^/]+)(.*)", rest, re.DOTALL)
    ):
        name, secret, bucket, path = keyed.groups()
        own = f"fs.s3a.bucket.{bucket}"
        _given_keys[bucket] = {f"{own}.access.key": unquote(name), f"{own}.secret.key": unquote(secret)}
        uri = f"{scheme}:{(rest := f'//{bucket}{path}')}"
    if redacted(uri) != uri:
        raise StorageError(f"{redacted(uri)} holds a credential. Give it as a setting, not in the path.")
    authority, _, path = rest[2:].partition("/") if rest.startswith("//") else ("", "", rest)
    return scheme, authority, posixpath.normpath("/" + path.lstrip("/"))


def _default_root(scheme: str, path: str, settings: Mapping[str, str]) -> str:
    default = re.match(rf"{scheme}://[^/]+", settings.get("fs.defaultFS", ""))
    if default:
        return default[0]
    if scheme in objects.STORES:
        raise StorageError(f"{scheme}://{path} names no bucket. Write {scheme}://bucket/path.")
    raise StorageError(
        f"{scheme}://{path} names no name node. Set HADOOP_CONF_DIR or spark.hadoop.fs.defaultFS, "
        f"or write {scheme}://host:port{path}."
    )


def _identity() -> tuple[object, ...]:
    """A client keeps its connections, and so the user that it began with."""
    chosen = sorted(pair for pair in os.environ.items() if pair[0].startswith(("KRB5", "HADOOP_", "AWS_")))
    return os.getpid(), *chosen


@lru_cache(16)
def _client(root: str, settings: tuple[tuple[str, str], ...], seconds: float, identity: object) -> Any:
    scheme, _, authority = root.partition("://")
    if scheme in objects.STORES:
        return objects.STORES[scheme](authority, dict(settings), seconds)
    return fs.PyFileSystem(NativeHdfs(root, dict(settings), seconds))

"""The installed packages that go into a bundle, and their files."""

import importlib.util
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path, PurePosixPath
from urllib.parse import urlparse
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

import firesteel
from firesteel.core.errors import IllegalArgumentException, shown

# Only the embedded DataFrame and the terminal use these.
_DRIVER_ONLY = {"duckdb", "packaging", "rich", "sqlglot", "typer"}
# What a driver on real Spark may use, if it is installed. There, Spark itself reads Iceberg.
_DRIVER_EXTRAS = ("atlas", "hdfs", "kerberos", "mlflow", "plot")
# Spark brings its own, which must match its JVM.
_SPARK = {"py4j", "pyspark"}
_NEVER_IMPORTED = re.compile(
    r"(^|/)__pycache__/|\.(a|c|cc|cpp|h|hpp|pxd|pxi|pyc|pyi|pyx)$"
    r"|^(llvmlite|numba|numpy|pandas|psutil|pyarrow|scipy)/(.*/)?tests/"
    r"|^pyarrow/(include/|_flight\.|libarrow_(python_)?flight\.)"
)


def package_files(extra: Iterable[str], *, full: bool) -> dict[str, Path]:
    """Each file by its place among the packages. `full` adds what only a driver imports."""
    own = [each for each in _needs(_installed("firesteel"), set()) if full or each.name not in _DRIVER_ONLY]
    # Spark's workers hand over Arrow through pandas, and PySpark 3 imports distutils from setuptools.
    more = ["pandas", *(["setuptools"] if _lacks_distutils() else []), *extra]
    files = dict(tree(Path(firesteel.__file__).parent, "firesteel"))
    for package in [*_closure([*own, *map(_requirement, more)]), *(_installed_extras() if full else ())]:
        files.update(_files(package))
    return {name: path for name, path in files.items() if not _NEVER_IMPORTED.search(name) and path.is_file()}


def tree(root: Path, name: str) -> Iterator[tuple[str, Path]]:
    """A file, or all that a folder holds, as if it had this name."""
    for path in root.rglob("*") if root.is_dir() else [root]:
        yield str(PurePosixPath(name, path.relative_to(root))), path


def _installed_extras() -> Iterator[metadata.Distribution]:
    required = _needs(own := _installed("firesteel"), set())
    for extra in _DRIVER_EXTRAS:
        with suppress(IllegalArgumentException):  # An extra goes whole or not at all.
            yield from list(_closure([each for each in _needs(own, {extra}) if each not in required]))


def _lacks_distutils() -> bool:
    return sys.version_info >= (3, 12) and importlib.util.find_spec("setuptools") is not None


def _requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise IllegalArgumentException(
            f"{shown(text)} is not a package's name. Spell it as pip does."
        ) from None


def _installed(name: str) -> metadata.Distribution:
    try:
        return metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise IllegalArgumentException(
            f"the bundle needs {shown(name)}, which {sys.executable} lacks. Install it there with pip."
        ) from None


def _needs(package: metadata.Distribution, extras: set[str]) -> list[Requirement]:
    return [
        each
        for each in map(Requirement, package.requires or ())
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in {"", *extras})
    ]


def _closure(wanted: list[Requirement]) -> Iterator[metadata.Distribution]:
    seen = set()
    while wanted:
        each = wanted.pop()
        key = (canonicalize_name(each.name), frozenset(each.extras))
        if key not in seen and key[0] not in {"firesteel", *_SPARK}:
            seen.add(key)
            yield (package := _installed(each.name))
            wanted += _needs(package, each.extras)


def _files(package: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    if not package.files:
        raise IllegalArgumentException(
            f"{package.name} was installed without a list of its files. Install it again with pip."
        )
    editable = _editable_project(package)
    for file in package.files:
        if file.parts[0] != ".." and not file.is_absolute() and not (editable and len(file.parts) == 1):
            yield file.as_posix(), Path(str(file.locate()))
    for name in _top_names(package, editable) if editable else ():
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            source = Path(spec.origin)
            yield from tree(source.parent, name) if source.stem == "__init__" else tree(source, source.name)


def _editable_project(package: metadata.Distribution) -> Path | None:
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    editable = origin.get("dir_info", {}).get("editable")
    return Path(url2pathname(urlparse(origin["url"]).path)) if editable else None


def _top_names(package: metadata.Distribution, project: Path) -> list[str]:
    """An editable install lists only a pointer to its sources."""
    if listed := package.read_text("top_level.txt"):
        return listed.split()
    inside = [path.parent.name for path in project.glob("src/*/__init__.py")]
    return inside or [canonicalize_name(package.name).replace("-", "_")]

"""The files that a path names."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from firesteel.core.errors import shown
from firesteel.sql.formats.files import UnreadableFile, flag
from firesteel.sql.formats.read_results import warn
from firesteel.store.atomic import surviving
from firesteel.store.location import Location, Where

Paths = Where | Sequence[Where]
Found = list[tuple[Location, Location]]

FINDING_OPTIONS = ("recursivefilelookup", "pathglobfilter", "basepath")
_DEEP_ADVICE = "pass recursiveFileLookup=True"
_LISTINGS = 5
_WILD = re.compile(r"[*?\[]")


def locations(paths: Paths) -> list[Location]:
    return [
        Location(path) for path in ([paths] if isinstance(paths, str | os.PathLike | Location) else paths)
    ]


def find_files(paths: Paths, options: Mapping[str, str]) -> Found:
    """Each path is a file, a folder or a glob. Beside a file is the folder where its partitions start."""
    found = [pair for path in locations(paths) for pair in _steady_files(path, options)]
    if "basepath" not in options:
        return found
    base = Location(options["basepath"])
    if outside := next((file for file, _ in found if file.below(base) is None), None):
        raise UnreadableFile(f"{outside} is not inside the basePath {base}. Pass a folder above the files.")
    return [(file, base) for file, _ in found]


def _steady_files(path: Location, options: Mapping[str, str]) -> Found:
    """An object store shows a table in part while it is replaced, so two listings must agree."""
    found = _files(path, options)
    if path.has_folders:
        return found
    for _ in range(_LISTINGS):
        before, found = found, _files(path, options)
        if before == found:
            return found
    raise UnreadableFile(f"the files at {path} keep changing. Read them when their writer is done.")


def _files(path: Location, options: Mapping[str, str]) -> Found:
    deep, pattern = flag(options, "recursiveFileLookup"), options.get("pathglobfilter", "*")
    if folder := surviving(path):
        matches: list[Location] = [folder]
    else:
        choices = [path] if "{" not in path.uri else locations(list(_unbraced(path.uri)))
        matches = data_among(match for choice in choices for match in _matching(choice))
    if not matches:
        start = f"Paths start from {os.getcwd()}." if path.is_local else "Check the path."
        raise UnreadableFile(f"there is no file {shown(path.uri, 300)}. {start}")
    left_out: list[Location] = []
    found: Found = []
    for match in matches:
        files = list(_inside(match, deep, left_out)) if (is_folder := match.is_dir()) else [match]
        found += [(file, match if is_folder and not deep else file.parent) for file in files]
    if left_out and found:  # Spark passes over their files without a word.
        warn(f"the files in {left_out[0]} are left out, as in Spark. To read them, {_DEEP_ADVICE}.")
    elif left_out:
        raise UnreadableFile(f"the files lie deeper, such as in {left_out[0]}. To read them, {_DEEP_ADVICE}.")
    patterns = list(_unbraced(pattern))
    fitting = [pair for pair in found if any(fnmatchcase(pair[0].name, each) for each in patterns)]
    if found and not fitting:
        raise UnreadableFile(f"no file at {shown(path.uri, 300)} fits the pathGlobFilter {shown(pattern)}.")
    return fitting


def _matching(pattern: Location) -> list[Location]:
    if pattern.exists():
        return [pattern]
    if not _WILD.search(pattern.path) or not pattern.parent.path:
        return []
    folders, name = [each for each in _matching(pattern.parent) if each.is_dir()], pattern.name
    if not _WILD.search(name):
        return [each for folder in folders if (each := folder / name).exists()]
    fitting = (each for folder in folders for each in folder.inside() if fnmatchcase(each.name, name))
    return [each for each in fitting if each.name[0] != "." or name[0] == "."]


def _unbraced(pattern: str) -> Iterator[str]:
    """Hadoop's globs have `{a,b}`, and Python's lack it."""
    if not (choice := re.search(r"\{([^{}]*)\}", pattern)):
        yield pattern
        return
    for each in choice[1].split(","):
        yield from _unbraced(pattern[: choice.start()] + each + pattern[choice.end() :])


def _inside(folder: Location, deep: bool, left_out: list[Location]) -> Iterator[Location]:
    for path in data_among(folder.inside()):
        if not path.is_dir():
            yield path
        elif deep or "=" in path.name:
            yield from _inside(path, deep, left_out)
        elif data_among(path.inside()):
            left_out.append(path)


def data_among(paths: Iterable[Location]) -> list[Location]:
    """Without the checksums and markers that Spark writes beside its data."""
    data = {path for path in paths if path.name[0] != "." and (path.name[0] != "_" or "=" in path.name)}
    return sorted(data, key=lambda path: path.path.split("/"))

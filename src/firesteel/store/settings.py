"""Hadoop's settings, from the files in HADOOP_CONF_DIR and from the embedded session."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from firesteel.core.errors import IllegalArgumentException, StorageError, shown

TIMEOUT = "spark.firesteel.storage.timeout"
session: dict[str, str] = {}  # the values of the embedded `spark.conf`


def hadoop_settings(*more_files: str) -> dict[str, str]:
    """core-site.xml and hdfs-site.xml, then these files beside them, then the session's settings."""
    settings: dict[str, str] = {}
    if folder := hadoop_folder():
        for name in ("core-site.xml", "hdfs-site.xml", *more_files):
            settings |= site_file(folder / name)
    for key, value in session.items():
        if key.startswith(("spark.hadoop.", "fs.", "dfs.")):
            settings[key.removeprefix("spark.hadoop.")] = value
    return {key: _expanded(value, settings) for key, value in settings.items()}


def hadoop_folder() -> Path | None:
    if folder := os.environ.get("HADOOP_CONF_DIR"):
        return Path(folder)
    return Path(home, "etc", "hadoop") if (home := os.environ.get("HADOOP_HOME")) else None


def site_file(path: Path) -> Mapping[str, str]:
    """The properties in a file such as core-site.xml. A missing file has none."""
    return _properties(path, path.stat().st_mtime_ns) if path.is_file() else {}


@lru_cache(16)
def _properties(path: Path, version: int) -> Mapping[str, str]:
    from xml.etree import ElementInclude, ElementTree

    try:
        root = ElementTree.parse(path).getroot()
        ElementInclude.include(root, base_url=str(path))
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        raise StorageError(f"cannot read Hadoop's settings in {path}: {error}. Mend the file.") from None
    return {
        name.strip(): value.strip()
        for each in root.iter("property")
        if (name := each.findtext("name", each.get("name")))
        and (value := each.findtext("value", each.get("value")))
    }


def _expanded(value: str, settings: Mapping[str, str], depth: int = 4) -> str:
    """`${name}` stands for another setting, and `${env.NAME}` for a variable of the environment."""

    def meaning(match: re.Match[str]) -> str:
        found = os.environ.get(match[2]) if match[1] else settings.get(match[2])
        return match[0] if found is None else _expanded(found, settings, depth - 1)

    return re.sub(r"\$\{(env\.)?([^}$ ]+)\}", meaning, value) if depth and "${" in value else value


def patience() -> float:
    """The seconds that a file system has to answer one request."""
    from firesteel.core.sessions import live_session

    text = session.get(TIMEOUT) or ((spark := live_session()) and spark.conf.get(TIMEOUT, None)) or "30"
    if not re.fullmatch(r"\d{1,6}(\.\d+)?s?", text) or not float(text.rstrip("s")):
        raise IllegalArgumentException(f"{TIMEOUT} is {shown(text)}. Pass a number of seconds, such as 30.")
    return float(text.rstrip("s"))

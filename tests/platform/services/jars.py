"""Jars from Maven."""

import fcntl
import hashlib
import importlib.util
import os
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "firesteel-tests"
GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"


def jars(*coordinates: str, transitive: bool = False, without: tuple[str, ...] = ()) -> list[Path]:
    """The files of `group:artifact:version[:classifier]`, in Maven's local repository.

    With `transitive`, all that they need to run too, except the `group:artifact` patterns in `without`.
    """
    pom = _pom(coordinates, without if transitive else ("*:*",))
    listing = CACHE / f"{hashlib.sha256(pom.encode()).hexdigest()[:16]}.classpath"
    if not (listing.exists() and all(jar.exists() for jar in _listed(listing))):
        _resolve(pom, listing)
    return _listed(listing)


def spark_jars() -> Path:
    """The folder of PySpark's jars."""
    return Path(importlib.util.find_spec("pyspark").origin).with_name("jars")


def _listed(listing: Path) -> list[Path]:
    return [Path(name) for name in listing.read_text().split(os.pathsep)]


def maven(*arguments: str, folder: str | None = None) -> None:
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Maven's local repository takes one writer at a time
        command = ["mvn", "--batch-mode", "--quiet", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Maven failed:\n{done.stdout[-3000:]}{done.stderr[-1000:]}")


def _resolve(pom: str, listing: Path) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        Path(folder, "pom.xml").write_text(pom)
        maven(GOAL, "-DincludeScope=runtime", "-Dmdep.outputFile=found", folder=folder)
        Path(folder, "found").replace(listing)


def _pom(coordinates: tuple[str, ...], without: tuple[str, ...]) -> str:
    def fields(coordinate: str) -> str:
        tags = ("groupId", "artifactId", "version", "classifier")
        return "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags, coordinate.split(":")))

    exclusions = "".join(f"<exclusion>{fields(pattern)}</exclusion>" for pattern in without)
    dependencies = "".join(
        f"<dependency>{fields(coordinate)}<exclusions>{exclusions}</exclusions></dependency>"
        for coordinate in coordinates
    )
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{fields('firesteel:tests:0')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )

"""Models that a release saved, with what they gave then. `python -m tests.stored.sets NAME` adds one."""

import json
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path

HERE = Path(__file__).parent
ROWS = 24


def names():
    return sorted(file.name.removesuffix(".tar.xz") for file in HERE.glob("*.tar.xz"))


def unpack(name, folder):
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(folder)


def rows_of(folder):
    from firesteel.sql import SparkSession

    return SparkSession.builder.getOrCreate().read.parquet(str(folder / "rows"))


def outputs(stage, frame):
    """The columns that the stage adds or changes, as plain values."""
    before, after = (_columns(each) for each in (frame, stage.transform(frame)))
    return {name: values for name, values in after.items() if values != before.get(name)}


def _columns(frame):
    rows = frame.collect()
    text = json.dumps(list(zip(*rows)), default=lambda vector: vector.toArray().tolist())
    return dict(zip(frame.columns, json.loads(text)))


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def add(name):
    from tests.laws.registry import ENTRIES
    from tests.laws.sample import embedded

    with tempfile.TemporaryDirectory() as scratch:
        folder, expected = Path(scratch), {}
        embedded().limit(ROWS).write.parquet(str(folder / "rows"))
        for number, entry in enumerate(ENTRIES):
            if hasattr(entry.ready, "transform"):
                entry.ready.save(str(folder / "models" / (place := f"{number}-{entry.name}")))
                expected[place] = outputs(entry.ready, rows_of(folder))
        (folder / "outputs.json").write_text(json.dumps(expected))
        with tarfile.open(HERE / f"{name}.tar.xz", "x:xz") as archive:
            for each in sorted(folder.iterdir()):
                archive.add(each, each.name, filter=_anonymous)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    add(sys.argv[1])

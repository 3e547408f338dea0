"""Real processes that save to one path, and are killed or race. `run` starts this file as a script.

The parent only imports and forks, so that each child starts at once, with clients of its own.
"""

import itertools
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

import psutil  # noqa: F401
import pyarrow.fs
import pyarrow.parquet

from firesteel.ml.feature import StringIndexerModel
from firesteel.store.location import Location


def run(*arguments):
    command = [sys.executable, Path(__file__), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def save(tag, path):
    StringIndexerModel.from_labels([tag], inputCol=tag, outputCol="id").write().overwrite().save(path)


def tag_at(path):
    """The metadata and the data each hold the tag, so a mix of two models shows."""
    model = StringIndexerModel.load(path)
    assert model.labels == [model.getInputCol()]
    return model.getInputCol()


def start(function, *arguments):
    if child := os.fork():
        return child
    try:
        function(*arguments)
        sys.stdout.flush()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def ending(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _save_and_die(step, path):
    steps = itertools.count()

    def deadly(change):
        def changed(*arguments):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*arguments)

        return changed

    for name in ("write_bytes", "move", "copy", "delete"):
        setattr(Location, name, deadly(getattr(Location, name)))
    save("new", path)


def _look_and_save_again(path):
    print(tag_at(path))
    save("old", path)
    assert Location(path).parent.names() == [Location(path).name]


def kills(path, stride):
    """Prints which model is there after a kill before each change to the file system, or every few."""
    assert ending(start(save, "old", path)) == 0
    for step in itertools.count(0, int(stride)):
        code = ending(start(_save_and_die, step, path))
        assert code in (0, -signal.SIGKILL) and ending(start(_look_and_save_again, path)) == 0
        if code == 0:
            return


def _save_often(tag, path):
    for turn in range(3):
        save(f"{tag}{turn}", path)


def _load_until_done(path):
    while not (tag := tag_at(path)).endswith("2"):
        pass
    print(tag)


def race(path):
    """Three writers and a reader, none of which may fail."""
    assert ending(start(save, "old", path)) == 0
    children = [start(_load_until_done, path), *(start(_save_often, tag, path) for tag in "abc")]
    codes = [ending(child) for child in children[1:]]
    if any(codes):
        os.kill(children[0], signal.SIGKILL)
    assert not any(codes) and ending(children[0]) == 0
    assert ending(start(_look_and_save_again, path)) == 0


def check_kills(path, stride=1):
    found = run("kills", path, stride)
    assert [tag for tag, _ in itertools.groupby(found)] == ["old", "new"] and len(found) > 4


def check_race(path):
    assert run("race", path)[-1] in ("a2", "b2", "c2")


if __name__ == "__main__":
    pyarrow.array([0])  # It imports pandas.
    globals()[sys.argv[1]](*sys.argv[2:])

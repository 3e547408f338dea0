"""Damages saved models, then loads and uses them: `python -m tests.fuzz.models COUNT SEED [NAME...]`."""

import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import cache, partial
from random import Random

import pyarrow as pa

import firesteel
from firesteel.core.errors import FiresteelError
from firesteel.ml.inspection import contributions, importances
from firesteel.ml.provenance import provenanceOf
from firesteel.ml.util import DefaultParamsReader
from tests.fuzz import harness
from tests.fuzz.damage import damages
from tests.stored import sets

_QUESTIONS = [("describeTopics", 2), ("findSynonyms", "the", 2), ("recommendForAllUsers", 2)]


def _ask(model, name, *arguments):
    getattr(model, name)(*arguments).collect()


def use(folder):
    table, rows = _inputs(folder.parents[1])
    model = DefaultParamsReader.loadParamsInstance(str(folder))
    repr(model)
    members = [name for name in dir(type(model)) if isinstance(getattr(type(model), name), property)]
    steps = [partial(getattr, model, name) for name in members if name[0] != "_"]
    steps += [partial(_ask, model, name, *given) for name, *given in _QUESTIONS if hasattr(model, name)]
    steps += [partial(importances, model), partial(contributions, model, table)]
    for step in (*steps, partial(provenanceOf, model), lambda: model.transform(table).validate(full=True)):
        with suppress(FiresteelError):
            step()
    scorer = firesteel.load(model)
    for given in (*rows, rows):  # From the second single row on, a traced program runs.
        scorer.score(given)


@cache
def _inputs(root):
    frame = sets.rows_of(root)
    return frame.toArrow(), [row.asDict() for row in frame.take(3)]


def files_of(folder):
    return sorted(each for each in folder.rglob("*") if each.is_file() and each.stat().st_size)


@contextmanager
def replaced(file, content):
    sound = file.read_bytes()
    file.write_bytes(content)
    yield
    file.write_bytes(sound)


def _drawn(folder, count, random):
    """As many of each kind of file, or else the long side files would get nearly all."""
    files = files_of(folder)
    for kind in sorted({file.parent.name for file in files}):
        alike = [file for file in files if file.parent.name == kind]
        chosen = random.sample(alike, min(count, len(alike)))
        pool = [(file, *damage) for file in chosen for damage in damages(file, random)]
        yield from random.sample(pool, min(count, len(pool)))


def trials(root, count, random, names):
    for folder in sorted((root / "models").iterdir()):
        if not names or folder.name.partition("-")[2] in names:
            for file, description, make in _drawn(folder, count, random):
                try:
                    content = make()
                except (pa.ArrowException, OverflowError, TypeError, AttributeError):
                    continue  # No such file can be written.
                with replaced(file, content):
                    yield f"{file.relative_to(root)}: {description}", partial(use, folder)


if __name__ == "__main__":
    count, seed, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        root = sets.unpack(sets.names()[-1], scratch)
        sys.exit(harness.run(trials(root, int(count), Random(int(seed)), names)))

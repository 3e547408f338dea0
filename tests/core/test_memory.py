"""One budget: where it comes from, what spills, and that models do not notice."""

import errno
import io
import tempfile
import threading

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose

from firesteel.core.allocators import give_back
from firesteel.core.memory import BlockStore, container_limits
from firesteel.core.spill import SpillFile
from firesteel.core.threads import parallel_map
from firesteel.ml import Pipeline
from firesteel.ml.classification import GBTClassifier, LogisticRegression, RandomForestClassifier
from firesteel.ml.feature import OneHotEncoder, StandardScaler, VectorAssembler


@pytest.fixture
def spilled(monkeypatch):
    """The size of each block that is written to disk."""
    sizes, write = [], SpillFile.write

    def noted(self, block):
        sizes.append((result := write(self, block)).size)
        return result

    monkeypatch.setattr(SpillFile, "write", noted)
    return sizes


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/", {"memory.max": 5}, [5]),
        ("0::/a/b:c", {"a/b:c/memory.max": "max", "a/memory.max": 7, "other/memory.max": 1}, [7]),
        ("4:memory:/a/b\n1:cpu:/x\n0::/", {"memory/a/b/memory.limit_in_bytes": 9}, [9]),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 3}, [3]),
        (None, {}, []),
    ],
)
def test_limits_come_from_every_enclosing_control_group(tmp_path, groups, files, limits):
    texts = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(container_limits(tmp_path)) == limits


def test_a_new_store_pushes_out_an_old_one_that_is_being_read(monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "200KB")
    monkeypatch.setattr(BlockStore, "_open", [])
    old = BlockStore(np.full(1000, float(index)) for index in range(10))
    new = BlockStore(block + 1 for block in old)
    assert new.held == 80_000 and 0 < old.held <= 100 * 1024 - new.held
    assert [(a[-1], b[-1]) for a, b in zip(old, new, strict=True)] == [(n, n + 1) for n in range(10)]


def test_what_workers_took_from_arrow_is_given_back(monkeypatch):
    monkeypatch.setenv("FIRESTEEL_THREADS", "2")
    numbers, both = pa.array(np.arange(65536.0)), threading.Barrier(2)
    blocks = list(parallel_map(lambda _: pc.negate(numbers), range(800)))  # 400 MB
    full = psutil.Process().memory_info().rss
    del blocks
    give_back.now()
    list(parallel_map(lambda _: both.wait(30), range(2)))
    assert psutil.Process().memory_info().rss < full - (200 << 20)


def test_an_array_that_blocks_share_is_written_once(monkeypatch, spilled):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "0")
    shared = np.arange(100_000.0)
    store = BlockStore((shared, np.full(10_000, index), np.empty(0)) for index in range(20))
    assert sum(spilled) < 1.01 * (shared.nbytes + 20 * 80_000)
    for index, (common, own, nothing) in enumerate(store):
        assert (common == shared).all() and (own == index).all() and not len(nothing)


def test_a_full_disk_is_named(monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("FIRESTEEL_MEMORY", "0")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        BlockStore([np.ones(5)])


@pytest.mark.parametrize(
    "learner",
    [
        LogisticRegression(regParam=0.1),
        RandomForestClassifier(numTrees=3, maxDepth=4),
        GBTClassifier(maxIter=3, maxDepth=3),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_a_fit_over_budget_spills_and_gives_the_same_model(monkeypatch, spilled, learner):
    random, rows = np.random.default_rng(0), 20_000
    x, y, z = random.normal(size=(3, rows))
    agent = np.floor(100_000 * random.random(rows) ** 3)
    label = 1.0 * (x + y * z + agent % 2 > random.logistic(size=rows))
    table = pa.table({"x": x, "y": y, "z": z, "agent": agent, "label": label})
    linear = isinstance(learner, LogisticRegression)
    stages = [
        OneHotEncoder(inputCol="agent", outputCol="hot"),
        VectorAssembler(inputCols=["x", "y", "z", "hot" if linear else "agent"], outputCol="raw"),
        StandardScaler(inputCol="raw", outputCol="features"),
        learner,
    ]

    def chances(budget):
        monkeypatch.setenv("FIRESTEEL_MEMORY", budget)
        model = Pipeline(stages=stages).fit(table)
        return model.transform(table)["probability"].combine_chunks().field("values").flatten().to_numpy()

    expected = chances("8GB")
    assert not spilled
    assert_allclose(chances("1MB"), expected, rtol=1e-9 if isinstance(learner, GBTClassifier) else 0)
    assert sum(spilled) > 10 * rows

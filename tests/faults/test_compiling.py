"""The cache of compiled kernels, under real processes."""

import os
import subprocess
import sys

import pytest

CALLER = """
import sys
import numpy as np
from callee import step
from firesteel.core.jit import kernel

@kernel
def twice(values):
    return step(step(values[0]))

if __name__ == "__main__":
    results = [twice(np.ones(1, kind)) for kind in sys.argv[1:]]
    print(*results, "loaded", sum(twice.dispatcher().stats.cache_hits.values()))
"""
CALLEE = """
from firesteel.core.jit import kernel

@kernel
def step(number):
    return number + {}
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "package").mkdir()
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(1))
    return folder


def start(package, *kinds, home="home"):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    env |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(package.parent / home))
    command = [sys.executable, "-B", package / "caller.py", *kinds]
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)


def output(process):
    return process.communicate(timeout=300)[0].strip()


def test_two_processes_compile_at_once_and_a_third_loads_their_work(package):
    both = [start(package, "i8", "f8"), start(package, "f8", "i8")]
    assert [output(each).split()[:2] for each in both] == [["3", "3.0"], ["3.0", "3"]]
    assert output(start(package, "i8", "f8")) == "3 3.0 loaded 2"


def test_a_read_only_install_uses_the_home_folder_or_no_cache(package):
    (package / "__pycache__").touch()  # A file in its way stops root too, which permissions do not.
    assert [output(start(package, "i8")) for _ in range(2)] == ["3 loaded 0", "3 loaded 1"]
    assert output(start(package, "i8", home="package/__pycache__")) == "3 loaded 0"


def test_a_damaged_or_outdated_kernel_is_compiled_again(package):
    assert output(start(package, "i8")) == "3 loaded 0"
    (package / "callee.py").write_text(CALLEE.format(10))
    assert output(start(package, "i8")) == "21 loaded 0"
    for file in package.glob("__pycache__/*.nbc"):
        file.write_bytes(file.read_bytes()[:-100])
    assert output(start(package, "i8")) == "21 loaded 0"

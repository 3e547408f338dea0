"""A seeded sample of each fuzzer, and inputs that once hung or gave a stranger's error.

Each runs in a process of its own, which is capped, and whose crash is a failure like any other.
"""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("fuzzer", [["models", "1", "1"], ["texts", "8", "1"], ["known"]], ids=str)
def test_every_trial_ends_in_a_result_or_a_short_error(fuzzer):
    command = [sys.executable, "-m", f"tests.fuzz.{fuzzer[0]}", *fuzzer[1:]]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]

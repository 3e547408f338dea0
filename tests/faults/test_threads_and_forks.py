"""Every estimator gives the same model alone, beside other fits, and in a forked process."""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.laws.registry import ESTIMATORS
from tests.laws.sample import embedded

PATIENCE = 300
NEW_UID = re.compile(rb"_[0-9a-f]{12}|term[0-9a-f]{8}")  # A fit names the stages and columns that it makes.


def files_of(estimator):
    with tempfile.TemporaryDirectory() as folder:
        estimator.fit(embedded()).save(root := Path(folder, "model"))
        files = [
            (bytes(path.relative_to(root)), path.read_bytes()) for path in root.rglob("*") if path.is_file()
        ]
    return sorted([NEW_UID.sub(b"", part) for part in file] for file in files)


def check(name, estimator, expected):
    assert files_of(estimator) == expected, name


def check_all(cases):
    for case in cases:
        check(*case)


def main():
    warnings.simplefilter("ignore")
    made = {entry.name: entry.make() for entry in ESTIMATORS}
    cases = [(name, estimator, files_of(estimator)) for name, estimator in made.items()]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda case: check(*case), [case for case in cases for _ in range(2)]))

        started = threading.Event()
        busy = threads.submit(lambda: (started.set(), check_all(cases[::4])))
        started.wait()
        child = multiprocessing.get_context("fork").Process(target=check_all, args=[cases], daemon=True)
        child.start()  # while that thread fits
        child.join(PATIENCE)
        busy.result()
    assert child.exitcode == 0


def test_threads_and_a_fork_give_the_same_files():
    settings = {"SOURCE_DATE_EPOCH": "7", "FIRESTEEL_THREADS": "2", "FIRESTEEL_PROGRESS": "0"}
    command, root = [sys.executable, "-m", "tests.faults.test_threads_and_forks"], Path(__file__).parents[2]
    subprocess.run(command, env=os.environ | settings, cwd=root, check=True)


if __name__ == "__main__":
    main()

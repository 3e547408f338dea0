"""Every estimator gives the same model alone, beside other fits, and in a forked process."""

import multiprocessing
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.laws.registry import ESTIMATORS
from tests.laws.sample import embedded

PATIENCE = 300


def outputs_of(estimator):
    """As text, which has every digit, and in which NaN equals itself."""
    return repr(estimator.fit(embedded()).transform(embedded()).collect())


def check(name, estimator, expected):
    assert outputs_of(estimator) == expected, name


def check_all(cases):
    for case in cases:
        check(*case)


def main():
    warnings.simplefilter("ignore")
    made = {entry.name: entry.make() for entry in ESTIMATORS}
    cases = [(name, estimator, outputs_of(estimator)) for name, estimator in made.items()]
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


def test_threads_and_a_fork_give_the_same_models():
    settings = {"FIRESTEEL_THREADS": "2", "FIRESTEEL_PROGRESS": "0"}
    command, root = [sys.executable, "-m", "tests.faults.test_threads_and_forks"], Path(__file__).parents[2]
    subprocess.run(command, env=os.environ | settings, cwd=root, check=True)


if __name__ == "__main__":
    main()

"""What spark-submit runs in place of `python`, for a job that `firesteel submit` handed to it."""

import atexit
import os
import signal
import sys
import threading
import time
from pathlib import Path

from firesteel.cli.script import run_script
from firesteel.deploy.yarn import report_failure


def _end_with(parent: int) -> None:
    """A signal ends Spark's JVM and never reaches its child, which would run on."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)


def _report(failures: list[str]) -> None:
    for message in failures:
        report_failure(message)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    failures: list[str] = []
    # Registered first, so that the script's own exit handlers run before YARN ends the container.
    atexit.register(_report, failures)
    run_script(Path(sys.argv[1]), sys.argv[2:], failures.append)

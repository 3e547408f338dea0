"""Runs trials under a cap on memory and CPU time, and prints those that end in anything but a short error."""

import faulthandler
import logging
import os
import resource
import signal
import traceback
import warnings

from firesteel.core.errors import FiresteelError

MEMORY = 3 << 30
SECONDS = 5  # of CPU, for one trial. It is there to end a hang, and does not run while a kernel compiles.
_STUCK = 300  # seconds, for a loop in compiled code, which hears no signal
LONGEST_MESSAGE = 700


class Overrun(BaseException):
    pass


def _overrun(_, frame):
    if not any(word in each.f_code.co_filename for each, _ in traceback.walk_stack(frame) for word in _SETUP):
        raise Overrun(f"more than {SECONDS} s")


_SETUP = ("numba", "importlib")


def fault_of(trial):
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS, SECONDS)
    try:
        trial()
    except FiresteelError as error:
        if (
            len(str(error)) > LONGEST_MESSAGE
            or "index is out of bounds" in str(error)
            or "Unable to alloc" in str(error)
        ):
            return f"{len(str(error))} characters: {str(error)[:300]!r}"
    except (Exception, Overrun) as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if "firesteel" in each.filename]
        place = f"{frames[-1].filename.rpartition('firesteel/')[2]}:{frames[-1].lineno}" if frames else "?"
        return f"{type(error).__name__} at {place}: {str(error)[:120]!r}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def run(trials):
    """For pairs of a description and a function. It caps this process, and returns an exit status."""
    faulthandler.enable()
    os.environ |= {"FIRESTEEL_MEMORY": "1GB", "FIRESTEEL_THREADS": "1"}
    warnings.simplefilter("ignore")
    logging.disable()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGVTALRM, _overrun)
    count = faults = 0
    for description, trial in trials:
        count += 1
        faulthandler.dump_traceback_later(_STUCK, exit=True)
        if fault := fault_of(trial):
            faults += 1
            print(f"{description} => {fault}", flush=True)
    print(f"{count} trials, {faults} faults")
    return int(faults > 0 or not count)

"""How each estimator's CPU time and memory grow with ten times the rows, and ten times the features."""

import gc
import os
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from benchmarks.growth.cases import CASES, Case
from benchmarks.growth.widening import TIMES, widened
from benchmarks.stages import Library, Race, races
from firesteel.core.allocators import give_back
from firesteel.core.threads import one_blas_thread

_LEAST_BYTES = 1 << 20  # Below this, a peak is the allocator's noise.
_HEADER = "| Estimator | Rows | Peak MB | Time, rows | Memory, rows | Time, features | Memory, features |"


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def _resident(field: str) -> int:
    return int(Path("/proc/self/status").read_text().partition(field)[2].split()[0]) << 10


def _once(job: Callable[[], Any]) -> Cost:
    gc.collect()
    give_back.now()
    Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak.
    before, started = _resident("VmRSS:"), time.process_time()
    job()
    return Cost(time.process_time() - started, max(_resident("VmHWM:") - before, _LEAST_BYTES))


def cost(work: Any, table: pa.Table) -> Cost:
    """The least of two runs or three, since the first may load or compile kernels."""
    job = partial(getattr(work, "fit", work), table)
    runs = [_once(job), _once(job)]
    runs += [_once(job)] if runs[1].seconds < 0.2 else []
    return Cost(*map(min, zip(*runs)))


@lru_cache(2)
def _table(make: Callable[[int], pa.Table], rows: int) -> pa.Table:
    return make(rows)


def _row(name: str, case: Case, race: Race, rows: int) -> str:
    library, short, long = Library("firesteel"), _table(race.table, rows), _table(race.table, TIMES * rows)
    narrow, wide = (case.make(library, times) if case.make else race.make(library) for times in (1, TIMES))
    usual, larger = cost(narrow, short), [cost(narrow, long)]
    if case.wider:
        read = long.select([case.reads, "label"]) if case.reads else long
        larger.append(cost(wide, widened(read) if case.wider == "table" else short))
    print(f"{name}: {', '.join(f'{each.seconds:.3f}' for each in [usual, *larger])} s", file=sys.stderr)
    factors = [f"{large / small:.1f}" for each in larger for large, small in zip(each, usual)]
    return f"| {' | '.join([f'`{name}`', f'{rows:,}', str(usual.peak_bytes >> 20), *factors, '', ''][:7])} |"


def main(pattern: str, rows: int | None) -> None:
    """On one thread, and with a budget at which nothing spills. It needs Linux."""
    os.environ |= {"FIRESTEEL_THREADS": "1", "FIRESTEEL_MEMORY": "8GB", "FIRESTEEL_PROGRESS": "0"}
    warnings.simplefilter("ignore")
    found = races()
    tables = [race.table for race in found.values()]
    chosen = [(name, case, found[case.race]) for name, case in CASES.items() if re.search(pattern, name)]
    chosen.sort(key=lambda each: (tables.index(each[2].table), each[1].rows))  # so that a table is made once
    with one_blas_thread():
        lines = [_row(name, case, race, rows or case.rows) for name, case, race in chosen]
    print(_HEADER, "|---" * 7 + "|", *sorted(lines), sep="\n")

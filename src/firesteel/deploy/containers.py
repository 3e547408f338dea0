"""Room for Python in YARN's containers. Our arrays lie outside the heap, and YARN kills what is too big."""

import re
import sys
from collections.abc import Mapping

from firesteel.core.memory import parse_size
from firesteel.engine.spark.settings import TASK_MEMORY

# In MB, as YARN counts.
TASK = 1024  # The Python workers of one task, while they compile kernels.
DRIVER = 2048
_LIBRARIES = 512  # What a driver's Python takes before it holds any data.
_MASTER_ENV = "spark.yarn.appMasterEnv."


def executor_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """What to add before a context starts."""
    return _overhead(settings, "executor", _executor_need(settings))


def driver_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """What to add in cluster deploy mode, where Python sees the whole machine and owns a part of it."""
    added = _overhead(settings, "driver", DRIVER)
    room = _room({**settings, **added}, "driver")
    limits = {
        f"{_MASTER_ENV}FIRESTEEL_MEMORY": f"{max(room - _LIBRARIES, 256)}MB",
        f"{_MASTER_ENV}FIRESTEEL_THREADS": settings.get("spark.driver.cores", "1"),
    }
    return added | {key: value for key, value in limits.items() if key not in settings}


def warn_if_tight(settings: Mapping[str, str]) -> None:
    """For executors whose size the user chose, or that ran before Firesteel was installed."""
    if (lack := _executor_need(settings) - _room(settings, "executor")) > 0:
        _tell(
            f"YARN may kill executors, which have too little memory outside the heap for Python. "
            f"Set spark.executor.memoryOverhead to {_overhead_now(settings, 'executor') + lack}m."
        )


def _executor_need(settings: Mapping[str, str]) -> int:
    tasks = _number(settings, "spark.executor.cores", 1) // max(_number(settings, "spark.task.cpus", 1), 1)
    name, default = TASK_MEMORY
    more = parse_size(settings.get(name, default), name) - parse_size(default, name)
    # A task's share is held a few times over: as it arrives, unpacked, and merged.
    each = TASK + 4 * max(more >> 20, 0)
    return max(int(tasks * each) - _megabytes(settings, "spark.executor.pyspark.memory", "0"), 0)


def _overhead(settings: Mapping[str, str], role: str, python: int) -> dict[str, str]:
    if _chosen_overhead(settings, role) or not python:
        return {}
    key, size = f"spark.{role}.memoryOverhead", f"{_jvm_share(settings, role) + python}m"
    _tell(f"setting {key} to {size}, to make room for Python.")
    return {key: size}


def _chosen_overhead(settings: Mapping[str, str], role: str) -> str | None:
    keys = (f"spark.{role}.memoryOverhead", f"spark.yarn.{role}.memoryOverhead")
    return next((key for key in keys if key in settings), None)


def _overhead_now(settings: Mapping[str, str], role: str) -> int:
    key = _chosen_overhead(settings, role)
    return _megabytes(settings, key, "0") if key else _jvm_share(settings, role)


def _room(settings: Mapping[str, str], role: str) -> int:
    return _overhead_now(settings, role) - _jvm_share(settings, role)


def _jvm_share(settings: Mapping[str, str], role: str) -> int:
    """Spark's default overhead, which is meant for the JVM's own code, threads and buffers."""
    factor = _number(settings, f"spark.{role}.memoryOverheadFactor", 0.1)
    return max(int(factor * _megabytes(settings, f"spark.{role}.memory", "1g")), 384)


def _megabytes(settings: Mapping[str, str], key: str, default: str) -> int:
    if whole := re.fullmatch(r"(\d+)(b?)", text := settings.get(key, default).strip().lower()):
        return int(whole[1]) >> (20 if whole[2] else 0)
    return parse_size(text, key) >> 20


def _number(settings: Mapping[str, str], key: str, default: float) -> float:
    try:
        return float(settings.get(key, default))
    except ValueError:  # Spark's to report
        return default


def _tell(message: str) -> None:
    print(f"firesteel: {message}", file=sys.stderr)

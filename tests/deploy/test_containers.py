"""The sizes of YARN's containers, and the short forms of its refusals. tests/platform runs them on YARN."""

from contextlib import redirect_stderr
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.refusals import refusal
from firesteel.deploy.containers import driver_settings, executor_settings, warn_if_tight

OVERHEAD = "spark.executor.memoryOverhead"


@pytest.mark.parametrize(
    ("settings", "megabytes"),
    [
        ({}, 384 + 1024),
        ({"executor.memory": "20G", "executor.cores": "4"}, 2048 + 4 * 1024),
        ({"executor.memory": "20480", "executor.cores": "5", "task.cpus": "2"}, 2048 + 2 * 1024),
        ({"executor.memory": "4gb", "executor.memoryOverheadFactor": "0.25"}, 1024 + 1024),
        ({"executor.memory": f"{10 << 30}b", "executor.pyspark.memory": "1000m"}, 1024 + 24),
        ({"firesteel.taskMemory": "132MB"}, 384 + 1024 + 400),
        ({"executor.pyspark.memory": "2g"}, None),
        ({"executor.memoryOverhead": "100"}, None),
        ({"yarn.executor.memoryOverhead": "100"}, None),
    ],
)
def test_executors_get_room_unless_the_user_chose(settings, megabytes):
    added = executor_settings({f"spark.{key}": value for key, value in settings.items()})
    assert added == ({OVERHEAD: f"{megabytes}m"} if megabytes else {})


@given(st.integers(450, 200_000), st.integers(1, 64))
def test_the_warning_names_the_least_overhead_that_silences_it(heap, cores):
    def warning(overhead):
        with redirect_stderr(StringIO()) as output:
            warn_if_tight(settings | {OVERHEAD: str(overhead)})
        return output.getvalue()

    settings = {"spark.executor.memory": f"{heap}m", "spark.executor.cores": str(cores)}
    enough = executor_settings(settings)[OVERHEAD]
    assert not warning(enough) and f"to {enough}." in warning(int(enough[:-1]) - 1)


def test_a_driver_keeps_to_its_container():
    memory, threads = (f"spark.yarn.appMasterEnv.FIRESTEEL_{name}" for name in ("MEMORY", "THREADS"))
    chosen = {"spark.driver.memory": "10g", "spark.driver.memoryOverhead": "8g", "spark.driver.cores": "3"}
    assert driver_settings(chosen) == {memory: f"{8192 - 1024 - 512}MB", threads: "3"}
    assert driver_settings({memory: "1GB", threads: "8"}) == {"spark.driver.memoryOverhead": "2432m"}


def from_java(text):
    kind = type("Py4JJavaError", (Exception,), {"__module__": "py4j.protocol"})
    return kind(f"An error occurred while calling o1.count.\n: {text}\n" + "\tat a.B.c(B.java:1)\n" * 200)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "org.apache.hadoop.ipc.RemoteException(org.apache.ranger.authorization.hadoop.exceptions."
            'RangerAccessControlException): Permission denied: user=guest, access=READ, inode="/a b"',
            'permission denied: user=guest, access=READ, inode="/a b". Ask',
        ),
        (
            "MetaException(message:HiveAccessControlException Permission denied: "
            "user [guest] does not have [SELECT] privilege on [hr/staff/pay])",
            "user [guest] does not have [SELECT] privilege on [hr/staff/pay]. Ask",
        ),
        (
            "org.apache.hadoop.ipc.RemoteException(org.apache.hadoop.security.token.SecretManager"
            "$InvalidToken): token (token for guest: HDFS_DELEGATION_TOKEN owner=guest) is expired",
            "token has expired",
        ),
        (
            "java.lang.IllegalArgumentException: Required executor memory (7168 MB), offHeap memory (0) MB, "
            "overhead (1740 MB), and PySpark memory (0 MB) is above the max threshold (8192 MB) of this"
            " cluster!",
            "(8192 MB) of a YARN container. Lower",
        ),
    ],
)
def test_a_refusal_takes_one_line(text, kept):
    short = str(refusal(from_java(text)))
    assert kept in short and "\n" not in short and len(short) < 300


def test_other_errors_are_left_alone():
    assert refusal(from_java("java.lang.NullPointerException")) is None
    assert refusal(ValueError("Permission denied: user=guest")) is None

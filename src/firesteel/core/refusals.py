"""The one line that matters in the pages of Java with which a Hadoop platform refuses a job."""

import re
from traceback import format_exception_only

from firesteel.core.errors import FiresteelError, StorageError
from firesteel.core.secrets import redacted

_LOG_IN = "Run kinit, or submit with --principal and --keytab, which also renews a long job's tokens."
_KNOWN: list[tuple[str, type[FiresteelError], str]] = [
    # HDFS and Ranger's plugin for it, then Ranger's plugins for Hive and Spark.
    (
        r"Permission denied: (user=.*|principal\{.*|user \[.*)",
        StorageError,
        "permission denied: {}. Ask its owner or your administrator for access.",
    ),
    (
        r"(User \S+ does not have permission to submit \S+ to queue .*|unknown queue: .*)",
        FiresteelError,
        "YARN refused the job: {}. Choose another --queue.",
    ),
    (
        r"Failed to find any Kerberos tgt|Client cannot authenticate via:\[TOKEN, KERBEROS\]"
        r"|Ticket expired \(32\)",
        StorageError,
        f"your Kerberos ticket is missing or has expired. {_LOG_IN}",
    ),
    (
        r"InvalidToken\)?: [Tt]oken .*(?:is expired|has expired|can't be found in cache)",
        StorageError,
        f"the job's delegation token has expired or was cancelled. {_LOG_IN}",
    ),
    (
        r"Current usage: (.*? physical memory used)|exceeding physical memory limits\. (.*? memory used)",
        FiresteelError,
        "YARN killed an executor for its memory ({}). Raise spark.executor.memoryOverhead.",
    ),
    (
        r"Required (executor memory .* is above the max threshold \(\d+ MB)\)",
        FiresteelError,
        "the {}) of a YARN container. Lower the executors' memory or cores.",
    ),
]


def refusal(error: BaseException) -> FiresteelError | None:
    """A short error in place of Spark's, if the cause is a denial, a login or a container's limit."""
    if isinstance(error, FiresteelError) or not type(error).__module__.startswith(("py4j.", "pyspark.")):
        return None
    # PySpark's own classes keep the JVM's causes out of their text.
    trace = getattr(error, "stackTrace", None) or getattr(error, "_stackTrace", None)
    text = "".join([*format_exception_only(error), trace or ""])
    for pattern, kind, message in _KNOWN:
        if found := re.search(pattern, text):
            detail = next(filter(None, found.groups()), "")
            return kind(message.format(redacted(detail[:500]).rstrip(" .;)\r")))
    return None

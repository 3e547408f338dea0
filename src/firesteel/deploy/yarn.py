"""A job on YARN: a ticket before it starts, sized containers, and its error passed back."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from firesteel.core.errors import FiresteelError
from firesteel.core.secrets import redacted
from firesteel.deploy.containers import executor_settings

_KEYTABS = ("spark.kerberos.keytab", "spark.yarn.keytab")
_OTHER_LOGINS = ("HADOOP_TOKEN_FILE_LOCATION", "HADOOP_TOKENS", "KRB5KEYTAB")
_EXIT_USER_CODE_FAILED = 15


def check_login(settings: Mapping[str, str]) -> None:
    """Without a ticket, Spark prints pages of Java, and may first retry each resource manager for minutes."""
    if any(key in settings for key in _KEYTABS) or any(map(os.environ.get, _OTHER_LOGINS)):
        return
    if _authentication(settings) == "kerberos" and shutil.which("klist"):
        # Where nothing is chosen, Java reads this file, whatever krb5.conf names.
        caches = [[]] if "KRB5CCNAME" in os.environ else [[], [f"/tmp/krb5cc_{os.getuid()}"]]
        if all(subprocess.run(["klist", "-s", *cache], capture_output=True).returncode for cache in caches):
            raise FiresteelError(
                "the cluster uses Kerberos, and your ticket is missing or has expired. "
                "Run kinit, or pass --principal and --keytab."
            )


def _authentication(settings: Mapping[str, str]) -> str:
    name, found = "hadoop.security.authentication", ""
    if folder := os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR"):
        with suppress(OSError, ElementTree.ParseError):  # Spark's to report
            found = ElementTree.parse(Path(folder, "core-site.xml")).findtext(f"*[name='{name}']/value", "")
    return settings.get(f"spark.hadoop.{name}", found).strip().lower()


def size_new_contexts(context_class: Any) -> None:
    """At the last moment, since a script may choose its executors' cores and memory itself."""
    start = context_class._initialize_context

    @wraps(start)
    def sized(context: Any, java_settings: Any) -> Any:
        if context.master == "yarn":
            context._conf.setAll(executor_settings(dict(context._conf.getAll())).items())
        return start(context, java_settings)

    context_class._initialize_context = sized


def report_failure(message: str) -> None:
    """In cluster deploy mode, make this the reason that spark-submit prints, in place of an exit status.

    It ends the application, and so comes last. Spark has no public way to do it.
    """
    java = getattr(getattr(sys.modules.get("pyspark"), "SparkContext", None), "_jvm", None)
    if java and "CONTAINER_ID" in os.environ:
        sys.stdout.flush()
        logging.disable()  # The JVM may end before it answers, and Py4J would log a traceback.
        with suppress(Exception):
            companion = getattr(getattr(java.org.apache.spark.deploy.yarn, "ApplicationMaster$"), "MODULE$")
            fields = companion.getClass().getDeclaredFields()
            field = next(each for each in fields if each.getName().rpartition("$")[2] == "master")
            field.setAccessible(True)
            failed = java.org.apache.hadoop.yarn.api.records.FinalApplicationStatus.FAILED
            field.get(companion).finish(failed, _EXIT_USER_CODE_FAILED, redacted(message[:2000]))

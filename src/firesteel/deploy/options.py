"""A spark-submit command line, and the settings that Spark will take from it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from firesteel.core.errors import IllegalArgumentException

_SWITCHES = {"--help", "-h", "--load-spark-defaults", "--supervise", "--verbose", "-v", "--version"}
_PROPERTIES = {
    "--archives": "spark.archives",
    "--deploy-mode": "spark.submit.deployMode",
    "--driver-cores": "spark.driver.cores",
    "--driver-memory": "spark.driver.memory",
    "--keytab": "spark.kerberos.keytab",
    "--master": "spark.master",
    "--remote": "spark.remote",
}


@dataclass(frozen=True)
class Submission:
    options: list[str]
    job: list[str]  # The script and its arguments. Empty for such commands as --kill.
    settings: dict[str, str]


def parse(arguments: Sequence[str], spark_home: Path) -> Submission:
    rest, named, conf = list(arguments), {}, {}
    while rest and rest[0].startswith("-"):
        name, inline, value = rest.pop(0).partition("=")
        if not inline and name not in _SWITCHES:
            if not rest:
                raise IllegalArgumentException(f"{name} has no value. Give one after it.")
            value = rest.pop(0)
        if name in ("--conf", "-c"):
            key, _, setting = value.partition("=")
            conf[key] = setting
        else:
            named[name] = value
    defaults = Path(os.environ.get("SPARK_CONF_DIR") or spark_home / "conf") / "spark-defaults.conf"
    files = [defaults] if "--properties-file" not in named or "--load-spark-defaults" in named else []
    files += [Path(named["--properties-file"])] if "--properties-file" in named else []
    stored = {key: value for file in files for key, value in _properties(file)}
    flags = {key: named[name] for name, key in _PROPERTIES.items() if name in named}
    return Submission(list(arguments[: len(arguments) - len(rest)]), rest, stored | conf | flags)


def _properties(file: Path) -> Iterator[tuple[str, str]]:
    """Java's format. A file that cannot be read is Spark's to report."""
    text = file.read_text(errors="replace") if file.is_file() and os.access(file, os.R_OK) else ""
    lines = [line for line in text.splitlines() if not line.lstrip().startswith(("#", "!"))]
    for line in re.sub(r"\\\n[ \t]*", "", "\n".join(lines)).splitlines():
        if found := re.fullmatch(r"\s*([^\s=:]+)\s*[=:]?\s*(.*?)\s*", line):
            yield found[1], re.sub(r"\\(.)", r"\1", found[2])

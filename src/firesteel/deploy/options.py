"""A spark-submit command line, and the settings that Spark will take from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from firesteel.core.errors import IllegalArgumentException
from firesteel.store.spark_defaults import properties, spark_folder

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
    defaults = (spark_folder() or spark_home / "conf") / "spark-defaults.conf"
    files = [defaults] if "--properties-file" not in named or "--load-spark-defaults" in named else []
    files += [Path(named["--properties-file"])] if "--properties-file" in named else []
    stored = {key: value for file in files for key, value in properties(file)}
    flags = {key: named[name] for name, key in _PROPERTIES.items() if name in named}
    return Submission(list(arguments[: len(arguments) - len(rest)]), rest, stored | conf | flags)

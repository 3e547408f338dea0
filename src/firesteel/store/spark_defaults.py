"""`spark-defaults.conf`, and other files in its format."""

import os
import re
from collections.abc import Iterator
from pathlib import Path


def spark_folder() -> Path | None:
    """Where Spark keeps its settings."""
    if folder := os.environ.get("SPARK_CONF_DIR"):
        return Path(folder)
    return Path(home, "conf") if (home := os.environ.get("SPARK_HOME")) else None


def properties(file: Path) -> Iterator[tuple[str, str]]:
    """Java's format. A file that cannot be read is Spark's to report."""
    text = file.read_text(errors="replace") if file.is_file() and os.access(file, os.R_OK) else ""
    lines = [line for line in text.splitlines() if not line.lstrip().startswith(("#", "!"))]
    for line in re.sub(r"\\\n[ \t]*", "", "\n".join(lines)).splitlines():
        if found := re.fullmatch(r"\s*([^\s=:]+)\s*[=:]?\s*(.*?)\s*", line):
            yield found[1], re.sub(r"\\(.)", r"\1", found[2])

"""What a logged model needs. Firesteel is not on PyPI, so the model holds a wheel and never the name."""

import base64
import hashlib
import io
import re
import zipfile
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml
from packaging.requirements import Requirement

import firesteel
from firesteel.deploy.packages import tree

WHEEL = f"wheels/firesteel-{firesteel.__version__}-py3-none-any.whl"
_OUR_NAME = re.compile(r"\s*firesteel(?![\w.-])", re.IGNORECASE)


def with_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    """Left to itself, MLflow would load the model in another process, and name whatever that imports."""
    options = {name: value for name, value in options.items() if value is not None}
    if "conda_env" in options or "pip_requirements" in options:
        return options
    extra = options.pop("extra_pip_requirements", [])
    names = ["pandas", *(each.name for each in _dependencies())]
    pinned = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(names)]
    return options | {"pip_requirements": [*pinned, *([f"-r {extra}"] if isinstance(extra, str) else extra)]}


def add_wheel(root: Path) -> None:
    """Put the wheel in the model, and in the place of any requirement that names Firesteel."""

    def corrected(lines: list[str]) -> list[str]:
        return [*(line for line in lines if not _OUR_NAME.match(line) and line != WHEEL), WHEEL]

    (root / WHEEL).parent.mkdir()
    (root / WHEEL).write_bytes(_wheel())
    listed, conda = root / "requirements.txt", root / "conda.yaml"
    listed.write_text("\n".join(corrected(listed.read_text().splitlines())) + "\n")
    environment = yaml.safe_load(conda.read_text())
    for entry in environment["dependencies"]:
        if isinstance(entry, dict) and "pip" in entry:
            entry["pip"] = corrected(entry["pip"])
    conda.write_text(yaml.safe_dump(environment))


def _dependencies() -> list[Requirement]:
    return [each for each in map(Requirement, metadata.requires("firesteel") or ()) if not each.marker]


@cache
def _wheel() -> bytes:
    """Of the running code, since an installed package has no sources to build from."""
    found = tree(Path(firesteel.__file__).parent, "firesteel")
    files = {
        name: path.read_bytes()
        for name, path in sorted(found)
        if path.is_file() and "__pycache__" not in name
    }
    info = f"firesteel-{firesteel.__version__}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in _dependencies())
    about = f"Metadata-Version: 2.1\nName: firesteel\nVersion: {firesteel.__version__}\n{needs}"
    files[f"{info}/METADATA"] = about.encode()
    files[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: firesteel\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = "".join(f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return sink.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()

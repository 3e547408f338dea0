import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from firesteel.deploy import bundle
from firesteel.deploy.packages import package_files


@pytest.fixture(scope="module")
def unpacked(full_bundle, scratch):
    (folder := scratch / "another place").mkdir()
    subprocess.run(["tar", "xzf", full_bundle, "-C", folder], check=True)
    return folder


def test_it_loads_nothing_but_the_c_library_from_outside(unpacked):
    code = (
        "import ssl, sys, numba, pandas, pluggy, pyarrow.parquet, scipy.linalg, firesteel.ml.feature\n"
        "print(*(vars(module).get('__file__') or '' for module in list(sys.modules.values())), sep='\\n')\n"
        "print(*(line[line.find('/'):] for line in open('/proc/self/maps') if '.so' in line), sep='')"
    )
    variables = {"PATH": os.defpath, "PYTHONHOME": "/no/such/home"}
    used = subprocess.check_output([unpacked / "bin/python", "-c", code], text=True, env=variables)
    outside = {Path(path).name for path in used.splitlines() if path and not path.startswith(str(unpacked))}
    assert f"{unpacked}/packages/firesteel/__init__.py" in used
    libc = ("ld-", "libc.", "libdl", "libm.", "libpthread", "librt", "libutil", "libresolv")
    assert not [name for name in outside if not name.startswith(libc)]


def test_a_cluster_driver_keeps_a_chosen_python_only_if_it_fits(unpacked, script, bare_python, tmp_path):
    job = script("import sys, pyspark.ml; print(sys.prefix, pyspark.ml.__file__, sys.argv[1:]); sys.exit(5)")
    (old := tmp_path / "old").write_text("#!/bin/sh\necho Python 3.8.0")
    old.chmod(0o755)
    for chosen, prefix in (("", unpacked), (old, unpacked), (bare_python, bare_python.parents[1])):
        variables = {"PATH": os.defpath, "FIRESTEEL_DRIVER_PYTHON": str(chosen)}
        done = subprocess.run([unpacked / "bin/driver", job, "a b"], capture_output=True, env=variables)
        assert done.stdout.decode() == f"{prefix} {unpacked}/packages/firesteel/ml/__init__.py ['a b']\n"
        assert done.returncode == 5


def test_executors_get_neither_spark_nor_the_embedded_engine():
    folders = {name.partition("/")[0] for name in package_files([], full=False)}
    assert {"firesteel", "numba", "llvmlite", "pandas", "dateutil"} <= folders
    assert not {"duckdb", "sqlglot", "pyspark", "pytest"} & folders


def test_an_editable_package_is_packed_from_its_sources(tmp_path, monkeypatch):
    info, source = tmp_path / "site/my_lib-1.dist-info", tmp_path / "project/src/mine/__init__.py"
    for folder in (info, source.parent):
        folder.mkdir(parents=True)
    source.touch()
    (tmp_path / "site/my_lib.pth").write_text(str(source.parents[1]))
    (info / "METADATA").write_text("Name: my-lib\nVersion: 1\nRequires-Dist: absent; extra == 'more'\n")
    (info / "RECORD").write_text("my_lib.pth,,\n")
    (info / "direct_url.json").write_text(
        f'{{"url": "{source.parents[2].as_uri()}", "dir_info": {{"editable": true}}}}'
    )
    monkeypatch.setattr(sys, "path", [str(info.parent), str(source.parents[1]), *sys.path])
    files = package_files(["my-lib"], full=False)
    assert files["mine/__init__.py"] == source and "my_lib.pth" not in files
    with pytest.raises(ValueError, match="needs 'absent'"):
        package_files(["my-lib[more]"], full=False)


def test_the_cache_follows_content_and_forgets_what_is_unused(tmp_path, monkeypatch):
    (source := tmp_path / "source").write_text("one")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(bundle, "_contents", lambda *_: {bundle.BINARY: source})
    first = bundle.find_or_build()
    inode = first.stat().st_ino
    os.utime(source, (0, 0))
    assert bundle.find_or_build().stat().st_ino == inode

    source.write_text("two")
    os.utime(source, (0, 0))
    second = bundle.find_or_build()
    with tarfile.open(second) as archive:
        assert archive.extractfile(bundle.BINARY).read() == b"two" and first.exists()
    os.utime(first, (0, 0))
    assert [bundle.find_or_build()] == list(first.parent.iterdir()) == [second]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["b.zip"], "End its name with .tar.gz"), (["--with", "a b"], "not a package's name")],
)
def test_a_wrong_command_gets_one_line(firesteel, arguments, message):
    done = firesteel("bundle", *arguments)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1


def test_a_driver_gets_the_installed_extras():
    assert {"duckdb", "matplotlib"} <= {name.partition("/")[0] for name in package_files([], full=True)}


def test_a_container_uses_shipped_kernels_and_keeps_new_ones_in_its_own_folder(python, tmp_path):
    (tmp_path / "shipped.py").write_text(
        "from firesteel.core.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x"
    )
    code = "from shipped import twice; twice({}); print(len(twice.dispatcher().stats.cache_hits))"
    assert python("-c", code.format(1)).stdout == "0\n"
    shipped = {path: path.read_bytes() for path in tmp_path.glob("__pycache__/*.nb?")}
    container = {"CONTAINER_ID": "container_1", "LOCAL_DIRS": f"{tmp_path}/disk 1,{tmp_path}/disk 2"}
    hits = [python("-c", code.format(value), **container).stdout for value in (1, 1.5, 1.5)]
    assert hits == ["1\n", "0\n", "1\n"]
    assert shipped == {path: path.read_bytes() for path in tmp_path.glob("__pycache__/*.nb?")}

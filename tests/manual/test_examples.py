"""The manual's examples run, without Java, and give what the pages show."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

import firesteel
from tests.manual.pages import PAGES, ROOT, examples, name_of
from tests.manual.running import parsed, run_page

# By page and a word of the example. `make test-platform` tests the same calls against real servers.
ONLY_COMPILED = {
    ("hive", "thrift://"): "needs a Hive metastore",
    ("iceberg", "https://"): "needs a REST catalog",
    ("mlflow-dvc", "autolog"): "needs MLflow and its model registry",
    ("provenance", "publishLineage"): "needs Atlas",
    ("remote-storage", "hdfs://"): "needs HDFS and S3",
}


def runnable(page):
    words = [word for name, word in ONLY_COMPILED if name == page.stem]
    return [
        each
        for each in examples(page)
        if (each.language == "python" and not any(word in each.code for word in words))
        or (page.stem == "quick-start" and each.code.startswith("firesteel "))
    ]


@pytest.fixture(scope="module")
def process():
    """A process in which `import pyspark` gives Firesteel, as under `firesteel run`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), firesteel.install) as pool:
        yield pool


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name_of)
def test_examples_run_and_give_what_is_shown(page, process, tmp_path):
    process.submit(run_page, page, runnable(page), tmp_path).result()


@pytest.mark.parametrize(("name", "word"), ONLY_COMPILED)
def test_examples_that_need_a_server_compile(name, word):
    page = ROOT / f"docs/{name}.md"
    (example,) = [each for each in examples(page) if each.language == "python" and word in each.code]
    compile(parsed(page, example), page, "exec")

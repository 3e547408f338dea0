"""Prints each contender's time, its ratio to Firesteel's, its held-out quality and its peak memory."""

import argparse
import importlib.util
import inspect
import math
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import Result, measure, watch
from benchmarks.stages import local, races
from benchmarks.tables import FLIGHTS

# Modules of this package. Each has a `main`, which is given the options that its parameters name.
SUITES = [
    "dataframe",
    "growth",
    "iceberg",
    "interrupts",
    "limits",
    "provenance",
    "ranking",
    "scale",
    "serving",
    "validation",
    "writes",
]

OURS = {
    "Firesteel (pandas)": "contenders.from_pandas",
    "Firesteel (DataFrame)": "contenders.from_dataframe",
    "Firesteel (Polars)": "contenders.from_polars",
}
MLLIB = {"MLlib": "contenders.mllib"}
GLUM, LBFGS = {"glum": "peers.glum"}, {"scikit-learn (L-BFGS)": "peers.scikit_lbfgs"}
NEWTON = {"scikit-learn (Newton)": "peers.scikit_newton"}
LIGHTGBM, SCIKIT_FOREST = {"LightGBM": "peers.lightgbm_forest"}, {"scikit-learn": "peers.scikit_forest"}

# A peer is left out of a row only where it cannot run, or is many times slower than another peer.
RACES = [
    ("logistic", "flights", OURS | GLUM | NEWTON | LBFGS | MLLIB),
    ("logistic", "flights-x10", OURS | GLUM | NEWTON | LBFGS),
    ("logistic", "wide", OURS | GLUM | NEWTON | LBFGS),
    ("logistic", "sparse", OURS | GLUM | LBFGS),
    ("logistic-search", "flights", OURS | GLUM | MLLIB),
    ("logistic-search", "flights-x10", OURS | GLUM),
    ("logistic-search", "wide", OURS | GLUM),
    ("forest", "flights", OURS | LIGHTGBM | SCIKIT_FOREST | MLLIB),
    ("forest", "flights-x10", OURS | LIGHTGBM),
    ("forest", "wide", OURS | LIGHTGBM),
    ("forest", "sparse", OURS | LIGHTGBM),
    ("forest-search", "flights-20k", OURS | LIGHTGBM | SCIKIT_FOREST),
    ("forest-search", "churn", OURS | LIGHTGBM | SCIKIT_FOREST),
]


def whole_process(with_spark: bool) -> Iterator[tuple[str, Result]]:
    with tempfile.TemporaryDirectory() as folder:
        job = [Path(__file__).parents[1] / "examples/flight_delays.py", FLIGHTS, f"{folder}/model"]
        ours, cache = (
            [sys.executable, "-m", "firesteel", "run", *job],
            {"NUMBA_CACHE_DIR": f"{folder}/kernels"},
        )
        first = watch(ours, cache)
        yield "Firesteel", sorted((watch(ours, cache) for _ in range(3)), key=lambda run: run.seconds)[1]
        yield "Firesteel, compiling", first
        if with_spark:
            yield "Spark", watch([sys.executable, *job])


def report(work: str, table: str, results: Iterator[tuple[str, Result]]) -> None:
    ours = None
    for name, result in results:
        ours = ours or result.seconds
        time = f"{result.seconds:.3f} | {result.seconds / ours:.1f}x"
        print(
            f"| {work} | {table} | {name} | {time} | {result.quality} | {result.peak_bytes >> 20} |",
            flush=True,
        )


def run_suite(name: str, options: dict[str, Any]) -> None:
    run = importlib.import_module(f"benchmarks.{name}").main
    run(**{option: options[option] for option in inspect.signature(run).parameters})


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "pattern",
        nargs="?",
        default="",
        help=f"a regex for the WORK/TABLE to run, or SUITE[/PART] for one of: {', '.join(SUITES)}",
    )
    parser.add_argument("--without", default="^$", help="leave out the contenders that this regex finds")
    parser.add_argument("--patience", type=float, default=1800, help="seconds until a cluster job is stopped")
    parser.add_argument("--rows", type=int, help="for the STAGE/stage rows, in place of each one's own size")
    parser.add_argument("--folder", help="where `scale` keeps its table from run to run")
    parser.add_argument("--only", choices=["local", "spark"], help="the interfaces that `ranking` measures")
    parser.add_argument(
        "--results", type=Path, default="build/ranking.jsonl", help="`ranking` resumes from it"
    )
    parser.add_argument("--scale", type=float, default=1, help="times the usual rows, for `interrupts`")
    parser.add_argument(
        "--seconds", type=float, default=4, help="of CPU time, until `interrupts` stops a fit"
    )
    parser.add_argument("--jar", help="Iceberg's Spark runtime, for `provenance/spark`")
    parser.add_argument(
        "--limit", type=float, default=math.inf, help="seconds for `ranking` to start races in"
    )
    options = parser.parse_args()
    has_spark = bool(shutil.which("java") and importlib.util.find_spec("pyspark"))

    def takes_part(name: str) -> bool:
        return not re.search(options.without, name) and (has_spark or not re.search("MLlib|Spark", name))

    suite, _, part = options.pattern.partition("/")
    if suite in SUITES:
        return run_suite(suite, vars(options) | {"pattern": part, "with_spark": takes_part("Spark")})
    if stages := [race for name, race in races().items() if re.search(options.pattern, f"{name}/stage")]:
        print(local.HEADER)
        for race in stages:
            print(local.run(race, options.rows or race.rows, takes_part), flush=True)
        print()
    print("| Work | Table | Contender | Seconds | Ratio | Held-out quality | Peak MB |\n" + "|---" * 7 + "|")
    for work, table, contenders in RACES:
        if re.search(options.pattern, f"{work}/{table}") and (table != "churn" or "CHURN_CSV" in os.environ):
            report(
                work, table, ((n, measure(c, work, table)) for n, c in contenders.items() if takes_part(n))
            )
    if re.search(options.pattern, "process/flights"):
        report("process", "flights", whole_process(takes_part("Spark")))
    if has_spark:
        from benchmarks import cluster

        for work in cluster.WORKS:
            if re.search(options.pattern, f"{work}/cluster"):
                report(work, "cluster", cluster.race(work, takes_part, options.patience))
        for name, race in races().items():
            if race.spark_rows and re.search(options.pattern, f"{name}/executors"):
                report(name, "executors", cluster.stage_race(race, takes_part, options.patience))


main()

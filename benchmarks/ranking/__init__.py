"""Every race through every interface, at two sizes, on untuned shapes. Prints the worst first."""

import json
import re
import sys
import time
import traceback
import warnings
from pathlib import Path

from benchmarks.ranking import local, report, spark
from benchmarks.stages import Race, races, shapes

FEW = 1000

# Real data has no other shape than the one that we tuned on.
_REAL = re.compile("flights|digits|docstrings|KMeans-one-hot|^GBT(Classifier|Regressor)$")
# A million rows of these take too long, for the peer or to generate.
_COSTLY = re.compile("GBT|ALS|SVD|LDA|Forest|LinearSVC|ChiSqSelector, words")


def ranked() -> list[Race]:
    return [race for name, race in races().items() if not _REAL.search(name)]


def many(race: Race) -> int:
    """A count of rows that the race was not tuned on."""
    cheap = race.rows >= 300_000 and not _COSTLY.search(race.name)
    return max(race.rows * 11 // 10, 1_100_000) if cheap else race.rows * 7 // 10


def main(pattern: str, only: str | None, with_spark: bool, results: Path, limit: float) -> None:
    """Measures what the file at `results` lacks, and starts no race after `limit` seconds."""
    shapes.untuned, deadline = True, time.monotonic() + limit
    warnings.simplefilter("ignore")
    chosen = [race for race in ranked() if re.search(pattern, race.name)]
    results.parent.mkdir(parents=True, exist_ok=True)
    results.touch()
    done = {(each["name"], each["place"]) for each in _read(results)}
    failed = []
    for place in [only] if only else ["local", "spark"][: 1 + with_spark]:
        measurer = {"local": local, "spark": spark}[place]
        left = [race for race in measurer.entrants(chosen) if (race.name, place) not in done]
        while left and (started := time.monotonic()) < deadline:
            race = left.pop(0)
            try:
                sizes = [measurer.heat(race, rows) for rows in (FEW, many(race))]
            except Exception:
                failed.append(race.name)
                traceback.print_exc()
                continue
            with results.open("a") as file:
                print(json.dumps({"name": race.name, "place": place, "sizes": sizes}), file=file)
            print(f"{race.name}: {time.monotonic() - started:.1f} s", file=sys.stderr, flush=True)
        if left:
            print(f"{len(left)} {place} races are left. Run again to resume.", file=sys.stderr)
    print(report.page([each for each in _read(results) if re.search(pattern, each["name"])]))
    if failed:
        sys.exit(f"These races failed: {failed}")


def _read(path: Path) -> list[report.Record]:
    return [json.loads(line) for line in path.read_text().splitlines()]

"""What each release saved still loads, and gives what it gave then."""

import json
import re

import pytest

from firesteel.ml.util import DefaultParamsReader
from tests.compare import assert_same_value
from tests.laws.registry import ENTRIES
from tests.stored import sets

pytestmark = pytest.mark.filterwarnings("ignore::firesteel.ml.leakage.LeakageWarning")


@pytest.mark.parametrize("name", sets.names())
def test_every_model_gives_the_same(name, tmp_path):
    folder = sets.unpack(name, tmp_path)
    frame, expected = sets.rows_of(folder), json.loads((folder / "outputs.json").read_text())
    assert len(expected) > 50
    for place, columns in expected.items():
        found = sets.outputs(DefaultParamsReader.loadParamsInstance(str(folder / "models" / place)), frame)
        try:
            assert list(found) == list(columns)
            assert_same_value(list(found.values()), list(columns.values()), tolerance=1e-6)
        except AssertionError as error:
            error.add_note(f"in {place}")
            raise


def test_the_sets_hold_every_model_and_no_path(tmp_path):
    folders = [sets.unpack(name, tmp_path / name) for name in sets.names()]
    stored = {each.name.partition("-")[2] for folder in folders for each in (folder / "models").iterdir()}
    wanted = {e.name for e in ENTRIES if hasattr(stage := e.make(), "fit") or hasattr(stage, "transform")}
    assert wanted <= stored, "Add a set: see docs/saving.md."
    records = [file.read_text() for file in tmp_path.rglob("record.json")]
    assert records and not any(re.search(r'"paths"|":"/', text) for text in records)

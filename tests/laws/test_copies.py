"""A copied, pickled or reloaded stage is the same stage."""

import pickle
import re
import warnings

import pytest

from firesteel.core.errors import InterchangeWarning, StorageError
from firesteel.ml.util.portability import nested_stages
from tests.laws.registry import ENTRIES
from tests.laws.sample import embedded
from tests.laws.support import (
    assert_same_outcome,
    every_form,
    ours,
    outcome,
    result,
    slot_names,
    state,
    usual_outcome,
)


def reloaded(stage, path):
    stage.save(path)
    return type(stage).load(path)


WAYS = {
    "copy": lambda stage, path: stage.copy(),
    "pickle": lambda stage, path: pickle.loads(pickle.dumps(stage)),
    "save": reloaded,
    "save twice": lambda stage, path: reloaded(reloaded(stage, path / "first"), path / "second"),
}


@every_form
@pytest.mark.parametrize("way", WAYS)
def test_a_twin_has_the_same_state_and_results(entry, fitted, way, tmp_path):
    stage = ours(entry, fitted)
    twin = WAYS[way](stage, tmp_path)
    assert twin is not stage and state(twin) == state(stage)
    assert_same_outcome(outcome(twin, embedded()), usual_outcome(entry), tolerance=0)


@every_form
def test_a_save_warns_of_a_stage_that_is_not_stock_and_of_no_other(entry, fitted, tmp_path):
    with warnings.catch_warnings(record=True, action="always", category=InterchangeWarning) as caught:
        (stage := ours(entry, fitted)).save(tmp_path)
    said = [str(each.message) for each in caught if each.category is InterchangeWarning]
    assert bool(said) == bool(entry.releases)
    inside = {type(each).__name__ for each in nested_stages(stage)}
    assert all(message.partition(":")[0] in inside for message in said)
    assert not (said and hasattr(stage, "transform")) or any("toStockStages" in each for each in said)


@every_form
def test_changing_a_copy_leaves_the_original(entry, fitted):
    stage = ours(entry, fitted)
    before = state(stage)
    twin = stage.copy()
    for part in list(nested_stages(twin)):
        for param in part.params:
            part.clear(param)
    assert state(stage) == before != state(twin)


@every_form
def test_using_a_stage_does_not_change_it(entry, fitted):
    stage = ours(entry, fitted)
    before = state(stage)
    outcome(stage, embedded())
    assert state(stage) == before


def test_readable_slot_names_follow_from_a_reloaded_pipeline(tmp_path):
    (entry,) = (entry for entry in ENTRIES if entry.name == "Pipeline")
    names = slot_names(result(reloaded(entry.ready, tmp_path), embedded()).select("all"))
    shops = [f"shop=shop {number}" for number in range(4)]
    assert sorted(names[0]["slots"]) == ["features[0]", "features[1]", "features[2]", *shops, "square"]


@every_form
def test_each_file_is_named_when_it_is_cut_short_or_lost(entry, fitted, tmp_path):
    stage = ours(entry, fitted)
    stage.save(tmp_path)
    for file in list(tmp_path.rglob("part-*")):
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(StorageError, match=f"{re.escape(str(file))}.*cut short"):
            type(stage).load(tmp_path)
        file.unlink()
        with pytest.raises(StorageError, match=f"{re.escape(str(file.parent))} is missing"):
            type(stage).load(tmp_path)
        file.write_bytes(whole)

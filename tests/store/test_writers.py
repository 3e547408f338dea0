import os
import time

import pytest

from firesteel.core.errors import StorageError
from firesteel.ml.feature import StringIndexerModel
from firesteel.store import turns
from firesteel.store.atomic import replacing
from firesteel.store.folder import Folder
from tests.store.writers import check_kills, check_race, save, tag_at


def test_a_kill_at_any_step_leaves_a_whole_model_and_the_next_save_sweeps(tmp_path):
    check_kills(tmp_path / "model")


def test_writers_and_a_reader_at_once(tmp_path):
    check_race(tmp_path / "model")


def test_a_load_that_a_save_overtakes_starts_again(tmp_path, monkeypatch):
    save("old", path := tmp_path / "model")
    read_table = Folder.read_table

    def overtaken(*arguments):
        monkeypatch.undo()
        save("new", path)
        return read_table(*arguments)

    monkeypatch.setattr(Folder, "read_table", overtaken)
    assert tag_at(path) == "new"


def leave(folder, writer, kinds, age):
    for kind in kinds:
        (file := folder / f".model.{writer}.{kind}").touch()
        os.utime(file, (time.time() - age,) * 2)


def test_writers_on_other_machines_are_judged_by_age(tmp_path):
    leave(tmp_path, "elsewher-1-00000000", ["claim", "new"], 25 * 3600)
    leave(tmp_path, "elsewher-2-00000000", ["claim", "new", "lock"], 70)
    save("new", tmp_path / "model")
    kept = [f".model.elsewher-2-00000000.{kind}" for kind in ("claim", "new")]
    assert sorted(os.listdir(tmp_path)) == [*kept, "model"]


def test_a_fresh_lock_of_another_machine_is_respected(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_WAIT", 0.05)
    leave(tmp_path, "elsewher-1-00000000", ["lock"], 1)
    with pytest.raises(StorageError, match="other writers kept"):
        save("new", tmp_path / "model")
    assert len(os.listdir(tmp_path)) == 1


def test_a_writer_whose_draft_was_swept_saves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "_DRAFT_LIFE", -1)
    with pytest.raises(StorageError, match="for dead"), replacing(tmp_path / "m", overwrite=True) as slow:
        save("quick", tmp_path / "m")
        slow.write_metadata({})
    assert tag_at(tmp_path / "m") == "quick" and os.listdir(tmp_path) == ["m"]


def test_of_two_first_saves_the_later_is_refused(tmp_path):
    with pytest.raises(StorageError, match="already exists"), replacing(tmp_path / "m", overwrite=False):
        save("first", tmp_path / "m")
    assert StringIndexerModel.load(tmp_path / "m").labels == ["first"]


def test_a_model_replaces_neither_an_iceberg_table_nor_a_file(tmp_path):
    (file := tmp_path / "t/metadata/v1.metadata.json").parent.mkdir(parents=True)
    file.write_text("{}")
    for path in (tmp_path / "t", file):
        with pytest.raises(StorageError, match="not a saved model"):
            save("new", path)
    assert file.read_text() == "{}"

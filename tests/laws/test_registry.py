import importlib
import pkgutil

import firesteel.ml
from firesteel.ml.stage import Stage
from firesteel.ml.util.classes import STAGE_MODULES
from tests.laws.registry import ENTRIES
from tests.laws.support import every_entry

BASES = {"LDAModel"}  # public, though no stage is just that


def public_stages():
    """Each with the module that exports it."""
    for found in pkgutil.iter_modules(firesteel.ml.__path__):
        module = importlib.import_module(f"firesteel.ml.{found.name}")
        for name in getattr(module, "__all__", ()) if module is not firesteel.ml.stage else ():  # the bases
            if isinstance(kind := getattr(module, name), type) and issubclass(kind, Stage):
                yield found.name, kind


def test_every_public_stage_is_registered():
    registered = {type(stage) for entry in ENTRIES for stage in (entry.make(), entry.ready)}
    assert {kind for _, kind in public_stages() if kind.__name__ not in BASES} == registered


def test_every_module_of_stages_is_known_to_the_loader():
    assert {module for module, _ in public_stages()} == set(STAGE_MODULES)


@every_entry
def test_an_entry_sets_something_other_than_a_default(entry):
    stage = entry.make()
    assert any(stage._defaultParamMap.get(param) != value for param, value in stage._paramMap.items())

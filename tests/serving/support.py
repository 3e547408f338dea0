"""What `transform` says a scorer must give."""

import numpy as np

from firesteel.serving import SKIPPED
from tests.compare import assert_same_value, column


def plain(value):
    if isinstance(value, dict):
        if "indices" in value:
            cells = np.zeros(value["size"])
            cells[value["indices"]] = value["values"]
            return cells
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "toArray"):
        return value.toArray().tolist() if len(value) < 10_000 else value.toArray()
    return list(map(plain, value)) if isinstance(value, list) else value


def transformed(model, table, scorer):
    """A result for each row of an Arrow table, as `transform` has it."""
    made = model.transform(table.append_column("place", [list(range(len(table)))]))
    names = [name for name in scorer.outputSchema.names if name != SKIPPED]
    flag = {SKIPPED: False} if SKIPPED in scorer.outputSchema.names else {}
    results = [dict.fromkeys(names) | {SKIPPED: True}] * len(table)
    for place, *values in zip(*(column(made, name) for name in ["place", *names])):
        results[place] = dict(zip(names, values)) | flag
    return results


def assert_same_result(found, expected):
    assert list(found) == list(expected)
    for name in found:
        ours, theirs = plain(found[name]), plain(expected[name])
        assert type(ours) is type(theirs) and not hasattr(found[name], "toArray"), name
        if isinstance(ours, np.ndarray):
            np.testing.assert_allclose(ours, theirs, 1e-9, 1e-9)
        else:
            assert_same_value(ours, theirs)

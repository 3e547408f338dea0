import warnings

import pytest

from firesteel.core.errors import InterchangeWarning
from firesteel.ml.leakage import LeakageWarning


@pytest.fixture(autouse=True)
def quiet():
    """The laws save additions, and transform the rows that they fit, on purpose."""
    for category in (InterchangeWarning, LeakageWarning):
        warnings.simplefilter("ignore", category)

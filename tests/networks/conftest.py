import warnings

import pytest

from firesteel.core.errors import ConvergenceWarning


@pytest.fixture(autouse=True)
def _short_fits_are_meant():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield

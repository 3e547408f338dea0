import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture
def sklearn():
    """On one thread, since its threads spin on a busy machine."""
    import sklearn.cluster
    import sklearn.mixture

    with threadpool_limits(1):
        yield sklearn

from tests.logistic.conftest import any_solver  # noqa: F401

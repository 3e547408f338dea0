"""How the embedded DataFrame says that it lacks something."""

from collections.abc import Callable
from typing import Any, NoReturn

from firesteel.core.errors import AnalysisException


class Unsupported(AnalysisException):
    def __init__(self, what: str) -> None:
        super().__init__(what if len(what) <= 400 else f"{what[:400]}...")

    def __str__(self) -> str:
        return (
            f"{self.stage + ': ' if self.stage else ''}Firesteel's embedded DataFrame does not support "
            f"{self.args[0]}. Do that step in pandas, Polars or real Spark."
        )


class UnsupportedMember(Unsupported, AttributeError):
    """Also an AttributeError, so that `hasattr` tells the truth."""


class Lacking(AnalysisException, AttributeError):
    """For the parts of PySpark outside the DataFrame. A second argument names what to use in its place."""

    def __str__(self) -> str:
        instead = "".join(f"Use {each}, or run" for each in self.args[1:]) or "Run"
        return (
            f"Firesteel has no {self.args[0]}. {instead} this script on real Spark, with `firesteel submit`."
        )


class _Refusing(type):
    _refusal: Callable[[], AnalysisException]

    def __call__(cls, *args: Any, **options: Any) -> NoReturn:
        raise cls._refusal()

    def __getattr__(cls, member: str) -> NoReturn:
        raise cls._refusal()


def refuser(name: str, refusal: Callable[[str], AnalysisException] = UnsupportedMember) -> Any:
    """Something that a script may import or inherit from, and that is refused only when it is used."""
    return _Refusing(name, (), {"_refusal": staticmethod(lambda: refusal(name))})

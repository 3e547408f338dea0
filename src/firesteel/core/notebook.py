"""Which notebook, if any, this process serves. Nothing is imported to find out."""

import sys
from typing import Any


def jupyter_shell() -> Any:
    """IPython's shell in a kernel, such as Jupyter's or that of Zeppelin's `%ipyspark`. Otherwise None."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell if hasattr(shell, "kernel") else None


def zeppelin_names() -> dict[str, Any] | None:
    """The variables of the paragraphs, in Zeppelin's own Python loop."""
    return getattr(sys.modules.get("__main__"), "__dict__", {}).get("_zcUserQueryNameSpace")


def user_names() -> dict[str, Any] | None:
    """The variables of a notebook of either kind."""
    return shell.user_ns if (shell := jupyter_shell()) else zeppelin_names()


def in_zeppelin() -> bool:
    return "__zeppelin__" in (user_names() or ())

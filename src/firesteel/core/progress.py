"""Progress of long work: a bar on a terminal or in Jupyter, and occasional plain lines elsewhere."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import Any

from firesteel.core.markup import tag
from firesteel.core.notebook import in_zeppelin, jupyter_shell

BAR_AFTER_SECONDS = 1.0
LINE_EVERY_SECONDS = 30.0
REDRAW_SECONDS = 0.2

_shown = threading.Lock()


def announce(line: str) -> None:
    """One line before long work. It is hidden whenever progress is."""
    if os.environ.get("FIRESTEEL_PROGRESS") != "0" and not _shown.locked():
        print(line, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """Yields `advance(steps=1)`. Quick work shows nothing, and neither does work inside other work."""
    if os.environ.get("FIRESTEEL_PROGRESS") == "0" or not _shown.acquire(blocking=False):
        yield lambda steps=1: None
        return
    with ExitStack() as cleanup:
        cleanup.callback(_shown.release)
        yield _Report(title, total, cleanup).advance


class _Report:
    def __init__(self, title: str, total: int, cleanup: ExitStack) -> None:
        self.title, self.total, self.cleanup = title, total, cleanup
        self.done = 0
        self.started = self.last_line = time.monotonic()
        self.bar: Any = None
        self.lock = threading.Lock()
        self.context = copy_context()  # By this, Jupyter knows which cell a thread's output belongs to.

    def advance(self, steps: int = 1) -> None:
        with self.lock:
            self.done += steps
            now = time.monotonic()
            if now - self.started < min(BAR_AFTER_SECONDS, LINE_EVERY_SECONDS):
                return
            if jupyter_shell() and not in_zeppelin():
                if now - self.last_line >= REDRAW_SECONDS:
                    self.context.run(self._draw_in_cell, self._line(now))
            elif getattr(sys.stderr, "isatty", bool)():  # Zeppelin's stream has no such method.
                self._draw()
            elif now - self.last_line >= self._pause():
                print(self._line(now), file=sys.stderr, flush=True)

    def _pause(self) -> float:
        """Someone is watching a paragraph, so its first lines come early."""
        watched = max(2 * BAR_AFTER_SECONDS, self.last_line - self.started)
        return min(watched, LINE_EVERY_SECONDS) if in_zeppelin() else LINE_EVERY_SECONDS

    def _line(self, now: float) -> str:
        self.last_line = now
        return f"{self.title}: {self.done} of {self.total} after {now - self.started:.0f} s"

    def _draw_in_cell(self, line: str) -> None:
        from IPython.display import display

        bar = tag("div", tag("progress", value=str(self.done), max=str(self.total)), " ", line)
        shown = {"text/html": str(bar), "text/plain": line}
        if self.bar is None:
            self.bar = display(shown, raw=True, display_id=True)
            self.cleanup.callback(self.bar.update, {"text/plain": ""}, raw=True)
        else:
            self.bar.update(shown, raw=True)

    def _draw(self) -> None:
        if self.bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.task = bar.add_task(self.title, total=self.total, completed=self.done)
            self.bar = self.cleanup.enter_context(bar)
        self.bar.update(self.task, completed=self.done)

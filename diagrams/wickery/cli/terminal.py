"""The terminal: progress on it, and output that it may be unable to take."""

import io
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from wickery.errors import WickeryError
from wickery.progress import listener

CLOSED_PIPE = 141  # as a shell reports it. Status 1 means a wrong claim.
PATIENCE = 1.0  # seconds before a job counts as long


@contextmanager
def terminal_safe() -> Iterator[None]:
    if sys.stdout is None:
        raise WickeryError("Standard output is closed.", fix="Send it to /dev/null instead.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.set_int_max_str_digits(0)  # exact counts of pairings run to thousands of digits
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        sys.exit(CLOSED_PIPE)


@contextmanager
def progress_shown() -> Iterator[None]:
    """Show a bar for a long job. Whatever is printed takes it away first."""
    started = time.monotonic()

    def show(job: str, done: int, total: int | None) -> None:
        if time.monotonic() - max(started, _bar.get("cleared", 0)) < PATIENCE:
            return
        if "progress" not in _bar:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
            _bar["progress"] = Progress(
                *columns,
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            _bar["progress"].start()
        progress = _bar["progress"]
        if [task.description for task in progress.tasks] != [job]:
            for task in progress.task_ids:
                progress.remove_task(task)
            progress.add_task(job, total=total)
        progress.update(progress.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        stack.callback(listener.reset, listener.set(show if sys.stderr.isatty() else None))
        stack.callback(clear_progress)
        yield


_bar: dict[str, Any] = {}


def clear_progress() -> None:
    if "progress" in _bar:
        _bar.pop("progress").stop()
    _bar["cleared"] = time.monotonic()


def say(text: str = "", end: str = "\n") -> None:
    if listener.get() and sys.stdout.isatty():
        clear_progress()
    sys.stdout.write(text + end)

"""Long jobs report here, and whoever runs them decides whether to show it."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(job: str, done: int, total: int | None = None) -> None:
    """Say that `done` steps of `job` are finished. Cheap enough to call a thousand times a second."""
    if show := listener.get():
        show(job, done, total)

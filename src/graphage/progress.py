"""Progress of long jobs, sent to a callback. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
"""Called with a job's description and the share of it that is done; 1.0 ends the job."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(listener: Listener | None) -> Iterator[None]:
    """Send the progress of everything run inside the block to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def job(description: str) -> Iterator[Callable[[float], None]]:
    """Announce a job, and yield a function that takes the share of it that is done."""
    listener = _listener.get()

    def update(share: float) -> None:
        if listener is not None:
            listener(description, share)

    update(0.0)
    try:
        yield lambda share: update(min(share, 0.999))
    finally:
        update(1.0)

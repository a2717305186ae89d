"""Dating many networks side by side."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from graphage import parallel
from graphage.arrays import is_frame
from graphage.dating.date import date
from graphage.dating.history import History
from graphage.errors import InputError
from graphage.io.convert import as_network
from graphage.network import Network


def date_many(networks: Iterable[Any], **options: Any) -> list[History]:
    """Date each network as ``date(network, **options)`` would, one to a core or cluster worker.

    Files are read here first, so a bad one is found at once, and workers need no access to them.

    Examples
    --------
    >>> path, star = [(0, 1), (1, 2), (2, 3)], [(0, 1), (0, 2), (0, 3)]
    >>> [history.rank.round(2).tolist() for history in date_many([path, star], gamma=1)]
    [[1.25, 0.5, 1.25], [1.0, 1.0, 1.0]]
    """
    is_one = isinstance(networks, str | os.PathLike | Mapping) or is_frame(networks)
    if is_one or not isinstance(networks, Iterable):
        raise InputError("date_many takes a list of networks or of paths; for one, use date.")
    directed = options.get("directed")
    tasks = []
    for index, data in enumerate(networks):
        name = os.fspath(data) if isinstance(data, str | os.PathLike) else f"Network {index}"
        with _naming(name):
            tasks.append((name, as_network(data, directed=directed)))
    return parallel.run_each(partial(_date, options), tasks, description="Dating the networks")


def _date(options: dict[str, Any], task: tuple[str, Network]) -> History:
    name, network = task
    with _naming(name):
        return date(network, **options)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Say which network an error is about."""
    try:
        yield
    except InputError as error:
        raise (error if name in str(error) else InputError(f"{name}: {error}")) from None

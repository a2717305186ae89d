"""Whatever a user passes as data, turned into a Network."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from graphage.errors import InputError
from graphage.io.labels import number_integers, number_objects
from graphage.network import Network


def as_network(data: Any, *, directed: bool | None = None) -> Network:
    """Take a path, Network, (m, 2) array, list of pairs, frame, graph or sparse matrix.

    ``directed`` overrules what the data says.

    >>> as_network([("ash", "elm"), ("elm", "oak")])
    <Network: 3 nodes, 2 undirected edges, 0 dated>
    """
    if isinstance(data, Network):
        network = data
    elif isinstance(data, str | os.PathLike):
        from graphage.io.reading import read

        network = read(data, directed=directed)
    elif hasattr(data, "columns"):
        network = _from_pairs(data.to_numpy()[:, :2])
    else:
        network = _from_pairs(data)
    if network.n_edges == 0:
        raise InputError("The network has no edges; give at least one.")
    if directed is None or directed == network.directed:
        return network
    return replace(network, directed=directed)


def with_times(network: Network, times: Any = None, *, ignore_times: bool = False) -> Network:
    """Replace the times that a network holds, its nodes' too, or drop them.

    >>> with_times(as_network([(0, 1), (1, 2)]), [3, None]).times.tolist()
    [3.0, nan]
    """
    if times is not None:
        return replace(network, times=times, node_times=None, time_unit="number")
    if ignore_times:
        return replace(network, times=None, node_times=None, time_unit="number")
    return network


def _from_pairs(data: Any) -> Network:
    if isinstance(data, np.ndarray) and data.dtype.kind in "iu" and data.size:
        return Network(*number_integers(data))
    indices, labels = number_objects([x for pair in data for x in pair])
    return Network(indices.reshape(-1, 2), labels)

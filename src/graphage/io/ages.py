"""Times that count back from the present."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphage.errors import InputError
from graphage.network import Network


def with_ages(network: Network, ages: bool, origin: str) -> Network:
    """Take the numbers that a network holds as times for ages, or for times that run forwards.

    >>> with_ages(Network([[0, 1]], ["a", "b"], [5]), True, "").times.tolist()
    [-5.0]
    """
    held = {"times": network.edge_bounds(), "node_times": network.node_bounds()}
    bounds = {name: each for name, each in held.items() if each is not None}
    if not bounds or ages == (network.time_unit == "age"):
        return network
    if network.time_unit in ("date", "datetime"):
        raise InputError(f"{origin} holds dates, not ages; leave out --ages.")
    # Heights in a tree have been negated already.
    if not ages or any((each[np.isfinite(each)] > 0).any() for each in bounds.values()):
        turned: dict[str, Any] = {name: 0 - each[:, ::-1] for name, each in bounds.items()}
        network = replace(network, **turned)
    return replace(network, time_unit="age" if ages else "number")

"""The front door for growing a network from any model."""

from typing import Protocol, runtime_checkable

import numpy as np

from graphage import parallel
from graphage.arrays import Ints
from graphage.errors import InputError, require_count
from graphage.network import Network


@runtime_checkable
class GrowthModel(Protocol):
    """What ``simulate`` needs of a model."""

    @property
    def directed(self) -> bool: ...

    def grow(self, n_edges: int, rng: np.random.Generator, start: Ints | None = None) -> Ints: ...


def simulate(model: GrowthModel, *, edges: int, seed: int = 0) -> Network:
    """Grow a network. Its rows are in order of arrival, with times 0, 1, 2, ..."""
    if not isinstance(model, GrowthModel):
        raise InputError(f"{model!r} is not a model; give Attachment or DirectedAttachment.")
    grown = model.grow(require_count("edges", edges), parallel.generator(seed))
    return Network(
        grown,
        np.arange(grown.max() + 1),
        np.arange(len(grown), dtype=float),
        directed=model.directed,
    )

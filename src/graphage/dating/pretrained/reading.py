"""From a graph to its forecast: the graph networks read it, and their answer is tempered."""

from dataclasses import replace

import numpy as np

from graphage import parallel
from graphage.arrays import Floats
from graphage.dating.pretrained import model, tempering
from graphage.dating.pretrained.features import N_AXES, Description, describe
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.pretrained.layers import Outputs, forward
from graphage.structure.graph import Graph

_EDGES_FOR_ALL_MEMBERS = 15_000  # larger graphs consult fewer, so as to take no longer


def forecast(
    graph: Graph, *, directed: bool, weights: Floats | None, rng: np.random.Generator
) -> Forecast:
    """Forecast any graph's history from its shape, its known roots, its direction and its counts.

    ``weights`` says how often each edge's pair met. Time and memory are linear in the edges.
    """
    if weights is not None and np.ptp(weights) == 0:
        weights = None
    with parallel.one_blas_thread():
        description = describe(graph, directed=directed, weights=weights, rng=rng)
        outputs, bare_mean = _consult(description)
        found = tempering.temper(outputs, bare_mean, has_counts=weights is not None)
        by_shape = (outputs.mean if bare_mean is None else bare_mean).ravel()
        known = max(model.Known[name.upper()] for name in description.blocks)
        leading_axes = description.basis[:, 1:4].copy()
        del description, outputs  # they are as large as all that follows
        if known < model.Known.ROOT:
            found = tempering.reversible(found)
        if graph.n_closures:
            found = tempering.along_band(found, leading_axes[graph.edges.T])
        if weights is not None:
            found = tempering.with_counts(found, weights, by_shape)
        if len(graph.roots) == 1:
            found = tempering.from_root(found, np.any(graph.edges == graph.roots, axis=1))
        return replace(found, known=known)


def _consult(description: Description) -> tuple[Outputs, Floats | None]:
    """What the networks say and, if more than the shape is known, their mean from that alone."""
    members, rows = model.current().members, np.arange(len(description.ends))
    count = max(_EDGES_FOR_ALL_MEMBERS * len(members) // len(rows), 1)
    outputs = _pooled([forward(each, description, rows) for each in members[:count]])
    bare = description.bare()
    if len(bare.blocks) == len(description.blocks):
        return outputs, None
    # Where only some are consulted, the others give a second opinion at no cost.
    return outputs, np.mean([forward(each, bare, rows).mean for each in members[-count:]], axis=0)


def _pooled(members: list[Outputs]) -> Outputs:
    """The mean of several networks' forecasts, with their disagreement as further factors."""
    if len(members) == 1:
        return members[0]
    means, sds, factors = (np.array(each) for each in zip(*members, strict=True))
    mean, axes = means.mean(axis=0), factors[:, :, :N_AXES]
    # The axes are the same in all, but each member scales them in its own way.
    axes = axes * np.sign(np.einsum("kij,ij->kj", axes, axes[0]))[:, None]
    own = np.hstack([*factors[:, :, N_AXES:], *(means - mean)]) / np.float32(len(members) ** 0.5)
    return Outputs(mean, np.sqrt(np.mean(sds**2, axis=0)), np.hstack([axes.mean(axis=0), own]))

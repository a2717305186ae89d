"""The forward pass: a graph network whose output is a Gaussian forecast of the edges' shares.

It is written in plain NumPy operations, so that training can run this same code on arrays that
record their gradients. Those register their own versions of the two dispatched functions.
"""

from collections.abc import Callable, Mapping
from functools import singledispatch
from typing import NamedTuple, TypeVar

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.pretrained.features import EVIDENCE, Description
from graphage.posterior import lanes

WIDTH = 32
N_LAYERS = 6
LANE = WIDTH // len(EVIDENCE)  # channels that each kind of evidence passes along its links
GATHERED = 3 * WIDTH + LANE

_AT_ONCE = 2048  # nodes or edges, so that their channels stay in the processor's cache

_Result = TypeVar("_Result")
Parameters = Mapping[str, Floats]


class Outputs(NamedTuple):
    """A row for each edge, not yet centred: share = mean + factors @ normals + sd * normal."""

    mean: Floats
    sd: Floats
    factors: Floats


def forward(parameters: Parameters, graph: Description, rows: Ints) -> Outputs:
    """Forecast the edges ``rows``."""
    links = np.zeros((len(graph.neighbour), len(EVIDENCE)), np.float32)
    for name, block in graph.blocks.items():
        links[:, EVIDENCE.index(name)] = block.links
    # Times a state, this gives each channel's mean, and then its coefficient on each axis.
    projection = (graph.basis * graph.node_weight[:, None]).T
    state = _encode(parameters, graph)
    for layer in range(N_LAYERS):
        state = _layer(parameters, f"layer{layer}", graph, links, projection, state)
    state = normalised(state)
    gains = _axis_gains(parameters, "head", graph, projection @ state).T
    context = _overall(parameters, "head", graph)
    parts = _in_parts(
        lambda part: _head(parameters, graph, state, gains, context, rows[part]), len(rows), context
    )
    return Outputs(*map(np.concatenate, zip(*parts, strict=True)))


def _in_parts(compute: Callable[[slice], _Result], count: int, like: Floats) -> list[_Result]:
    """Share the nodes or edges among the cores, unless ``like`` is recording its gradient."""
    return parallel.over_slices(compute, count, _AT_ONCE, quick=not isinstance(like, np.ndarray))


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0)


def _overall(parameters: Parameters, stage: str, graph: Description) -> Floats:
    terms = [
        block.overall[None] @ parameters[f"{stage}.{name}.overall"]
        for name, block in graph.blocks.items()
    ]
    return sum(terms[1:], terms[0])


def _encode(parameters: Parameters, graph: Description) -> Floats:
    context = _overall(parameters, "input", graph)

    def encode(part: slice) -> Floats:
        hidden = context
        for name, block in graph.blocks.items():
            hidden = hidden + block.nodes[:, part].T @ parameters[f"input.{name}.nodes"]
        return _relu(hidden) @ parameters["input.out"]

    return np.concatenate(_in_parts(encode, len(graph.basis), context))


def _axis_gains(parameters: Parameters, stage: str, graph: Description, on: Floats) -> Floats:
    """Judge each axis by features that do not depend on its sign."""
    seen = np.concatenate([graph.axis_features, 4 * np.abs(on[1:])], axis=1)
    hidden = seen @ parameters[f"{stage}.axis"] + on[:1] @ parameters[f"{stage}.axis_context"]
    return _relu(hidden) @ parameters[f"{stage}.gain"]


def _layer(
    parameters: Parameters,
    stage: str,
    graph: Description,
    links: Floats,
    projection: Floats,
    state: Floats,
) -> Floats:
    """Mix each node's state with its neighbours', the graph's mean and trends along the axes."""
    unit = normalised(state)
    projected = projection @ unit
    gains = _axis_gains(parameters, stage, graph, projected)
    trend = projected[1:] @ parameters[f"{stage}.trend"]
    n_trends = trend.shape[1]
    # Rescaled, a faint trend can orient a strong axis.
    trend = trend * gains[:, :n_trends] + normalised(trend.T * 8).T * gains[:, n_trends:] * 0.3
    context = projected[:1] @ parameters[f"{stage}.context"] + parameters[f"{stage}.bias"]
    by_basis = np.concatenate([context, trend @ parameters[f"{stage}.spread"]])

    def update(part: slice) -> Floats:
        near = gathered(unit, graph.offset, graph.neighbour, links, part)
        hidden = near @ parameters[f"{stage}.mix"] + graph.basis[part] @ by_basis
        return _relu(hidden) @ parameters[f"{stage}.out"]

    return state + np.concatenate(_in_parts(update, len(graph.basis), state))


def _head(
    parameters: Parameters,
    graph: Description,
    state: Floats,
    gains: Floats,
    context: Floats,
    rows: Ints,
) -> Outputs:
    """Swapping an edge's ends changes the sign of ``gap`` and of each block's ``sign`` alike."""
    one, other = graph.ends.take(rows, 0).T
    at_one, at_other = state[one], state[other]
    gap = at_one - at_other
    hidden = (at_one + at_other) @ parameters["head.sum"] + np.abs(gap) @ parameters["head.gap"]
    direct = []
    for name, block in graph.blocks.items():
        features = block.edges.take(rows, 1).T
        hidden = hidden + features @ parameters[f"head.{name}.edges"]
        direct.append(features @ parameters[f"head.{name}.direct"])
        if name != "counts":
            hidden = hidden + (gap * block.sign[rows, None]) @ parameters[f"head.{name}.signed"]
    hidden = _relu(hidden + context)
    hidden = hidden + _relu(hidden @ parameters["head.hidden"])
    out = sum(direct, hidden @ parameters["head.out"])
    axes_one, axes_other = (graph.basis.take(end, 0)[:, 1:] for end in (one, other))
    lean = np.tanh(gap @ parameters["head.lean"])
    along = (axes_one + axes_other + lean * (axes_one - axes_other)) * (1 + np.tanh(out[:, 2:3]))
    factors = np.concatenate([along * (0.02 * (gains + 0.5)), 0.1 * out[:, 3:]], axis=1)
    return Outputs(0.2 * out[:, :1], 0.15 * np.exp(2 * np.tanh(0.3 * out[:, 1:2])), factors)


@singledispatch
def normalised(state: Floats) -> Floats:
    """Scale each row to a mean square of about one."""
    return state * inverse_size(state)


def inverse_size(state: Floats) -> Floats:
    """The column of factors by which ``normalised`` scales."""
    return 1 / np.sqrt(np.einsum("ij,ij->i", state, state) / state.shape[1] + 0.01)[:, None]


@singledispatch
def gathered(state: Floats, offset: Ints, neighbour: Ints, links: Floats, part: slice) -> Floats:
    """For each node in ``part``: its state, and its neighbours' mean, weighted sum and maximum."""
    near = np.empty((part.stop - part.start, 3 * WIDTH + lanes.WIDTH), np.float32)
    span = offset[part.start : part.stop + 1]
    _gather(state.ravel(), span, neighbour, links, np.arange(WIDTH, dtype="f"), near.ravel())
    near[:, :WIDTH] = state[part]
    return near[:, :GATHERED]


@numba.njit(cache=True, nogil=True)
def _gather(
    state: Floats, offset: Ints, neighbour: Ints, links: Floats, channel: Floats, near: Floats
) -> None:
    """The rows lie end to end. A state is two vectors, each with two kinds of evidence's lanes."""
    half, is_first_kind = lanes.WIDTH, lanes.load(channel, 0) < LANE
    for node in range(len(offset) - 1):
        low_sum = high_sum = low_weighted = high_weighted = lanes.fill(0)
        largest = lanes.fill(-WIDTH)
        for link in range(offset[node], offset[node + 1]):
            low = lanes.load(state, neighbour[link] * WIDTH)
            high = lanes.load(state, neighbour[link] * WIDTH + half)
            low_sum, high_sum = low_sum + low, high_sum + high
            low_weighted += low * lanes.where(is_first_kind, links[link, 0], links[link, 1])
            high_weighted += high * lanes.where(is_first_kind, links[link, 2], links[link, 3])
            largest = lanes.where(largest < low, low, largest)
        row, share = node * (3 * WIDTH + half), 1 / (offset[node + 1] - offset[node])
        lanes.store(near, row + WIDTH, low_sum * share)
        lanes.store(near, row + WIDTH + half, high_sum * share)
        lanes.store(near, row + 2 * WIDTH, low_weighted)
        lanes.store(near, row + 2 * WIDTH + half, high_weighted)
        lanes.store(near, row + 3 * WIDTH, largest)

"""The likelihood with each node's fitness integrated out given the whole history.

The one pass of ``logit`` weighs a node against rivals whose fitness is still poorly known, and
never looks back. That predicts well, but its errors last and its curvature leaves them out. Here
every choice is weighed under the final mean fitnesses. Given the totals of those weights the
nodes are independent, so each is integrated by quadrature, and Newton's method solves for their
means together with the parameters. The information is what is left once the means may move.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.fitting.general.choices import Block
from graphage.fitting.general.likelihood import (
    VARIANCE,
    Likelihood,
    Point,
    observed_information,
    stacked_scores,
    weigh_blocks,
)
from graphage.fitting.general.logit import Weighed, empty_tally, log_fitness

_ABSCISSAE, _WEIGHTS = np.polynomial.hermite_e.hermegauss(13)
_MOST_PRODUCTS = 40


class Fitnesses(NamedTuple):
    """The log of each node's mean fitness, and for each choice the part of it due to that win.

    Column 0 of ``response`` is the move that the log means still need, which would add half of
    ``unrest`` to the height. The other columns are their slopes for each free value.
    """

    log_mean: Floats
    own_part: Floats
    response: Floats | None = None
    unrest: float = 0.0

    def following(self, step: Floats) -> "Fitnesses":
        """Move the means with this step of the free values."""
        assert self.response is not None
        moves = self.response @ np.append(1, step)
        return self._replace(log_mean=self.log_mean + moves.clip(-1, 1))


class _Nodes(NamedTuple):
    """What quadrature says of the nodes. ``spread`` is fitness's variance over its squared mean.

    ``slope`` is that of ``log_mean`` for the variance of log fitness, whose own ``score`` and
    ``curvature`` are summed over the nodes.
    """

    log_mean: Floats
    spread: Floats
    slope: Floats
    score: float
    curvature: float


def first_fitnesses(likelihood: Likelihood, values: Floats) -> Fitnesses:
    """Start from what one pass in order of time makes of the nodes."""
    tally = empty_tally(likelihood.n_nodes, 0)
    passed = weigh_blocks(likelihood.blocks, values, values != 0, tally, with_slopes=False)
    n_choices = sum(len(block.edge) for block, _, _ in passed)
    centre, spread = log_fitness(tally, float(values[VARIANCE]))
    return Fitnesses(centre + spread**2 / 2, np.zeros(n_choices))


def smoothed_at(
    likelihood: Likelihood, values: Floats, free: Flags, fitnesses: Fitnesses
) -> tuple[Point, Fitnesses]:
    """Find the gradient and information, and how the fitnesses follow a step from here."""
    variance, n_nodes, log_mean = float(values[VARIANCE]), likelihood.n_nodes, fitnesses.log_mean
    given, credit, shares, scores, coupling = _given_fitness(likelihood, values, free, fitnesses)
    nodes = np.concatenate([block.whom.nodes for block in likelihood.blocks])
    edge = np.concatenate([block.edge for block in likelihood.blocks])
    chances, winner = _by_node(shares, nodes, n_nodes), nodes[:, 0]
    expected = credit @ chances

    # A node's own view of a doubtful win includes what that win says of its fitness.
    lifted = credit * np.exp(fitnesses.own_part)
    claim = lifted / (1 - credit + lifted)
    wins = _by_node(np.ones((len(edge), 1), np.float32), nodes[:, :1], n_nodes)
    found = _integrate(wins, claim[:, None], expected[:, None], log_mean[:, None], variance)

    # Doubt over who chose takes away information, as in Louis (1982).
    doubts = _doubts(edge, credit)
    lost = doubts @ wins - doubts @ chances
    coupling -= lost.T @ (doubts @ scores)
    place, precision = int(free[:VARIANCE].sum()), 1 / found.spread
    coupling = np.insert(coupling, place, -found.slope * precision, axis=1)
    residual = (found.log_mean - log_mean) * precision
    diagonal = precision + (claim * (1 - claim)) @ wins
    diagonal = np.maximum(diagonal, expected + 0.1 / variance)[:, None]

    def curvature(moves: Floats) -> Floats:
        single = moves.astype(np.float32)
        shared = chances.T @ (credit[:, None].astype(np.float32) * (chances @ single))
        return diagonal * moves - shared - lost.T @ (lost @ single)

    response = _solve(
        curvature, np.column_stack([residual, -coupling]), found.spread, fitnesses.response
    )
    gradient = np.insert(given.gradient, place, found.score - found.slope @ residual)
    known = np.insert(np.insert(given.information, place, 0, axis=0), place, 0, axis=1)
    known[place, place] = max(float(found.slope**2 @ precision) - found.curvature, 1e-6)
    through = coupling.T @ response
    information = observed_information(known, -(through[:, 1:] + through[:, 1:].T) / 2)
    point = given._replace(
        values=values,
        free=free,
        gradient=gradient - through[:, 0],
        information=information,
        scatter=information,
    )
    own_part = np.log1p(credit * found.spread[winner])
    return point, Fitnesses(log_mean, own_part, response, abs(float(residual @ response[:, 0])))


def _given_fitness(
    likelihood: Likelihood, values: Floats, free: Flags, fitnesses: Fitnesses
) -> tuple[Point, Floats, Floats, Floats, Floats]:
    """Evaluate the likelihood as if the fitnesses were known.

    Also returns each choice's credit, shares and scores, and the slopes of each node's
    expected wins.
    """
    values, free = values.copy(), free.copy()
    values[VARIANCE] = free[VARIANCE] = 0
    used, n_who = free | (values != 0), int(free[:VARIANCE].sum())
    coupling, kept = np.zeros((likelihood.n_nodes, used.sum())), []

    def blocks() -> Iterator[Block]:
        first = 0
        for block in likelihood.blocks:
            log_mean = fitnesses.log_mean[block.whom.nodes]
            own_part = fitnesses.own_part[first : (first := first + len(block.edge))]
            offsets = (block.whom.offsets + log_mean).astype(np.float32)
            yield block._replace(
                whom=block.whom._replace(offsets=offsets),
                log_prior=block.log_prior + log_mean[:, 0] - own_part,
            )

    def weighed() -> Iterator[tuple[Block, Weighed, Weighed]]:
        for block, whom, who in weigh_blocks(
            blocks(), values, used, empty_tally(0, 0), with_slopes=True
        ):
            kept.append((whom.credit, whom.shares, stacked_scores(block, whom, who)))
            wins = (whom.shares * whom.credit[:, None].astype(np.float32)).reshape(-1, 1)
            by_node = _by_node(wins, block.whom.nodes.reshape(-1, 1), likelihood.n_nodes)
            coupling[:, n_who:] += by_node.T @ whom.slopes.reshape(len(wins), -1)
            yield block, whom, who

    point = likelihood.summed(weighed(), values, free, range(likelihood.n_edges))
    credit, shares, scores = map(np.concatenate, zip(*kept, strict=True))
    return point, credit, shares, scores[:, free[used]], coupling[:, free[used]]


def _by_node(amounts: Floats, nodes: Ints, n_nodes: int) -> Any:
    """Spread each row's amounts over the columns of their nodes, as a sparse matrix."""
    from scipy.sparse import csr_array

    starts = np.arange(len(nodes) + 1, dtype=np.int32) * nodes.shape[1]
    return csr_array((amounts.ravel(), nodes.ravel(), starts), shape=(len(nodes), n_nodes))


def _doubts(edge: Ints, credit: Floats) -> Any:
    """A row for each doubtful edge: the contrast of its ways, scaled by the doubt between them."""
    from scipy.sparse import csr_array

    choices = np.flatnonzero(credit < 1)
    is_first = np.diff(edge[choices], prepend=-1) != 0
    weights = np.sqrt(credit * (1 - credit))[choices] * np.where(is_first, 1, -1)
    places = np.cumsum(is_first) - 1, choices
    return csr_array((weights.astype(np.float32), places), shape=(is_first.sum(), len(edge)))


def _solve(
    product: Callable[[Floats], Floats], sides: Floats, inverse: Floats, start: Floats | None
) -> Floats:
    """Solve for all the columns of ``sides`` at once, given roughly the inverse of the diagonal."""
    from scipy.sparse.linalg import LinearOperator, cg

    root = np.sqrt(inverse)[:, None]
    norms = np.linalg.norm(root * sides, axis=0) + 1e-9
    first = np.zeros(sides.shape) if start is None else start / root / norms
    first[:, 0] = 0
    operator = LinearOperator(
        (sides.size, sides.size),
        lambda flat: (root * product(root * flat.reshape(sides.shape))).ravel(),
        dtype=float,
    )
    scaled = (root * sides / norms).ravel()
    solved, _ = cg(operator, scaled, first.ravel(), rtol=2e-3, maxiter=_MOST_PRODUCTS)
    return root * solved.reshape(sides.shape) * norms


def _integrate(
    wins: Any, claim: Floats, expected: Floats, log_mean: Floats, variance: float
) -> _Nodes:
    """Integrate over each node's log fitness, by Gauss-Hermite quadrature around its mode.

    ``wins`` marks each choice's winner, and ``claim`` is the chance that the choice was made.
    """
    mode = log_mean.copy()
    for _ in range(6):
        ratio = np.exp(mode - log_mean)
        lifted = claim * (wins @ ratio)
        won = lifted / (1 - claim + lifted)
        firm = expected * ratio + 1 / variance
        bend = np.maximum(firm - wins.T @ (won * (1 - won)), firm / 4)
        mode += ((wins.T @ won - expected * ratio - mode / variance) / bend).clip(-1, 1)
    grid = mode + _ABSCISSAE / np.sqrt(bend)
    ratio = np.exp(grid - log_mean)
    logs = wins.T @ np.log(1 - claim + claim * (wins @ ratio)) - expected * ratio
    logs += (_ABSCISSAE**2 - grid**2 / variance) / 2
    weights = _WEIGHTS * np.exp(logs - logs.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    def mean(of: Floats) -> Floats:
        return (weights * of).sum(axis=1)

    scores = (grid**2 / variance - 1) / (2 * variance)
    score, mean_ratio = mean(scores), mean(ratio)
    deviation = ratio / mean_ratio[:, None] - 1
    curvature = mean(scores**2) - score**2 - (2 * score + 0.5 / variance) / variance
    return _Nodes(
        log_mean[:, 0] + np.log(mean_ratio),
        np.maximum(mean(deviation**2), 1e-9),
        mean(deviation * scores),
        float(score.sum()),
        float(curvature.sum()),
    )

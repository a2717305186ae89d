"""The likelihood of sampled choices, and its maximum.

One vector holds the parameters: the coefficients of who acts, the variance of log fitness, and
the coefficients of whom. The first matter only for mutual edges, whose chance is a sum over the
two ends that may have acted.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.fitting.general.choices import Block
from graphage.fitting.general.logit import Weighed, empty_tally, weigh
from graphage.models.general.terms import NODE_TERMS

VARIANCE = len(NODE_TERMS)
WHOM = VARIANCE + 1
PRIOR_SPREAD = 3.0  # of each coefficient; it keeps one finite where the data never go against it
_VARIANCES = 1e-3, 9.0
_MOST_STEPS = 40


class Point(NamedTuple):
    """The likelihood at some ``values``, as a function of the ``free`` ones.

    ``height`` is the log posterior of the edges that were fitted, and ``log_chances`` covers
    every edge. ``information`` is the curvature, and ``scatter`` the sum of each edge's squared
    score.
    """

    values: Floats
    free: Flags
    height: float
    log_chances: Floats
    gradient: Floats
    information: Floats
    scatter: Floats

    @property
    def rise(self) -> float:
        """The height that one more step of Newton's method is expected to add."""
        return float(self.gradient @ np.linalg.solve(self.information, self.gradient)) / 2

    def covariance(self) -> Floats:
        """Return the covariance of the free values, widened where the model is seen to be off."""
        plain = np.linalg.inv(self.information)
        robust = np.diag(plain @ self.scatter @ plain)
        widening = np.sqrt(np.maximum(robust / np.diag(plain), 1))
        return plain * np.outer(widening, widening)

    def without(self, dropped: Flags) -> tuple[Floats, float]:
        """Predict the best values with some set to 0, and twice the height that this costs."""
        covariance, gone = np.linalg.inv(self.information), dropped[self.free]
        best = self.values[self.free] + covariance @ self.gradient
        pull = np.linalg.solve(covariance[np.ix_(gone, gone)], best[gone])
        values = self.values.copy()
        values[self.free] = best - covariance[:, gone] @ pull
        if self.free[VARIANCE]:
            variance = self.values[VARIANCE]
            values[VARIANCE] = np.clip(values[VARIANCE], variance / 2, _VARIANCES[1])
        values[dropped] = 0
        return values, float(best[gone] @ pull)


def weigh_blocks(
    blocks: Iterable[Block], values: Floats, used: Flags, tally: Floats, *, with_slopes: bool
) -> Iterator[tuple[Block, Weighed, Weighed]]:
    """Yield each block with what the model makes of its choices of whom and of who."""
    who_columns, columns = np.flatnonzero(used[:VARIANCE]), np.flatnonzero(used[WHOM:])
    for block in blocks:
        who = weigh(block.who, who_columns, values[who_columns], with_slopes=with_slopes)
        log_prior = block.log_prior.copy()
        log_prior[block.mutual] += who.log_chance
        whom = weigh(
            block.whom,
            columns,
            values[WHOM + columns],
            variance=float(values[VARIANCE]),
            tally=tally,
            mutual=block.mutual,
            log_prior=log_prior,
            log_rest=block.log_rest,
            with_slopes=with_slopes,
        )
        yield block, whom, who


def weigh_without_fitness(blocks: Iterable[Block], values: Floats) -> Iterator[Weighed]:
    """Yield what a model with no fitness makes of each block's choices of whom."""
    for _, whom, _ in weigh_blocks(
        blocks, values, values != 0, empty_tally(0, 0), with_slopes=False
    ):
        yield whom


@dataclass(frozen=True, eq=False, repr=False)
class Likelihood:
    """Sampled choices among ``n_nodes`` candidates. ``spreads`` are those of each value's prior."""

    blocks: list[Block]
    n_nodes: int
    spreads: Floats | float = PRIOR_SPREAD

    @property
    def n_edges(self) -> int:
        """The number of edges sampled."""
        return int(self.blocks[-1].edge[-1]) + 1

    @property
    def n_values(self) -> int:
        """The length of the vector of parameters."""
        return WHOM + self.blocks[0].whom.rows.shape[2]

    def with_rows(self, change: Callable[[Floats], Floats]) -> "Likelihood":
        """Return the likelihood of the same choices under other terms."""
        blocks = [block.with_rows(change(block.whom.rows)) for block in self.blocks]
        return Likelihood(blocks, self.n_nodes)

    def halved(self) -> "Likelihood":
        """Return the likelihood of the same choices among half as many candidates."""
        blocks = [
            block._replace(whom=block.whom.halved(), who=block.who.halved())
            for block in self.blocks
        ]
        return Likelihood(blocks, self.n_nodes, self.spreads)

    def covering(self, edges: range) -> "Likelihood":
        """Return the likelihood of only the blocks that hold these edges."""
        blocks = [
            block
            for block in self.blocks
            if block.edge[0] < edges.stop and block.edge[-1] >= edges.start
        ]
        return Likelihood(blocks, self.n_nodes, self.spreads)

    def varying(self) -> Flags:
        """Flag the terms in which some choice's candidates differ."""
        flags = np.zeros(self.n_values, bool)
        for block in self.blocks:
            for choices, found in (block.who, flags[:VARIANCE]), (block.whom, flags[WHOM:]):
                rows, unseen = choices.rows, np.flatnonzero(~found)
                gaps = (rows[..., unseen] - rows[:, :1, unseen])[choices.is_real]
                found[unseen] = (np.abs(gaps) > 1e-3).any(axis=0)
        return flags

    def at(self, values: Floats, free: Flags, fitted: range) -> Point:
        """Evaluate the likelihood of the ``fitted`` edges, each given all that came before it."""
        used = free | (values != 0)
        tally = empty_tally(self.n_nodes * bool(used[VARIANCE]), int(used[VARIANCE:].sum()))
        weighed = weigh_blocks(self.blocks, values, used, tally, with_slopes=True)
        return self.summed(weighed, values, free, fitted)

    def summed(
        self,
        weighed: Iterable[tuple[Block, Weighed, Weighed]],
        values: Floats,
        free: Flags,
        fitted: range,
    ) -> Point:
        """Add up blocks that were weighed at these values, with their slopes."""
        used = free | (values != 0)
        size, n_who = int(used.sum()), int(used[:VARIANCE].sum())
        height, gradient, log_chances = 0.0, np.zeros(size), []
        complete, missing, scatter = np.zeros((3, size, size))
        for block, whom, who in weighed:
            firsts, mutual = np.flatnonzero(np.diff(block.edge, prepend=-1)), block.mutual
            listed = np.logaddexp.reduceat(whom.log_chance, firsts)
            log_chances.append(np.logaddexp(listed, block.log_rest[firsts]))
            counts = (block.edge >= fitted.start) & (block.edge < fitted.stop)
            if not counts.any():
                continue
            height += log_chances[-1] @ counts[firsts]
            credit, scores = whom.credit * counts, stacked_scores(block, whom, who)
            of_edge = np.add.reduceat(scores * credit[:, None], firsts)
            gradient += of_edge.sum(axis=0)
            squared = of_edge.T @ of_edge
            scatter += squared
            if block.is_doubtful:
                missing += (scores.T * credit) @ scores - squared
            complete[:n_who, :n_who] += _curvature(who, credit[mutual])
            complete[n_who:, n_who:] += _curvature(whom, credit)

        precision = np.broadcast_to(self.spreads, len(values))[free] ** -2.0
        among = np.ix_(free[used], free[used])
        complete = complete[among] + np.diag(precision)
        return Point(
            values,
            free,
            float(height - precision @ values[free] ** 2 / 2),
            np.concatenate(log_chances),
            gradient[free[used]] - precision * values[free],
            observed_information(complete, missing[among]),
            scatter[among],
        )

    def maximise(
        self,
        values: Floats,
        free: Flags,
        fitted: range,
        *,
        tolerance: float = 0.3,
        enough: float = np.inf,
    ) -> Point:
        """Climb by Newton's method, until the height is ``enough`` or within ``tolerance``."""
        point = self.at(values, free, fitted)
        for _ in range(_MOST_STEPS):
            step = newton_step(point, point.information)
            rise = step[free] @ point.gradient / 2
            if rise < tolerance or point.height >= enough:
                break
            if rise > 20 * len(point.gradient):
                # Far from the top a rare term has little curvature, but its scores are large.
                step = newton_step(point, np.add(point.information, point.scatter / 2) / 1.5)
            for share in 1, 0.4, 0.1, 0.02:
                trial = self.at(point.values + share * step, free, fitted)
                if trial.height > point.height or share * rise < tolerance:
                    break
            gained = trial.height - point.height
            point = trial if gained > 0 else point
            if not gained > tolerance:
                break
        return point


def stacked_scores(block: Block, whom: Weighed, who: Weighed) -> Floats:
    """Return the slopes of each choice's log chance, those of who acts first."""
    of_who = np.zeros((len(block.edge), who.slopes.shape[2]))
    of_who[block.mutual] = who.slopes[:, 0]
    return np.hstack([of_who, whom.slopes[:, 0]])


def _curvature(weighed: Weighed, credit: Floats) -> Floats:
    """Sum the covariance of the slopes over the choices. This spends ``weighed.slopes``."""
    slopes = weighed.slopes
    slopes *= np.sqrt(weighed.shares * credit[:, None].astype(np.float32))[..., None]
    flat = slopes.reshape(weighed.shares.size, slopes.shape[2])
    return flat.T @ flat


def observed_information(complete: Floats, missing: Floats) -> Floats:
    """Take away the information lost with what is unseen (Louis 1982), leaving it positive."""
    # The sums have single precision, so terms that repeat each other need a firmer diagonal.
    complete = complete + np.diag(np.diag(complete)) * 1e-6
    if not missing.any():
        return complete
    root = np.linalg.cholesky(complete)
    lost, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, missing).T))
    return (root @ axes * np.maximum(np.abs(1 - lost), 0.003)) @ (root @ axes).T


def newton_step(point: Point, curvature: Floats) -> Floats:
    """Solve for the step, holding the variance within its range and its fall to a factor of 4."""
    step = np.zeros(len(point.values))
    step[point.free] = np.linalg.solve(curvature, point.gradient)
    if point.free[VARIANCE]:
        variance, place = point.values[VARIANCE], int(point.free[:VARIANCE].sum())
        reached = np.clip(variance + step[VARIANCE], variance / 4, variance + 1)
        excess = variance + step[VARIANCE] - np.clip(reached, *_VARIANCES)
        along = np.linalg.inv(curvature)[place]
        step[point.free] -= along * excess / along[place]
    return step

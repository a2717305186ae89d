"""Signs that the dated edges are no random sample, and of which part of the history they are."""

from typing import Any

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.components import components
from graphage.dating.dates.known import KnownDates
from graphage.structure.ranks import correlation

_MOST_COMPARED = 20_000  # edges
_UNLIKE = np.log(4)  # a log Bayes factor


def log_clustering(dates: KnownDates) -> float:
    """The log Bayes factor that dated edges keep company at nodes, beyond what chance gives."""
    from scipy.special import betaln, logsumexp

    graph, density = dates.graph, dates.count / dates.graph.n_edges
    is_link = graph.edges[:, 0] != graph.edges[:, 1]
    size, dated = (
        np.bincount(graph.edges[rows].ravel(), minlength=graph.n_nodes)
        for rows in (is_link, is_link & dates.is_dated)
    )
    kinds, count = np.unique(size << 32 | dated, return_counts=True)
    dated, undated = kinds & 0xFFFFFFFF, (kinds >> 32) - (kinds & 0xFFFFFFFF)
    likeness = np.geomspace(0.1 * min(density, 1 - density), 0.5, 6)[:, None]
    yes, no = density * (1 / likeness - 1), (1 - density) * (1 / likeness - 1)
    clustered = betaln(dated + yes, undated + no) - betaln(yes, no)
    by_chance = dated * np.log(density) + undated * np.log1p(-density)
    return float(logsumexp((clustered - by_chance) @ count, b=1 / len(likeness)))


def difference(rows: Ints, traits: Floats) -> tuple[float, float]:
    """The log Bayes factor that the dated edges' mean of the ``traits`` is not everyone's.

    Also the Mahalanobis distance between the two that is surely not due to chance.
    """
    everyone = traits[:: 1 + len(traits) // _MOST_COMPARED].astype(float)
    spread, axes = np.linalg.eigh(np.atleast_2d(np.cov(everyone.T)))
    gap = (traits[rows].mean(axis=0, dtype=float) - traits.mean(axis=0, dtype=float)) @ axes
    # A slight bias is harmless, however surely it shows, so no count is worth over a few hundred.
    count = 1 / (1 / len(rows) - 1 / len(traits) + 1 / 300)
    signal = count * spread.clip(0) / max(spread.sum(), 1e-12)
    squared = count * gap**2 / np.maximum(spread, 1e-12)
    distance = np.sqrt(max(squared.sum() / count - 1.5 * len(gap) / len(rows), 0))
    return float(np.sum(squared * signal / (1 + signal) - np.log1p(signal)) / 2), float(distance)


def tips_are_a_sample(dates: KnownDates, factors: Floats) -> bool:
    """Whether the dated tips are like the other tips."""
    rows = np.flatnonzero(dates.is_dated[dates.is_tip])
    return difference(rows, factors[dates.is_tip])[0] < _UNLIKE


def are_too_many_tips_to_be_last(dates: KnownDates) -> bool:
    """Whether only tips are dated, though as many last edges would hold about ten inner ones."""
    is_inner = ~dates.is_tip
    n_expected = dates.count**2 / len(is_inner) * is_inner.mean()
    return bool(n_expected > 10 and not dates.is_dated[is_inner].any())


def by_company(dates: KnownDates) -> list[float]:
    """How the dated edges sit among each other and the rest, in the order of their dates.

    Where nodes are active for a while, the dated edges' undated neighbours gather at the end of
    the window beyond which the history goes on.
    """
    graph, count, share = dates.graph, dates.count, dates.shares
    density, ends = count / graph.n_edges, graph.edges[dates.rows]
    n_dated = np.bincount(ends.ravel(), minlength=graph.n_nodes)
    log_degree, sides = np.log(graph.degree), np.argsort(graph.degree[ends], kind="stable")
    ends = np.take_along_axis(ends, sides, axis=1)
    size, others = graph.degree[ends] - 1, n_dated[ends] - 1
    company = (others.sum(axis=1) + 0.1 * density) / (size.sum(axis=1) + 0.1)
    at_ends = (others + 0.1 * density) / (size + 0.1)
    around = np.bincount(
        graph.edges.ravel(), (n_dated / graph.degree)[graph.edges[:, ::-1]].ravel()
    )
    near = (around / graph.degree)[ends].mean(axis=1)
    first, last = np.ones(graph.n_nodes), np.zeros(graph.n_nodes)
    np.minimum.at(first, ends.ravel(), np.repeat(share, 2))
    np.maximum.at(last, ends.ravel(), np.repeat(share, 2))
    is_first, is_last = (each[ends] == share[:, None] for each in (first, last))
    is_whole, is_inner = others == size, size > 0
    usual = np.sort(log_degree[graph.edges[:: 1 + graph.n_edges // _MOST_COMPARED]])
    traits: list[Any] = [
        2 * company,
        np.log(company / density + 0.01) / 2,
        *2 * at_ends.T,
        np.log(near / density + 0.01) / 2,
        *((log_degree[ends] - usual.mean(axis=0)) / (usual.std(axis=0) + 0.2)).T,
        2.0 * (size[:, 0] == 0),
        2.0 * (is_whole & is_inner).any(axis=1),
        2.0 * is_first.all(axis=1),
        2.0 * is_last.all(axis=1),
        *(2.0 * (each & is_inner & ~is_whole).mean(axis=1) for each in (is_first, is_last)),
        2.0 * graph.is_root[ends].any(axis=1),
    ]
    nodes, local = np.unique(ends, return_inverse=True)
    piece, n_pieces = components(local.reshape(-1, 2).astype(np.int32), len(nodes))
    clustering = np.arcsinh(log_clustering(dates)) / 2
    largest = np.bincount(piece).max() / len(nodes)
    found = [clustering, 2 * n_pieces / count, 2 * largest, len(nodes) / count - 1]
    return found + [each for trait in traits for each in _course(trait, share)]


def by_forecast(dates: KnownDates, mean: Floats, factors: Floats, n_axes: int) -> list[float]:
    """Where the dated edges lie in a forecast, and whether time leads towards the rest or away."""
    rows, share, count = dates.rows, dates.shares, dates.count
    found = [*_course(5 * (mean[rows] - 0.5), share)]
    found += _course((mean[rows] - mean.mean()) / (mean.std() + 1e-3), share)
    found += [*(np.quantile(mean[rows], [0, 0.1, 0.9, 1]) - mean.mean()) / (mean.std() + 1e-3) / 2]
    log_ratio, distance = difference(rows, factors)
    found += [np.arcsinh(log_ratio) / 2, min(distance, 4)]
    everyone = factors[:: 1 + len(factors) // _MOST_COMPARED]
    dated = factors[rows].astype(float)
    gaps, sizes, spreads = dated.mean(axis=0) - everyone.mean(axis=0), everyone.var(0), dated.var(0)
    for some in (slice(2), slice(n_axes), slice(n_axes, None)):
        gap, size = gaps[some], sizes[some].sum() + 1e-9
        along = dated[:, some] @ gap
        trend = correlation(along, share) * count / (count + 5)
        found += [
            3 * trend,
            2 * np.sqrt(gap @ gap / size),
            np.log(spreads[some].sum() / size + 0.02),
        ]
    return found


def _course(trait: Floats, share: Floats) -> list[float]:
    """A trait's mean, its change from the earliest dates to the latest, and its bend between."""
    away = share - share.mean()
    bend = away**2 - np.mean(away**2)
    trust = len(share) / (len(share) + 5)
    return [trait.mean(), 8 * trust * np.mean(away * trait), 25 * trust * np.mean(bend * trait)]

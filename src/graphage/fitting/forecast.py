"""What comes next: each node's edges in many futures, as a mean and a 95% range.

A rule that has been seen to change cannot vouch for its own futures. So it first forecasts the
end of its history, and that rehearsal says how far to lean on each node's latest edges instead,
and how much wider the ranges must be.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.errors import InputError, require_count
from graphage.fitting.general.findings import Findings
from graphage.fitting.general.futures import Future, general_future
from graphage.io.labels import label_series
from graphage.network import Network

if TYPE_CHECKING:
    import polars as pl

_EDGES_IN_ALL, _RUNS = 100_000, (10, 400)
_POOLED = 150  # futures behind each variance
_FURTHEST = 100
_LEANS = np.linspace(0, 0.8, 9)
_EXCESSES = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


class Counts(NamedTuple):
    """Each node's count of edges, as a negative binomial: its mean, and variance over mean."""

    mean: Floats
    dispersion: Floats

    def leaning(self, lean: float, latest: Floats) -> "Counts":
        """Move the means this share of the way to the latest counts."""
        return self._replace(mean=self.mean + lean * (latest - self.mean))

    def widened(self, excess: float) -> "Counts":
        """Add variance, both for edges that come in bunches and for rates that drift."""
        return self._replace(dispersion=self.dispersion + excess * (1 + self.mean))

    def likely_range(self) -> Ints:
        """Return the low ends of the 95% ranges, and the high ends."""
        from scipy.stats import nbinom

        gaining, ends = self.mean > 0, np.zeros((2, len(self.mean)), np.int64)
        mean, dispersion = self.mean[gaining], self.dispersion[gaining]
        ends[:, gaining] = nbinom.ppf([[0.025], [0.975]], mean / (dispersion - 1), 1 / dispersion)
        return ends


def horizon(network: Network, edges: object) -> int:
    """Check how many edges a forecast is asked for."""
    n_edges = require_count("edges", edges)
    if n_edges > (most := max(_FURTHEST * network.n_edges, _EDGES_IN_ALL)):
        raise InputError(f"This history can forecast at most {most:,} edges, not {n_edges:,}.")
    return n_edges


def tabulate(network: Network, counts: Counts, n_edges: int) -> "pl.DataFrame":
    """Give each node's mean and 95% range."""
    import polars as pl

    low, high = np.minimum(counts.likely_range(), n_edges)
    nodes = label_series(network.labels, name="node")
    return pl.DataFrame({"node": nodes, "gain": counts.mean, "gain_low": low, "gain_high": high})


def count_futures(
    future: Future, n_nodes: int, n_edges: int, rng: np.random.Generator, effort: float = 1.0
) -> Counts:
    """Count the edges that touch each node in many futures.

    A few futures say little of one node's variance, so it is pooled with that of the nodes whose
    means are next to its own. The error of the mean is added to it.
    """
    from scipy.ndimage import uniform_filter1d

    n_runs = round(effort * np.clip(_EDGES_IN_ALL // n_edges, *_RUNS))
    runs = np.column_stack(
        parallel.run_each(
            lambda own_rng: _touches(future(own_rng), n_nodes),
            rng.spawn(n_runs),
            description="Forecasting",
        )
    )
    mean, dispersion = runs.mean(axis=1), np.ones(n_nodes)
    gaining = np.flatnonzero(mean)[np.argsort(mean[mean > 0], kind="stable")]
    own = runs[gaining].var(axis=1, ddof=1) / mean[gaining]
    dispersion[gaining] = uniform_filter1d(own, 1 + _POOLED // n_runs)
    return Counts(mean, np.maximum(dispersion, 1) * (1 + 1 / n_runs))


def general_counts(findings: Findings, n_edges: int, rng: np.random.Generator) -> Counts:
    """Forecast with the general model, after a rehearsal if its rule changed."""
    history, rule = findings.history, findings.latest
    n_nodes, n_past, clock = history.n_nodes, history.n_edges, history.sequence.clock
    cut = int(np.searchsorted(clock, clock[-min(n_edges, n_past // 5)]))
    if rule is findings or cut < n_past / 2:
        future = general_future(rule, n_past, rule.log_fitness, n_edges)
        return count_futures(future, n_nodes, n_edges, rng)

    def latest(end: int, length: int) -> Floats:
        window = min(length, end // 2)
        return _touches(history.sequence.edges[end - window : end], n_nodes) * length / window

    n_hidden, (then, now) = n_past - cut, rule.log_fitness_before(cut, n_past)
    rehearsed = general_future(rule, cut, then, n_hidden)
    tried = count_futures(rehearsed, n_nodes, n_hidden, rng, effort=0.4)
    is_present = _touches(history.sequence.edges[:cut], n_nodes) > 0
    happened = _touches(history.sequence.edges[cut:], n_nodes) * is_present
    lean, excess = _lessons(tried, latest(cut, n_hidden), happened)
    lean *= min(1, n_hidden / n_edges)  # the latest edges speak only for so far ahead
    future = general_future(rule, n_past, now, n_edges)
    counts = count_futures(future, n_nodes, n_edges, rng)
    return counts.leaning(lean, latest(n_past, n_edges)).widened(excess)


def _lessons(tried: Counts, latest: Floats, happened: Ints) -> tuple[float, float]:
    """Find the lean that would have forecast best, and the least excess that would have covered."""
    errors = [
        np.square(np.sqrt(tried.leaning(lean, latest).mean) - np.sqrt(happened)).sum()
        for lean in _LEANS
    ]
    lean = float(_LEANS[np.argmin(errors)])
    leant = tried.leaning(lean, latest)
    is_busy = leant.mean >= 1
    busy, happened = Counts._make(column[is_busy] for column in leant), happened[is_busy]
    ranges = (busy.widened(excess).likely_range() for excess in _EXCESSES)
    missed = [np.sum((happened < low) | (happened > high)) for low, high in ranges]
    return lean, _EXCESSES[np.argmin(np.maximum(missed, 0.05 * len(happened)))]


def _touches(edges: Ints, n_nodes: int) -> Ints:
    ends = np.append(edges[:, 0], edges[edges[:, 0] != edges[:, 1], 1])
    return np.bincount(ends, minlength=n_nodes)[:n_nodes].astype(np.int32)

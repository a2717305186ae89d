"""Questions about the past that are answered from a dating's sampled histories."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints, read_only
from graphage.dating import tables
from graphage.dating.certainty import Certainty
from graphage.dating.dates.known import KnownDates
from graphage.dating.evidence import Evidence
from graphage.dating.result import Dating
from graphage.errors import InputError, require_count
from graphage.network import Network
from graphage.posterior.base import Posterior

_GUESSED_ROOT = (
    "The root was chosen as the best fit, with no probability behind it, so there is no root set; "
    "oldest() lists the nodes near it."
)
_MOST_SAMPLED_RANKS = 1_000_000_000
# Separate random streams, so the order of use changes nothing.
NODES, _ROOTS, _PAIRS, TIES = range(4)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SampledHistories:
    """The part of a ``History`` that draws from its posterior, and so needs error bars."""

    evidence: Evidence
    dating: Dating
    seed: int

    @property
    def network(self) -> Network:
        """The data that was dated."""
        return self.evidence.network

    @property
    def posterior(self) -> Posterior:
        """The engine's own answer."""
        return self.dating.posterior

    @property
    def certainty(self) -> Certainty:
        """What the error bars rest on, and why."""
        return self.dating.certainty

    @property
    def no_certainty(self) -> str | None:
        """Why there are no error bars or probabilities, or None if there are."""
        return None if self.certainty.has_error_bars else self.certainty.reason

    @property
    def root_is_guessed(self) -> bool:
        """Whether the method chose a root as the best fit, with no probability behind it."""
        return len(self.posterior.graph.roots) > len(self.evidence.graph.roots)

    @property
    def _dates(self) -> KnownDates | None:
        """The known dates, less any that the method set aside."""
        return None if self.dating.timeline is None else self.dating.timeline.dates

    @cached_property
    def root_probability(self) -> Floats | None:
        """Each node's chance of being the oldest, in the order of the network's labels."""
        if self.no_certainty or self.root_is_guessed:
            return None
        chance = self.posterior.root_probability(self._stream(_ROOTS))
        if self._dates is not None:
            chance = self._dates.allow_for_later_nodes(chance)
        return read_only(tables.by_label(self.network, self.dating, chance, 0))

    def root_set(self, level: float = 0.95) -> list[Any]:
        """The fewest labels, likeliest first, that hold the oldest node with this probability."""
        _require_share("level", level)
        self._require_certainty()
        if self.root_is_guessed:
            raise InputError(_GUESSED_ROOT)
        chance = np.asarray(self.root_probability)
        candidates = np.flatnonzero(chance)
        # Equal chances go in random order, since a label says nothing of age.
        candidates = self._stream(_ROOTS).permutation(candidates)
        likeliest = candidates[np.argsort(-chance[candidates], kind="stable")]
        count = np.searchsorted(np.cumsum(chance[likeliest]), level - 1e-12) + (level > 0)
        return self.network.labels[likeliest[:count]].tolist()

    def sample(self, n: int, *, seed: int = 0) -> Ints:
        """Draw ``n`` possible histories, as an (n, edges) array of ranks."""
        count, n_edges = require_count("n", n), self.network.n_edges
        self._require_certainty()
        if count * n_edges > _MOST_SAMPLED_RANKS:
            raise InputError(
                f"{count:,} histories of {n_edges:,} edges are too many to hold; draw at most "
                f"{_MOST_SAMPLED_RANKS // n_edges:,} at a time, each time with another seed."
            )
        return self._stack(count, parallel.generator(seed), np.int64)

    def probability_before(self, row_a: int, row_b: int) -> float:
        """The chance that the edge in ``row_a`` came before the one in ``row_b``."""
        for row in (row_a, row_b):
            if not (isinstance(row, Integral) and 0 <= row < self.network.n_edges):
                last = self.network.n_edges - 1
                raise InputError(f"There is no row {row!r}; edges are numbered from 0 to {last:,}.")
        self._require_certainty()
        if self._dates is not None:
            one, other = self._dates.levels[[row_a, row_b]]
            if one[1] < other[0] or other[1] < one[0]:
                return float(one[1] < other[0])
        same = self.posterior.graph.representative
        if row_a == row_b or same[row_a] == same[row_b]:
            return 0.5 * (row_a != row_b)
        return float(np.mean(self._draws[:, row_a] < self._draws[:, row_b]))

    def snapshot(self, fraction: float) -> Floats:
        """Each edge's chance of being present when the network had this share of its edges."""
        _require_share("fraction", fraction)
        self._require_certainty()
        return self.posterior.chance_among_first(
            round(fraction * self.network.n_edges), lambda: self._draws
        )

    @cached_property
    def _draws(self) -> Ints:
        return self._stack(self.posterior.affordable_draws(), self._stream(_PAIRS), np.int32)

    def _stack(self, count: int, rng: np.random.Generator, kind: type) -> Ints:
        row = np.dtype((kind, (self.network.n_edges,)))
        return np.fromiter(self.posterior.draws(count, rng), row, count)

    def _stream(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1 + purpose])

    def _require_certainty(self) -> None:
        if self.no_certainty:
            raise InputError(self.no_certainty)


def _require_share(name: str, value: float) -> None:
    if not (isinstance(value, int | float | np.number) and 0 <= value <= 1):
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")

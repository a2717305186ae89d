"""Which part of the history the dated edges come from.

An edge's rank among the dated ones is its rank among all only if they are a random sample. Else
they are taken to be a sample of a *window*, such as the first fifth or the last thirty edges, and
each window is weighed by how well it suits what the network's shape says of those edges.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.dates.known import KnownDates
from graphage.posterior.beta import Shares

DatedPart = Literal["auto", "sample", "first", "middle", "last"]

GRID = (np.arange(48) + 0.5) / 48

_CHANCE_OF_SAMPLE = 0.8  # before looking
_DOUBT_OF_SAMPLE, _DOUBT_OF_PART = 0.1, 0.02
_UNLIKELY = 0.05
_BLOCK = 8192


class Part(NamedTuple):
    """A part of the history, and whether the dates are a fair sample of it."""

    start: float = 0.0
    width: float = 1.0
    is_sample: bool = True


WHOLE = Part()


@dataclass(frozen=True, eq=False)
class Window:
    """The ``chance`` of each window, from its ``start`` to its ``end`` as shares of the history.

    The first is a random sample of the whole history. ``density`` is the share of all edges, or of
    all nodes, that are dated.
    """

    start: Floats
    end: Floats
    chance: Floats
    density: float

    @classmethod
    def whole(cls, dates: KnownDates) -> "Window":
        """Take the dated edges for a random sample."""
        return cls(np.zeros(1), np.ones(1), np.ones(1), dates.count / dates.graph.n_edges)

    @property
    def is_sample(self) -> bool:
        """Whether the dated edges are probably a random sample of all."""
        return bool(self.chance[0] > 0.5)

    @property
    def is_whole(self) -> bool:
        """Whether the dates probably reach from the start of the history to its end."""
        return self.chance_of_whole > 0.5

    @property
    def may_be_part(self) -> bool:
        """Whether a part of the history is likelier than it was before looking."""
        return self.chance_of_whole < _CHANCE_OF_SAMPLE

    @property
    def chance_of_whole(self) -> float:
        return float(self.chance[_kinds(self.start, self.end)["sample"]].sum())

    @property
    def doubt(self) -> float:
        """The chance of a window beyond which time intervals allow for it.

        It is less where the dates may be of a part: to mistake that puts every interval wrong.
        """
        return _DOUBT_OF_PART if self.may_be_part else _DOUBT_OF_SAMPLE

    def likely_parts(self) -> tuple[Floats, list[Part]]:
        """The chance and the usual extent of each kind of window that is not unlikely."""
        chances, parts = [], []
        for kind, is_such in _kinds(self.start, self.end).items():
            if (chance := self.chance * is_such).sum() > _UNLIKELY:
                start, end = (np.average(each, weights=chance) for each in (self.start, self.end))
                whole = Part(is_sample=bool(chance[0] > chance.sum() / 2))
                chances.append(chance.sum())
                parts.append(whole if kind == "sample" else Part(float(start), float(end - start)))
        return np.array(chances) / sum(chances), parts

    @property
    def expected(self) -> tuple[float, float]:
        """The start and the width to go by."""
        if self.is_whole:
            return 0.0, 1.0
        return float(self.chance @ self.start), float(self.chance @ (self.end - self.start))

    def variance_at(self, share: Floats) -> Floats:
        """The doubt about the place in the history of each share of the way through the window."""
        if self.is_whole:
            return np.zeros(len(share))
        ends = np.array([self.start, self.end])
        (of_start, both), (_, of_end) = np.cov(ends, aweights=self.chance, bias=True)
        return of_start * (1 - share) ** 2 + 2 * both * share * (1 - share) + of_end * share**2

    def extreme(self, late: bool) -> tuple[float, float]:
        """The start and the end of about the latest window that is plausible, or the earliest."""
        level = 1 - self.doubt if late else self.doubt
        start, end = (
            float(np.quantile(each, level, weights=self.chance, method="inverted_cdf"))
            for each in (self.start, self.end)
        )
        return start, end

    def chance_beyond(self, side: int) -> float:
        """The chance that the history goes on before the window (0), or after it (1)."""
        return float(self.chance[np.abs((self.start, self.end)[side] - side) > 1e-9].sum())

    def undated(self, prior: Shares) -> Shares:
        """Move the undated edges out of the window, as far as the dated ones fill it."""
        if self.is_whole:
            return prior
        half = GRID[0]
        filled = np.minimum(self.end[:, None], GRID + half) - np.maximum(
            self.start[:, None], GRID - half
        )
        filled = filled.clip(0) / (2 * half) * (self.density / (self.end - self.start))[:, None]
        room = np.maximum(1 - self.chance @ filled, 1e-3)
        powers = np.array([np.ones(len(GRID)), GRID, GRID**2]).T
        powers = np.hstack([powers, powers * room[:, None]])
        blocks = []
        for first in range(0, len(prior.mean), _BLOCK):
            # A law narrower than the grid's step would jump from point to point.
            laws = prior.take(slice(first, first + _BLOCK)).blurred(half**2)
            blocks.append(np.exp(laws.log_density(GRID[None])) @ powers)
        before, after = (each[1:] / each[0] for each in np.split(np.vstack(blocks).T, 2))
        mean = np.clip(prior.mean + after[0] - before[0], 1e-6, 1 - 1e-6)
        ratio = (after[1] - after[0] ** 2 + half**2) / (before[1] - before[0] ** 2 + half**2)
        return Shares(mean, np.minimum(prior.variance * ratio, 0.5 * mean * (1 - mean)))


class Candidates(NamedTuple):
    """The windows that could hold the dated edges, and the ``weight`` of each before looking.

    The first is a random sample of the whole history. The second spans it and yet is no sample, as
    the edges of a few nodes do.
    """

    start: Floats
    end: Floats
    weight: Floats
    is_possible: Flags
    density: float

    @classmethod
    def of(
        cls, density: float, n_starts: int, part: DatedPart = "auto", may_be_whole: bool = True
    ) -> "Candidates":
        """For dates on this share of the edges. A ``part`` that the user names settles the kind."""
        sparse = np.geomspace(density, 1, 7)[1:-1], np.linspace(density, 1, 11)[1:-1]
        width, of_width = np.r_[density, *sparse], np.r_[0.4, [0.04] * 5, [0.4 / 9] * 9]
        start = np.outer(1 - width, np.linspace(0, 1, n_starts))
        # People date the first or the last few edges, but seldom a few from the middle.
        weight = np.ones(start.shape)
        weight[:, 1:-1] = np.minimum(0.1 + 5 * width[:, None], 1) / (n_starts - 2)
        weight *= (0.8 * of_width / weight.sum(axis=1))[:, None]
        end = np.minimum(start + width[:, None], 1)
        weight = np.r_[_CHANCE_OF_SAMPLE, (1 - _CHANCE_OF_SAMPLE) * np.r_[0.2, weight.ravel()]]
        start, end = np.r_[0, 0, start.ravel()], np.r_[1, 1, end.ravel()]
        kinds = _kinds(start, end)
        return cls(start, end, weight, kinds.get(part, ~kinds["sample"] | may_be_whole), density)

    @property
    def of_biased(self) -> Floats:
        """The weights of all but the first, given that it is one of those."""
        return self.weight[1:] / (1 - self.weight[0])

    def weighed(self, log_ratio: Floats) -> Window:
        """The window, given the log likelihood of each candidate up to a constant."""
        log_chance = np.where(self.is_possible, log_ratio + np.log(self.weight), -np.inf)
        chance = np.exp(log_chance - log_chance.max())
        return Window(self.start, self.end, chance / chance.sum(), self.density)


def _kinds(start: Floats, end: Floats) -> dict[DatedPart, Flags]:
    begins, ends = start < 1e-9, end > 1 - 1e-9
    return {
        "sample": begins & ends,
        "first": begins & ~ends,
        "middle": ~begins & ~ends,
        "last": ~begins & ends,
    }

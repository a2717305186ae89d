"""Which terms a history supports, and which mechanisms then predict its later edges better."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.fitting.general.likelihood import VARIANCE, WHOM, Likelihood, Point
from graphage.models.general.terms import MECHANISMS, NODE_TERMS, term

LATER = 0.2  # the share of the edges that is held back
LEAST_GAIN = 0.01  # bits per edge
_PARTS_OF_WHO = ("degree", "low degree", "ageing", "idle", "recency", "activity")
_OPENING = 1500
_BEYOND_DOUBT = 3  # times the price: a group that seems worth this much is not tried


class Gain(NamedTuple):
    """How much better one model predicts the later edges than another, in bits per edge."""

    bits: float
    standard_error: float

    @property
    def is_clear(self) -> bool:
        """Whether it is both beyond chance and large enough to matter."""
        return self.bits > max(LEAST_GAIN, 2 * self.standard_error)


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """Fits to the earlier edges of a sample, judged by its later ones."""

    likelihood: Likelihood
    columns: tuple[str, ...]

    @property
    def earlier(self) -> range:
        """The edges that are fitted."""
        return range(round((1 - LATER) * self.likelihood.n_edges))

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each of the likelihood's values from VARIANCE on."""
        return ("fitness", *self.columns)

    def flags(self, *, part: str = "", mechanism: str = "") -> Flags:
        """Flag the values of one part, or of one mechanism."""
        terms = map(term, self.names)
        belongs = [found.part == part or found.mechanism == mechanism for found in terms]
        return np.array([False] * len(NODE_TERMS) + belongs)

    def gain(self, better: Point, worse: Point) -> Gain:
        """Compare two fits on the later edges."""
        bits = (better.log_chances - worse.log_chances)[self.earlier.stop :] / math.log(2)
        return Gain(float(bits.mean()), float(bits.std(ddof=1)) / math.sqrt(len(bits)))

    def supported(self, *, with_fitness: bool = True) -> Point:
        """Fit every term, and keep those that earn their place."""
        free = self.likelihood.varying() | self.flags(part="degree")
        free[:VARIANCE] &= [found.part in _PARTS_OF_WHO for found in NODE_TERMS.values()]
        free[VARIANCE] = with_fitness
        return self.pruned(climb_from_nothing(self.likelihood, free, self.earlier))

    def pruned(self, point: Point) -> Point:
        """Drop the mechanisms and the parts that add too little to the likelihood.

        Mechanisms go first, while the others still have every refinement to answer them with.
        Degree is one of them, or it would always outlast fitness; its power returns at the end.
        """
        wholes = [self.flags(mechanism=name) for name in MECHANISMS]
        parts = dict.fromkeys(term(name).part for name in self.names)
        refinements = [self.flags(part=part) for part in parts if part not in MECHANISMS]
        for groups in wholes, refinements, wholes:
            point = self._without_weak(point, groups)
        free = point.free | self.flags(part="degree")
        return self.likelihood.maximise(point.values, free, self.earlier, tolerance=0.05)

    def _without_weak(self, point: Point, groups: list[Flags]) -> Point:
        """Try the fit without each group of values in turn, the weakest first."""
        while groups := [group & point.free for group in groups if (group & point.free).any()]:
            costs, prices = np.transpose(
                [(point.without(group)[1], self._price(group)) for group in groups]
            )
            if not (in_doubt := costs < _BEYOND_DOUBT * prices).any():
                break
            weakest = groups.pop(int(np.argmin(np.where(in_doubt, costs - prices, np.inf))))
            least = _top(point) - self._price(weakest) / 2
            smaller = self._refit_without(point, weakest, enough=least + 1)
            if _top(smaller) > least:
                point = smaller
        return point

    def gains(self, point: Point) -> dict[str, Gain]:
        """Find what each mechanism of a fit adds to the others.

        Two that stand in for each other would both seem idle, so the weakest of those with no
        clear gain is set aside, and the rest of them are tried again.
        """
        gains: dict[str, Gain] = {}
        doubtful = [name for name in MECHANISMS if (self.flags(mechanism=name) & point.free).any()]
        while doubtful:
            smaller = {
                name: self._refit_without(point, self.flags(mechanism=name) & point.free)
                for name in doubtful
            }
            gains |= {name: self.gain(point, fit) for name, fit in smaller.items()}
            doubtful = [name for name in doubtful if not gains[name].is_clear]
            if doubtful:
                weakest = max(doubtful, key=lambda name: smaller[name].height)
                doubtful.remove(weakest)
                point = smaller[weakest]
        return gains

    def effects(self, values: Floats) -> dict[str, float]:
        """Find each mechanism's factor on the pull of the candidates with most of it, over least.

        Most and least are the top and bottom tenth by degree, age or recent edges, and otherwise
        those with and without the link.
        """
        blocks = self.likelihood.blocks
        taken = [block.whom for block in blocks[:: 1 + len(blocks) // 4]]
        rows = np.concatenate([choices.rows[choices.is_real] for choices in taken])
        effects = {}
        for name in MECHANISMS:
            if not (own := (self.flags(mechanism=name) & (values != 0))[WHOM:]).any():
                continue
            log_pull = rows[:, own] @ values[WHOM:][own]
            plain = self.flags(part=name)[WHOM:]
            if name in ("degree", "ageing", "recency"):
                amount = rows[:, plain].sum(axis=1)
                most, least = amount >= np.quantile(amount, 0.9), amount <= np.quantile(amount, 0.1)
                effects[name] = math.exp(log_pull[most].mean() - log_pull[least].mean())
            elif log_pull.any():
                effects[name] = math.exp(np.median(log_pull[log_pull != 0]))
        return effects

    def _price(self, dropped: Flags) -> float:
        """Twice the log likelihood that some values must add in order to stay.

        With many edges every small misfit is beyond chance, so a mechanism must also be of some
        size. Fitness and degree are spared this, since without one the other would be wrong.
        """
        n_edges = len(self.earlier)
        is_mechanism = any(
            (dropped & self.flags(part=name)).any()
            for name in MECHANISMS
            if name not in ("fitness", "degree")
        )
        of_size = is_mechanism * n_edges * LEAST_GAIN * math.log(2)
        return 2 * int(dropped.sum()) + max(math.log(n_edges), of_size)

    def _refit_without(self, point: Point, dropped: Flags, enough: float = math.inf) -> Point:
        values, cost = point.without(dropped)
        if cost > 0.05 * len(self.earlier):  # too far for the prediction to hold
            values = np.where(dropped, 0, point.values)
        tolerance = 0.3 + cost / 300
        free = point.free & ~dropped
        return self.likelihood.maximise(
            values, free, self.earlier, tolerance=tolerance, enough=enough
        )


def climb_from_nothing(likelihood: Likelihood, free: Flags, fitted: range) -> Point:
    """Maximise from a neutral start, taking the first steps on the opening edges alone."""
    values: Floats = np.zeros(likelihood.n_values)
    values[VARIANCE], values[WHOM] = 0.2 * free[VARIANCE], 0.5 * free[WHOM]
    if len(fitted) > 2 * _OPENING:
        opening = likelihood.covering(range(_OPENING))
        values = opening.maximise(values, free, fitted, tolerance=2).values
    return likelihood.maximise(values, free, fitted)


def _top(point: Point) -> float:
    """The height that a fit would reach if it were run to the end, if that is near."""
    return point.height + min(point.rise, 2.0)

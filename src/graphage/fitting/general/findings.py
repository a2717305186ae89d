"""What the general model finds in a history. The costly parts wait for their first use."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats
from graphage.errors import InputError
from graphage.fitting.checks.goodness import LEVEL
from graphage.fitting.general.choices import sample_choices
from graphage.fitting.general.estimates import estimate
from graphage.fitting.general.history import ChoiceHistory, choice_history
from graphage.fitting.general.likelihood import VARIANCE, WHOM, Likelihood, weigh_blocks
from graphage.fitting.general.logit import empty_tally, log_fitness
from graphage.fitting.general.rivals import fit_rivals
from graphage.fitting.general.sample import CANDIDATES, Sample, draw_sample, thinned
from graphage.fitting.general.selection import Gain, Selection, climb_from_nothing
from graphage.models.general.model import KINDS, General
from graphage.models.general.terms import NODE_TERMS
from graphage.network import Network

FEWEST_CHOICES = 20
_LATEST = 0.3
_WHO_EDGES = 8000
_FITNESS_ROWS, _FEWEST_CANDIDATES = 1_500_000, 8
_UNSETTLED = (
    "The nodes' fitnesses could not be told apart from the other terms, so the estimates are "
    "rougher than usual, and their errors were widened."
)


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The general model, fitted to all of a sample's edges with the terms that they support.

    ``values``, ``free`` and ``errors`` are laid out as in ``Likelihood``. ``gains`` is what each
    mechanism adds on later edges, and ``effects`` the factor by which it typically changes a
    node's pull. ``scores`` is each model's gain over uniform choice, and ``leads`` the general
    model's gain over it. ``steadiness`` is the p-value for one rule on earlier and later edges.
    The values were fitted to the edges from ``first_rank`` on.
    """

    sample: Sample
    values: Floats
    free: Flags
    errors: Floats
    gains: dict[str, Gain]
    effects: dict[str, float]
    scores: dict[str, Gain]
    leads: dict[str, Gain]
    n_later: int
    steadiness: float
    notes: tuple[str, ...]
    first_rank: int = 0

    @property
    def history(self) -> ChoiceHistory:
        """The history that was fitted."""
        return self.sample.history

    @property
    def mechanisms(self) -> tuple[str, ...]:
        """The mechanisms with a clear gain, the largest first."""
        clear = [name for name, gain in self.gains.items() if gain.is_clear]
        return tuple(sorted(clear, key=lambda name: -self.gains[name].bits))

    @cached_property
    def latest(self) -> "Findings":
        """The rule to forecast with: this one or, if it changed, its values on the latest edges."""
        if self.steadiness > LEVEL:
            return self
        n_edges = len(self.sample.ranks)
        edges = range(int((1 - _LATEST) * n_edges), n_edges)
        values = self.sample.likelihood().maximise(self.values, self.free, edges).values
        return replace(self, values=values, first_rank=int(self.sample.ranks[edges.start]))

    @cached_property
    def estimates(self) -> dict[str, tuple[float, float]]:
        """The value and standard error of each term of whom that is in the model."""
        found = {
            name: (float(self.values[place]), float(self.errors[place]))
            for place, name in enumerate(self.history.columns, WHOM)
            if self.free[place]
        }
        if self.free[VARIANCE]:
            spread = math.sqrt(self.values[VARIANCE])
            found["fitness"] = spread, float(self.errors[VARIANCE]) / (2 * spread)
        return found

    @cached_property
    def log_fitness(self) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each node's log fitness, from all of its edges."""
        return next(self.log_fitness_before(self.history.n_edges))

    def log_fitness_before(self, *ends: int) -> Iterator[tuple[Floats, Floats]]:
        """Yield ``log_fitness`` as it stood before each of these ranks, which must rise."""
        history, tally = self.history, empty_tally(self.history.n_nodes, 0)
        ranks, rng = history.whom_ranks, np.random.default_rng([self.sample.seed, 2])
        width = int(np.clip(_FITNESS_ROWS // len(ranks), _FEWEST_CANDIDATES, CANDIDATES))
        for stretch in np.split(ranks, np.searchsorted(ranks, ends))[:-1]:
            if self.free[VARIANCE] and len(stretch):
                blocks, used = sample_choices(history, stretch, width, rng), self.values != 0
                for _ in weigh_blocks(blocks, self.values, used, tally, with_slopes=False):
                    pass
            yield log_fitness(tally, float(self.values[VARIANCE]))

    @cached_property
    def model(self) -> General:
        """The fitted model, ready to grow a network."""
        history, setting = self.history, self.history.setting
        whom = {name: value for name, (value, _) in self.estimates.items()}
        return General(
            whom,
            {
                name: value
                for name, value in zip(NODE_TERMS, self._who().tolist(), strict=True)
                if value
            },
            **_kinds_of_step(history),
            directed=setting.directed,
            targets_choose=history.targets_choose,
            repeats=setting.repeats,
            scales=tuple(setting.scales.tolist()),
            tick=setting.tick,
            groups={
                name: tuple((np.bincount(codes[codes >= 0]) / len(codes)).tolist())
                for name, codes in zip(history.attributes, history.groups.T, strict=True)
                if name in whom
            },
        )

    def _who(self) -> Floats:
        """The coefficients of who acts. Without a direction they were fitted with those of whom."""
        rng = np.random.default_rng([self.sample.seed, 3])
        ranks = self.history.who_ranks
        if not len(ranks := thinned(ranks[ranks >= self.first_rank], _WHO_EDGES, rng)):
            return self.values[:VARIANCE]
        blocks = sample_choices(self.history, ranks, CANDIDATES, rng, of_who=True)
        likelihood = Likelihood(list(blocks), self.history.n_nodes)
        return climb_from_nothing(likelihood, likelihood.varying(), range(len(ranks))).values[WHOM:]


def find_mechanisms(network: Network, start: Flags | None, seed: int) -> Findings:
    """Fit the general model. Raises InputError if there are no times, or too few choices."""
    with parallel.one_blas_thread():
        return _find(network, start, seed)


def _find(network: Network, start: Flags | None, seed: int) -> Findings:
    rng = parallel.generator(seed)
    history = choice_history(network, start, rng)
    if len(history.whom_ranks) < FEWEST_CHOICES:
        raise InputError(
            f"The general model needs at least {FEWEST_CHOICES} edges that reach a node from an "
            f"earlier time, and this history has {len(history.whom_ranks)}; fit another model."
        )
    sample = draw_sample(history, rng)
    likelihood = sample.likelihood()
    selection = Selection(likelihood, history.columns)
    earlier = selection.supported()
    # Fitness is learnt from the candidates, and with few of them some of it passes for degree.
    if earlier.free[VARIANCE] and (wider := sample.widened(int(earlier.free[VARIANCE:].sum()))):
        sample, likelihood = wider, wider.likelihood()
        selection = Selection(likelihood, history.columns)
        earlier = selection.pruned(
            likelihood.maximise(earlier.values, earlier.free, selection.earlier)
        )
    rivals = fit_rivals(selection, earlier, directed=network.directed)
    models = {"general": earlier, **rivals}

    whole = estimate(likelihood, earlier.values, earlier.free)
    values, variances = whole.values.copy(), np.zeros(likelihood.n_values)
    variances[earlier.free] = np.diag(whole.covariance)
    if sample.pilot is not None:
        values[:VARIANCE] = sample.pilot.values[:VARIANCE]
        variances += sample.pilot.variances
    return Findings(
        sample=sample,
        values=values,
        free=earlier.free,
        errors=np.sqrt(variances),
        gains=selection.gains(earlier),
        effects=selection.effects(values),
        scores={name: selection.gain(fit, rivals["uniform"]) for name, fit in models.items()},
        leads={name: selection.gain(earlier, fit) for name, fit in models.items()},
        n_later=likelihood.n_edges - len(selection.earlier),
        steadiness=whole.steadiness(selection.earlier.stop),
        notes=() if whole.is_settled else (_UNSETTLED,),
    )


def _kinds_of_step(history: ChoiceHistory) -> dict[str, float]:
    """Find the shares of the steps that bring nodes or loops, and the edges per newcomer."""
    edges, _, run_first, _ = history.sequence
    is_first = np.zeros(edges.size, bool)
    is_first[np.unique(edges, return_index=True)[1]] = True
    chooser, target = is_first.reshape(-1, 2).T
    if not history.setting.directed:
        chooser, target = chooser | target, chooser & target
    kinds = [chooser & ~target, target & ~chooser, chooser & target, history.is_loop & ~chooser]
    counts = np.array([kind[history.n_given :].sum() for kind in kinds])
    further = (chooser[run_first] & ~np.any(kinds, axis=0)).sum() if counts[0] else 0
    shares = counts / (history.n_edges - history.n_given - further)
    return dict(zip(KINDS, shares.tolist(), strict=True)) | {
        "m": float(1 + further / max(counts[0], 1))
    }

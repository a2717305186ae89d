"""Could the attachment model have grown this graph? The one test behind ``date`` and ``fit``.

The graph is compared with simulations that have its numbers of nodes, edges and components, so
``b`` plays no part. The test statistic is the largest standardised gap, and each simulation,
set against the others, shows how large that gap gets by chance. Times add statistics of their own.

A large graph affords only a few simulations of its own size (at most a million edges, unless gamma
is above 1, where no simple law of size holds). They give each statistic's centre, and smaller ones
give its spread. The spread is not scaled down, so the test stops growing stricter: it rejects what
would show in a network of that smaller size, and lets pass what is too slight to affect dating.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.fitting.attachment.order_likelihood import GAMMA_BOUND
from graphage.fitting.checks.goodness import Comparison, GoodnessOfFit, describe_chance
from graphage.fitting.checks.no_growth import weigh_no_growth
from graphage.fitting.checks.shape_statistics import (
    CONCENTRATION,
    KINDS,
    PAIRING,
    SHARES,
    STATISTICS,
    natural,
    shape_statistics,
    steady,
)
from graphage.fitting.checks.timing_statistics import (
    TIMING_STATISTICS,
    in_time_order,
    shares_of_history,
    timing_statistics,
)
from graphage.fitting.checks.twins import grow_alike, shares_of_steps
from graphage.structure.graph import Graph

Grower = Callable[[int, np.random.Generator], Ints]

FALSE_ALARMS = 0.01

_SPREAD_EDGES = 10_000
_SPREAD_NODES = 200  # a dense graph needs more edges than that to show its spread
_LARGEST_TWIN, _NEARLY_LINEAR = 1_000_000, 1.02  # up to this gamma, trends carry on beyond
_EDGE_BUDGET = 400_000
_MOST_SIMULATIONS = 199
_FIRST_SIMULATIONS, _CLEAR_PASS = 40, 0.15  # a p-value above this needs no more of them
_FEWEST_SIMULATIONS = 12
_LEAST_SPREAD = 0.001  # around a giant hub, spreads are tiny and their tails are long
_LEAST_SPREAD_OF_PAIRING = 0.25  # in a sparse graph it would only repeat the concentration
_GAMMA_OF_EVEN_DEGREES = -1.0
_FEWEST_EVEN = 10  # nodes; fewer have even degrees by chance
_MOST_TASKS = 20

_NAMES = (*(statistic.name for statistic in STATISTICS), *TIMING_STATISTICS)


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(GoodnessOfFit):
    """The verdict on the attachment model, with false alarms in about 1% of its graphs.

    ``chance_of_no_growth`` is that of edges that fell at random, against the model at even odds.
    """

    chance_of_no_growth: float = 0.0

    @property
    def model_fits(self) -> bool:
        """Whether the model survives the test at the 1% level."""
        return bool(self.p_value > FALSE_ALARMS)

    @property
    def disagreements(self) -> tuple[Comparison, ...]:
        """The statistics that reject the model, the worst first."""
        if self.model_fits:
            return ()
        ordered = sorted(self.comparisons, key=lambda item: item.p_value)
        bar = max(FALSE_ALARMS / len(ordered), ordered[0].p_value)
        return tuple(item for item in ordered if item.p_value <= bar)

    def summary(self) -> str:
        """Give the verdict, and the statistics that disagree most."""
        chance = describe_chance(self.p_value)
        if self.model_fits:
            return f"The attachment model fits this network ({chance})."
        verdict = f"The attachment model does not fit this network ({chance}). It disagrees on:"
        return "\n".join([verdict, *self._list_disagreements()])


def check_model(
    graph: Graph,
    gamma: float,
    rng: np.random.Generator,
    *,
    gamma_known: bool,
    times: Floats | None = None,
    start: Flags | None = None,
    grow: Callable[[float, int, np.random.Generator], Ints] | None = None,
) -> ModelCheck:
    """Test whether attachment with this ``gamma`` could have grown the graph.

    Unless ``gamma_known``, gamma was estimated from the graph, and what a slightly different
    estimate would explain does not count against the model. With ``times``, one for every edge
    (see ``ordering_times``), the order of the edges is tested too. ``grow`` replaces the plain
    model, given gamma and a size; it must begin with the edges that ``start`` flags.

    >>> ring = Graph.of(np.array([[node, (node + 1) % 200] for node in range(200)]))
    >>> check_model(ring, 0.0, np.random.default_rng(0), gamma_known=True).model_fits
    False
    """
    shares = None
    if times is not None:
        edges, tie_ends = in_time_order(graph.edges, times, start)
        graph, shares = Graph.of(edges), shares_of_history(tie_ends)
    size = max(_SPREAD_EDGES, _SPREAD_NODES * graph.n_edges // graph.n_nodes)
    size = min(size, graph.n_edges) if start is None else graph.n_edges
    if not gamma_known and graph.n_nodes >= _FEWEST_EVEN and np.ptp(graph.degree) <= 1:
        # Degrees as even as a chain's send the estimate to its bound, where the model leaves
        # nothing to chance. That is no fit: a gamma that the degrees can measure must do.
        gamma, gamma_known = max(gamma, _GAMMA_OF_EVEN_DEGREES), True
    checks, most = [], int(np.clip(_EDGE_BUDGET // size, _FEWEST_SIMULATIONS, _MOST_SIMULATIONS))
    for tried in (gamma,) if gamma_known else _plausible_gammas(gamma, graph.n_nodes):
        grower = partial(grow or partial(grow_alike, shares_of_steps(graph, tried, rng)), tried)
        # Above 1, concentration says more about the hub's luck than about gamma.
        fixed = gamma_known or tried > 1.1
        is_regular = tried <= _NEARLY_LINEAR and size == _SPREAD_EDGES and times is None
        sizes = size, min(graph.n_edges, _LARGEST_TWIN) if is_regular else graph.n_edges
        for count in dict.fromkeys([min(most, _FIRST_SIMULATIONS), most]):
            check = ModelCheck(*_compare(graph, shares, grower, sizes, count, rng, fixed))
            if check.p_value > _CLEAR_PASS:
                break
        if check.model_fits and (rival := weigh_no_growth(graph, grower, rng)):
            # Among a few nodes the statistics have long tails, in which a largest gap is lost.
            check = ModelCheck(
                min(check.p_value, rival.signs.p_value),
                (*check.comparisons, rival.signs),
                chance_of_no_growth=rival.chance,
            )
        if check.model_fits:
            return check
        checks.append(check)
    return checks[0]


def _plausible_gammas(estimate: float, n_nodes: int) -> tuple[float, ...]:
    """The estimate, and others to try where a few nodes decide it, so that it can be far out."""
    if estimate > 1.1:
        return estimate, 1 + 0.75 * (estimate - 1), 1 + 0.3 * (estimate - 1)
    others = [1.3 * estimate, 2.5 * estimate] if estimate < -2.5 else []
    others += [0.0, 1.0] if n_nodes <= 3 else []
    return tuple(dict.fromkeys(max(each, -GAMMA_BOUND) for each in (estimate, *others)))


def _compare(
    graph: Graph,
    shares: Floats | None,
    grow: Grower,
    sizes: tuple[int, int],
    count: int,
    rng: np.random.Generator,
    gamma_known: bool,
) -> tuple[float, tuple[Comparison, ...]]:
    """Return the p-value of the graph among those that ``grow`` makes, and each comparison.

    ``sizes`` are those of the simulations that give the spread, and of those that give the centre.
    """
    n_edges, (size, largest) = graph.n_edges, sizes
    n_full = 0 if size == n_edges else int(np.clip(_EDGE_BUDGET // (2 * n_edges), 1, 8))
    batches = [(largest, 1)] * n_full
    batches += [(size, len(runs)) for runs in np.array_split(range(count), min(count, _MOST_TASKS))]
    tasks = [partial(_measure, graph, shares, *rng.spawn(1))]
    tasks += [
        partial(_simulate, grow, shares, edges, runs, *rng.spawn(1)) for edges, runs in batches
    ]
    # Small simulations spend their time in Python, where threads only queue.
    observed, *simulated = parallel.on_threads(operator.call, tasks, quick=n_edges < 3000)
    full, null = np.split(steady(np.concatenate(simulated)), [n_full])
    floor = _resolution(null.mean(axis=0), size, graph.n_nodes * size / n_edges)
    centre_error = 1 / count
    if n_full:
        onwards = math.log(n_edges / largest) / math.log(largest / size)
        null += _carried_on(null.mean(axis=0), full.mean(axis=0), onwards) - null.mean(axis=0)
        centre_error = (1 + onwards) ** 2 / n_full
    steadied = np.vstack([steady(observed), null])
    if not gamma_known and not n_full:
        steadied = _given_concentration(steadied)
    p_value, each = largest_gap_test(steadied[0], steadied[1:], floor, centre_error)
    comparisons = (
        Comparison(name, float(value), values, float(chance))
        for name, value, values, chance in zip(
            _NAMES, observed, natural(null).T, each, strict=False
        )
    )
    return p_value, tuple(comparisons)


def _carried_on(small: Floats, large: Floats, onwards: float) -> Floats:
    """Continue the change from one size to another; a share that dwindles does so as a power."""
    centre = large + onwards * (large - small)
    falling = SHARES[large[SHARES] < small[SHARES]]
    centre[falling] = large[falling] * (large[falling] / small[falling]) ** onwards
    return centre


def largest_gap_test(
    observed: Floats, null: Floats, floor: Floats, centre_error: float
) -> tuple[float, Floats]:
    """Return the p-value of the largest standardised gap, and of each statistic on its own.

    ``null`` has a row per simulation, ``floor`` is added to each statistic's spread, and
    ``centre_error`` is the variance of the simulations' mean as a share of their variance.
    """
    from scipy.special import stdtr

    count = len(null)
    deviation = null - null.mean(axis=0)
    squares = (deviation**2).sum(axis=0)
    spread = np.sqrt(squares / (count - 1) * (1 + centre_error) + floor**2)
    gap = np.abs(observed - null.mean(axis=0)) / spread
    # Each simulation is judged as the graph is: by the mean and spread of the others.
    left_out = deviation * count / (count - 1)
    variance = np.maximum(squares - deviation * left_out, 0) / (count - 2)
    null_gap = np.abs(left_out) / np.sqrt(variance * count / (count - 1) + floor**2)
    as_large = np.count_nonzero(null_gap.max(axis=1) >= gap.max() - 1e-9)
    each = 2 * stdtr(count - 1, -gap)
    # Counting resolves 1 / (count + 1) and no less; Student's tail says where in that step it is.
    within_step = min(len(each) * each.min(), 1 / (count + 1))
    return float(as_large / (count + 1) + within_step), each


def _measure(graph: Graph, shares: Floats | None, rng: np.random.Generator) -> Floats:
    """The statistics of a graph; with ``shares``, its edges are in order of time."""
    shape = shape_statistics(graph, rng)
    return shape if shares is None else np.append(shape, timing_statistics(graph.edges, shares))


def _simulate(
    grow: Grower, shares: Floats | None, size: int, count: int, rng: np.random.Generator
) -> Floats:
    return np.array([_measure(Graph.of(grow(size, rng)), shares, rng) for _ in range(count)])


def _resolution(centre: Floats, n_edges: int, n_nodes: float) -> Floats:
    """What one node or edge more would change, so that no spread is taken to be zero."""
    step = np.full(len(centre), 1 / n_nodes)
    step[np.flatnonzero(KINDS == "edges")], step[np.flatnonzero(KINDS == "size")] = 1 / n_edges, 1
    value = natural(centre)
    step[SHARES] *= np.where(value[SHARES] > 0.5, -1, 1)
    moved = value + step
    moved[SHARES] = np.clip(moved[SHARES], 0, 1)
    floor = np.abs(steady(moved) - centre) / 2 + _LEAST_SPREAD
    floor[PAIRING] = _LEAST_SPREAD_OF_PAIRING
    return floor


def _given_concentration(steadied: Floats) -> Floats:
    """Take from each statistic the part that follows the concentration, as gamma's estimate does.

    Row 0 is the graph's own. It is corrected only within the range that the simulations cover.
    """
    concentration = steadied[:, CONCENTRATION] - steadied[1:, CONCENTRATION].mean()
    simulated = concentration[1:]
    slope = simulated @ steadied[1:] / max(simulated @ simulated, 1e-12)
    slope[CONCENTRATION] = 0
    return steadied - np.outer(np.clip(concentration, simulated.min(), simulated.max()), slope)

"""Estimating ``m`` edges per arriving node, and ``departure``, together with gamma and b."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.fitting.attachment.arrival_likelihood import CLOSURE, FURTHER, Steps
from graphage.fitting.attachment.order_likelihood import GAMMA_BOUND
from graphage.fitting.attachment.profile import Profile
from graphage.fitting.result import Z_95, Fitted, Spread, normal_spread
from graphage.models.attachment import Attachment
from graphage.structure.graph import Graph
from graphage.structure.orientation import Orientation, orient_by_age

RANGES = {
    "gamma": (-GAMMA_BOUND, GAMMA_BOUND),
    "b": (0.0, 1.0),
    "m": (1.0, math.inf),
    "departure": (0.0, 0.99),
}
_CURVATURE_STEPS = np.array([0.01, 0.002])
_FEWEST_FOR_DEPARTURE = 20
_STEEPEST_FOR_DEPARTURE = 1.15
# The likelihood takes as known how many silent nodes remain, though that doubt is common to them
# all. On simulations of any size and gamma, it raises departure's variance by this times its root.
_DEPENDENCE = 0.45
_STEEP = -3.0
_LARGEST_TWIN = 100_000


def fit_history(
    edges: Ints, times: Floats, start: Flags | None, names: set[str], rng: np.random.Generator
) -> tuple[Steps, Fitted]:
    """Estimate gamma, b and the extensions in ``names`` from a time for every edge."""
    if start is not None:
        times = np.where(start, -np.inf, times)
    n_given = 0 if start is None else int(start.sum())
    steps = Steps.of(_in_order(edges, times, rng), n_given, runs="m" in names)
    fitted = _fit_steps(steps, names)
    if "m" in names and -GAMMA_BOUND < fitted[0]["gamma"] < _STEEP and CLOSURE in steps.kind:
        fitted = _corrected(fitted, min(len(edges), _LARGEST_TWIN), names, rng)
    return steps, fitted


def _corrected(fitted: Fitted, size: int, names: set[str], rng: np.random.Generator) -> Fitted:
    """Find the model whose twins give these estimates, and add the twins' noise to the errors.

    A steeply falling kernel sends closures to the newcomer, where they pass for its own edges.
    """
    values, errors = fitted
    free = [name for name in RANGES if not math.isnan(values.get(name, math.nan))]
    point = raw = np.array([values[name] for name in free])
    low, high = np.array([RANGES[name] for name in free]).T

    def refit_twin(twin_rng: np.random.Generator) -> list[float]:
        twin = Attachment(**dict(zip(free, point.tolist(), strict=True))).grow(size, twin_rng)
        found = _fit_steps(Steps.of(twin), names)[0]
        return [found[name] for name in free]

    for n_twins in (2, 2, 4, 12):
        refitted = np.array(parallel.run_each(refit_twin, rng.spawn(n_twins)))
        refitted = np.where(np.isnan(refitted), raw, refitted)
        point = np.clip(point + raw - refitted.mean(axis=0), low, high)
    noise = refitted.std(axis=0, ddof=1) / math.sqrt(n_twins)
    return (
        values | dict(zip(free, point.tolist(), strict=True)),
        {name: math.hypot(errors[name], each) for name, each in zip(free, noise, strict=True)}
        | {name: math.nan for name in values if name not in free},
    )


def spreads_of(fitted: Fitted) -> dict[str, Spread]:
    """Form each estimate's interval within its range, and one-sided for a departure of 0."""
    values, errors = fitted
    spreads = {name: normal_spread(values[name], errors[name], *RANGES[name]) for name in values}
    if values.get("departure") == 0:
        spreads["departure"] = Spread(math.nan, 0.0, min(Z_95 * errors["departure"], 1))
    return spreads


def extension_notes(steps: Steps, values: dict[str, float]) -> list[str]:
    """Say which extensions are absent, or could not be estimated well."""
    applies = {
        f"departure has no estimate: that takes {_FEWEST_FOR_DEPARTURE} nodes, and gamma below "
        f"{_STEEPEST_FOR_DEPARTURE}, so that no one node draws most edges.": (
            math.isnan(values.get("departure", 0))
        ),
        "departure is 0: no node is silent for longer than chance explains.": (
            values.get("departure") == 0
        ),
        "Newcomers' numbers of edges vary more than the model's do. gamma allows for that, but "
        "simulations do not, and the test of the model may object.": (
            FURTHER in steps.kind and steps.runs()[1].var() > 0.5 + 0.01 * values["m"] ** 2
        ),
        "m is 1: newcomers bring no more edges than chance explains.": values.get("m") == 1,
    }
    return [note for note in applies if applies[note]]


def fit_windows(
    steps: Steps, model: Attachment, profile: Profile, bounds: Ints, *, with_m: bool
) -> list[Fitted]:
    """Fit between each pair of the profile's ``bounds``; departure is held at its overall value."""
    newcomer_share, fitted = steps.log_chances(model.gamma, model.departure)[1], []
    for window, (first, last) in enumerate(pairwise(bounds)):
        values, errors = _count_steps(steps, slice(first, last), newcomer_share, with_m)
        gamma, information = profile.peak(window, window + 1)
        values["gamma"] = gamma if information else math.nan
        errors["gamma"] = information**-0.5 if information else math.nan
        fitted.append((values, errors))
    return fitted


def _in_order(edges: Ints, times: Floats, rng: np.random.Generator) -> Ints:
    """Sort by time, and within a tie put each newcomer's edges in a run."""
    if (times[1:] > times[:-1]).all():
        return edges
    born = np.full(edges.max() + 1, np.inf)
    np.minimum.at(born, edges, times[:, None])
    # Of nodes born together, the one with more edges in the end is more likely the older.
    node_order = np.lexsort((rng.random(len(born)), -np.bincount(edges.ravel()), born))
    younger_end = np.argsort(node_order)[edges].max(axis=1)
    return edges[np.lexsort((rng.random(len(edges)), younger_end, times))]


def fit_snapshot(arrivals: Orientation, rng: np.random.Generator) -> tuple[Steps, Fitted]:
    """Fit gamma to sampled node orders, and correct it by simulation where they are biased."""
    m, n_edges = arrivals.usual_count, arrivals.graph.n_edges
    steps, raw, error = _gamma_of_orders(arrivals, rng)
    gamma, size = raw, min(n_edges, _LARGEST_TWIN)

    def refit_twin(twin_rng: np.random.Generator) -> float:
        twin = Graph.of(Attachment(gamma, 1, m).grow(size, twin_rng))
        return _gamma_of_orders(orient_by_age(twin, directed=False), twin_rng)[1]

    # Equally likely orders are exact at gamma = 0 and 1, and all but exact in between.
    if not -0.3 < raw < 1.05 and abs(raw) < GAMMA_BOUND:
        for n_twins in (2, 6):
            refitted = np.array(parallel.run_each(refit_twin, rng.spawn(n_twins)))
            gamma = float(np.clip(gamma + raw - refitted.mean(), -GAMMA_BOUND, GAMMA_BOUND))
        error = math.sqrt(error**2 + refitted.var(ddof=1) * (1 / n_twins + (raw > 1)))
    values = {"gamma": gamma, "b": 1.0, "m": float(m)}
    return steps, (values, {"gamma": error, "b": math.nan, "m": 0.0})


def _gamma_of_orders(arrivals: Orientation, rng: np.random.Generator) -> tuple[Steps, float, float]:
    """One order, the mean estimate over a few, and an error that includes their disagreement."""
    from graphage.posterior.node_orders.posterior import NodeOrderPosterior

    graph = arrivals.graph
    posterior = NodeOrderPosterior(graph, arrivals.pairs, rng, loose=arrivals.loose)
    count = int(np.clip(100_000 // graph.n_edges, 2, 8))
    orders = [Steps.of(graph.edges[np.argsort(rank)]) for rank in posterior.draws(count, rng)]
    gammas, errors = np.array([np.ravel(_maximise(steps, False)) for steps in orders]).T
    error = math.sqrt(np.mean(errors**2) + (1 + 1 / count) * gammas.var(ddof=1))
    return orders[0], float(gammas.mean()), error


def _fit_steps(steps: Steps, names: set[str]) -> Fitted:
    can_leave = "departure" in names and len(steps.degree) >= _FEWEST_FOR_DEPARTURE
    peak, peak_errors = _maximise(steps, can_leave)
    if can_leave and peak[0] > _STEEPEST_FOR_DEPARTURE and peak[1] > 0.01:
        # The likelihood is exact if nobody leaves, but fails when a hub's leaving changes Z.
        can_leave = False
        peak, peak_errors = _maximise(steps, can_leave)
    newcomer_share = steps.log_chances(peak[0], peak[1] if can_leave else 0.0)[1]
    values, errors = _count_steps(steps, slice(None), newcomer_share, "m" in names)
    values["gamma"], errors["gamma"] = float(peak[0]), float(peak_errors[0])
    if "departure" in names:
        values["departure"] = float(peak[1]) if can_leave else math.nan
        errors["departure"] = float(peak_errors[1]) if can_leave else math.nan
    return values, errors


def _count_steps(steps: Steps, span: slice, newcomer_share: Floats, with_m: bool) -> Fitted:
    """Estimate b and m from the runs, less the closures that lengthen a run by chance."""
    kind = steps.kind[span]
    firsts, lengths = steps.runs(span)
    n_closures = np.count_nonzero(kind == CLOSURE)
    n_steps = len(firsts) + n_closures
    if not len(firsts):
        counted = {"b": 0.0 if n_steps else math.nan} | ({"m": math.nan} if with_m else {})
        return counted, dict.fromkeys(counted, math.nan)
    share = newcomer_share[span][firsts + lengths - 1]
    lookalike = with_m * n_closures / n_steps * 2 * share * (1 - share)
    by_chance = lookalike / (1 - lookalike)
    b = len(firsts) / (n_steps + min(by_chance.sum(), np.count_nonzero(kind == FURTHER)))
    values, errors = {"b": float(b)}, {"b": math.sqrt(b * (1 - b) / n_steps) or math.nan}
    if with_m:
        # The first nodes find too few others, and the record may end in the middle of a run.
        whole = steps.edges[span][firsts, 1] > 2 * math.ceil(lengths.mean())
        whole &= firsts + lengths < len(kind)
        if whole.any():
            lengths, by_chance = lengths[whole], by_chance[whole]
        values["m"] = max(float(lengths.mean() - by_chance.mean()), 1.0)
        errors["m"] = math.sqrt(max(lengths.var(), by_chance.mean()) / len(lengths))
    return values, errors


def _maximise(steps: Steps, with_departure: bool) -> tuple[Floats, Floats]:
    """Return the best gamma, and departure if asked for, with their standard errors."""
    from scipy.optimize import minimize

    def loss(point: Floats) -> float:
        return -float(steps.log_chances(point[0], point[1] if with_departure else 0.0)[0].mean())

    n_free = 1 + with_departure
    bounds = np.array([RANGES["gamma"], RANGES["departure"]])[:n_free]
    options = {"eps": 1e-7, "ftol": 1e-11, "gtol": 1e-2 / math.sqrt(len(steps.kind))}
    peak = minimize(loss, [0.5, 0.1][:n_free], method="L-BFGS-B", bounds=bounds, options=options).x
    step = _CURVATURE_STEPS[:n_free]
    inside = np.clip(peak, bounds[:, 0] + step, bounds[:, 1] - step)
    information = len(steps.kind) * _curvature(loss, inside, step)
    variance = np.linalg.pinv(information).diagonal()
    errors = np.sqrt(np.where(variance > 0, variance, np.nan))
    errors[1:] *= np.sqrt(1 + _DEPENDENCE * np.sqrt(peak[1:]))
    if abs(peak[0]) >= GAMMA_BOUND:
        errors[0] = math.nan
    return peak, errors


def _curvature(function: Callable[[Floats], float], point: Floats, step: Floats) -> Floats:
    """The matrix of second derivatives of a function of one or two variables."""
    middle = function(point)

    def bend(move: Floats) -> float:
        return function(point + move) - 2 * middle + function(point - move)

    bends = np.diag([bend(move) for move in np.diag(step)])
    if len(point) == 2:
        bends[0, 1] = bends[1, 0] = (bend(step) - bends.trace()) / 2
    return bends / np.outer(step, step)

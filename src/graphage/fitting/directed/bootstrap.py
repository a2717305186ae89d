"""Errors for the estimators that use no times: simulate from the fit and estimate again.

Nodes are not independent, so the curvature of these estimators' criteria is no guide.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.errors import InputError
from graphage.fitting.directed.degrees import Degrees
from graphage.fitting.directed.estimate import Estimate, log_spread
from graphage.fitting.result import Spread, Uncertainty, normal_spread
from graphage.models.directed import OFFSETS, SCENARIOS, DirectedAttachment

Estimator = Callable[[Degrees], Estimate]

N_REFITS = 100
_PER_TASK = 10


def refit(
    estimator: Estimator,
    model: DirectedAttachment,
    n_edges: int,
    start: Ints | None,
    seed: int,
) -> list[dict[str, float]]:
    """Return the estimates for networks simulated from ``model``; empty where there are none."""
    task = partial(_refit_several, estimator, model, n_edges, start)
    generators = parallel.generator(seed).spawn(N_REFITS // _PER_TASK)
    batches = parallel.run_each(task, generators, description="Measuring the errors")
    return [values for batch in batches for values in batch]


def _refit_several(
    estimator: Estimator,
    model: DirectedAttachment,
    n_edges: int,
    start: Ints | None,
    rng: np.random.Generator,
) -> list[dict[str, float]]:
    refits: list[dict[str, float]] = []
    for _ in range(_PER_TASK):
        try:
            estimate = estimator(Degrees.of(model.grow(n_edges, rng, start)))
            refits.append(estimate.parameters | estimate.derived)
        except InputError:
            refits.append({})
    return refits


def summarise(
    estimates: dict[str, float], refits: list[dict[str, float]], simulated: int, observed: int
) -> Uncertainty:
    """Turn refits on ``simulated`` edges into errors for a network of ``observed`` edges."""
    scale = math.sqrt(simulated / observed)
    spreads = {
        name: _spread(name, value, np.array([each.get(name, math.nan) for each in refits]), scale)
        for name, value in estimates.items()
        if 0 < value < math.inf and not (name in SCENARIOS and value == 1)
    }
    note = f"The errors come from {len(refits)} simulated networks"
    if simulated < observed:
        note += f" of {simulated:,} edges, scaled by the square root of the size"
    if n_failed := sum(math.isnan(each.get("alpha", math.nan)) for each in refits):
        note += f"; {n_failed} gave no estimate, so the errors may be too small"
    if unmeasured := [name for name in spreads if math.isnan(spreads[name].standard_error)]:
        note += f"; their refits, missing or at a boundary, give none for {', '.join(unmeasured)}"
    return Uncertainty(spreads, (f"{note}.",))


def _spread(name: str, value: float, draws: Floats, scale: float) -> Spread:
    finite = draws[np.isfinite(draws)]
    if len(finite) < len(draws) / 5 or np.ptp(finite) == 0:
        return Spread()
    error = scale * float(finite.std(ddof=1))
    if name in SCENARIOS:
        return normal_spread(value, error, 0, 1)
    spread = log_spread(value, error) if name in OFFSETS else normal_spread(value, error, lowest=1)
    # Refits that reach a boundary this often put it inside the interval.
    if np.mean(draws == math.inf) > 0.025:
        spread = spread._replace(high=math.inf)
    return spread._replace(low=0.0) if np.mean(draws == 0) > 0.025 else spread

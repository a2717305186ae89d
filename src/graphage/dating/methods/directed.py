"""The directed model's posterior: exact on a small graph or given dates, else from birth times."""

from functools import partial

import numpy as np

from graphage.dating.certainty import Certainty
from graphage.dating.evidence import Evidence
from graphage.dating.result import Dating
from graphage.models.directed import SCENARIOS
from graphage.posterior.after_start import AfterStart
from graphage.posterior.base import Posterior
from graphage.posterior.births.calibrated import CalibratedPosterior
from graphage.posterior.births.posterior import BirthPosterior
from graphage.posterior.steps import Steps
from graphage.posterior.swaps.posterior import SwapPosterior

_SMALL = 600  # edges
_FEW_EXCESS_PAIRS = 0.02  # beyond this share of the steps, the birth chain's error shows


def objection(evidence: Evidence) -> str | None:
    if evidence.settings.gamma is not None:
        return "gamma is the exponent of the undirected model; leave it out, or use method 'auto'."
    if not evidence.network.directed:
        return "Method 'directed' needs edges with a direction; give directed=True (--directed)."
    if evidence.graph.n_edges < 2:
        return "The directed model cannot be fitted to one edge; use method 'auto'."
    return None


def run(evidence: Evidence, rng: np.random.Generator) -> Dating:
    graph, model, start = evidence.graph, evidence.directed_model, evidence.start
    fitted = model.fitted
    steps = Steps.of(fitted, graph.n_edges)
    is_rough = steps.excess_pairs > _FEW_EXCESS_PAIRS
    is_small = graph.n_edges <= _SMALL
    by_swaps = partial(SwapPosterior, steps=steps, redraws_steps=is_small, start=start)
    posterior: Posterior
    if evidence.dates is not None:
        posterior = by_swaps(graph, 1.0, rng, dates=evidence.dates.bounds)
    elif is_small or (is_rough and graph.n_edges <= 5 * _SMALL):
        posterior = by_swaps(graph, 1.0, rng, effort=1000)
    elif is_rough:
        posterior = CalibratedPosterior(graph, fitted, rng, start)
    else:
        posterior = BirthPosterior(graph, 1.0, rng, steps=steps, start=start)
    if start is not None:
        posterior = AfterStart(posterior, start, directed=True)
    shown = (
        f"{name} = {value:.3g}"
        for name, value in model.parameters.items()
        if value > 0 or (value == 0 and name not in SCENARIOS[3:])
    )
    check = model.check if evidence.settings.check else None
    return Dating(
        "directed",
        posterior,
        Certainty.of_model(check, posterior),
        parameters=model.parameters,
        check=check,
        notes=(f"The directed model's parameters were estimated: {', '.join(shown)}.",),
    )

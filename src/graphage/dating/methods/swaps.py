"""The attachment model's exact posterior on any graph, given any known dates."""

import numpy as np

from graphage.dating.evidence import Evidence
from graphage.dating.result import Dating
from graphage.posterior.swaps.posterior import SwapPosterior

_STALLED = "The swap chains had not agreed by their cap on work, so the error bars may be narrow."


def run(evidence: Evidence, rng: np.random.Generator, *, effort: int = 3000) -> Dating:
    model = evidence.attachment
    posterior = SwapPosterior(
        evidence.graph,
        model.kernel.gamma,
        rng,
        gamma_error=model.kernel.spread,
        dates=None if evidence.dates is None else evidence.dates.bounds,
        effort=effort,
        start=model.start,
    )
    return model.dating("mcmc", posterior, *[_STALLED] * (not posterior.diagnostics["converged"]))

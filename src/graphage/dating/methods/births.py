"""The attachment model's posterior on a large graph, from the birth chain."""

import numpy as np

from graphage.dating.evidence import Evidence
from graphage.dating.priors.attachment import CONDENSING, DENSE
from graphage.dating.result import Dating
from graphage.models.attachment import Attachment
from graphage.posterior.births.calibrated import CalibratedPosterior
from graphage.posterior.births.posterior import BirthPosterior


def run(evidence: Evidence, rng: np.random.Generator, *, doubted: bool = False) -> Dating:
    """Correct the chain on simulations where it misjudges its spread, or if it is ``doubted``."""
    graph, model = evidence.graph, evidence.attachment
    gamma, b = model.kernel.gamma, model.b
    # A large graph gets a short run, which a falling kernel leaves slightly unsettled.
    lowest_gamma = -0.25 if graph.n_edges > 20_000 else -1.5
    if gamma > CONDENSING or (not doubted and gamma >= lowest_gamma and b >= DENSE):
        return model.dating("collapsed", BirthPosterior(graph, gamma, rng, start=model.start))
    return model.dating(
        "collapsed", CalibratedPosterior(graph, Attachment(gamma, b), rng, model.start)
    )

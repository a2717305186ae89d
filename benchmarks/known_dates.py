"""Dating with a tenth of the dates known, beside dating the same network with none."""

from functools import partial

import numpy as np
from graphs import grown, shuffled
from harness import Case

import graphage


def cases(n_edges, seed):
    for gamma, b in (0.5, 0.75), (1, 1):
        edges, times = shuffled(grown(gamma, b)(n_edges, seed), seed)
        undated = np.random.default_rng(seed).random(n_edges) >= 0.1
        yield Case(
            f"date with 10% known at ({gamma}, {b})",
            partial(graphage.date, edges, times=np.where(undated, np.nan, times)),
            "date with none known",
            partial(graphage.date, edges),
            accuracy=partial(_correlation, times, undated),
        )


def _correlation(truth, undated, history):
    return f"r = {np.corrcoef(history.rank[undated], truth[undated])[0, 1]:.3f}"

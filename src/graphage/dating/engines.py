"""Running an engine by name, and choosing one."""

from typing import Any

import numpy as np

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.network import counted
from graphage.posterior.base import Posterior, Ranking
from graphage.structure.baselines import degree_ranks, onion_ranks
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph

BASELINES = {"onion": onion_ranks, "degree": degree_ranks}
LARGEST_FOR_SWAPS = 1500


def require_applicable(graph: Graph, method: str) -> None:
    """Refuse, before any long work, a method that cannot date this graph."""
    if method == "exact" and as_forest(graph) is None:
        raise InputError(
            f"Exact dating needs a tree, but this network has cycles "
            f"({counted(graph.n_closures, 'edge')} too many, counting loops and repeats); "
            "use method 'auto' or 'mcmc'."
        )
    if method == "smc":
        from graphage.posterior.smc import require_within_reach

        require_within_reach(graph)


def run_baseline(graph: Graph, method: str) -> Posterior:
    """Rank the edges by onion layer or by degree."""
    reason = f"The {method} method gives an order without error bars; method 'auto' gives both."
    return Ranking(graph, BASELINES[method](graph), method, reason)


def run_engine(
    graph: Graph,
    method: str,
    gamma: float,
    rng: np.random.Generator,
    *,
    gamma_error: float = 0.0,
    dates: Floats | None = None,
    **smc_options: Any,
) -> Posterior:
    """Compute the model's posterior. Only ``mcmc`` can condition on ``dates``."""
    # Each engine is imported when used, so that a run loads and compiles only its own.
    if method == "auto":
        return _run_best(graph, gamma, rng, gamma_error)
    if method == "exact":
        return _run_exact(graph, gamma)
    if method == "mcmc":
        from graphage.posterior.swaps import SwapPosterior

        return SwapPosterior(graph, gamma, rng, gamma_error=gamma_error, dates=dates)
    if method == "smc":
        from graphage.posterior.smc import SmcPosterior

        return SmcPosterior(graph, gamma, rng, **smc_options)
    from graphage.posterior.births import BirthPosterior

    return BirthPosterior(graph, gamma, rng)


def _run_exact(graph: Graph, gamma: float) -> Posterior:
    from graphage.posterior.trees import TreePosterior

    forest = as_forest(graph)
    assert forest is not None
    return TreePosterior(graph, forest)


def _run_best(
    graph: Graph, gamma: float, rng: np.random.Generator, gamma_error: float
) -> Posterior:
    if graph.is_tree and gamma in (0, 1):
        return _run_exact(graph, gamma)
    method = "mcmc" if graph.n_edges <= LARGEST_FOR_SWAPS else "collapsed"
    return run_engine(graph, method, gamma, rng, gamma_error=gamma_error)

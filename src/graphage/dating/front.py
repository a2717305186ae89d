"""The front door for dating a network."""

import math
from numbers import Real
from typing import Any

from graphage import parallel
from graphage.dating.engines import BASELINES, require_applicable, run_baseline, run_engine
from graphage.dating.history import History
from graphage.dating.roots import rooted_graph
from graphage.errors import InputError, require_choice
from graphage.fitting.model_check import check_model
from graphage.fitting.snapshot_gamma import SnapshotGamma, estimate_gamma
from graphage.io.convert import as_network, with_times

METHODS = ("auto", "exact", "mcmc", "collapsed", "smc", "onion", "degree")


def date(
    data: Any,
    *,
    method: str = "auto",
    gamma: float | None = None,
    root: Any = None,
    directed: bool | None = None,
    times: Any = None,
    node_times: Any = None,
    ignore_times: bool = False,
    check: bool = True,
    seed: int = 0,
    **smc_options: Any,
) -> History:
    """Estimate when each edge of a network appeared.

    Parameters
    ----------
    data
        A path, a Network, an (m, 2) array or list of pairs, a frame, a graph or a sparse matrix.
    method
        ``auto``, or ``exact`` (trees), ``mcmc`` (swap chain), ``collapsed`` (birth chain),
        ``smc`` (the sampler of Young et al.), ``onion`` or ``degree``.
    gamma
        The attachment exponent. By default it is estimated.
    root
        The label of the oldest node, a list with one per component, or ``"infer"`` to overrule
        the file.
    directed
        Whether edges have a direction. By default, as the data says.
    times
        One time per edge, NaN where unknown, in place of the data's own.
    node_times
        Dates of nodes: a path, a mapping or a frame.
    ignore_times
        Use no times, even if the data has them.
    check
        Test the model, and claim no certainty if it is rejected.
    seed
        The same seed gives the same answer, on any number of threads.
    smc_options
        For ``method="smc"``: ``particles``, ``proposal``, ``resampling``, ``initial_bias`` and
        the other fields of ``graphage.posterior.smc.SmcOptions``.

    Examples
    --------
    >>> date([("a", "b"), ("b", "c"), ("c", "d")], gamma=1).rank.round(2).tolist()
    [1.25, 0.5, 1.25]
    """
    require_choice("method", method, METHODS)
    if gamma is not None and not (isinstance(gamma, Real) and math.isfinite(gamma)):
        raise InputError(f"gamma must be a finite number, not {gamma!r}.")
    if smc_options and method != "smc":
        raise InputError(f"{next(iter(smc_options))} is not an option of method {method!r}.")
    gamma_rng, engine_rng, check_rng = parallel.generator(seed).spawn(3)
    network = with_times(as_network(data, directed=directed), times, ignore_times=ignore_times)
    if not network.n_edges:
        raise InputError("The network has no edges, so there is nothing to date.")
    graph = rooted_graph(network, root)
    require_applicable(graph, method)
    if method in BASELINES:
        posterior = run_baseline(graph, method)
        return History(
            network=network, posterior=posterior, kernel=None, check=None, notes=(), seed=seed
        )
    if gamma is None:
        kernel = estimate_gamma(graph, gamma_rng)
    else:
        kernel = SnapshotGamma(float(gamma), 0.0, "given")
    posterior = run_engine(
        graph, method, kernel.gamma, engine_rng, gamma_error=kernel.spread, **smc_options
    )
    verdict = None
    if check:
        verdict = check_model(graph, kernel.gamma, check_rng, gamma_known=gamma is not None)
    return History(
        network=network, posterior=posterior, kernel=kernel, check=verdict, notes=(), seed=seed
    )

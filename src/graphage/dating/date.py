"""``date``: from data to evidence, and from the chosen method's answer to a history."""

import math
from collections.abc import Iterable
from dataclasses import fields, replace
from numbers import Real
from typing import Any, get_args

from graphage import parallel
from graphage.dating.dates.window import DatedPart
from graphage.dating.evidence import Evidence, Settings
from graphage.dating.history import History
from graphage.dating.methods import OPTIONS
from graphage.dating.select import select
from graphage.errors import InputError, require_choice
from graphage.fitting.start import append_start
from graphage.io.convert import as_network, as_sibling, load
from graphage.network import Network
from graphage.structure.orientation import Direction


def date(
    data: Any,
    *,
    method: str = "auto",
    gamma: float | None = None,
    root: Any = None,
    directed: bool | None = None,
    times: Any = None,
    node_times: Any = None,
    node_time_column: str | int | None = None,
    ages: bool | None = None,
    dated_part: DatedPart = "auto",
    weights: Any = None,
    node_data: Any = None,
    like: Any = None,
    start: Any = None,
    ignore_times: bool = False,
    check: bool = True,
    seed: int = 0,
    direction: Direction = "auto",
    serial_interval: tuple[float, float] | None = None,
    clock_rate: float | None = None,
    **smc_options: Any,
) -> History:
    """Estimate when each edge of a network appeared.

    Parameters
    ----------
    data
        A path, a Network, an (m, 2) array or list of pairs, a frame, a graph or a sparse matrix.
    method
        ``auto``, or ``exact`` (trees), ``mcmc`` (swap chain), ``collapsed`` (birth chain),
        ``directed`` (the directed model),
        ``acyclic`` (node orders), ``smc`` (the sampler of Young et al.), ``pretrained`` (any
        network), ``calendar`` (outbreaks and phylogenies), ``onion`` or ``degree``.
    gamma
        The attachment exponent. By default it is estimated.
    root
        The label of the oldest node, a list with one per component, or ``"infer"`` to overrule
        the file.
    directed
        Whether edges have a direction. By default, as the data says.
    times
        One time or (earliest, latest) pair per edge, NaN where unknown, in place of the data's.
    node_times
        Dates of nodes: a path, a mapping or a frame.
    node_time_column
        Which column of that table holds the dates, if it has several.
    ages
        Whether the times count back from the present. By default, if named like ``age_mya``.
    dated_part
        Which edges have dates: the ``"first"``, the ``"last"``, some in the ``"middle"``, or a
        ``"sample"`` from all through the history. By default this is inferred.
    weights
        How often each pair met, one positive number per edge.
    node_data
        Attributes of nodes: a path, a mapping or a frame. They are evidence where dates are
        known, and appear in the tables and files.
    like
        A dated network of the same kind to learn from, in any form that ``data`` takes.
    start
        The network that growth began from, in any form that ``data`` takes. Its edges come first,
        in no known order. If the data does not include them, they are added after its last row.
    ignore_times
        Leave out the times that the data holds.
    check
        Test the model of growth, and set it aside if it is rejected.
    seed
        The same seed gives the same answer, on any number of threads.
    direction
        For ``acyclic``: whether a directed edge runs from the younger node to the older
        (``"citing-to-cited"``) or the other way (``"cited-to-citing"``).
    serial_interval
        An outbreak's mean wait from infector to case and its standard deviation, in days if the
        times are dates. By default they are inferred.
    clock_rate
        A phylogeny's branch length per year, or per unit of time if the times are plain numbers.
        By default it is inferred.
    smc_options
        For ``method="smc"``: ``particles``, ``proposal``, ``resampling``, ``initial_bias`` and
        the other fields of ``graphage.posterior.smc.posterior.SmcOptions``.

    Returns
    -------
    History
        Each edge's rank and time, with error bars wherever something supports them.

    Raises
    ------
    InputError
        If the data cannot be read, an option is wrong, or the method does not apply.

    Examples
    --------
    >>> date([("a", "b"), ("b", "c"), ("c", "d")], gamma=1).rank.round(2).tolist()
    [1.25, 0.5, 1.25]
    """
    require_choice("method", method, OPTIONS)
    require_choice("dated_part", dated_part, get_args(DatedPart))
    require_choice("direction", direction, get_args(Direction))
    if gamma is not None and not (isinstance(gamma, Real) and math.isfinite(gamma)):
        raise InputError(f"gamma must be a finite number, not {gamma!r}.")
    for name in smc_options:
        from graphage.posterior.smc.posterior import SmcOptions

        if name not in {field.name for field in fields(SmcOptions)}:
            raise InputError(
                f"{name} is not an option of date; help(graphage.date) lists them, and those for "
                "reading a table belong to graphage.read."
            )
        if method != "smc":
            raise InputError(f"{name} is an option of method 'smc', not of {method!r}.")
    if direction != "auto" and method not in ("auto", "acyclic"):
        raise InputError(f"direction is not an option of method {method!r}; use 'acyclic'.")
    if serial_interval is not None or clock_rate is not None:
        if method not in ("auto", "calendar") or gamma is not None or direction != "auto":
            raise InputError(
                "serial_interval and clock_rate belong to method 'calendar', which takes no gamma "
                "or direction; leave out the one or the other."
            )
        method, (serial_interval, clock_rate) = "calendar", _pace(serial_interval, clock_rate)
    if like is not None and (method not in ("auto", "pretrained") or gamma is not None):
        raise InputError("like needs method 'auto' or 'pretrained', and no gamma.")
    evidence_rng, method_rng = parallel.generator(seed).spawn(2)
    network = load(
        data,
        directed=directed,
        times=times,
        node_times=node_times,
        node_time_column=node_time_column,
        ages=ages,
        weights=weights,
        node_data=node_data,
        ignore_times=ignore_times,
    )
    in_start = None
    if start is not None:
        start = as_network(start, directed=network.directed)
        network, in_start = append_start(_noting(network, "starting", start), start)
    if like is not None:
        like = as_sibling(like, directed, ages)
        network = _noting(network, "similar", like)
    settings = Settings(
        method=method,
        gamma=gamma,
        root=root,
        check=check,
        direction=direction,
        dated_part=dated_part,
        serial_interval=serial_interval,
        clock_rate=clock_rate,
        like=like,
        start=in_start,
        options=smc_options,
    )
    evidence = Evidence.of(network, settings, evidence_rng)
    return History(evidence=evidence, dating=select(evidence, method_rng), seed=seed)


def _noting(network: Network, role: str, other: Network) -> Network:
    """Let the summary say how a second network was read."""
    note = f"The {role} network: {' '.join(other.notes)}"
    return replace(network, notes=(*network.notes, note)) if other.notes else network


def _pace(serial_interval: Any, rate: Any) -> tuple[tuple[float, float] | None, float | None]:
    def is_positive(value: Any) -> bool:
        return isinstance(value, Real) and 0 < float(value) < math.inf

    if serial_interval is None:
        if not is_positive(rate):
            raise InputError(f"clock_rate must be a number above 0, such as 1e-3, not {rate!r}.")
        return None, float(rate)
    if rate is not None:
        raise InputError("Give serial_interval for an outbreak or clock_rate for a tree, not both.")
    pair = list(serial_interval) if isinstance(serial_interval, Iterable) else []
    if len(pair) != 2 or not all(map(is_positive, pair)):
        raise InputError(
            "serial_interval must be a mean and a standard deviation, both above 0, such as "
            f"(12, 4), not {serial_interval!r}."
        )
    return (float(pair[0]), float(pair[1])), None

"""Choosing and running an estimator of the directed model."""

import math
from dataclasses import replace

import numpy as np

from graphage import parallel
from graphage.arrays import Flags
from graphage.errors import InputError, require_choice
from graphage.fitting.directed.degrees import Degrees
from graphage.fitting.directed.departure import add_departure
from graphage.fitting.directed.estimate import Estimate, boundary_notes
from graphage.fitting.directed.follow_ups import Openings, estimate_follow_ups
from graphage.fitting.directed.history import estimate_history
from graphage.fitting.directed.result import WITHOUT_TIMES, DirectedFit
from graphage.fitting.directed.snapshot import TooConcentratedError
from graphage.fitting.replay import Replay, missing_times
from graphage.fitting.result import DIRECTION_ASSUMED
from graphage.network import Network
from graphage.structure.graph import Graph

_SWITCHED_OFF = {"m": 1.0, "reciprocity": 0.0, "departure": 0.0}


def fit_directed(
    network: Network,
    *,
    method: str = "auto",
    start: Flags | None = None,
    extensions: tuple[str, ...] = (),
    seed: int = 0,
) -> DirectedFit:
    """Fit the directed model; ``start`` flags the rows that growth began from."""
    untimed = (*WITHOUT_TIMES, "likelihood")
    require_choice("method of the directed model", method, ("auto", "history", *untimed))
    if network.n_edges <= (1 if start is None else start.sum()):
        raise InputError("There is nothing to fit: no edge comes after the first or starting ones.")
    if extensions and method in untimed:
        raise InputError(f"Extensions are fitted by the method history, not by {method}.")
    notes = [] if network.directed else [DIRECTION_ASSUMED]
    unordered = missing_times(network)
    together = "m" in extensions or "reciprocity" in extensions
    replay = None if unordered else Replay(network, start, seed, together)
    if method == "auto":
        if replay is not None and replay.is_coarse:
            unordered = f"{replay.largest_tie:,} edges, over 1% of all, share one time"
        method = "joint" if unordered and not extensions else "history"
        if method == "joint" and network.times is not None:
            notes.append(f"The method joint, which ignores order, was chosen because {unordered}.")

    if method == "likelihood":
        from graphage.fitting.directed.likelihood import estimate_likelihood

        estimate = estimate_likelihood(Graph.of(network.edges), start, parallel.generator(seed))
        notes.append("The errors are those of the method joint, which are somewhat wider.")
    elif method != "history":
        estimate = _estimate_without_times(network, method)
        if start is not None:
            notes.append(f"The method {method} takes the starting edges as grown like the rest.")
    elif replay is None:
        remedy = "" if extensions else ", or use the method joint, which needs none"
        raise InputError(
            f"{'An extension' if extensions else 'The method history'} needs the order of the "
            f"edges, but {unordered}. Give times (--time, or times=){remedy}."
        )
    else:
        estimate = _estimate_with_times(replay, extensions)
        notes += replay.notes()
    return DirectedFit(
        parameters=estimate.parameters,
        derived=estimate.derived,
        spreads=estimate.spreads,
        method=method,
        network=network,
        replay=replay,
        start=start,
        extensions=extensions,
        notes=(*notes, *estimate.notes, *boundary_notes(estimate.parameters)),
        seed=seed,
    )


def _estimate_without_times(network: Network, method: str) -> Estimate:
    degrees = Degrees.of(network.edges)
    try:
        return WITHOUT_TIMES[method](degrees)
    except TooConcentratedError as error:
        degree = degrees.in_degree if error.side == "in" else degrees.out_degree
        raise InputError(
            f"The snapshot equations have no solution: the {error.side}-degrees are too "
            f"concentrated for any positive offset. Node {str(network.labels[degree.argmax()])!r} "
            f"alone has {degree.max() / network.n_edges:.1%} of the edges. Try the method extremes."
        ) from None


def _estimate_with_times(replay: Replay, extensions: tuple[str, ...]) -> Estimate:
    ranks = replay.n_given, replay.network.n_edges
    trace = replay.trace.part(*ranks)
    if not extensions:
        return estimate_history(trace)
    openings = Openings.of(replay.edges, replay.trace, replay.n_given)
    estimate, weights = estimate_follow_ups(trace, openings.part(*ranks), extensions)
    if "departure" in extensions:
        estimate = add_departure(estimate, replay, weights)
    notes = [note for name in extensions if (note := _extension_note(name, estimate))]
    if "reciprocity" in extensions:
        notes += _late_answers_note(replay, openings)
    # The exponents are known only for the plain model.
    return replace(estimate, derived={}, notes=tuple(notes))


def _extension_note(name: str, estimate: Estimate) -> str | None:
    value, off = estimate.parameters[name], _SWITCHED_OFF[name]
    if math.isnan(value):
        return f"{name} cannot be estimated: too few edges or nodes could have shown it."
    if value == off:
        return f"{name} is at the boundary {off:g}: the data shows no sign of this extension."
    if math.isnan(estimate.spreads[name].standard_error):
        return f"{name} is at its upper limit or barely determined, and has no standard error."
    if estimate.spreads[name].low <= off:
        return f"{name} cannot be told from {off:g}: the data shows no clear sign of it."
    return None


def _late_answers_note(replay: Replay, openings: Openings) -> list[str]:
    """Say so if many pairs are linked both ways without an answer that came at once."""
    source, target = replay.edges.T
    forward, backward = (
        a * replay.network.n_nodes + b for a, b in [(source, target), (target, source)]
    )
    mutual = np.intersect1d(forward[source < target], backward[source > target])
    n_at_once = len(np.unique(np.minimum(forward, backward)[openings.answers]))
    n_late = len(mutual) - n_at_once
    if n_late < max(0.01 * len(source), 0.2 * n_at_once):
        return []
    return [
        f"reciprocity counts only an answer that is the very next edge. Of the {len(mutual):,} "
        f"pairs that are linked both ways, {n_late:,} never had one."
    ]

"""The search for the points where the parameters of a model moved."""

import heapq
import math
from itertools import pairwise
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from graphage import progress
from graphage.errors import InputError, require_count
from graphage.fitting.changes.attachment import AttachmentRegimes
from graphage.fitting.changes.directed import DirectedRegimes
from graphage.fitting.changes.result import ChangePoints, describe_change
from graphage.fitting.changes.scan import Regimes, Scan, locate, scan
from graphage.fitting.replay import Replay
from graphage.fitting.result import NO_DIRECTION
from graphage.fitting.windows import ranges_as_ties
from graphage.io.convert import load

_MIN_SEGMENT = 500
_LEAST_MIN_SEGMENT = 50


def change_points(
    data: Any,
    *,
    directed: bool | None = None,
    times: ArrayLike | None = None,
    level: float = 0.05,
    max_changes: int | None = None,
    min_segment: int | None = None,
    seed: int = 0,
) -> ChangePoints:
    """Find where the rule of growth changed, by binary segmentation.

    Parameters
    ----------
    data
        A network with a time for every edge, in any form that ``fit`` takes.
    directed
        Whether to follow the directed model or the attachment model. By default, as the data says.
    times
        One time per edge, to replace those of the data.
    level
        The chance of reporting any change in a network that has none.
    max_changes
        Stop after this many, taking the strongest first.
    min_segment
        The fewest edges in a regime; 500 by default.
    seed
        Breaks ties between times, and drives the test of the model.

    Returns
    -------
    ChangePoints
        The changes, if any, and a fit to each regime.

    Raises
    ------
    InputError
        If an edge has no time, or the times allow no split into two regimes.

    Examples
    --------
    >>> import graphage
    >>> calm = graphage.DirectedAttachment(0.3, 0.4, 0.3, delta_in=1, delta_out=1)
    >>> busy = graphage.DirectedAttachment(0.1, 0.8, 0.1, delta_in=1, delta_out=1)
    >>> network = graphage.simulate(graphage.Piecewise([calm, busy], [3000]), edges=5000)
    >>> change_points(network, level=0.001).positions.round(-2).tolist()
    [3000]
    """
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level is a probability between 0 and 1, such as 0.05, not {level!r}.")
    most = math.inf if max_changes is None else require_count("max_changes", max_changes)
    shortest = _MIN_SEGMENT if min_segment is None else min_segment
    shortest = require_count("min_segment", shortest, _LEAST_MIN_SEGMENT)
    network = ranges_as_ties(load(data, directed=directed, times=times))
    replay = Replay.required(network, "Finding changes", require_count("seed", seed, 0))
    regimes = DirectedRegimes(replay) if network.directed else AttachmentRegimes(replay)
    whole = scan(regimes, regimes.first_reliable, network.n_edges, shortest)
    if whole is None:
        raise InputError(
            f"These {network.n_edges:,} edges cannot be split by time into two regimes of "
            f"{shortest:,} or more; give finer times or lower min_segment, to "
            f"{_LEAST_MIN_SEGMENT} at the least."
        )
    positions = _segment(regimes, whole, network.n_edges, level, most, shortest)
    scans = _confirm(regimes, [*positions, network.n_edges][1:], level, shortest)
    segments = tuple(regimes.fit([0, *(found.position for found in scans), network.n_edges]))
    changes = tuple(map(describe_change, scans, segments, segments[1:]))
    notes = [NO_DIRECTION] if directed is None and not network.directed else []
    notes += regimes.notes()
    if replay.first_reliable > 1:
        notes.append(
            f"No change was sought in the first {replay.first_reliable:,} edges: their times are "
            "too coarse for so small a network, and would raise false alarms."
        )
    return ChangePoints(changes, segments, float(level), replay, regimes, tuple(notes))


def _segment(
    regimes: Regimes, whole: Scan, n_edges: int, level: float, most: float, shortest: int
) -> list[int]:
    """Split the stretch with the strongest change, each stretch having its share of the level."""
    begin = regimes.first_reliable
    positions: list[int] = []
    waiting: list[tuple[float, int, int, int]] = []

    def consider(found: Scan | None, first: int, last: int) -> None:
        if found is not None and found.p_value < level * (last - first) / (n_edges - begin):
            heapq.heappush(waiting, (-found.strength, first, last, found.position))

    consider(whole, begin, n_edges)
    with progress.job("Finding changes") as update:
        while waiting and len(positions) < most:
            _, first, last, rough = heapq.heappop(waiting)
            positions.append(locate(regimes, first, last, rough, shortest))
            for stretch in pairwise((first, positions[-1], last)):
                consider(scan(regimes, *stretch, shortest), *stretch)
            update(1 - sum(last - first for _, first, last, _ in waiting) / n_edges)
    return sorted(positions)


def _confirm(regimes: Regimes, ends: list[int], level: float, shortest: int) -> list[Scan]:
    """Test and place each change again up to the end of the regime that it begins, or drop it."""
    confirmed: list[Scan] = []
    for last in ends:
        first = confirmed[-1].position if confirmed else regimes.first_reliable
        found = scan(regimes, first, last, shortest)
        if found is not None and found.p_value < level:
            position = locate(regimes, first, last, found.position, shortest)
            confirmed.append(found._replace(position=position))
    return confirmed

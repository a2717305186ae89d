"""A rooted tree on a time axis, an epidemic curve, and distance from the root against date."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.dates.timeline import Times
from graphage.errors import InputError, require_count
from graphage.moments import TimeUnit, wait_units
from graphage.network import counted
from graphage.posterior.calendar.posterior import CalendarPosterior
from graphage.posterior.calendar.tree import DatedTree
from graphage.report.plots.style import (
    BLUE,
    GREY,
    INK,
    PLAIN,
    RED,
    evenly,
    label_axes,
    legend,
    plain_numbers,
    time_axis,
)
from graphage.report.text import shorten, shorten_apart, time_writer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from graphage.dating.history import History

MOST_NODES = 3000
_MOST_BARS, _MOST_ODD_NAMED = 40, 3
_LONGEST_WAIT = 5  # mean serial intervals; a shorter gap between cases is no sign of a slip


def time_tree(history: "History", ax: "Axes", *, labels: int = 30) -> None:
    """Draw a phylogeny with each node at its date, and a bar for each 90% interval."""
    _tree(history, ax, labels, is_transmission=False)


def transmission(history: "History", ax: "Axes", *, labels: int = 30) -> None:
    """Draw each case at its date on a row of its own, joined to its possible infectors."""
    _tree(history, ax, labels, is_transmission=True)


def _tree(history: "History", ax: "Axes", labels: int, is_transmission: bool) -> None:
    posterior, times = _calendar(history)
    tree = posterior.likeliest
    is_odd = _is_outlier(posterior)
    shown = _oldest_and_some(tree, times.time)
    has_row = shown & (is_transmission | ~np.isin(np.arange(tree.n_nodes), tree.parent[shown]))
    row = _rows(tree, times.time, has_row)
    place, name = _time_axis(ax, np.array(times)[:, shown], history.network.time_unit)
    time, low, high = map(place, times)
    size = float(np.clip(150 / has_row.sum(), 1.5, 4.5))

    def lines(xs: list[Floats], ys: list[Floats], **style: object) -> None:
        gap = np.full(len(xs[0]), np.nan)
        ax.plot(*(np.column_stack([*each, gap]).ravel() for each in (xs, ys)), **style)  # type: ignore[arg-type]

    below = np.flatnonzero(shown & (tree.parent >= 0))
    above = tree.parent[below]
    corner = [time[above], time[above], time[below]], [row[above], row[below], row[below]]
    lines(*corner, color=GREY, lw=size / 4)
    is_rival = shown[tree.source] & shown[tree.target] & (tree.source != tree.parent[tree.target])
    if is_rival.any():
        ends = tree.source[is_rival], tree.target[is_rival]
        rivals = [time[each] for each in ends], [row[each] for each in ends]
        lines(*rivals, color=GREY, lw=size / 4, ls=":", label="other possible infector")
    is_estimate = shown & (times.low < times.high)
    if is_estimate.any():
        bars = [low[is_estimate], high[is_estimate]], [row[is_estimate]] * 2
        lines(*bars, color=BLUE, alpha=0.3, lw=size, solid_capstyle="butt", label="90% interval")
    for is_kind, colour, label in (~is_estimate, INK, "given"), (is_estimate, BLUE, "estimate"):
        if (chosen := shown & is_kind).any():
            ax.plot(time[chosen], row[chosen], "o", color=colour, ms=size, mew=0, label=label)
    if (odd := np.flatnonzero(shown & is_odd)).size:
        ax.plot(time[odd], row[odd], "o", color=RED, ms=5, mew=0, label="at odds")
    named = np.flatnonzero(has_row)
    if len(named) > require_count("labels", labels, 0):
        named = odd[: min(labels, _MOST_ODD_NAMED)]
    names = shorten_apart(_labels(history)[named].tolist(), 22)
    ax.set_yticks(row[named], names, size="small", **PLAIN)
    ax.tick_params("y", length=0, labelleft=False, labelright=True)
    ax.invert_yaxis()
    label_axes(ax, name)
    ax.spines["left"].set_visible(False)
    legend(ax, 2)


def _oldest_and_some(tree: DatedTree, time: Floats) -> Flags:
    """Every node or, of a large tree, some spread evenly in time with their nearer ancestors."""
    for count in MOST_NODES // 2 ** np.arange(8):
        chosen = np.zeros(tree.n_nodes)
        chosen[np.argsort(time)[evenly(tree.n_nodes, int(count))]] = 1
        if (shown := tree.lineage.sum_below(chosen) > 0).sum() <= MOST_NODES:
            break
    return shown


def _rows(tree: DatedTree, time: Floats, has_row: Flags) -> Floats:
    """Each subtree fills a run of rows, small ones first. A node without one is amid its own."""
    size = tree.lineage.sum_below(has_row * 1.0)
    order = np.lexsort((time, size, tree.parent))
    before = np.cumsum(size[order]) - size[order]
    step = np.empty(tree.n_nodes)
    step[order] = before - before[np.searchsorted(tree.parent[order], tree.parent[order])]
    row = tree.lineage.sum_from_top(step + ((tree.parent >= 0) & has_row[tree.parent]))
    total, count = np.zeros((2, tree.n_nodes + 1))
    for node in tree.upwards[size[tree.upwards] > 0]:
        row[node] = row[node] if has_row[node] else total[node] / count[node]
        total[tree.parent[node]] += row[node]
        count[tree.parent[node]] += 1
    return row


def epidemic_curve(history: "History", ax: "Axes") -> None:
    """Draw the cases by date, with each undated one spread over the dates that it may have.

    A few that lie far from the rest are counted at the end of the axis, which keeps its scale.
    """
    posterior, times = _calendar(history)
    found, network = posterior.found, history.network
    is_exact = times.low == times.high
    given = times.time[is_exact]
    if network.node_times is not None:  # cases without a link count too
        alone = np.delete(network.node_times, posterior.graph.node_ids)
        given = np.r_[given, alone[~np.isnan(alone)]]
    day = wait_units(network.time_unit)[0]
    every = np.r_[given, times.time[~is_exact]]
    wait = day * history.parameters.get("serial_interval_mean", 0)
    first, last = _bulk(every, _LONGEST_WAIT * wait)
    beyond = every[every < first], every[every > last]
    given = given[(first <= given) & (given <= last)]
    is_drawn = ~is_exact & (first <= times.time) & (times.time <= last)
    drawn = found.origin + found.unit * found.times[:50, is_drawn].astype(float)
    every = np.r_[given, np.quantile(drawn, [0.002, 0.998]) if drawn.size else []]
    # Bars of whole days, each centred on its days, or some would hold more days than others.
    step = (
        found.resolution
        or (day if 1 < day < np.ptp(every) / 5 else np.ptp(every) / _MOST_BARS)
        or 1
    )
    width = step * np.ceil(np.ptp(every) / step / _MOST_BARS or 1)
    origin = found.origin - (0 if found.resolution else step / 2)
    start = origin + step * np.floor((every.min() - origin) / step)
    edges = start + width * np.arange((every.max() - start) // width + 2)
    known, imputed = np.histogram(given, edges)[0], np.histogram(drawn, edges)[0] / len(drawn)
    place, name = _time_axis(ax, edges, network.time_unit)
    ax.stairs(known, place(edges), fill=True, color=GREY, label="dated")
    if drawn.size:
        style = {"color": BLUE, "alpha": 0.45, "label": "imputed"}
        ax.stairs(known + imputed, place(edges), baseline=known, fill=True, **style)  # type: ignore[arg-type]
    write = time_writer(edges, network.time_unit)
    for side, far in enumerate(beyond):
        if far.size:
            when = " to ".join(dict.fromkeys([write(far.min()), write(far.max())]))
            label = f"{counted(far.size, 'case')} off the axis: {when}"
            mark = {"color": RED, "clip_on": False, "transform": ax.transAxes, "label": label}
            ax.plot(side, 0, "<>"[side], **mark)  # type: ignore[arg-type]
    span = "day" if 1 < day == width else f"{width / day:.3g}" + " days" * (day > 1)
    label_axes(ax, name, f"cases per {span}")
    plain_numbers(ax.yaxis)
    legend(ax, 2)


def _bulk(times: Floats, least_gap: float) -> tuple[float, float]:
    """The first and last time, less a few beyond an empty stretch twice as long as the rest take.

    >>> _bulk(np.array([-300.0, 0, 5, 9, 12, 30, 380]), 20)
    (0.0, 30.0)
    """
    times = np.sort(times)
    few = min(len(times) // 10 + 1, (len(times) - 1) // 3)
    gaps, inner = np.diff(times), np.arange(len(times) - 1)
    early = (inner < few) & (gaps > np.maximum(2 * (times[-1 - few] - times[1:]), least_gap))
    late = (inner[::-1] < few) & (gaps > np.maximum(2 * (times[:-1] - times[few]), least_gap))
    return float(times[1:][early].max(initial=times[0])), float(
        times[:-1][late].min(initial=times[-1])
    )


def root_to_tip(history: "History", ax: "Axes", *, labels: int = 5) -> None:
    """Draw each dated node's distance from the root against its date, and the clock's line."""
    posterior, times = _calendar(history)
    if posterior.lengths is None:
        raise InputError("No branch lengths were used, so there are no distances to draw.")
    tree, dates, is_odd = posterior.found.tree, history.evidence.dates, _is_outlier(posterior)
    assert dates is not None
    distance = tree.lineage.sum_from_top(np.where(tree.link < 0, 0, posterior.lengths[tree.link]))
    date = np.where(tree.is_dated, tree.middle, dates.nodes)
    date = np.where(is_odd & np.isnan(date), times.time, date)
    ends = np.array([times.time.min(), times.time.max()])
    place, name = _time_axis(ax, np.r_[date[~np.isnan(date)], ends], history.network.time_unit)
    sound = np.flatnonzero(~np.isnan(date) & ~is_odd)
    sound = sound[evenly(len(sound), MOST_NODES)]
    ax.plot(place(date[sound]), distance[sound], "o", color=BLUE, ms=3, mew=0, label="dated")
    if rate := history.parameters.get("clock_rate"):
        rise = rate * (ends - ends[0]) / wait_units(history.network.time_unit)[1]
        ax.plot(place(ends), rise, color=GREY, lw=1, label="clock")
    if is_odd.any():
        ax.plot(place(date[is_odd]), distance[is_odd], "o", color=RED, ms=4, label="at odds")
    for node in np.flatnonzero(is_odd)[: require_count("labels", labels, 0)]:
        text, at = shorten(_labels(history)[node], 22), (place(date[[node]])[0], distance[node])
        ax.annotate(text, at, (4, 4), textcoords="offset points", size="small", **PLAIN)
    label_axes(ax, name, "distance from the root")
    legend(ax)


def _time_axis(ax: "Axes", times: Floats, unit: TimeUnit) -> tuple[Callable[[Floats], Floats], str]:
    """Whole dates would run into each other along the foot of a picture."""
    from matplotlib import dates

    place, name = time_axis(ax.xaxis, times, unit)
    if name == "date":
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        formatter = dates.ConciseDateFormatter(locator)
        formatter.formats[2] = formatter.zero_formats[2] = "%d %b"
        formatter.offset_formats[2] = "%Y"
        ax.xaxis.set(major_locator=locator, major_formatter=formatter)
    return place, name


def _calendar(history: "History") -> tuple[CalendarPosterior, Times]:
    posterior, times = history.posterior, history.node_times
    if (
        not isinstance(posterior, CalendarPosterior)
        or times is None
        or not posterior.found.has_scale
    ):
        raise InputError(
            "This picture needs a tree in calendar time; give two or more different dates, and "
            "method='calendar'."
        )
    return posterior, times


def _is_outlier(posterior: CalendarPosterior) -> Flags:
    return np.isin(np.arange(posterior.graph.n_nodes), list(posterior.found.outliers))


def _labels(history: "History") -> np.ndarray:
    return history.network.labels[history.posterior.graph.node_ids]

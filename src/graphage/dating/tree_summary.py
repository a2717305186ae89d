"""A tree in calendar time, in words: the root's date, the pace, and what is at odds with it."""

from collections.abc import Mapping

import numpy as np

from graphage.dating.evidence import Evidence
from graphage.io.times import describe_time
from graphage.moments import is_calendar, wait_units
from graphage.network import counted
from graphage.posterior.calendar.chain import WRONG_DATE, WRONG_LENGTH
from graphage.posterior.calendar.phylogenies.clock_screen import NO_CLOCK
from graphage.posterior.calendar.posterior import CalendarPosterior

_MOST_NAMED = 10
_SURE_ROOT = 0.95
_NOISE = (
    "The branch lengths show no clock: they follow neither the dates nor each other. They were not "
    "used, so the dates are poorly known; check the tree's root, or give --clock-rate."
)


def answer(
    evidence: Evidence, posterior: CalendarPosterior, parameters: Mapping[str, float]
) -> list[str]:
    """What these users ask first."""
    lines = [*_root(evidence, posterior), *_pace(evidence, posterior, parameters)]
    lines += _contrary(evidence, posterior)
    lines += [*_outliers(evidence, posterior), *_unchecked(evidence, posterior)]
    return [*lines, *_infectors(evidence, posterior)]


def notes(evidence: Evidence, posterior: CalendarPosterior) -> list[str]:
    """What else the engine met."""
    run, lines = posterior.diagnostics, []
    if not posterior.found.has_scale:
        option = "--clock-rate" if posterior.lengths is not None else "--serial-interval"
        lines.append(f"A second date, or {option}, would give the other nodes times.")
    given, used = evidence.lengths, posterior.lengths
    if given is not None and used is None:
        lines.append("The branch lengths were not used.")
    if (chance := posterior.found.root_chance) < _SURE_ROOT:
        top = _name(evidence, posterior.graph.roots[0])
        lines.append(
            f"The root lies at or beside {top}, which stands for it, with probability "
            f"{chance:.0%}; the intervals allow for its other places."
        )
    elif given is not None and used is not None and not np.array_equal(used, given):
        lines.append("The best root lies along a branch; its nearer end stands for it.")
    n_sources = len(posterior.graph.roots) + evidence.network.n_nodes - evidence.graph.n_nodes
    if posterior.found.chance is not None and n_sources > 1:
        lines.append(f"The cases come from {n_sources:,} separate introductions.")
    if run.get("negative_waits"):
        lines.append("Some cases are dated before their infectors, so undated ones may be too.")
    if run.get("latest_dates_missing", 0) > 0.9:
        lines.append("The dates seem to stop before the cases do, so undated ones were put later.")
    if not run["converged"] and posterior.found.has_scale:
        lines.append("The sampler had not settled, so the intervals may be too narrow.")
    return lines


def _name(evidence: Evidence, node: int) -> str:
    return repr(str(evidence.network.labels[evidence.graph.node_ids[node]]))


def _when(evidence: Evidence, posterior: CalendarPosterior, node: int) -> str:
    """A node's time and any interval, to no more digits than the interval supports."""
    unit, times = evidence.network.time_unit, posterior.node_times[:, node]
    if not (width := times[2] - times[1]) > 0:
        return describe_time(times[0], unit)
    if is_calendar(unit):
        unit = "date" if width > 3 * 86_400 else unit
    else:
        # One end of an interval can lie vastly farther off than the other.
        step = min(width, 4 * np.diff(np.unique(times)).min(), 10 * np.abs(times[2]) or width)
        times = times.round(2 - int(np.floor(np.log10(step * 2))))
    time, low, high = (describe_time(each, unit) for each in times)
    return f"{time} (90% interval {low} to {high})"


def _root(evidence: Evidence, posterior: CalendarPosterior) -> list[str]:
    roots = posterior.graph.roots
    if np.isnan(times := posterior.node_times[0, roots]).all():
        return []
    first, is_outbreak = int(roots[np.nanargmin(times)]), posterior.found.chance is not None
    if len(roots) == 1 and evidence.network.n_nodes > evidence.graph.n_nodes and is_outbreak:
        subject = "The first of the linked cases"
    elif len(roots) == 1:
        subject = "The index case" if is_outbreak else "The root"
    else:
        subject = f"The earliest root of {len(roots):,} {'chains' if is_outbreak else 'trees'}"
    return [f"{subject}, {_name(evidence, first)}, dates to {_when(evidence, posterior, first)}."]


def _pace(
    evidence: Evidence, posterior: CalendarPosterior, parameters: Mapping[str, float]
) -> list[str]:
    def figure(value: float) -> str:
        return f"{value:,.0f}" if 1e3 <= value < 1e9 else f"{value:.3g}"

    def doubt(name: str) -> str:
        if f"{name}_low" not in parameters:
            return "as given"
        low, high = (figure(parameters[f"{name}_{end}"]) for end in ("low", "high"))
        return f"95% interval {low} to {high}"

    has_dates = is_calendar(evidence.network.time_unit)
    if (mean := parameters.get("serial_interval_mean")) is not None:
        return [
            f"The mean serial interval is {figure(mean)}{' days' * has_dates} "
            f"({doubt('serial_interval_mean')}), with a standard deviation of "
            f"{figure(parameters['serial_interval_sd'])}."
        ]
    if (rate := parameters.get("clock_rate")) is None:
        is_noise = posterior.lengths is not None and posterior.found.has_scale
        return [_NOISE] * is_noise
    per = "year" if has_dates else "unit of time"
    if evidence.settings.clock_rate is None and posterior.diagnostics["clock_z_score"] < NO_CLOCK:
        return [
            "The branch lengths show no clock: they do not clearly grow with the dates. The rate "
            f"per {per} is poorly known ({doubt('clock_rate')}), and so are the dates; "
            "--clock-rate gives a known rate."
        ]
    return [f"The clock rate is {figure(rate)} per {per} ({doubt('clock_rate')})."]


def _contrary(evidence: Evidence, posterior: CalendarPosterior) -> list[str]:
    run, (day, year) = posterior.diagnostics, wait_units(evidence.network.time_unit)
    if "contrary_rate" in run:
        found = f"the lengths and dates give a rate of about {run['contrary_rate'] * year:.2g}"
    elif "contrary_wait" in run:
        found = f"the known waits average {run['contrary_wait'] / day:.3g}"
    else:
        return []
    return [f"The data contradicts that: {found}. Check its unit, or leave it out."]


def _outliers(evidence: Evidence, posterior: CalendarPosterior) -> list[str]:
    if not (outliers := posterior.found.outliers):
        return []

    def told(node: int, what: str) -> str:
        if what == WRONG_DATE:
            time = _when(evidence, posterior, node).split(" (")[0]
            return f"{_name(evidence, node)} (its date; the tree suggests {time})"
        name = _name(evidence, node)
        return f"{name} (its branch length)" if what == WRONG_LENGTH else f"the wait for {name}"

    named = [told(node, what) for node, what in list(outliers.items())[:_MOST_NAMED]]
    if len(outliers) > _MOST_NAMED:
        named.append(f"and {len(outliers) - _MOST_NAMED:,} more")
    law = "clock" if posterior.found.chance is None else "serial interval"
    return [f"At odds with the {law}, and set aside: {', '.join(named)}."]


def _unchecked(evidence: Evidence, posterior: CalendarPosterior) -> list[str]:
    if not (nodes := posterior.found.unchecked):
        return []
    names = " and ".join(_name(evidence, node) for node in nodes)
    return [
        f"The rate rests on {names}, dated far from the other tips, which are too close together "
        "to show whether that is a slip. Check it."
    ]


def _infectors(evidence: Evidence, posterior: CalendarPosterior) -> list[str]:
    tree, chance = posterior.found.tree, posterior.found.chance
    if chance is None or tree.is_sure.all():
        return []
    cases = np.unique(tree.target[~tree.is_sure])
    named = [
        f"{_name(evidence, tree.source[link])} for {_name(evidence, tree.target[link])} "
        f"({min(chance[link], 0.99):.0%})"
        for link in posterior.likeliest.link[cases[:5]]
    ]
    more = f"; and {counted(len(cases) - 5, 'more case')}" * (len(cases) > 5)
    return [f"The likeliest infector is {'; '.join(named)}{more}."]

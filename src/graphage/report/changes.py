"""Change points, in pictures and words."""

from dataclasses import replace
from typing import TYPE_CHECKING

from graphage.moments import is_calendar
from graphage.report import fit
from graphage.report.page import Page, what_was_read
from graphage.report.plots import local as local_plots
from graphage.report.text import percent, quoted, time_writer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from graphage.fitting.changes.result import ChangePoints
    from graphage.fitting.result import Fit


def local(found: "ChangePoints", ax: "Axes", *, window: int | str | None = None) -> None:
    """Draw the estimates in windows, each regime's level and the changes between them."""
    local_plots.rates(_whole(found), found.segments, ax, window)


def offsets(found: "ChangePoints", ax: "Axes", *, window: int | str | None = None) -> None:
    """Draw the same for the offsets."""
    local_plots.offsets(_whole(found), found.segments, ax, window)


def _whole(found: "ChangePoints") -> "Fit":
    """The first regime's fit, stretched over all the edges so that its windows cover them."""
    return replace(found.segments[0], network=found.network)


PLOTS = {"local": local, "offsets": offsets, "degrees": fit.degrees, "check": fit.check}


def page(found: "ChangePoints", *, check: bool, window: int | str | None) -> Page:
    """When the rule changed, and how."""
    trust, pictures = fit.tested(found, check)
    caveat = f"If the model holds, the chance of any false alarm is {percent(found.level)}."
    if trust.tone == "bad" and found.changes:
        caveat = (
            "Drift and bursts also cause splits: trust the strongest changes, not their number."
        )
    headline, *finding = _finding(found)
    table = found.table.drop("^.*_(before|after)$").sort("strength", descending=True)
    return Page(
        subject="Changes in the rule of growth",
        headline=headline,
        finding=finding,
        trust=trust._replace(grounds=[*trust.grounds, caveat, *found.notes]),
        table=table if found.changes else None,
        table_title="Changes, strongest first",
        pictures=local_plots.pictures(_whole(found), found.segments, window) + pictures,
        read=what_was_read(found.network),
        settings={"level": found.level, "window": window, "seed": found.replay.seed},
    )


def _finding(found: "ChangePoints") -> list[str]:
    if not found.changes:
        return [f"No change in the rule of growth shows in these {found.network.n_edges:,} edges."]
    strongest = max(found.changes, key=lambda change: change.strength)
    unit = found.network.time_unit
    time = time_writer(found.network.times, unit)(strongest.time)  # type: ignore[arg-type]
    when = f"{'on' if is_calendar(unit) else 'at time'} {time}"
    how_often = f"{len(found.changes):,} times, most clearly" if found.changes[1:] else "once,"
    sentences = [
        f"The rule of growth changed {how_often} {when}.",
        f"That was at edge {strongest.position:,} of {found.network.n_edges:,}.",
    ]
    meanings = found.segments[0].meanings
    sentences += [
        f"{name} ({meanings[name]}) went from {strongest.before[name]:.3g} to "
        f"{strongest.after[name]:.3g}."
        for name in strongest.changed[:2]
    ]
    for label, before, after in strongest.senders[:1]:
        sentences.append(
            f"The sender whose share moved most was {quoted(label)}, from {before:.1%} of the "
            f"edges to {after:.1%}."
        )
    return sentences

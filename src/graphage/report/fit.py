"""A fitted model, in pictures and words."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from graphage.errors import InputError
from graphage.fitting.directed.result import DirectedFit
from graphage.fitting.tails.tail import tail
from graphage.report import general, goodness
from graphage.report.page import Page, Picture, Trust, what_was_read
from graphage.report.plots import local as local_plots
from graphage.report.plots.style import BLUE, GREY, PALE, SERIES, label_axes, legend
from graphage.report.tail import HILL_CAPTION, hill_curves
from graphage.report.text import figure, listed, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from graphage.fitting.changes.result import ChangePoints
    from graphage.fitting.result import Fit

_ANGLE_BINS = 18


def degrees(result: "Fit | ChangePoints", ax: "Axes") -> None:
    """Draw the degree frequencies in their simulated envelope."""
    goodness.degrees(result.goodness_of_fit(), ax)


def check(result: "Fit | ChangePoints", ax: "Axes") -> None:
    """Draw the statistics of the test of the model."""
    goodness.check(result.goodness_of_fit(), ax)


def local(fit: "Fit", ax: "Axes", *, window: int | str | None = None) -> None:
    """Draw the estimates in windows along the history."""
    local_plots.rates(fit, [fit], ax, window)


def offsets(fit: "Fit", ax: "Axes", *, window: int | str | None = None) -> None:
    """Draw the directed model's offsets in windows along the history."""
    local_plots.offsets(fit, [fit], ax, window)


def hill(fit: "Fit", ax: "Axes") -> None:
    """Draw the Hill plot of the degrees, with the indices that a directed fit implies."""
    hill_curves(fit.tails if isinstance(fit, DirectedFit) else [tail(fit.network)], ax)
    exponents = [fit.derived.get(name, math.nan) for name in ("iota_in", "iota_out")]
    for exponent, colour in zip(exponents, SERIES, strict=False):
        if math.isfinite(exponent):
            ax.axhline(exponent - 1, color=colour, lw=1, ls="--")
    if np.isfinite(exponents).any():
        ax.plot([], [], color=GREY, lw=1, ls="--", label="the model's")
    legend(ax, 2)


def angles(fit: "Fit", ax: "Axes") -> None:
    """Draw the angles of the nodes with the largest degrees, and the model's angular density."""
    if not isinstance(fit, DirectedFit):
        raise InputError("Only the directed model has an angular density; fit model='directed'.")
    grid = np.linspace(0, math.pi / 2, 202)[1:-1]
    density, observed = fit.model.limit_law.angular_density(grid), fit.angles
    name = f"the {len(observed):,} largest nodes"
    heights = ax.hist(
        observed,
        _ANGLE_BINS,
        range=(0, math.pi / 2),
        density=True,
        color=PALE,
        ec="white",
        label=name,
    )[0]
    ax.plot(grid, density, color=BLUE, lw=1.8, label="the model's limit")
    # The density may be infinite at either end.
    ax.set(xlim=(0, math.pi / 2), ylim=(0, 1.15 * max(np.max(heights), density[6:-6].max())))
    ax.set_xticks([0, math.pi / 4, math.pi / 2], ["0\nreceives", "π/4", "π/2\nsends"])
    label_axes(ax, "angle between in-degree and out-degree", "density")
    legend(ax)


PLOTS = {
    "degrees": degrees,
    "check": check,
    "local": local,
    "offsets": offsets,
    "hill": hill,
    "angles": angles,
}


def tested(result: "Fit | ChangePoints", check: bool) -> tuple[Trust, list[Picture]]:
    """The verdict on the model and its pictures, or why there are none."""
    untested = Trust("caution", "The model was not tested.", ["The errors assume that it holds."])
    if not check:
        return untested, []
    try:
        test = result.goodness_of_fit()
    except InputError as reason:
        return untested._replace(grounds=[str(reason), *untested.grounds]), []
    return goodness.trust(test), goodness.pictures(test)


def page(fit: "Fit", *, check: bool, window: int | str | None) -> Page:
    """What rule grew the network, and whether that rule can have grown it."""
    trust, pictures = tested(fit, check)
    if fit.method == "history" or window is not None:
        pictures += local_plots.pictures(fit, [fit], window)
    if isinstance(fit, DirectedFit):
        caption = (
            "Whether the largest nodes mostly receive, mostly send or do both. The model's curve "
            "is its limit for very large networks."
        )
        pictures.append(Picture("Hill plot", HILL_CAPTION, partial(hill, fit)))
        pictures.append(Picture("Angular density", caption, partial(angles, fit)))
    headline, *finding = _directed_rule(fit) if isinstance(fit, DirectedFit) else _kernel(fit)
    if check and (better := fit.what_does_fit()):
        finding += [line.strip() for line in better]
        pictures += general.pictures(fit)
    notes = fit.to_dict(check=False)["notes"][len(fit.network.notes) :]
    return Page(
        subject=f"Fit of the {fit.model_name} model",
        headline=headline,
        finding=finding,
        trust=trust._replace(grounds=[*trust.grounds, *notes]),
        table=fit.table.rename({"low": "95% from", "high": "to"}),
        table_title="Estimates",
        pictures=pictures,
        read=what_was_read(fit.network),
        settings={
            "model": fit.model_name,
            "method": fit.method,
            "window": window,
            "seed": fit.seed,
        },
    )


def _kernel(fit: "Fit") -> list[str]:
    gamma, (_, low, high) = fit.parameters["gamma"], fit.spread("gamma")
    if math.isnan(low):
        sentences = ["This network does not settle how a node's degree draws new edges."]
    else:
        if low > 0:
            headline = "New edges favour nodes that already have many."
        elif high < 0:
            headline = "New edges avoid nodes that already have many."
        else:
            headline = "New edges show no clear preference for nodes that already have many."
        sentences = [
            headline,
            f"A node's pull is its degree to the power gamma = {figure(gamma)} (95% interval "
            f"{figure(low)} to {figure(high)}), so twice the edges give {figure(2**gamma)} times "
            "the pull.",
        ]
    if fit.parameters.get("m", 1) > 1:
        sentences.append(f"A new node brought {figure(fit.parameters['m'])} edges on average.")
    elif not math.isnan(share := fit.parameters.get("b", math.nan)):
        sentences.append(f"Of the edges, {percent(share)} brought a new node.")
    return sentences


def _directed_rule(fit: "Fit") -> list[str]:
    kinds = {
        "beta": "joined two nodes that were already there",
        "alpha": "came from a new node",
        "gamma": "went to a new node",
        "xi": "joined two new nodes",
        "rho": "were a new node's loop",
    }
    shares = {
        text: fit.parameters[name] for name, text in kinds.items() if fit.parameters[name] > 0
    }
    if not shares:
        return ["The model's parameters could not be estimated for this network."]
    ranked = sorted(shares, key=lambda text: -shares[text])
    parts = [f"{percent(shares[text])} {text}" for text in ranked]
    sentences = [f"Of the edges, {parts[0]}."]
    if parts[1:]:
        sentences.append(f"Another {listed(parts[1:])}.")
    for name, side, verb in ("delta_in", "in", "receive"), ("delta_out", "out", "send"):
        if 0 < (offset := fit.parameters[name]) < math.inf:
            sentences.append(
                f"A node of {side}-degree 10 is {figure((10 + offset) / (1 + offset))} times as "
                f"likely to {verb} the next edge as one of {side}-degree 1."
            )
    return sentences

"""A fit of the general model, in pictures and words."""

from functools import partial
from typing import TYPE_CHECKING

from graphage.fitting.general import words
from graphage.report.page import Page, Picture, Trust, what_was_read
from graphage.report.plots.general import fitness, gains, kernel

if TYPE_CHECKING:
    from graphage.fitting.general_fit import GeneralFit
    from graphage.fitting.result import Fit

PLOTS = {"gains": gains, "kernel": kernel, "fitness": fitness}


def pictures(fit: "Fit") -> list[Picture]:
    """The mechanisms, the kernel and, if nodes differ in fitness, the fittest."""
    shown = [
        Picture(
            "Mechanisms",
            "What each mechanism adds to the others in predicting later edges, with its 95% "
            "interval. Grey ones add too little to be named.",
            partial(gains, fit),
        ),
        Picture(
            "The pull of degree",
            "How a node's pull grows with its degree when nothing is assumed of the shape, with "
            "its 95% band. A straight line is a power.",
            partial(kernel, fit),
        ),
    ]
    if "fitness" in fit.findings.estimates:
        caption = "The nodes that gained most beyond what the other mechanisms explain."
        shown.append(Picture("The fittest nodes", caption, partial(fitness, fit)))
    return shown


def page(fit: "GeneralFit", *, check: bool, window: int | str | None) -> Page:
    """Which mechanisms grew the network, and how well they predict its later edges."""
    grounds = [*words.comparison_lines(fit.findings), *fit.notes]
    if not check:
        trust = Trust("caution", "The model was not tested.", grounds)
    elif fit.model_fits:
        trust = Trust("good", "The model passed its check.", [fit.verdict(), *grounds])
    else:
        trust = Trust("caution", "No one rule fits the whole history.", [fit.verdict(), *grounds])
    return Page(
        subject="Fit of the general model",
        headline=words.headline(fit.findings),
        finding=words.mechanism_lines(fit.findings),
        trust=trust,
        table=fit.table.rename({"low": "95% from", "high": "to"}),
        table_title="Estimates",
        pictures=pictures(fit),
        read=what_was_read(fit.network),
        settings={"model": fit.model_name, "method": fit.method, "seed": fit.seed},
    )

"""Estimates against the truth, for a network whose dates were hidden."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from graphage.errors import require_choice
from graphage.network import counted
from graphage.report.page import Page, Picture, Trust, what_was_read
from graphage.report.plots.style import BLUE, GREY, PALE, RED, label_axes, legend, plain_numbers
from graphage.report.text import percent

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from graphage.dating.evaluation.result import Evaluation

_MOST_POINTS = 2500
_N_BINS = 20


def order(evaluation: "Evaluation", ax: "Axes", *, method: str | None = None) -> None:
    """Draw the estimated rank of each hidden edge against its true rank."""
    method = next(iter(evaluation.histories)) if method is None else method
    require_choice("method", method, evaluation.histories)
    hidden, label = evaluation.hidden, f"hidden {evaluation.subject}"
    truth, estimate = evaluation.true_rank[hidden], evaluation.estimates[method][hidden]
    # The edges were shuffled for the methods, so the first are a random sample.
    count = min(len(truth), _MOST_POINTS)
    look = {"ms": np.clip(70 / count**0.5, 2.2, 5), "alpha": 0.4 if count > 200 else 0.8, "mew": 0}
    ax.plot(truth[:count], estimate[:count], "o", color=BLUE, label=label, **look)
    last = int(np.isfinite(evaluation.estimates[method]).sum()) - 1
    ax.plot([0, last], [0, last], color=GREY, lw=1, ls="--", label="perfect")
    if len(truth) >= 10 * _N_BINS:
        bins = (truth * _N_BINS / (last + 1)).astype(np.int64)
        sizes = np.bincount(bins)
        x, y = (
            np.bincount(bins, ranks)[sizes > 0] / sizes[sizes > 0] for ranks in (truth, estimate)
        )
        ax.plot(x, y, color=RED, lw=1.8, label="average")
    label_axes(ax, "true rank", f"rank estimated by {method}")
    plain_numbers(ax.xaxis, ax.yaxis)
    legend(ax)


def scores(evaluation: "Evaluation", ax: "Axes") -> None:
    """Draw each method's correlation with the true order, best first, and what it had promised."""
    table = _best_first(evaluation)
    rows, reached = np.arange(len(table)), table["correlation"].to_numpy()
    colours = [BLUE] + [PALE] * (len(table) - 1)
    ax.barh(rows, reached, 0.62, color=colours, label="reached")
    if (promised := table["expected_correlation"]).is_not_null().any():
        ax.plot(promised.to_numpy(), rows, "D", color=RED, mec="white", label="promised")
    for row, value in enumerate(reached):
        end = max(value, promised[row] or 0, 0)
        ax.text(end + 0.03, row, f"{value:.2f}", va="center", size="small")
    ax.set_yticks(rows, table["method"].to_list())
    ax.tick_params("y", length=0)
    ax.locator_params("x", steps=[1, 5, 10])
    ax.set(xlim=(min(0, 1.1 * reached.min()), 1.2), ylim=(max(len(table), 3) - 0.4, -0.6))
    label_axes(ax, "correlation with the true order")
    legend(ax)


PLOTS = {"order": order, "scores": scores}


def page(evaluation: "Evaluation", **_: object) -> Page:
    """How much of the order was recovered, and whether the error bars were honest."""
    table = _best_first(evaluation)
    best = table.row(0, named=True)
    n_hidden, n_shown = int(evaluation.hidden.sum()), evaluation.n_shown
    sampled = f" A sample of {_MOST_POINTS:,} is drawn." * (n_hidden > _MOST_POINTS)
    return Page(
        subject="Test on hidden dates",
        headline=f"Method {best['method']} {'did best, with' if len(table) > 1 else 'reached'} a "
        f"correlation of {best['correlation']:.2f} with the true order.",
        finding=[
            *_margins(table),
            f"The dates of {counted(n_hidden, evaluation.subject)} were hidden, and "
            f"{f'{n_shown:,}' if n_shown else 'none'} left in view.",
            f"Method {best['method']} put {percent(best['pairwise_accuracy'])} of their pairs in "
            "the right order; guessing gets 50%.",
        ],
        trust=_trust(evaluation),
        table=table.with_columns(column.round(3) for column in table if column.dtype.is_float()),
        table_title=f"Scores on the hidden {evaluation.subject}s, best first",
        pictures=[
            Picture(
                "Estimated against true order",
                f"Where the network says little, estimates stay near the middle.{sampled}",
                partial(order, evaluation, method=best["method"]),
            ),
            Picture(
                "The methods",
                "A method that claims certainty also says what correlation to expect.",
                partial(scores, evaluation),
            ),
        ],
        read=what_was_read(evaluation.history.network),
        settings={"known": evaluation.known, "seed": evaluation.seed},
    )


def _best_first(evaluation: "Evaluation") -> "pl.DataFrame":
    return evaluation.scores.sort("correlation", descending=True, maintain_order=True)


def _margins(table: "pl.DataFrame") -> list[str]:
    """How far the best is ahead of the next other engine, and how the default did."""
    best, *others = table.rows(named=True)
    sentences = []
    for rival in [row for row in others if row["ran"] != best["ran"]][:1]:
        margin = best["correlation"] - rival["correlation"]
        lead = f"{margin:.2f} ahead of" if margin >= 0.005 else "level with"
        sentences.append(f"That is {lead} {rival['method']}.")
    for row in others:
        if row["method"] == "auto":
            score = f"{row['correlation']:.2f}"
            sentences.append(f"The default, auto, ran {row['ran']} and reached {score}.")
    return sentences


def _trust(evaluation: "Evaluation") -> Trust:
    first, doubt = evaluation.scores.row(0, named=True), evaluation.history.no_certainty
    if not evaluation.has_order:
        return Trust("bad", "The hidden dates are all the same, so there was no order to recover.")
    if first["coverage"] is None:
        return Trust("caution", evaluation.on_intervals(), [doubt] if doubt else [])
    promised = first["expected_correlation"]
    return Trust(
        "good" if first["coverage"] >= 0.8 else "bad",
        evaluation.on_intervals(),
        [] if promised is None else [f"The method had promised a correlation of {promised:.2f}."],
    )

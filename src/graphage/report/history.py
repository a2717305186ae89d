"""A history, in pictures and words."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from graphage.network import counted
from graphage.report import goodness, history_plots
from graphage.report.network_plot import network
from graphage.report.page import Page, Picture, Trust, what_was_read
from graphage.report.replay import replay
from graphage.report.text import figure, listed, percent, shorten

if TYPE_CHECKING:
    from graphage.dating.history import History

PLOTS: dict[str, Callable[..., None]] = {
    "network": network,
    "ranks": history_plots.ranks,
    "oldest": history_plots.oldest,
    "roots": history_plots.roots,
    "dates": history_plots.dates,
    "check": history_plots.check,
}


def page(history: "History", **_: object) -> Page:
    """What came first, how sure that is, and the growth replayed."""
    headline, *finding = _finding(history)
    diagnostics = {
        name.replace("_", " "): value
        for name, value in history.diagnostics.items()
        if np.isscalar(value)
    }
    return Page(
        subject="History of a network",
        headline=headline,
        finding=finding,
        trust=_trust(history),
        table=history.oldest(5),
        table_title="Oldest nodes",
        pictures=_pictures(history),
        replay=partial(replay, history),
        read=what_was_read(history.network),
        settings={"method": history.method, "gamma": history.gamma, "seed": history.seed}
        | diagnostics,
    )


def _finding(history: "History") -> list[str]:
    labels, chance = history.network.labels, history.root_probability
    known = labels[history.posterior.graph.node_ids[history.posterior.graph.roots]]
    oldest = history.oldest(4).drop_nulls("rank")["node"].to_list()
    if len(known) == 1 and history.posterior.graph.n_components == 1:
        root = shorten(known[0])
        later = [name for name in map(shorten, oldest) if name != root][:3]
        sentences = [f"The network grew from its known root, {root}."]
        sentences += [f"Next in the estimated order: {listed(later)}."] if later else []
    elif chance is None:
        sentences = [f"Oldest in the estimated order: {listed(map(shorten, oldest[:3]))}."]
    else:
        best, *others = history_plots.likeliest_roots(chance, 3)
        name, odds = shorten(labels[best]), percent(chance[best])
        if others and chance[best] - chance[others[0]] < 1e-9:
            sentences = ["No single node stands out as the first."]
            others.insert(0, best)
        elif chance[best] > 0.5:
            sentences = [f"The network probably began at {name} (chance {odds})."]
        else:
            sentences = [f"The likeliest first node is {name}, with a chance of {odds}."]
        if others:
            rivals = listed(f"{shorten(labels[node])} ({percent(chance[node])})" for node in others)
            sentences.append(f"{'Among the likeliest' if best in others else 'Next'}: {rivals}.")
            if (count := len(history.root_set(0.95))) > 1:
                sentences.append(
                    f"It takes {count:,} nodes to hold the first with 95% probability."
                )
    if history.time is not None:
        sentences.append("The known dates put the estimated order on the calendar.")
    return sentences


def _trust(history: "History") -> Trust:
    grounds = [] if history.check is None else history.check.summary().splitlines()
    grounds += [*history.notes, *history.posterior.notes]
    correlation, low, high = history.expected_correlation, history.rank_low, history.rank_high
    if correlation is None or low is None or high is None:
        verdict = "Read the order as a rough guide: no certainty is claimed."
        tone = "bad" if history.model_fits is False else "caution"
        return Trust(tone, verdict, [str(history.no_certainty), *grounds])  # type: ignore[arg-type]
    width = float(np.median(high - low))
    grounds.insert(
        0,
        f"A typical edge's 90% interval spans {figure(width)} of the "
        f"{counted(history.network.n_edges, 'rank')}.",
    )
    verdict = f"Expect a correlation of {correlation:.2f} with the true order"
    if history.diagnostics.get("converged") is False:
        return Trust("caution", f"{verdict}, but the sampler had not settled.", grounds)
    if history.posterior.tested_on_dates:
        return Trust("good", f"{verdict}, as tested on known dates.", grounds)
    if history.check is None:
        return Trust("caution", f"{verdict}, if the model holds; it was not checked.", grounds)
    return Trust("good" if correlation >= 0.5 else "caution", f"{verdict}.", grounds)


def _pictures(history: "History") -> list[Picture]:
    chance, certain = history.root_probability, history.no_certainty is None
    sampled = " Of the edges, an even sample is drawn." * (
        history.network.n_edges > history_plots.MOST_BARS
    )
    captions = {
        "roots": (
            chance is not None and chance.max() < 1 - 1e-9,
            "Where did it begin?",
            "Each node's probability of being the oldest of all.",
        ),
        "oldest": (True, "The oldest nodes", "A node is as old as its first edge."),
        "dates": (
            history.time is not None,
            "When did each edge appear?",
            f"Estimated times, from the oldest edge to the newest.{sampled}",
        ),
        "ranks": (
            certain,
            "How sure is the order?",
            f"The shorter an edge's bar, the better its place in the order is known.{sampled}",
        ),
    }
    shown = [
        Picture(title, caption, partial(PLOTS[kind], history))
        for kind, (wanted, title, caption) in captions.items()
        if wanted
    ]
    return shown + ([] if history.check is None else goodness.pictures(history.check))

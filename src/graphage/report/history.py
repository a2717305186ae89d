"""A history, in pictures and words."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from graphage.dating import summary
from graphage.dating.certainty import Basis
from graphage.network import counted
from graphage.report import goodness
from graphage.report.page import Page, Picture, Tone, Trust
from graphage.report.plots import history as history_plots
from graphage.report.plots import trees
from graphage.report.plots.network import network
from graphage.report.plots.sketch import standing_out
from graphage.report.replay import replay
from graphage.report.text import listed, percent, quoted, shorten_apart, time_writer

if TYPE_CHECKING:
    from graphage.dating.history import History

_HEIGHTS = {"time_tree": 5.6, "transmission": 5.6}  # inches, for a row of text at each tip

PLOTS: dict[str, Callable[..., None]] = {
    "network": network,
    "ranks": history_plots.ranks,
    "oldest": history_plots.oldest,
    "roots": history_plots.roots,
    "dates": history_plots.dates,
    "check": history_plots.check,
    "time_tree": trees.time_tree,
    "root_to_tip": trees.root_to_tip,
    "transmission": trees.transmission,
    "epidemic_curve": trees.epidemic_curve,
}


def page(history: "History", **_: object) -> Page:
    """What came first, how sure that is, and the growth replayed."""
    headline, *finding = _beginning(history)
    trust = _trust(history)
    advice = summary.advice(history.evidence, history.dating)
    said = [headline, *finding]
    grounds = [line for line in (*trust.grounds, *advice) if line not in said]
    diagnostics = {
        name.replace("_", " "): value
        for name, value in history.diagnostics.items()
        if np.isscalar(value) and not (history.no_certainty and "error" in name)
    }
    return Page(
        subject="History of a network",
        headline=headline,
        finding=[*finding, *_span(history)],
        trust=trust._replace(grounds=grounds),
        table=history.oldest(5),
        table_title="Oldest nodes",
        pictures=_pictures(history),
        replay=partial(replay, history),
        read=[line for line in history.summary().splitlines() if line not in said + grounds],
        settings={"method": history.method, **history.parameters, "seed": history.seed}
        | diagnostics,
    )


def _beginning(history: "History") -> list[str]:
    """The headline and what follows it. An order that may be chance names no node in large type."""
    graph, chance = history.posterior.graph, history.root_probability
    if answer := history.dating.answer:  # it begins with the root's date
        roots = "That it is the root" if len(graph.roots) == 1 else "Which nodes are roots"
        return [answer[0], f"{roots} was {_source_of_roots(history)}.", *answer[1:]]
    oldest = graph.node_ids[standing_out(history.node_ranks.mean, 4)].tolist()
    doubt = _doubt(history)
    if len(graph.roots) == graph.n_components and not (history.root_is_guessed and doubt):
        headline, *finding = _roots(history)
        later = [node for node in oldest if node not in graph.node_ids[graph.roots]][:3]
        if doubt:
            finding.append(doubt)
        elif later and len(graph.roots) == 1:
            finding.append(f"Next in the estimated order: {listed(_names(history, later))}.")
        return [headline, *finding]
    if doubt or chance is None:
        first = "No node stands out as the oldest."
        if oldest:
            first = f"The estimated order begins with {listed(_names(history, oldest[:3]))}."
        return [doubt, first] if doubt else [first, *_date(history, history.first_nodes(1)[0])]
    likeliest = history_plots.likeliest_roots(chance, 3).tolist()
    names = dict(zip(likeliest, _names(history, likeliest), strict=True))
    best, *others = likeliest
    name, odds, lead = names[best], percent(chance[best]), "Next"
    if others and chance[best] - chance[others[0]] < 1e-9:
        sentences, lead = ["No single node stands out as the first."], "Among the likeliest"
        others.insert(0, best)
    elif not others:
        sentences = [f"The network began at {name}."]
    elif chance[best] > 0.5:
        sentences = [f"The network probably began at {name} (chance {odds})."]
    else:
        sentences = [f"The likeliest first node is {name}, with a chance of {odds}."]
    sentences += [] if best in others else _date(history, best)
    if others:
        rivals = (f"{names[node]} ({percent(chance[node])})" for node in others)
        sentences.append(f"{lead}: {listed(rivals)}.")
        if (count := len(history.root_set(0.95))) > 3:
            sentences.append(f"A list of {count:,} nodes holds the first with 95% probability.")
    return sentences


def _doubt(history: "History") -> str:
    """Say so if the order may be worthless."""
    certainty, dates = history.certainty, history.evidence.dates
    if dates is not None and not dates.n_undated:
        return ""
    order = "estimated order" if dates is None else "order of the undated edges"
    if not certainty.has_error_bars:
        return f"Nothing here shows that the {order} is better than a guess."
    return certainty.warning


def _roots(history: "History") -> list[str]:
    """Name the roots, say where they came from, and date the oldest."""
    graph, source = history.posterior.graph, _source_of_roots(history)
    ages = history.node_ranks.mean if history.node_times is None else history.node_times.time
    root = graph.node_ids[graph.roots[np.argsort(ages[graph.roots])[0]]]
    (name,) = _names(history, [root])
    grew = "seems to have grown" if history.root_is_guessed else "grew"
    if len(graph.roots) == 1:
        origin = f"That root was {source}."
        return [f"The network {grew} from its root, {name}.", origin, *_date(history, root)]
    return [
        f"The network {grew} from {len(graph.roots):,} separate roots.",
        f"They were {source}. The oldest seems to be {name}.",
        *_date(history, root),
    ]


def _source_of_roots(history: "History") -> str:
    if history.root_is_guessed:
        return "estimated, not given"
    if history.evidence.has_roots_by_direction:
        return "taken from the edges' direction, not estimated"
    return "given, not estimated"


def _names(history: "History", nodes: list[int]) -> list[str]:
    return list(map(quoted, shorten_apart(history.network.labels[nodes].tolist(), 34)))


def _date(history: "History", node: int) -> list[str]:
    """A node's own date, which can be well before that of its first edge."""
    if history.node_times is None:
        return []
    times = np.array([history.by_label(each)[node] for each in history.node_times])
    if not np.isfinite(times[0]):
        return []
    time, low, high = map(time_writer(history.node_times.time, history.network.time_unit), times)
    bounds = history.network.node_bounds()
    if bounds is not None and bounds[node, 0] == bounds[node, 1]:
        return [f"It dates from {time}."]
    if history.no_certainty or low == high or np.isnan(times).any():
        return [f"It dates from about {time}."]
    if np.isinf(times[1]):
        return [f"It dates from about {time}, and could be any amount older."]
    return [f"It dates from about {time} (90% interval {low} to {high})."]


def _span(history: "History") -> list[str]:
    times = np.zeros(0) if history.edge_times is None else history.edge_times.time
    times = times[np.isfinite(times)]
    if not len(times) or not np.ptp(times) > 0:
        return []
    last = time_writer(times, history.network.time_unit)(times.max())
    return [f"The newest edge dates from about {last}."]


def _trust(history: "History") -> Trust:
    dates, certainty = history.evidence.dates, history.certainty
    grounds = [certainty.reason] * bool(certainty.reason) + summary.grounds(
        history.evidence, history.dating
    )
    low, high = history.rank_low, history.rank_high
    if dates is not None and not dates.n_undated:
        return Trust(
            "good", "Every edge has a date, so only equal dates were put in order.", grounds
        )
    if low is None or high is None:
        tone: Tone = "bad" if history.model_fits is False else "caution"
        verdict = "Read the order as a rough guide: no certainty is claimed."
        return Trust(tone, verdict, grounds)
    width, edge = high - low, "edge"
    if dates is not None and not dates.is_dated.all():
        width, edge = width[~dates.is_dated], "undated edge"
    ranks = counted(history.network.n_edges, "rank")
    grounds.insert(
        bool(certainty.reason),
        f"A typical {edge}'s 90% interval spans {np.median(width):,.0f} of the {ranks}.",
    )
    if certainty.correlation_range is not None:
        least, most = certainty.correlation_range
        verdict = f"Expect a correlation between {least:.2f} and {most:.2f} with the true order."
        grounds.insert(bool(certainty.reason), certainty.grounds_of_range)
        return Trust("good" if least >= 0.5 else "caution", verdict, grounds)
    if (correlation := history.expected_correlation) is None:
        return Trust("caution", "There are error bars, but no estimate of the accuracy.", grounds)
    verdict = f"Expect a correlation of {correlation:.2f} with the true order"
    if history.diagnostics.get("converged") is False:
        return Trust("caution", f"{verdict}, but the sampler had not settled.", grounds)
    tone = "good" if correlation >= 0.5 else "caution"
    if certainty.basis is Basis.HELD_OUT_DATES:
        return Trust(tone, f"{verdict}, as tested on known dates.", grounds)
    if certainty.basis is Basis.ASSUMPTION:
        return Trust("caution", f"{verdict}, if the model holds.", grounds)
    return Trust(tone, f"{verdict}.", grounds)


def _pictures(history: "History") -> list[Picture]:
    chance, certain = history.root_probability, history.no_certainty is None
    sampled = " Of the edges, an even sample is drawn." * (
        history.network.n_edges > history_plots.MOST_BARS
    )
    some = " Only some lines of descent are drawn." * (history.network.n_nodes > trees.MOST_NODES)
    is_timed = history.method == "calendar" and bool(history.dating.answer)
    is_outbreak = "serial_interval_mean" in history.parameters
    captions = {
        "time_tree": (
            is_timed and certain and not is_outbreak,
            "The tree in time",
            f"Each node stands at its date.{some}",
        ),
        "root_to_tip": (
            is_timed and "clock_z_score" in history.diagnostics,
            "Does the clock hold?",
            "If it does, the points scatter about the line.",
        ),
        "transmission": (is_outbreak, "Who infected whom", f"Each case stands at its date.{some}"),
        "epidemic_curve": (
            is_outbreak,
            "The epidemic curve",
            "Each undated case is spread over the dates that it may have.",
        ),
        "roots": (
            chance is not None and chance.max() < 1 - 1e-9,
            "Where did it begin?",
            "Each node's probability of being the oldest of all.",
        ),
        "oldest": (not is_timed, "The oldest nodes", "A node is as old as its first edge."),
        "dates": (
            history.time is not None,
            "When did each edge appear?",
            f"Estimated times, from the oldest edge to the newest.{sampled}",
        ),
        "ranks": (
            certain and not is_timed,
            "How sure is the order?",
            f"The shorter an edge's bar, the better its place in the order is known.{sampled}",
        ),
    }
    shown = [
        Picture(title, caption, partial(PLOTS[kind], history), (3.9, _HEIGHTS.get(kind, 3.1)))
        for kind, (wanted, title, caption) in captions.items()
        if wanted
    ]
    return shown + ([] if history.check is None else goodness.pictures(history.check))

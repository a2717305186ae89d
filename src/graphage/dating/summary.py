"""A history in words."""

import math
from typing import TYPE_CHECKING

import numpy as np

from graphage.network import counted

if TYPE_CHECKING:
    from graphage.dating.history import History

REJECTED = (
    "The model does not fit this network, so there are no error bars or probabilities. A few "
    "known dates, a root or a direction would help; check=False (--no-check) gives the model's "
    "own figures."
)

GUESSED_ROOT = (
    "The root was chosen as the best fit, with no probability behind it, so there is no root set; "
    "oldest() lists the nodes near it."
)

_METHODS = {
    "exact": "the exact posterior of a tree",
    "mcmc": "the swap chain",
    "collapsed": "the birth chain",
    "smc": "sequential Monte Carlo",
    "acyclic": "averaging over orders of the nodes",
    "ageing": "a model of ageing",
    "learned": "learning from the known dates",
    "onion": "onion layers",
    "degree": "degrees",
}


def headline(history: "History") -> str:
    """One line, for a repr."""
    parts = [counted(history.network.n_edges, "edge"), history.method]
    if history.gamma is not None:
        parts.append(f"gamma {history.gamma:.2f}")
    if history.model_fits is False:
        parts.append("model rejected")
    if history.expected_correlation is not None:
        parts.append(f"expected correlation {history.expected_correlation:.2f}")
    return f"<History: {', '.join(parts)}>"


def describe(history: "History") -> str:
    """What was dated and how, what the model check found, and what accuracy to expect."""
    network, graph = history.network, history.posterior.graph
    size = f"{counted(network.n_edges, 'edge')} between {counted(graph.n_nodes, 'node')}"
    if graph.n_components > 1:
        size += f" in {graph.n_components:,} components"
    lines = [*network.notes, f"Dated {size} by {_METHODS[history.method]} ({history.method})."]
    if network.n_nodes > graph.n_nodes:
        unused = counted(network.n_nodes - graph.n_nodes, "node")
        lines.append(f"Without edges, and so without a date: {unused}.")
    if history.kernel is not None:
        lines.append(_parameters(history))
    lines += [*_known_dates(history), *history.notes, *history.posterior.notes]
    if history.check is not None:
        lines.append(history.check.summary())
    if history.no_certainty:
        lines.append(history.no_certainty)
    elif history.expected_correlation is not None:
        partly = history.dated is not None and history.dated.timeline.dates.n_undated
        unchecked = history.check is None and not history.posterior.tested_on_dates
        lines.append(
            f"Expected correlation with the true order{' of the undated edges' if partly else ''}: "
            f"{history.expected_correlation:.2f}"
            + (", if the model holds (it was not checked)." if unchecked else ".")
        )
    return "\n".join(lines)


def _known_dates(history: "History") -> list[str]:
    if history.dated is None:
        return []
    from graphage.io.times import describe_time

    dates = history.dated.timeline.dates
    known = np.r_[dates.edges[dates.rows], dates.nodes[~np.isnan(dates.nodes)]]
    first, last = (
        describe_time(end, history.network.time_unit) for end in (known.min(), known.max())
    )
    span = f"from {first} to {last}" if first != last else f"at {first}"
    if not dates.n_undated:
        done = "only equal dates were put in order" if dates.have_ties else "the ranks follow them"
        return [
            f"Every edge already has a date, {span}, so {done}. To see how well they can be "
            "recovered, use evaluate; to leave them out, ignore_times (--ignore-times)."
        ]
    counts = [counted(dates.count, "edge")] * bool(dates.count)
    counts += [counted(len(known) - dates.count, "node")] * (len(known) > dates.count)
    lines = [f"Dates are known for {' and '.join(counts)}, {span}."]
    if known.min() == known.max():
        lines.append("One date gives no time scale, so the other edges get ranks but no times.")
    return lines


def _parameters(history: "History") -> str:
    assert history.kernel is not None
    gamma, error, source = history.kernel
    if source != "given" and history.kernel.at_bound:
        source += ", at the end of the range searched"
    elif source != "given" and math.isnan(error):
        source = "the network says nothing about it"
    value = f"{gamma:.3g}" + (f" +/- {error:.2g}" if error > 0 else "")
    return (
        f"Attachment goes as degree to the power gamma = {value} ({source}); "
        f"a share b = {history.b:.3g} of edges brought a new node."
    )


def oldest_nodes(history: "History", count: int) -> list[str]:
    """A line naming the nodes that probably came first; none if ``count`` is 0."""
    if not count:
        return []
    nodes = history.first_nodes(count)
    return [f"Oldest nodes: {', '.join(map(str, history.network.labels[nodes]))}."]

"""A dating in words: the answer, one verdict on it, and what would help next."""

import numpy as np

from graphage.dating.certainty import Basis, Certainty
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.timeline import Timeline
from graphage.dating.evidence import Evidence
from graphage.dating.methods import METHODS
from graphage.dating.result import Dating
from graphage.dating.roots import describe_roots
from graphage.network import Network, counted


def describe(evidence: Evidence, dating: Dating) -> str:
    """What was dated and how, what accuracy to expect, and the grounds."""
    network, graph, dates = evidence.network, evidence.graph, evidence.dates
    size = f"{counted(network.n_edges, 'edge')} between {counted(graph.n_nodes, 'node')}"
    if graph.n_components > 1:
        size += f" in {graph.n_components:,} components"
    lines = [
        *dating.answer,
        f"Dated {size} by {METHODS[dating.method].description} ({dating.method}).",
    ]
    order = "true order" + " of all edges, the start's too" * (evidence.start is not None)
    if dates is not None and dates.n_undated:
        order = "true order of the undated edges"
    lines += _verdict(dating.certainty, order)
    lines += advice(evidence, dating)
    lines += [*_without_edges(evidence), *_known_dates(evidence, dating)]
    return "\n".join([*lines, *grounds(evidence, dating), *network.notes])


def _without_edges(evidence: Evidence) -> list[str]:
    network, n_unused = evidence.network, evidence.network.n_nodes - evidence.graph.n_nodes
    lines = [f"Without edges, and so without a rank: {counted(n_unused, 'node')}."] * (n_unused > 0)
    if lines and network.node_times is not None and not np.isnan(network.node_times).all():
        first = int(np.nanargmin(network.node_times))
        if first not in evidence.graph.node_ids:
            lines.append(f"One of them, {str(network.labels[first])!r}, has the earliest date.")
    return lines


def grounds(evidence: Evidence, dating: Dating) -> list[str]:
    """Lines on the roots, the method and the model's check. A model set aside gets one."""
    network, rooted, lines = evidence.network, dating.posterior.graph, list(dating.notes)
    if network.directed and not evidence.directed and evidence.orientation is None:
        lines.append(
            "The edges' direction was not used: it is such as sorting the two ends of each row "
            "would give. If it does run from new to old, say so with --direction citing-to-cited."
        )
    lines += _use_of_extras(evidence, dating)
    if evidence.has_roots_by_direction:
        lines.append(describe_roots(network, evidence.graph, "from the edges' direction"))
    if len(rooted.roots) > len(evidence.graph.roots):
        given = {"branch lengths": evidence.lengths, "dates": evidence.dates}
        used = [name for name, each in given.items() if each is not None]
        lines.append(describe_roots(network, rooted, f"from the {' and '.join(used)}"))
    if (
        dating.timeline is not None
        and evidence.orientation is None
        and network.alternatives is None
    ):
        lines += dating.timeline.dates.impossibilities(network)
    if isinstance(dating.timeline, Timeline):
        lines += _far_dates(network, dating.timeline.dates)
    if dating.check is None:
        return lines
    if dating.check.model_fits or not dating.certainty.has_error_bars:
        return [*lines, *dating.check.summary().splitlines()]
    model = "attachment" if evidence.orientation is None else "equally likely node orders"
    verdict = f"The model of {model} does not fit this network, and was set aside."
    if evidence.orientation is None and evidence.directed and evidence.directed_model.is_testable:
        verdict += " So was the directed model."
    return [*lines, verdict]


def _use_of_extras(evidence: Evidence, dating: Dating) -> list[str]:
    """What became of a similar network, and of counts or a named part that were of no use."""
    settings, lines = evidence.settings, []
    is_learnt = dating.method in ("pretrained", "learned") or dating.forecast is not None
    if settings.like is not None:
        use = "was not needed"
        if is_learnt:
            use = "was learnt from"
            if not evidence.pretrained.is_moved_by_like:
                use = "changed nothing: it had little to teach, or differs in size or shape"
        lines.append(f"The similar network (like) {use}.")
    is_counted = is_learnt or "count_correlation" in dating.parameters
    has_no_model = dating.certainty.basis in (Basis.DATES, Basis.OTHER_NETWORKS)
    if evidence.network.weights is not None and not (is_counted or has_no_model):
        lines.append("The counts played no part in this order.")
    elif evidence.network.weights is not None and dating.method == "pretrained":
        lines.append("The weights were taken for counts of meetings: the more, the earlier.")
    if settings.dated_part != "auto" and evidence.dates is None:
        lines.append("No dates are known, so dated_part (--dated-part) had no effect.")
    return lines


def _far_dates(network: Network, dates: KnownDates) -> list[str]:
    """Name the dates that lie far out: by their nodes, unless more edges have such."""
    from graphage.io.times import describe_time

    nodes = np.flatnonzero(dates.lie_far_out(dates.node_bounds))
    rows = np.flatnonzero(dates.lie_far_out(dates.bounds))
    times, ends = dates.nodes[nodes], dates.graph.node_ids[nodes, None]
    if len(rows) > len(nodes):
        times, ends = dates.edges[rows], network.edges[rows]
    if not len(times):
        return []
    names = [
        f"{describe_time(time, network.time_unit)} for {' and '.join(map(repr, map(str, labels)))}"
        for time, labels in zip(times, network.labels[ends[:3]], strict=False)
    ]
    return [
        f"Far from all the others: {counted(len(times), 'date')} "
        f"({'; '.join(names)}{'; ...' * (len(times) > 3)}). Such a date is kept, but is left out "
        "of the time scale; check it."
    ]


def _verdict(certainty: Certainty, order: str) -> list[str]:
    lines = [certainty.reason] if certainty.reason else []
    if certainty.correlation_range is not None:
        low, high = certainty.correlation_range
        lines.append(
            f"Its correlation with the {order} is probably from {low:.2f} to {high:.2f}. "
            + certainty.grounds_of_range
        )
    elif certainty.expected_correlation is not None:
        lines.insert(
            0,
            f"Expected correlation with the {order}: {certainty.expected_correlation:.2f}. "
            f"{certainty.warning}".strip(),
        )
    return lines


def advice(evidence: Evidence, dating: Dating) -> list[str]:
    """Name the evidence that would help, if the answer needs help and it was not given."""
    is_weak = dating.certainty.basis in (Basis.NOTHING, Basis.OTHER_NETWORKS)
    if not is_weak or evidence.settings.method != "auto" or evidence.dates is not None:
        return []
    if evidence.lengths is not None:
        return ["Dates of tips (--node-times) would help."]
    network, graph = evidence.network, evidence.graph
    has_no_arrow = evidence.orientation is None and not len(graph.roots)
    lacks_counts = has_no_arrow and graph.n_closures and network.weights is None
    has_repeats = (
        np.count_nonzero(graph.representative != np.arange(graph.n_edges)) > graph.n_edges / 20
    )
    helps = {
        "a few known dates (--suggest 10 picks the edges to look up)": True,
        "the oldest node (--root)": has_no_arrow,
        "the edges' direction, if any (--directed)": has_no_arrow and not network.directed,
        "how often each pair met (--weight)": lacks_counts and not has_repeats,
        "dating only each pair's first meeting (--first-contacts)": lacks_counts and has_repeats,
    }
    return [f"What would help: {'; '.join(filter(helps.get, helps))}."]


def _known_dates(evidence: Evidence, dating: Dating) -> list[str]:
    if dating.timeline is None:
        return []
    from graphage.io.times import describe_time

    dates = dating.timeline.dates  # without any that were set aside
    known, n_nodes = np.r_[dates.bounds, dates.node_bounds], int(np.sum(~np.isnan(dates.nodes)))
    is_open, known = np.isinf(known).any(), known[np.isfinite(known)]
    unit = evidence.network.time_unit
    first, last = describe_time(known.min(), unit), describe_time(known.max(), unit)
    span = f"from {first} to {last}" if first != last else f"at {first}"
    span += " or in ranges that are open beyond that" * bool(is_open)
    imputes_nodes = dating.method == "calendar" and n_nodes < dates.graph.n_nodes
    if not (dates.n_undated or imputes_nodes):
        done = (
            "only ties and ranges were put in order" if dates.have_ties else "the ranks follow them"
        )
        return [
            f"Every edge already has a date, {span}, so {done}. To see how well they can be "
            "recovered, use evaluate; to leave them out, ignore_times (--ignore-times)."
        ]
    counts = [counted(dates.count, "edge")] * bool(dates.count)
    counts += [counted(n_nodes, "node")] * bool(n_nodes)
    lines = [f"Dates are known for {' and '.join(counts)}, {span}."]
    has_pace = evidence.settings.clock_rate or evidence.settings.serial_interval
    if known.min() == known.max() and not has_pace:
        lines.append(
            "One date gives no time scale, so the other edges get ranks but no times. Their "
            "intervals say only on which side of it they may lie."
        )
    return lines

"""Trees in calendar time: phylogenies by a clock, and other trees by a serial interval."""

from dataclasses import replace

import numpy as np

from graphage.arrays import Floats
from graphage.dating import tree_summary
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.timeline import NodeTimeline
from graphage.dating.evidence import Evidence
from graphage.dating.result import Dating
from graphage.moments import middles, wait_units
from graphage.posterior.calendar.chain import WRONG_DATE, Draws
from graphage.posterior.calendar.outbreaks.sampler import date_outbreak
from graphage.posterior.calendar.phylogenies.clock_screen import CLEAR_CLOCK, lie_far_out
from graphage.posterior.calendar.phylogenies.loose_root import LooseRoot
from graphage.posterior.calendar.phylogenies.sampler import date_phylogeny, screen_lengths
from graphage.posterior.calendar.posterior import CalendarPosterior
from graphage.posterior.calendar.tree import DatedTree
from graphage.structure.graph import Graph
from graphage.structure.rooting import root_by_clock, root_by_dates

_UNDATED = "No onset is known, so there are no error bars; a few would give them."
_ASSUMED = "The intervals rest on {}, which no hidden date has tested, so no accuracy is promised."


def objection(evidence: Evidence) -> str | None:
    """Why the evidence is not of a tree with dates, or an option does not suit it."""
    graph, settings = evidence.graph, evidence.settings
    if evidence.network.alternatives is not None:
        if DatedTree.of_candidates(graph, *_node_bounds(evidence).T) is None:
            return "Some cases have only each other as possible infectors; give one of them none."
    elif graph.n_closures:
        return (
            "Dating in calendar time needs a tree or a forest, and this network has cycles, loops "
            "or repeated edges; use method 'auto', with no serial interval or clock rate."
        )
    elif evidence.dates is None:
        return "Dating in calendar time needs at least one date; give some with --node-times."
    if settings.clock_rate is not None and evidence.lengths is None:
        return "clock_rate (--clock-rate) needs branch lengths that differ; this tree has none."
    return None


def run(evidence: Evidence, rng: np.random.Generator) -> Dating:
    settings, (day, year) = evidence.settings, wait_units(evidence.network.time_unit)
    rate = settings.clock_rate and settings.clock_rate / year
    tree, lengths = hang(evidence, rate)
    if settings.serial_interval is not None:
        mean, sd = settings.serial_interval
        found = date_outbreak(tree, (mean * day, sd * day), rng, day)
    elif _follows_clock(tree, lengths, rate):
        found = date_phylogeny(tree, lengths, rate, rng, _loose_root(evidence, tree, lengths))
    else:
        found = date_outbreak(tree, None, rng, day)
    posterior = CalendarPosterior(evidence.graph, found, rng)
    if evidence.dates is None:
        return Dating("calendar", posterior, Certainty(Basis.NOTHING, _UNDATED))
    if found.chance is not None:
        model = "one serial interval for all cases"
    else:
        model = "a coalescent" + " and a molecular clock" * ("clock_rate" in found.parameters)
    parameters = _parameters(evidence, found)
    return Dating(
        "calendar",
        posterior,
        Certainty(Basis.ASSUMPTION, _ASSUMED.format(model)),
        parameters=parameters,
        answer=tuple(tree_summary.answer(evidence, posterior, parameters)),
        notes=tuple(tree_summary.notes(evidence, posterior)),
        timeline=NodeTimeline(
            _dates_used(evidence, found), posterior.node_times, found.tree.target
        ),
    )


def hang(evidence: Evidence, rate: float | None = None) -> tuple[DatedTree, Floats | None]:
    """Root the trees that have no root. Returns the dated forest, and lengths from the roots."""
    graph, lengths = evidence.graph, evidence.lengths
    if evidence.network.alternatives is not None:
        tree = DatedTree.of_candidates(graph, *_node_bounds(evidence).T)
        assert tree is not None
        return tree, None
    if graph.in_rooted_component.all():
        return dated_tree(evidence, graph), lengths
    dates = middles(_node_bounds(evidence))
    if lengths is not None:
        # One bad tip can draw the root to itself, so a first root goes without the far-out ones.
        on_tip = np.bincount(graph.edges.ravel(), lengths.repeat(2)) * (graph.degree == 1)
        is_odd = lie_far_out(dates) | (on_tip > 5 * np.quantile(lengths, 0.95))
        rooted, moved = root_by_clock(graph, lengths, np.where(is_odd, np.nan, dates))
        first = screen_lengths(tree := dated_tree(evidence, rooted), moved, rate)
        if tree.always_branches or rate or first.z_score > CLEAR_CLOCK:
            is_odd = first.wrong_date | first.wrong_length
            rooted, moved = root_by_clock(graph, lengths, np.where(is_odd, np.nan, dates))
            return dated_tree(evidence, rooted), moved
    tree = dated_tree(evidence, root_by_dates(graph, dates))
    if lengths is None and tree.is_phylogeny:  # its earliest tip need not be near its root
        tree = dated_tree(evidence, root_by_clock(graph, np.ones(graph.n_edges), dates)[0])
    return tree, lengths


def _loose_root(evidence: Evidence, tree: DatedTree, lengths: Floats | None) -> LooseRoot | None:
    """The root to be drawn with the dates, if this is one tree that came without."""
    graph, given = evidence.graph, evidence.lengths
    if len(graph.roots) or not graph.is_tree or tree.is_dated[tree.upwards[-1]]:
        return None
    if given is None or lengths is None:
        given = lengths = np.ones(graph.n_edges)
    return LooseRoot.of(tree, given, lengths)


def _follows_clock(tree: DatedTree, lengths: Floats | None, rate: float | None) -> bool:
    if lengths is None:
        return tree.is_phylogeny
    return bool(rate) or tree.always_branches or screen_lengths(tree, lengths).z_score > CLEAR_CLOCK


def _node_bounds(evidence: Evidence) -> Floats:
    """The nodes' own ranges, or else those of the edges that must have brought them."""
    graph, dates = evidence.graph, evidence.dates
    if dates is None:  # the roots stand in for a date, so that there is an order
        is_root = np.bincount(graph.edges[:, 1], minlength=graph.n_nodes) == 0
        return np.where(is_root, 0.0, np.nan)[:, None].repeat(2, axis=1)
    bounds = np.full((graph.n_nodes, 2), np.nan)
    if evidence.network.alternatives is not None:
        bounds[graph.edges[dates.rows, 1]] = dates.bounds[dates.rows]
    else:
        for ends in graph.edges.T:
            is_tip = (graph.degree[ends] == 1) & ~graph.is_root[ends]
            bounds[ends[is_tip]] = dates.bounds[is_tip]
    return np.where(np.isnan(dates.node_bounds), bounds, dates.node_bounds)


def dated_tree(evidence: Evidence, rooted: Graph) -> DatedTree:
    """An edge's date is that of the node below it, unless the node's own contradicts it."""
    dates, network = evidence.dates, evidence.network
    assert dates is not None
    tree, bounds = DatedTree.of(rooted, *dates.node_bounds.T), network.edge_bounds()
    if bounds is None:
        return tree
    earliest, latest = tree.earliest.copy(), tree.latest.copy()
    low = np.fmax(bounds[:, 0], earliest[tree.target])
    high = np.fmin(bounds[:, 1], latest[tree.target])
    agrees = low <= high
    earliest[tree.target[agrees]], latest[tree.target[agrees]] = low[agrees], high[agrees]
    return replace(tree, earliest=earliest, latest=latest)


def _dates_used(evidence: Evidence, found: Draws) -> KnownDates:
    """The known dates on the edges as they now run, less those that were set aside."""
    assert evidence.dates is not None
    is_wrong = np.zeros((evidence.graph.n_nodes, 1), np.bool_)
    is_wrong[[node for node, what in found.outliers.items() if what == WRONG_DATE]] = True
    nodes, edges = evidence.dates.node_bounds, evidence.network.edge_bounds()
    below = nodes[found.tree.target]
    edges = below if edges is None else np.where(np.isnan(edges), below, edges)
    edges = np.where(is_wrong[found.tree.target], np.nan, edges)
    return KnownDates(evidence.graph, edges, np.where(is_wrong, np.nan, nodes))


def _parameters(evidence: Evidence, found: Draws) -> dict[str, float]:
    """Medians, in days or per year where times are dates, and the ends of 95% intervals."""
    settings, (day, year) = evidence.settings, wait_units(evidence.network.time_unit)
    if settings.serial_interval is not None:
        mean, sd = settings.serial_interval
        return {"serial_interval_mean": mean, "serial_interval_sd": sd}
    parameters = {}
    for name, draws in found.parameters.items():
        per = {"clock_rate": year, "rate_variation": 1}.get(name, 1 / day)
        ends = (per * np.quantile(draws, [0.5, 0.025, 0.975])).tolist()
        if name == "clock_rate" and settings.clock_rate is not None:
            parameters[name] = settings.clock_rate
        else:
            parameters |= dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))
    return parameters

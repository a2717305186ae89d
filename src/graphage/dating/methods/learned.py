"""Learning from the known dates, whatever rule grew the network."""

from dataclasses import replace

import numpy as np

from graphage.dating import calibration
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.dates.nodes import EdgeClock, NodeScale, moved_with_births
from graphage.dating.dates.window import Part, Window
from graphage.dating.evidence import Evidence
from graphage.dating.learning import learner
from graphage.dating.learning.from_nodes import learn_from_nodes
from graphage.dating.learning.nearby import learn_nearby
from graphage.dating.learning.refiner import FEWEST_DATES, refined
from graphage.dating.methods.placed import Placement
from graphage.dating.result import Dating
from graphage.network import counted
from graphage.posterior.beta import Shares
from graphage.structure.ranks import correlation

# A node's date does not say how many edges came before it. Real networks miss by this variance.
_OF_CLOCK = 0.2**2
_UNEVEN = 0.1  # of the history: how far a fair sample of dates may be from an even one
# Standard errors. Held-out errors go together, so this holds the score about nine times in ten.
_DOUBT_OF_SCORE = 3.5
_FROM_NODES = (
    "Each edge was placed at or after the date of its younger end. Most dates are of nodes, which "
    "cannot test that, so no accuracy is promised."
)


def run(evidence: Evidence, rng: np.random.Generator, *, placement: Placement) -> Dating:
    """Train on the dated edges, with the prior's ranks as one feature."""
    if evidence.has_loose_node_dates:
        return _from_nodes(placement)
    dates, part = placement.dates, Part(is_sample=placement.window.is_sample)
    learned = learner.learn(placement.features, *dates.firm, rng, part)
    if placement.kept:
        score = correlation(learned.held_out.mean, dates.shares[dates.position[learned.tested]])
        surely = calibration.correlation_range(score, len(learned.tested), 1.645)[0]
        if surely < max(placement.prior_score, 0):
            learned = calibration.blend(placement.shares, learned, 1 - placement.kept)
    return replace(_tested(placement, learned, rng), notes=placement.note_on_attributes)


def correct(placement: Placement, rng: np.random.Generator) -> Dating | None:
    """Move a model that holds towards the dates nearby, if held-out dates support that."""
    dates, model = placement.dates, placement.shares
    forecast = learner.Prediction(model.mean, np.sqrt(model.variance) + 1e-4)
    learned = learn_nearby(dates.graph, forecast, *dates.firm, rng)
    weight = calibration.learner_weight(
        model, learned, dates.shares[dates.position[learned.tested]]
    )
    return _tested(placement, calibration.blend(model, learned, weight), rng) if weight else None


def _tested(placement: Placement, learned: learner.Learned, rng: np.random.Generator) -> Dating:
    dates = placement.dates
    shares, expected = calibration.calibrated(learned, dates, rng)
    truth = dates.shares[dates.position[learned.tested]]
    score = correlation(learned.held_out.mean, truth)
    low, high = calibration.correlation_range(score, len(truth), _DOUBT_OF_SCORE)
    reason = (
        f"Intervals and the expected correlation were measured on "
        f"{counted(len(truth), 'dated edge')}, each hidden in turn. By those, the correlation is "
        f"probably from {min(low, expected):.2f} to {max(high, expected):.2f}."
    )
    certainty = Certainty(Basis.HELD_OUT_DATES, reason, expected)
    if not placement.window.is_sample:
        # Dated edges that keep company are easier to tell from each other than the rest are.
        shares = shares.blurred(np.maximum(learned.usual_error**2 - shares.variance, 0))
        certainty = Certainty(Basis.OTHER_NETWORKS)
    posterior = placement.place(shares)
    diagnostics = {
        "converged": True,
        "model_method": placement.prior.method,
        "held_out_edges": len(learned.tested),
        "held_out_correlation": score,
    }
    timeline = placement.timeline(posterior, is_calibrated=True)
    return Dating(
        "learned",
        posterior,
        placement.allow_for_bias(certainty),
        check=placement.prior.check,
        diagnostics=diagnostics,
        timeline=timeline,
    )


def _from_nodes(placement: Placement) -> Dating:
    evidence, dates, prior = placement.evidence, placement.dates, placement.prior
    scale, nodes = NodeScale.of(dates, Window.whole(dates)), np.flatnonzero(~np.isnan(dates.nodes))
    found = learn_from_nodes(
        dates.graph,
        placement.forecast,
        nodes,
        scale.at(dates.nodes[nodes]),
        attributes=evidence.attributes,
    )
    edges = Shares(found.edges.mean, found.edges.error**2)
    clock = EdgeClock(edges)
    edges = clock.convert(edges)
    # A few dated nodes, or many of one date, fix the scale only roughly.
    count = np.unique(dates.nodes[nodes], return_counts=True)[1] / len(nodes)
    of_scale, of_ties = 1 / (len(nodes) + 2), np.sum(count**3) / 12
    edges = edges.blurred(edges.mean * (1 - edges.mean) * of_scale + of_ties)
    if placement.holds:  # the model and the births err in different ways
        weight = 0.4 + 0.4 * len(nodes) / dates.graph.n_nodes
        mean = placement.shares.mean + weight * (edges.mean - placement.shares.mean)
        edges = Shares(mean, 0 * mean).blurred(
            np.maximum(edges.variance, placement.shares.variance * (1 - weight))
        )
    window, certainty = placement.window, Certainty(Basis.ASSUMPTION, _FROM_NODES)
    if window.is_whole:
        births = clock.convert(Shares(found.nodes.mean, found.nodes.error**2))
        births = births.blurred(births.mean * (1 - births.mean) * (of_scale + _OF_CLOCK) + of_ties)
        # The first rank is certain only at a share of 0, as it is for an edge.
        births = births._replace(mean=births.mean + (0.5 - births.mean) / dates.graph.n_edges)
        scale = scale._replace(shares=clock.at(scale.shares))
        edges = _with_dated_edges(placement, edges, scale)
        posterior = placement.place(edges, births=births, scale=scale)
        timeline = placement.timeline(posterior, scale=scale)
    else:  # what was learnt holds only if the dated nodes span the history after all
        moved = moved_with_births(dates, placement.laws, window).mean
        mean = moved + window.chance_of_whole**2 * (edges.mean - moved)
        posterior = placement.place(Shares(mean, 0 * mean).blurred(placement.laws.variance))
        timeline, certainty = placement.timeline(posterior), placement.allow_for_bias(certainty)
    return Dating(
        "learned",
        posterior,
        certainty,
        check=prior.check,
        notes=placement.note_on_attributes,
        diagnostics={
            "held_out_nodes": len(nodes),
            "held_out_correlation": found.held_out_correlation,
        },
        timeline=timeline,
    )


def _with_dated_edges(placement: Placement, edges: Shares, scale: NodeScale) -> Shares:
    """Lean towards what the edges' own dates say, if they are spread over the nodes' history."""
    dates, graph = placement.dates, placement.dates.graph
    is_of_leaf = ((graph.degree == 1) & ~np.isnan(dates.nodes))[graph.edges[dates.rows]].any(axis=1)
    n_own = np.count_nonzero(~is_of_leaf)
    if placement.holds or n_own < FEWEST_DATES or dates.are_all_equal:
        return edges
    unevenness = np.mean(np.abs(scale.at(dates.edges[dates.rows]) - dates.shares))
    weight = n_own / (n_own + np.count_nonzero(~np.isnan(dates.nodes)))
    weight *= np.clip(2 - unevenness / _UNEVEN, 0, 1)
    by_edges = refined(placement.features, dates, Window.whole(dates)).mean
    mean = edges.mean + weight * (by_edges - edges.mean)
    return Shares(mean, 0 * mean).blurred(edges.variance)

"""The choice of method: the only place where ``auto`` decides, fallbacks included.

The rows follow the manual's decision table, and the first that applies is taken.
"""

from dataclasses import replace

import numpy as np

from graphage.dating import calibration
from graphage.dating.dates.timeline import Timeline
from graphage.dating.evidence import Evidence
from graphage.dating.methods import METHODS, small_trees
from graphage.dating.methods.calendar_fit import is_outbreak_or_phylogeny
from graphage.dating.methods.placed import Placement
from graphage.dating.priors.attachment import DENSE, THIN
from graphage.dating.priors.counts import with_counts
from graphage.dating.priors.no_growth import allow_for_no_growth
from graphage.dating.result import Dating
from graphage.errors import InputError
from graphage.posterior.after_start import AfterStart
from graphage.structure.lineage import Lineage

_TINY, _SMALL, _LARGEST_CONDITIONED, _LARGEST_CONTEST = 50, 600, 5_000, 100_000  # edges
_MANY_TIPS = 0.1  # of all the tips
_SURE = 0.995
_TOO_NOISY = 0.015  # beyond this loss of correlation the learner does as well
_MAY_BE_SORTED = (
    "In so small a network the directions may come from sorting the two ends of each row, and the "
    "order would then mean nothing, so no accuracy is promised. If they do run from new to old, "
    "say so with --direction citing-to-cited."
)


def select(evidence: Evidence, rng: np.random.Generator) -> Dating:
    """Date the network by the method that was asked for, or else by the best for its evidence.

    Raises InputError, before any long work, if the method asked for does not apply.
    """
    dating = small_trees.allow_for_branching(evidence, _choose(evidence, rng))
    dating = allow_for_no_growth(evidence, dating)
    if evidence.direction_is_in_doubt and dating.method in ("acyclic", "directed", "pretrained"):
        dating = replace(dating, certainty=dating.certainty.promising(None, _MAY_BE_SORTED))
    if (
        evidence.start is None
        or dating.method == "dates"
        or isinstance(dating.posterior, AfterStart)
    ):
        return dating
    posterior = AfterStart(dating.posterior, evidence.start, evidence.network.directed)
    timeline = dating.timeline
    if isinstance(timeline, Timeline):
        timeline = replace(timeline, posterior=posterior)
    return replace(dating, posterior=posterior, timeline=timeline)


def _choose(evidence: Evidence, rng: np.random.Generator) -> Dating:
    name, dates = evidence.settings.method, evidence.dates
    if name != "auto" and (objection := METHODS[name].objection(evidence)):
        raise InputError(objection)
    if name == "calendar" or (name == "auto" and is_outbreak_or_phylogeny(evidence)):
        return METHODS["calendar"].run(evidence, rng)
    if name == "auto" and dates is not None and not dates.n_undated and not dates.have_ties:
        return METHODS["dates"].run(evidence, rng)
    if name == "mcmc" and dates is not None and not evidence.has_loose_node_dates:
        # The order without dates only sets the scale of time, so the fastest engine will do.
        prior = _by_attachment(evidence.without_dates(), rng)
    else:
        prior = _without_dates(evidence.without_dates(), rng)
    # A node that brings all its edges at once is not dated by the count of one.
    counts = evidence.network.weights if evidence.orientation is None else None
    if name == "auto" and counts is not None and prior.certainty.expected_correlation:
        prior = with_counts(prior, counts)
    if dates is None:
        return prior
    placement = Placement(evidence, prior, rng)
    if name == "auto":
        return _with_dates(placement, rng)
    if name == "pretrained":
        return replace(_without_a_model(placement, rng), method=name)
    is_within_reach = _can_mix(evidence) if name in ("mcmc", "directed") else not dates.overlap
    if METHODS[name].conditions and is_within_reach and not evidence.has_loose_node_dates:
        return placement.timed(METHODS[name].run(evidence, rng))
    return placement.in_order()


def _without_dates(evidence: Evidence, rng: np.random.Generator) -> Dating:
    settings, model = evidence.settings, evidence.attachment
    if settings.method != "auto":
        return _or_fallback(evidence, METHODS[settings.method].run(evidence, rng), rng)
    if evidence.orientation is not None:
        dating = METHODS["acyclic"].run(evidence, rng)
        is_taught = settings.like is None or dating.forecast is not None
        if (dating.certainty.has_error_bars and is_taught) or settings.direction != "auto":
            return dating
        return replace(METHODS["pretrained"].run(evidence, rng), check=dating.check)
    if evidence.lengths is not None:
        return METHODS["lengths"].run(evidence, rng)
    if settings.like is not None:
        return METHODS["pretrained"].run(evidence, rng)
    if evidence.grew_by_directed_model:
        return METHODS["directed"].run(evidence, rng)
    # A gamma that the user gives is a choice of the attachment model.
    if settings.gamma is not None or model.has_one_history:
        return _by_attachment(evidence, rng)
    if model.is_rejected:
        return replace(METHODS["pretrained"].run(evidence, rng), check=model.check)
    if evidence.start is not None:  # the test has seen its depth, which ageing would misread
        return _by_attachment(evidence, rng)
    if (ageing := evidence.pretrained.ageing) is not None and ageing.wait:
        return METHODS["pretrained"].run(evidence, rng)  # too deep for attachment, though it passed
    is_outbreak, dating = model.branching.fits_better, _by_attachment(evidence, rng)
    return small_trees.as_outbreak(evidence, dating) if is_outbreak else dating


def _by_attachment(evidence: Evidence, rng: np.random.Generator) -> Dating:
    """Take the engine that is right to within noise, and of those the fastest."""
    graph, model = evidence.graph, evidence.attachment
    is_large_and_affine = model.is_nearly_affine and graph.n_edges > _SMALL
    if (
        graph.is_tree
        and evidence.start is None
        and (model.weighs_trees_equally or is_large_and_affine)
    ):
        return METHODS["exact"].run(evidence, rng)
    if model.freezes_swaps:
        largest_for_swaps = 2 * _TINY
    elif model.kernel.gamma < THIN:
        largest_for_swaps = _SMALL // 3
    elif model.b < DENSE:
        largest_for_swaps = 5 * _SMALL
    else:
        largest_for_swaps = _SMALL if model.is_nearly_affine else 3 * _SMALL
    if graph.n_edges > largest_for_swaps:
        return METHODS["collapsed"].run(evidence, rng)
    return _or_fallback(evidence, METHODS["mcmc"].run(evidence, rng, effort=1000), rng)


def _or_fallback(evidence: Evidence, dating: Dating, rng: np.random.Generator) -> Dating:
    """Let another engine take over from a swap chain that has stalled."""
    graph, run = evidence.graph, dating.posterior.diagnostics
    if dating.method != "mcmc" or run["converged"] or graph.n_edges < _TINY:
        return dating
    if graph.is_tree and evidence.attachment.weighs_trees_equally:
        other = METHODS["exact"].run(evidence, rng)
    else:
        other = METHODS["collapsed"].run(evidence, rng, doubted=True)
    note = f"The swap chains had not agreed by their cap on work, so {other.method!r} took over."
    diagnostics = {**other.diagnostics, "abandoned_mcmc": run}
    return replace(other, notes=(*other.notes, note), diagnostics=diagnostics)


def _with_dates(placement: Placement, rng: np.random.Generator) -> Dating:
    """Condition, learn or correct, by how each does on dated edges that it has not seen."""
    evidence, prior, dates = placement.evidence, placement.prior, placement.dates
    holds = placement.holds

    def learned() -> Dating:
        return METHODS["learned"].run(evidence, rng, placement=placement)

    if evidence.has_loose_node_dates:
        return learned()
    if evidence.has_tip_dates and _tips_were_sampled(placement):
        if holds and (conditioned := _conditioned(placement, rng)):
            return conditioned
        if holds and not dates.are_all_equal:
            return placement.among_tips()
        return METHODS["calendar"].run(evidence, rng)
    if dates.are_all_equal or not dates.n_undated:
        if holds and placement.window.is_whole and (conditioned := _conditioned(placement, rng)):
            return conditioned
        if dates.are_all_equal:
            return placement.in_order() if holds else _without_a_model(placement, rng)
        return METHODS["dates"].run(evidence, rng, prior=prior)
    if not holds:
        return _without_a_model(placement, rng)
    if not placement.window.is_whole:
        return placement.in_order()
    if dates.count < calibration.FEWEST_TO_OVERRULE or not placement.window.is_sample:
        return _conditioned(placement, rng) or placement.in_order()
    best_case = calibration.correlation_range(placement.prior_score, dates.count, 2.5)[1]
    if best_case < (prior.certainty.expected_correlation or 0) - 0.05:
        return _learned_or_placed(placement, learned())
    if (conditioned := _conditioned(placement, rng)) is None:
        from graphage.dating.methods.learned import correct

        return correct(placement, rng) or placement.in_order()
    if evidence.graph.n_edges > _LARGEST_CONTEST:
        return conditioned
    rival = learned()
    is_beaten = _worst_case(rival) > (conditioned.certainty.expected_correlation or 0) + 0.02
    return rival if is_beaten else conditioned


def _tips_were_sampled(placement: Placement) -> bool:
    """The last few edges of any tree lead to tips too, but are not a phylogeny's samples."""
    dates = placement.dates
    if placement.evidence.settings.dated_part not in ("auto", "sample"):
        return False
    are_many = dates.count >= _MANY_TIPS * np.count_nonzero(dates.is_tip)
    return (are_many and not placement.is_like_a_model) or not placement.window.may_be_part


def _learned_or_placed(placement: Placement, learned: Dating) -> Dating:
    """For dates whose order a model that holds does not explain.

    If the learner finds no better order, they may just be too close in time for any to show.
    """
    if _worst_case(learned) > placement.prior_score or placement.window.chance_of_whole > _SURE:
        return learned
    return replace(placement, may_be_whole=False).in_order()


def _worst_case(learned: Dating) -> float:
    score, count = (learned.diagnostics[f"held_out_{each}"] for each in ("correlation", "edges"))
    return calibration.correlation_range(score, count, 2.5)[0]


def _without_a_model(placement: Placement, rng: np.random.Generator) -> Dating:
    """Learn from the dates if they are enough and reach over the whole history."""
    from graphage.dating.methods.pretrained import given_dates

    evidence, dates = placement.evidence, placement.dates
    is_enough = dates.count >= calibration.FEWEST_TO_OVERRULE and not dates.are_all_equal
    can_learn = is_enough and dates.n_undated and placement.window.is_whole
    if can_learn or evidence.has_loose_node_dates:
        return METHODS["learned"].run(evidence, rng, placement=placement)
    if placement.nearly_holds and not placement.window.is_whole:
        return placement.in_order()
    return given_dates(placement)


def _can_mix(evidence: Evidence) -> bool:
    """An edge with a long range passes the finer dates in it one by one, in every chain alike."""
    assert evidence.dates is not None
    return evidence.graph.n_edges <= _TINY or not evidence.dates.overlap


def _conditioned(placement: Placement, rng: np.random.Generator) -> Dating | None:
    """The model's posterior given the dates, if that is within reach."""
    evidence = placement.evidence
    if "count_correlation" in placement.prior.parameters:  # the engines would drop the counts
        return None
    if placement.dates.n_before_parent(Lineage.of_rooted(evidence.graph)):
        return None
    if evidence.orientation is not None:
        if placement.dates.overlap:
            return None
        return placement.timed(METHODS["acyclic"].run(evidence, rng))
    if evidence.graph.n_edges > _LARGEST_CONDITIONED or not _can_mix(evidence):
        return None
    dating = METHODS["directed" if placement.prior.method == "directed" else "mcmc"].run(
        evidence, rng
    )
    is_quiet = dating.posterior.diagnostics["noise_loss"] < _TOO_NOISY
    return placement.timed(dating) if is_quiet else None

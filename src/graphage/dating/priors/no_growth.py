"""Dense multigraphs that pass the model check, and whose edges may yet have fallen at random."""

from dataclasses import replace

from graphage.dating.certainty import Basis, Certainty
from graphage.dating.evidence import Evidence
from graphage.dating.result import Dating
from graphage.fitting.checks.attachment import ModelCheck
from graphage.posterior.placed import NO_DATES, PlacedPosterior

_UNLIKELY = 0.05  # the tail of a 90% range
_Z = 1.645  # standard errors to that tail
_LUCK = 0.15  # how far so few births can lift the model's score above its promise
_REASON = (
    "This network may have grown by attachment, or its edges may have fallen at random among nodes "
    "that were all there from the start."
)


def allow_for_no_growth(evidence: Evidence, dating: Dating) -> Dating:
    """Expect the mean of both cases and give a range. The order stays the model's."""
    check, certainty, model = dating.check, dating.certainty, dating.posterior
    chance = check.chance_of_no_growth if isinstance(check, ModelCheck) else 0.0
    is_by_shape = certainty.rests_on_a_model and "count_correlation" not in dating.parameters
    if chance < _UNLIKELY or not (is_by_shape and evidence.leaves_model_open):
        return dating
    expected, held = certainty.expected_correlation or 0.0, 1 - chance
    noise = _Z * model.graph.n_edges**-0.5
    scores = -noise, min(expected + max(noise, _LUCK), 1.0)
    dating = replace(
        dating, certainty=Certainty(Basis.ASSUMPTION, _REASON, held * expected, scores)
    )
    if evidence.dates is not None:
        return dating
    # Under the rival, every edge is equally likely to be anywhere.
    mean, variance = model.edges.as_shares()
    variance = held * variance + chance * (1 / 12 + held * (mean - 0.5) ** 2)
    share = 0.5 + max(held, _UNLIKELY) * (mean - 0.5)  # enough is left to keep the order
    return replace(
        dating,
        posterior=PlacedPosterior(model.graph, share, variance, NO_DATES),
        diagnostics={**model.diagnostics, **dating.diagnostics},
    )

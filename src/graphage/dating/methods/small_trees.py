"""Small unrooted forests that pass the model check, and may yet be outbreaks or cascades."""

from dataclasses import replace

from graphage.dating.certainty import Basis, Certainty
from graphage.dating.evidence import Evidence
from graphage.dating.methods.pretrained import dating_of, moved
from graphage.dating.result import Dating

# The chance is that of an outbreak that has run its course. One that is still growing looks more
# like attachment: at 120 edges, one in 13 gets under 0.01, and one in 100 under this.
_RULED_OUT = 1e-4
# Of the model's expected correlation, what an outbreak keeps 19 times in 20: if it looks just like
# the model's trees, and how much less if it does not. A fast one gains instead.
_KEPT, _LOST, _GAINED = 0.45, 0.35, 0.17
_LOST_ON_AVERAGE = 0.3
_REASON = (
    "So small a tree may have grown by attachment, as the intervals assume, or as an outbreak does."
)


def as_outbreak(evidence: Evidence, by_model: Dating) -> Dating:
    """The pretrained forecast, moved towards the model's order as far as that may be right."""
    order, doubt = (
        by_model.posterior.edges.as_shares().mean,
        1 - evidence.attachment.branching.chance,
    )
    return dating_of(evidence, moved(evidence.pretrained.forecast, order, doubt**0.5))


def allow_for_branching(evidence: Evidence, dating: Dating) -> Dating:
    """Unless an outbreak is ruled out, expect the mean of both cases, and give a range too."""
    expected = dating.certainty.expected_correlation
    if not (evidence.leaves_model_open and expected and "gamma" in dating.parameters):
        return dating
    if (chance := evidence.attachment.branching.chance) < _RULED_OUT:
        return dating
    scores = expected * (_KEPT - _LOST * chance), min(expected + _GAINED, 1.0)
    mean = expected * (1 - _LOST_ON_AVERAGE * chance)
    return replace(dating, certainty=Certainty(Basis.ASSUMPTION, _REASON, mean, scores))

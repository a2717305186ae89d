"""What a dating's error bars rest on. Nothing else decides whether they are shown."""

from dataclasses import dataclass, replace
from enum import StrEnum

from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.posterior.base import Posterior

_REJECTED = (
    "The model does not fit this network, so there are no error bars or probabilities; "
    "check=False (--no-check) gives the model's own figures."
)
_UNORIENTED = (
    "This order may be backwards: the edges lie along a clear axis, but nothing shows which end "
    "of it is the old one. One old node near an end would settle that, or two dates far apart "
    "along it (--suggest 2 picks them)."
)
_WORTHLESS = "This order may be no better than chance."
_FEWEST_TO_CHECK = 100  # edges
_CHANCE = 0.05  # a correlation that is of no use
_NEAR_CHANCE = 0.15  # an expected one that may turn out so


class Basis(StrEnum):
    """The kinds of support that error bars can have."""

    DATES = "known dates"
    CHECKED_MODEL = "a checked model"
    HELD_OUT_DATES = "held-out dates"
    OTHER_NETWORKS = "other networks"
    ASSUMPTION = "an assumption"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Certainty:
    """The ``basis`` of the error bars, the ``reason`` in a user's words, and the promised score.

    The promise is the correlation with the true order on the undated edges: one number, a range
    where it rests on other networks, both where either of two models may hold, or neither.
    """

    basis: Basis
    reason: str = ""
    expected_correlation: float | None = None
    correlation_range: tuple[float, float] | None = None

    @classmethod
    def of_model(cls, check: GoodnessOfFit | None, posterior: Posterior) -> "Certainty":
        """A model's own figures, which stand unless its check rejects it."""
        if check is not None and not check.model_fits:
            return cls(Basis.NOTHING, _REJECTED)
        if check is not None and posterior.graph.n_edges >= _FEWEST_TO_CHECK:
            return cls(Basis.CHECKED_MODEL, "", posterior.expected_correlation)
        why = "it was not checked" if check is None else "so few edges can hardly test it"
        reason = f"The figures hold only if the model does, and {why}."
        return cls(Basis.ASSUMPTION, reason, posterior.expected_correlation)

    @classmethod
    def of_other_networks(
        cls, scores: tuple[float, float], is_unoriented: bool = False
    ) -> "Certainty":
        """Figures that held on families of networks that were left out of training."""
        warning = _UNORIENTED if is_unoriented else _WORTHLESS if scores[0] < _CHANCE else ""
        return cls(Basis.OTHER_NETWORKS, warning, None, scores)

    @property
    def has_error_bars(self) -> bool:
        """Whether intervals and probabilities may be shown."""
        return self.basis is not Basis.NOTHING

    @property
    def rests_on_a_model(self) -> bool:
        """Whether a model of growth holds, or is assumed to, and has promised a score."""
        is_model = self.basis in (Basis.CHECKED_MODEL, Basis.ASSUMPTION)
        return is_model and self.expected_correlation is not None

    @property
    def warning(self) -> str:
        """A short sentence if the order may be backwards or worthless."""
        if self.expected_correlation is not None and self.expected_correlation < _NEAR_CHANCE:
            return _WORTHLESS
        found = [text for text in (_UNORIENTED, _WORTHLESS) if text in self.reason]
        return f"{found[0].partition(':')[0].rstrip('.')}." if found else ""

    @property
    def grounds_of_range(self) -> str:
        """What ``correlation_range`` rests on."""
        if self.basis is Basis.OTHER_NETWORKS:
            return "That range and the intervals rest on how the method did on other networks."
        return "That range allows for both."

    def remarking(self, remark: str) -> "Certainty":
        """The same, with a further sentence in the reason."""
        return replace(self, reason=f"{self.reason} {remark}".strip())

    def promising(self, expected_correlation: float | None, caveat: str = "") -> "Certainty":
        """The same support for another promise, or for none."""
        if not self.has_error_bars:
            return self
        return Certainty(self.basis, f"{self.reason} {caveat}".strip(), expected_correlation)

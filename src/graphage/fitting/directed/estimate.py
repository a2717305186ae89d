"""What every directed estimator returns, and how boundaries are put into words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from graphage.errors import InputError
from graphage.fitting.result import Z_95, Spread
from graphage.models.directed import OFFSETS, SCENARIOS, DirectedAttachment
from graphage.models.limit_law import LimitLaw

IOTAS = ("iota_in", "iota_out")
_AS_GOOD_AS_UNIFORM = 1e8


@dataclass(frozen=True)
class Estimate:
    """Parameters and exponents, with the spreads that the estimator itself can give."""

    parameters: dict[str, float]
    derived: dict[str, float] = field(default_factory=dict)
    spreads: dict[str, Spread] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def exponents(parameters: Mapping[str, float]) -> dict[str, float]:
    """Return the exponents of the two degree laws; NaN if no node ever arrives."""
    law = LimitLaw(**parameters)
    if not law.beta < 1:
        return dict.fromkeys(IOTAS, math.nan)
    return {"iota_in": law.iota_in, "iota_out": law.iota_out}


def log_spread(value: float, error: float) -> Spread:
    """Form a 95% interval that is symmetric in the logarithm, as suits an offset."""
    reach = Z_95 * error / value
    factor = math.exp(reach) if reach < 700 else math.inf
    return Spread(error, value / factor, value * factor)


def usable_offset(offset: float) -> float:
    """Replace an infinite offset by one that acts like it, and a missing one by 1."""
    return 1.0 if math.isnan(offset) else min(offset, _AS_GOOD_AS_UNIFORM)


def as_model(parameters: Mapping[str, float]) -> DirectedAttachment:
    """Return the model that the estimates describe."""
    if math.isnan(parameters["alpha"]):
        raise InputError("This fit has no estimate of alpha, so it gives no model; see its notes.")
    usable = {name: value for name, value in parameters.items() if not math.isnan(value)}
    offsets = {name: usable_offset(parameters[name]) for name in OFFSETS}
    return DirectedAttachment(**usable | offsets)


def boundary_notes(parameters: Mapping[str, float]) -> list[str]:
    """Say in words which estimates are at a boundary or do not exist."""
    if math.isnan(parameters["alpha"]):
        return []
    notes = []
    if unseen := [name for name in SCENARIOS if parameters[name] == 0]:
        notes.append(
            f"At the boundary 0, with no standard error: {', '.join(unseen)}. The data shows no "
            "sign of such edges."
        )
    for name, end, side in zip(OFFSETS, ("target", "source"), ("in", "out"), strict=True):
        if math.isnan(parameters[name]):
            notes.append(
                f"{name} cannot be estimated: the data holds no informative choice of an old "
                f"{end}. Simulations of this fit use 1."
            )
        elif parameters[name] == 0:
            notes.append(
                f"{name} is at the boundary 0, with no standard error: {side}-degrees are at least "
                "as concentrated as the model can make them."
            )
        elif parameters[name] == math.inf:
            notes.append(
                f"{name} is infinite: {end}s look chosen without regard to {side}-degree, so "
                "there is no sign of preferential attachment or of a power law on that side."
            )
    return notes

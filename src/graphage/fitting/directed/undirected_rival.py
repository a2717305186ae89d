"""Is a small network better read as undirected attachment that was stored with a direction?

A test of fit has little power to say, so the two likelihoods of the nodes' degrees are compared.
"""

import numpy as np

from graphage.fitting.attachment.degree_likelihood import gamma_from_degrees
from graphage.fitting.directed.degrees import CENSORED_AT, Degrees
from graphage.models.directed import DirectedAttachment

_ODDS_OF_A_SECOND_EDGE = np.geomspace(0.01, 100, 200)[:, None]
_SHARES_BORN_RECEIVING = np.linspace(0, 1, 41)[:, None]
_LEAST_CHANCE = 1e-12


def log_odds_of_direction(degrees: Degrees, model: DirectedAttachment) -> float:
    """How much likelier the pairs of degrees are under ``model`` than if only their sums matter.

    The rival's edges point at random but for each node's first, or as sorted labels make them.
    """
    from scipy.special import binom

    received, sent = np.nonzero(degrees.table[:CENSORED_AT, :CENSORED_AT])
    count, total = degrees.table[received, sent], received + sent
    if not len(count) or model.beta == 1:
        return -np.inf
    own = np.log(model.limit_law.joint(CENSORED_AT)[received, sent] + _LEAST_CHANCE) @ count

    gamma = gamma_from_degrees(degrees.in_degree + degrees.out_degree).gamma
    odds = _ODDS_OF_A_SECOND_EDGE * np.arange(1.0, total.max() + 1) ** gamma
    stops_at = np.cumsum(np.log(odds / (1 + odds)), axis=1) - np.log(odds)
    of_sums = np.max(stops_at[:, total - 1] @ count)

    first, per_edge = _SHARES_BORN_RECEIVING, degrees.nodes_per_edge
    later = np.clip((1 - first * per_edge) / max(2 - per_edge, 1e-9), 1e-3, 1 - 1e-3)
    ways = first * binom(total - 1, received - 1) / later
    ways += (1 - first) * binom(total - 1, received) / (1 - later)
    at_random = np.log(ways * later**received * (1 - later) ** sent + _LEAST_CHANCE) @ count
    return float(own - of_sums - max(at_random.max(), -np.log(total + 1) @ count))

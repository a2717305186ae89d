"""Whether a tree and its dates suit the method ``calendar``."""

import numpy as np

from graphage.dating.evidence import Evidence
from graphage.dating.methods import METHODS
from graphage.moments import is_calendar
from graphage.posterior.ageing import is_phylogeny
from graphage.posterior.calendar.outbreaks.screen import weigh_generations
from graphage.structure.lineage import Lineage

_MANY_DATES = 30
# Edges. A smaller outbreak may pass for attachment; a larger, thinly dated one mixes too slowly.
_LARGEST_UNTESTED, _LARGEST_THIN = 300, 5000
_REGULAR, _ERRATIC = 0.75, 3.0  # a wait's standard deviation over its mean


def is_outbreak_or_phylogeny(evidence: Evidence) -> bool:
    """Whether a clock, a coalescent or a serial interval suits the tree and its dates."""
    network, graph, dates = evidence.network, evidence.graph, evidence.dates
    if evidence.settings.gamma is not None or evidence.orientation is not None:
        return False
    if network.alternatives is not None:
        return METHODS["calendar"].applies(evidence)
    if dates is None or graph.n_closures:
        return False
    if evidence.lengths is not None:
        is_exact = dates.node_bounds[:, 0] == dates.node_bounds[:, 1]
        return dates.n_undated > 0 or not (is_exact.all() or np.isnan(dates.nodes).all())
    if evidence.has_tip_dates and is_phylogeny(graph, Lineage(graph)):
        return True
    is_line_list = not np.isnan(dates.nodes).all()
    is_rooted = bool(graph.in_rooted_component.all())
    if not (is_line_list or (dates.n_undated and (is_rooted or evidence.has_tip_dates))):
        return False
    if is_line_list and is_rooted and (dates.count < _MANY_DATES or not dates.n_undated):
        return True
    from graphage.dating.methods.calendar import hang

    if (tree := hang(evidence)[0]).is_phylogeny:
        return False
    variation, n_contrasts, are_sampled = weigh_generations(tree)
    if variation < _REGULAR and n_contrasts >= max(10, dates.count / 2):
        return True
    if not (is_line_list and is_rooted and variation < _ERRATIC):
        return False
    if not (are_sampled and dates.count < dates.n_undated):
        return True
    # A tree that grew by attachment has such waits too, and its shape says more than a few dates.
    is_small_list = is_calendar(network.time_unit) and graph.n_edges <= _LARGEST_UNTESTED
    return is_small_list or (graph.n_edges <= _LARGEST_THIN and evidence.attachment.is_rejected)

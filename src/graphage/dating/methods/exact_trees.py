"""The attachment model's posterior on a forest, in closed form."""

import numpy as np

from graphage.dating.evidence import Evidence
from graphage.dating.result import Dating
from graphage.network import counted
from graphage.posterior.trees import TreePosterior
from graphage.structure.forest import as_forest


def objection(evidence: Evidence) -> str | None:
    if evidence.start is not None:
        return "Exact dating takes no starting network; use method 'auto' or 'mcmc'."
    if not (n_closures := evidence.graph.n_closures):
        return None
    return (
        f"Exact dating needs a tree, but this network has cycles ({counted(n_closures, 'edge')} "
        "too many, counting loops and repeats); use method 'auto' or 'mcmc'."
    )


def run(evidence: Evidence, rng: np.random.Generator) -> Dating:
    graph, model, notes = evidence.graph, evidence.attachment, []
    forest = as_forest(graph)
    assert forest is not None
    if not model.weighs_trees_equally:
        notes.append(
            "All histories of the tree were weighed equally. That is exact at gamma = 0 and 1, and "
            f"at this gamma {'nearly so' if model.is_nearly_affine else 'not so; use method auto'}."
        )
    if graph.n_components > 1:
        notes.append("How the separate trees interleave is an approximation.")
    return model.dating("exact", TreePosterior(graph, forest), *notes)

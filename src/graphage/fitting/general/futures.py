"""A fitted model run on from some point of its history."""

from collections.abc import Callable

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.general.findings import Findings
from graphage.fitting.general.history import ChoiceHistory
from graphage.models.general.growth import ITSELF, OLD, follow_plan
from graphage.models.general.state import Sequence, State, advance

Future = Callable[[np.random.Generator], Ints]
"""Draws the next edges, with today's nodes under their own numbers."""

_RECENT = 0.1  # the share of the history whose pattern of newcomers and ties goes on
_ROUNDS = 2


def general_future(
    findings: Findings, n_past: int, fitness: tuple[Floats, Floats], n_edges: int
) -> Future:
    """Prepare to continue the first ``n_past`` edges, drawing each node's log ``fitness`` anew."""
    history, model, n_nodes = findings.history, findings.model, findings.history.n_nodes
    past = Sequence._make(column[:n_past] for column in history.sequence)
    room = n_nodes + 2 * n_edges
    present = State.empty(np.ones(room, bool), n_past + n_edges)
    clock, run_first = np.append(past.clock, n_past), np.append(past.run_first, n_past)
    advance(present, model.setting, past._replace(clock=clock, run_first=run_first), n_past)
    centre = np.append(fitness[0], np.zeros(2 * n_edges))
    spread = np.append(fitness[1], np.full(2 * n_edges, model.whom.get("fitness", 0.0)))
    groups = history.groups[:, [history.attributes.index(name) for name in model.groups]]
    recent = np.arange(n_past - int(np.clip(n_edges, _RECENT * n_past + 1, n_past // 2)), n_past)
    newcomers = past.edges[recent][history.is_new[recent]]
    models_for_new = np.unique(newcomers if len(newcomers) else past.edges[recent])

    def future(rng: np.random.Generator) -> Ints:
        log_fitness = centre + spread * rng.standard_normal(room)
        drawn = np.concatenate([groups, groups[rng.choice(models_for_new, 2 * n_edges)]])
        rule = model.rule(log_fitness, np.ascontiguousarray(drawn), _ROUNDS)
        ranks = recent[(rng.integers(len(recent)) + np.arange(n_edges)) % len(recent)]
        whole = Sequence._make(
            map(np.concatenate, zip(past, _plan(history, ranks, n_past), strict=True))
        )
        return follow_plan(present.copy(), model.setting, rule, whole, n_past, n_nodes, rng)[
            n_past:
        ]

    return future


def _plan(history: ChoiceHistory, ranks: Ints, n_past: int) -> Sequence:
    """Copy the ties, runs and newcomers of some past edges, leaving their old ends to be chosen."""
    past, places = history.sequence, np.arange(len(ranks))
    jumps = np.diff(ranks, prepend=-2) != 1
    begins_tie = jumps | (np.diff(past.clock[ranks], prepend=0) != 0)
    begins_run = jumps | (past.run_first[ranks] == ranks)
    tie = np.cumsum(begins_tie) - 1
    clock = (places[begins_tie] + np.bincount(tie) // 2)[tie]
    newcomers = np.unique(tie[:, None] * history.n_nodes + past.edges[ranks], return_inverse=True)[
        1
    ]
    edges = np.where(history.is_new[ranks], newcomers, OLD)
    edges[history.is_loop[ranks], 1] = ITSELF
    run_first = np.maximum.accumulate(places * begins_run)
    return Sequence(edges, n_past + clock, n_past + run_first, past.mutual[ranks])

"""The general model's parameters, and growth from them."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError, require_choice
from graphage.models.directed import require_probability
from graphage.models.general.growth import ITSELF, OLD, Rule, follow_plan
from graphage.models.general.state import Sequence, Setting, State
from graphage.models.general.terms import N_SCALES, NODE_TERMS, TERMS

if TYPE_CHECKING:
    import polars as pl

KINDS = ("new_chooser", "new_target", "new_pair", "loop")
_ROUNDS = 3


@dataclass(frozen=True)
class General:
    """Growth in which each edge is two choices: who acts, and whom it joins.

    A candidate is picked in proportion to exp(the sum of its terms, each times its coefficient).
    Time is counted in edges. ``docs/mechanisms.md`` lists the terms.

    Parameters
    ----------
    whom, who
        The coefficients by name; those left out are 0. ``who`` applies when an old node acts,
        and takes only the terms of degree, ageing and recency. ``whom["fitness"]`` is the
        standard deviation of log fitness.
    new_chooser, new_target, new_pair, loop
        The chances that a step joins a new node to an old one that it picks, an old node to a
        new one, two new nodes, and an old node to itself. Other steps join two old nodes.
    m
        The mean number of edges that a new chooser brings: the whole number below or above.
    directed, targets_choose
        Whether edges have a direction, and whether it runs to the chooser, as from parent to child.
    repeats
        Whether a pair may be joined more than once.
    scales, tick
        The seven lifetimes over which recent edges fade, and the age scale of ``youth``, in edges.
    groups
        For each ``homophily`` term, the shares of the nodes that have each value of its attribute.

    Examples
    --------
    >>> import graphage
    >>> graphage.simulate(General({"degree": 1, "ageing": -1}, m=2), edges=99)
    <Network: 51 nodes, 99 undirected edges, 99 dated>
    """

    whom: Mapping[str, float] = field(default_factory=lambda: {"degree": 1.0})
    who: Mapping[str, float] = field(default_factory=dict)
    _: KW_ONLY
    new_chooser: float = 1.0
    new_target: float = 0.0
    new_pair: float = 0.0
    loop: float = 0.0
    m: float = 1.0
    directed: bool = False
    targets_choose: bool = False
    repeats: bool = False
    scales: tuple[float, ...] = (4.0, 16.0, 64.0, 128.0, 256.0, 512.0, 1024.0)
    tick: float = 1.0
    groups: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(isinstance(given, Mapping) for given in (self.whom, self.who, self.groups)):
            raise InputError("whom, who and groups take names with values, as in {'degree': 1}.")
        for name, shares in self.groups.items():
            if not (
                str(name).startswith("homophily") and _positive(shares) and sum(shares) < 1.001
            ):
                raise InputError(
                    f"Cannot use the groups of {name!r}; write {{'homophily': [0.7, 0.3]}}."
                )
        for name in self.whom:
            if str(name).startswith("homophily") and name not in self.groups:
                raise InputError(f"{name} needs the shares of its groups, in groups.")
            require_choice("term", name, (*TERMS, "fitness", *self.groups))
        for name in self.who:
            require_choice("term of who acts", name, NODE_TERMS)
        for name, value in chain(self.whom.items(), self.who.items()):
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{name} must be a finite number, not {value!r}.")
        if self.whom.get("fitness", 0) < 0:
            raise InputError("fitness is a standard deviation, so it cannot be negative.")
        for name in KINDS:
            require_probability(name, getattr(self, name))
        if sum(getattr(self, name) for name in KINDS) > 1 + 1e-9:
            raise InputError(f"{', '.join(KINDS)} sum to more than 1; new_chooser is 1 unless set.")
        if not (_positive([self.m]) and self.m >= 1):
            raise InputError(f"m must be finite and at least 1, not {self.m!r}.")
        if not (_positive(self.scales) and len(self.scales) == N_SCALES and _positive([self.tick])):
            raise InputError(f"scales takes {N_SCALES} positive numbers, and tick one.")

    @property
    def setting(self) -> Setting:
        """What the kernels need to know besides the coefficients."""
        scales = np.array(self.scales, float)
        return Setting(bool(self.directed), bool(self.repeats), float(self.tick), scales)

    def rule(self, log_fitness: Floats, groups: Ints, rounds: int) -> Rule:
        """Lay out the coefficients for growth among nodes with this fitness and these groups."""
        who = np.array([self.who.get(name, 0) for name in NODE_TERMS], float)
        whom = np.array([self.whom.get(name, 0) for name in (*TERMS, *self.groups)], float)
        return Rule(who, whom, log_fitness, groups, rounds)

    def grow(self, n_edges: int, rng: np.random.Generator, start: Ints | None = None) -> Ints:
        """Return ``n_edges`` edges in order of arrival, beginning with those of ``start``.

        The nodes of ``start`` are 0, 1, 2, ..., each with an edge; new nodes continue the count.
        """
        way = -1 if self.targets_choose else 1
        given = np.array([[1, 0]]) if start is None else start[:, ::way]
        n_given, n_nodes = len(given), int(given.max()) + 1
        room = n_nodes + 2 * (n_edges - n_given)
        groups = self._draw_groups(room, rng)
        log_fitness = self.whom.get("fitness", 0) * rng.standard_normal(room)
        plan, run_first = self._plan(n_edges - n_given, rng)
        run_first = np.append(np.arange(n_given), n_given + run_first)
        alike = (plan[:, 0] < 0) == (plan[:, 1] < 0)
        mutual = np.append(np.ones(n_given, bool), alike) & (not self.directed)
        sequence = Sequence(np.concatenate([given, plan]), run_first, run_first, mutual)
        state = State.empty(np.ones(room, bool), n_edges)
        rule = self.rule(log_fitness, groups, _ROUNDS)
        return follow_plan(state, self.setting, rule, sequence, n_given, n_nodes, rng)[:, ::way]

    def node_data(self, n_nodes: int, rng: np.random.Generator) -> "pl.DataFrame | None":
        """Return the attributes that ``grow`` gives the nodes from a generator of the same seed."""
        import polars as pl

        if not self.groups:
            return None
        names = [
            name.removeprefix("homophily").removeprefix("_") or "group" for name in self.groups
        ]
        frame = pl.DataFrame(self._draw_groups(n_nodes, rng), schema=names, orient="row")
        return frame.select(pl.all().replace(-1, None))

    def _draw_groups(self, n_nodes: int, rng: np.random.Generator) -> Ints:
        """Draw each node's value of each attribute; -1 where the shares leave it unknown."""
        luck = rng.random((n_nodes, len(self.groups)))
        groups = np.empty(luck.shape, np.int32)
        for column, shares in enumerate(self.groups.values()):
            value = np.searchsorted(np.cumsum(shares), luck[:, column])
            groups[:, column] = np.where(value < len(shares), value, -1)
        return groups

    def _plan(self, n_edges: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw which ends are new, and return them with the first rank of each edge's step."""
        chances = np.cumsum([getattr(self, name) for name in KINDS])
        kind = np.searchsorted(chances, rng.random(n_edges), side="right")
        new_chooser, new_target, new_pair, loop = kind == np.arange(len(KINDS))[:, None]
        newcomer = 2 * np.arange(n_edges)
        chooser = np.where(new_chooser | new_pair, newcomer, OLD)
        target = np.where(new_target | new_pair, newcomer + 1, np.where(loop, ITSELF, OLD))
        sizes = np.where(new_chooser, np.floor(self.m + rng.random(n_edges)), 1).astype(np.int64)
        begins = np.cumsum(sizes) - sizes
        step = np.searchsorted(begins, np.arange(n_edges), side="right") - 1
        return np.column_stack([chooser, target])[step], begins[step]


def _positive(values: object) -> bool:
    return isinstance(values, list | tuple) and all(
        isinstance(value, Real) and 0 < float(value) < math.inf for value in values
    )

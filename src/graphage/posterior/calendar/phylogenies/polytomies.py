"""Branchings whose order no substitution shows: the chain draws that order too.

They come as one node with many children, or in an order that the tree builder made up. Either,
taken at its word, gives the clock a wrong rate.
"""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.calendar.tree import DatedTree


class Resolved(NamedTuple):
    """A tree whose first ``n_extra`` nodes are new, followed by the given ones.

    The parts of a polytomy have one ``owner``, the first of its given nodes, by its given number.
    """

    tree: DatedTree
    owner: Ints
    n_extra: int

    @classmethod
    def of(cls, tree: DatedTree, group: Ints | None = None) -> "Resolved":
        """Turn each undated node with many children into a ladder, the earliest at the top.

        Nodes of one ``group`` are a polytomy together.
        """
        extra = np.where(tree.is_dated, 0, tree.n_children - 2).clip(0)
        nodes, n_extra = np.arange(tree.n_nodes), int(extra.sum())
        group = nodes if group is None else np.r_[group, nodes[len(group) :]]
        if not n_extra:
            return cls(tree, group, 0)
        order = np.lexsort((tree.ordered_bounds[1], tree.parent))
        place = np.empty_like(nodes)
        place[order] = nodes - np.searchsorted(tree.parent[order], tree.parent[order])
        first, split = np.cumsum(extra) - extra, np.repeat(nodes, extra)
        above, owner = np.r_[split, tree.parent], group[np.r_[split, nodes]]
        rung = np.minimum(np.r_[np.arange(n_extra) - first[split], place], extra[above])
        source = np.where(rung > 0, first[above] + rung - 1, above + n_extra)[above >= 0]
        link = np.where(above >= 0, np.cumsum(above >= 0) - 1, -1)
        bounds = tree.earliest[owner], tree.latest[owner]
        return cls(DatedTree(source, np.flatnonzero(above >= 0), link, *bounds), owner, n_extra)

    @property
    def is_made_up(self) -> Flags:
        """The given nodes that are parts of a polytomy, but not its first."""
        given_number = np.arange(len(self.owner)) - self.n_extra
        return (given_number >= 0) & (given_number != self.owner)

    def parts(self) -> tuple[Ints, Ints]:
        """The nodes of polytomy p are ``nodes[offset[p]:offset[p + 1]]``. Returns both."""
        count = np.bincount(self.owner)
        order = np.argsort(self.owner, kind="stable")
        return order[count[self.owner[order]] > 1], np.r_[0, np.cumsum(count[count > 1])]

    def collapsed(self, times: Floats) -> Floats:
        """Draws of the given nodes' times. A polytomy's first has that of its first branching."""
        nodes, offset = self.parts()
        first = np.minimum.reduceat(times[:, nodes], offset[:-1], axis=1)
        times[:, self.n_extra + self.owner[nodes[offset[:-1]]]] = first
        return times[:, self.n_extra :]

    def ends_in(self, tree: DatedTree, pairs: Ints) -> Ints:
        """The ends of the given tree's branch between each pair, or of one at their polytomy."""
        one, other = self.owner[pairs].T
        is_below = (tree.parent[one] >= 0) & (self.owner[self.n_extra + tree.parent[one]] == other)
        lower, neighbour = np.where(is_below, one, other), tree.parent.copy()
        neighbour[tree.upwards[-1]] = np.argmax(tree.parent == tree.upwards[-1])
        return np.c_[lower, neighbour[lower]]


def made_up_groups(tree: DatedTree, is_token: Flags) -> Ints:
    """Each node's top, along inner branches of the token length that tree builders write for none.

    A length of exactly 0 is no token, as programs that order branchings by the dates write that.
    """
    is_open = ~tree.is_dated & (tree.n_children > 0)
    return tree.top_along(is_token[tree.link] & is_open & is_open[tree.parent])

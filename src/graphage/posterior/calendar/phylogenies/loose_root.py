"""A root that the data must place: an extra node while the chain runs, and afterwards not."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.chain import Draws
from graphage.posterior.calendar.tree import DatedTree


class LooseRoot(NamedTuple):
    """The root lies on an ``edge`` of the tree's top node, at the distance ``offset`` from it.

    ``lengths`` are the unrooted tree's, or all 1 if it has none.
    """

    edge: int
    offset: float
    lengths: Floats

    @classmethod
    def of(cls, tree: DatedTree, lengths: Floats, from_root: Floats) -> "LooseRoot":
        """Find the root from the lengths as they run ``from_root``."""
        at_top = np.flatnonzero(tree.source == tree.upwards[-1])
        edge = int(at_top[np.argmin((from_root - lengths)[at_top])])
        return cls(edge, float(lengths[edge] - from_root[edge]), lengths)

    def from_root(self, tree: DatedTree) -> Floats:
        """The lengths when the top node stands for the root."""
        lengths = self.lengths + self.offset * (tree.source == tree.upwards[-1])
        lengths[self.edge] = max(self.lengths[self.edge] - self.offset, 0)
        return lengths

    def inserted(self, tree: DatedTree) -> tuple[DatedTree, Floats]:
        """The tree and its lengths, with the root as a last node."""
        top, root = tree.upwards[-1], tree.n_nodes
        source, link = np.r_[tree.source, root], np.r_[tree.link, -1]
        lengths = np.r_[self.lengths, self.offset]
        source[self.edge], link[top] = root, len(tree.source)
        lengths[self.edge] -= self.offset
        bounds = np.r_[tree.earliest, -np.inf], np.r_[tree.latest, np.inf]
        return DatedTree(source, np.r_[tree.target, top], link, *bounds), lengths.clip(0)

    def settled(self, found: Draws, children: Ints, group: Ints) -> Draws:
        """Hang the tree from the node that stood for the root in most draws.

        ``found.times`` has a last column for the root, whose ``children`` are given for each draw.
        A node's time becomes that of the common ancestor of the nodes now below it, which is the
        root's in the draws that put the root among them. ``group`` is the top of each polytomy.
        """
        tree, times, root_time = found.tree, found.times[:, :-1], found.times[:, -1]
        degree, at = tree.n_children + (tree.parent >= 0), np.take_along_axis(times, children, 1)
        # A node with two branches is a former root, and loses nothing by standing for this one.
        cost = np.select([degree[children] == 1, degree[children] == 2], [np.inf, -np.inf], at)
        stand_in = np.where(cost[:, 0] <= cost[:, 1], children[:, 0], children[:, 1])
        chance = np.bincount(stand_in, minlength=tree.n_nodes) / len(times)
        hung = tree.rerooted(top := int(chance.argmax()))
        turned = tree.line_above(top)  # these were dated by what was below them before
        times[:, turned] = times[:, group[turned]]
        edge = hung.link[np.where(hung.parent[children[:, 0]] == children[:, 1], *children.T)]
        best = int(np.bincount(edge[stand_in == top]).argmax())
        waits = (at - root_time[:, None])[edge == best]
        share = np.mean(times[edge == best, top] - root_time[edge == best]) / waits.sum(1).mean()
        for drawn in np.unique(edge):
            rows = edge == drawn
            times[np.ix_(rows, hung.line_above(hung.source[drawn]))] = root_time[rows, None]
        root = LooseRoot(best, float(share * self.lengths[best]), self.lengths)
        outliers = {
            node if degree[node] == 1 else int(hung.target[tree.link[node]]): what
            for node, what in found.outliers.items()
        }
        lengths = None if found.lengths is None else root.from_root(hung)
        found = replace(found, tree=hung, times=times, lengths=lengths)
        return replace(found, outliers=outliers, root_chance=float(chance[top]))

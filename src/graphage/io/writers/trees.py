"""Dated trees as Newick or Nexus, written without recursion."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graphage.arrays import Floats, Ints
from graphage.components import components
from graphage.errors import InputError
from graphage.io.labels import distinct_text
from graphage.io.times import time_name, time_series
from graphage.moments import wait_units
from graphage.network import Network

_ENDS_ANNOTATION = r'["\[\]();=\p{Cc}]'  # in some programs, even inside quotes


def require_tree(network: Network) -> None:
    """Refuse a network that Newick and Nexus cannot hold. Nodes without edges do not count."""
    _, count = components(network.edges, network.n_nodes)
    if network.alternatives is not None and network.alternatives.any():
        raise InputError(
            "This format gives each case one infector, and some here have several possible ones; "
            "write .graphml or .csv, which keep each with its probability. The node table "
            "(--nodes) has the likeliest as parent."
        )
    if network.n_edges != network.n_nodes - count:
        raise InputError(
            "This format holds only trees, and this network has cycles, loops or repeated "
            "edges; write .graphml or .csv instead."
        )


@dataclass(frozen=True, eq=False)
class HungTree:
    """A forest hung from its roots. ``order`` lists the nodes with parents first.

    ``above`` is the edge to each node's ``parent``. ``dates`` are by the column ``key``, which is
    that of times if every edge has one, or else ``rank``. A node has its own ``columns``, and where
    it has no value those of the edge above it.
    """

    order: Ints
    parent: Ints
    above: Ints
    dates: Floats | None
    key: str
    columns: dict[str, pl.Series]

    @classmethod
    def of(cls, network: Network, edges: pl.DataFrame, nodes: pl.DataFrame) -> "HungTree":
        """Raises InputError unless the network is a forest."""
        require_tree(network)
        keys = time_name(network.time_unit), "rank"
        key = next((key for key in keys if key in edges and not edges[key].has_nulls()), "")
        dates = as_numbers(edges[key], network) if key else None
        order, parent, above = _walk(network, nodes, dates)
        edge_above = pl.Series(above).set(pl.Series(parent < 0), None)
        columns = {cells.name: cells.gather(edge_above) for cells in edges}
        for own in nodes.drop("parent", strict=False):
            other = columns.get(own.name, own)
            columns[own.name] = own.fill_null(other) if other.dtype == own.dtype else other
        if dates is not None:
            first = np.full(network.n_nodes, np.nan)
            np.fmin.at(first, network.edges.ravel(), dates.repeat(2))
            dates = as_numbers(columns[key], network)
            if key != "rank" and network.node_times is not None:
                dates = np.where(np.isnan(dates), network.node_times, dates)
            dates = np.where(np.isnan(dates), first, dates)
        return cls(order, parent, above, dates, key, columns)

    @property
    def is_timed(self) -> bool:
        """Whether the ``dates`` are times."""
        return self.key.startswith("time")

    def interval(self, network: Network) -> list[Floats]:
        """The earliest and the latest of each node's date, which are the date if not given."""
        assert self.dates is not None
        names = (self.key + end for end in ("_low", "_high"))
        ends = [
            as_numbers(self.columns[name], network) if name in self.columns else self.dates
            for name in names
        ]
        return ends[::-1] if network.time_unit == "age" else ends


def tree_text(
    network: Network, edges: pl.DataFrame, nodes: pl.DataFrame, nexus: bool
) -> tuple[str, list[str]]:
    """Return a tree for each component, annotated with the columns, and notes for the summary.

    Branch lengths are differences of ``time`` if all edges have one, or else of ``rank``, or else
    the network's own lengths.
    """
    hung = HungTree.of(network, edges, nodes)
    order, parent, columns, is_root = hung.order, hung.parent, dict(hung.columns), hung.parent < 0
    lengths, note = np.full(network.n_nodes, np.nan), "The tree has no branch lengths."
    if hung.dates is not None:
        per_unit = wait_units(network.time_unit)[0] if hung.is_timed else 1
        lengths = (hung.dates - hung.dates[parent]) / per_unit
        note = f"Branch lengths are differences in {hung.key}{', in days' * (per_unit > 1)}."
    elif network.lengths is not None:
        lengths, note = network.lengths[hung.above], "Branch lengths are those of the input."
    lengths[is_root] = np.nan
    notes = [note]
    for name, cells in columns.items():
        if cells.dtype == pl.String and cells.str.contains(_ENDS_ANNOTATION).any():
            columns[name] = cells.str.replace_all(_ENDS_ANNOTATION, "_")
            notes.append(f"In {name}, characters that would break an annotation became _.")
    if hung.dates is not None and hung.is_timed:
        columns[hung.key] = time_series(hung.dates, network.time_unit)
    if "time" in columns:
        columns = {"date": columns.pop("time"), **columns}
    names = _quoted(distinct_text(network.labels))
    texts = _node_texts(names, columns, _height_intervals(network, hung), lengths)
    trees, tips = bracket(hung, texts, "(", ")")
    # Biopython, for one, cannot read a Nexus tree that has no brackets.
    stub = "" if np.isnan(lengths).all() else ":0"
    trees = [tree if tree.startswith("(") else f"({tree}{stub})" for tree in trees]
    if not nexus:
        # Without the mark, three children at the top would mean an unrooted tree.
        top_counts = np.bincount(parent[~is_root], minlength=len(parent))[order[is_root[order]]]
        marks = ["[&R] " if count == 3 else "" for count in top_counts]
        return "".join(f"{mark}{tree};\n" for mark, tree in zip(marks, trees, strict=True)), notes
    taxa = "\n    ".join(names.gather(tips))
    statements = "".join(f"  tree tree{n} = [&R] {tree};\n" for n, tree in enumerate(trees, 1))
    return (
        f"#NEXUS\nbegin taxa;\n  dimensions ntax={len(tips)};\n  taxlabels\n    {taxa}\n  ;\nend;\n"
        f"begin trees;\n{statements}end;\n"
    ), notes


def as_numbers(column: pl.Series, network: Network) -> Floats:
    """A column of ranks or times as the network holds them: later is larger, and NaN unknown."""
    if column.dtype.is_temporal():
        return (column.cast(pl.Datetime("us")).dt.epoch("us") / 1e6).to_numpy()
    is_age = network.time_unit == "age" and column.name.startswith("time")
    return column.cast(pl.Float64).to_numpy() * (-1 if is_age else 1)


def _height_intervals(network: Network, tree: HungTree) -> pl.Series:
    """The intervals as FigTree draws them: back from the last node, in the branches' unit."""
    if tree.dates is None or not tree.is_timed:
        return pl.Series([None], dtype=pl.String)
    last, per_unit = np.nanmax(tree.dates), wait_units(network.time_unit)[0]
    least, most = (
        pl.Series((last - end) / per_unit).fill_nan(None) for end in tree.interval(network)[::-1]
    )
    text = "height_90%_CI={" + least.cast(pl.String) + "," + most.cast(pl.String) + "}"
    return pl.select(pl.when(least < most).then(text)).to_series()


def _walk(network: Network, nodes: pl.DataFrame, dates: Floats | None) -> tuple[Ints, Ints, Ints]:
    """Root each component. Return the nodes with parents first, each one's parent and its edge."""
    from scipy.sparse import coo_array, csgraph

    edges, n_nodes = network.edges, network.n_nodes
    component, _ = components(edges, n_nodes)
    age = np.zeros(n_nodes)
    if dates is not None:
        age[:] = np.inf
        np.minimum.at(age, edges.ravel(), dates.repeat(2))
    chance = (
        nodes["root_probability"].fill_null(0) if "root_probability" in nodes else 0 * component
    )
    has_parent = np.bincount(edges[:, 1], minlength=n_nodes) > 0
    is_known = np.isin(np.arange(n_nodes), [] if network.roots is None else network.roots)
    best_first = np.lexsort(
        (has_parent, age, -np.asarray(chance), has_parent & network.directed, ~is_known)
    )
    roots = best_first[np.unique(component[best_first], return_index=True)[1]]
    # A node without edges is a tree too. It goes last, as some programs show only the first.
    has_edge = np.isin(roots, edges)
    lone, roots = np.sort(roots[~has_edge]), roots[has_edge]
    links = np.vstack([edges, np.column_stack([np.full(len(roots), n_nodes), roots])])
    graph = coo_array((np.ones(len(links), bool), links.T), (n_nodes + 1, n_nodes + 1))
    order, parent = csgraph.breadth_first_order(graph.tocsr(), n_nodes, directed=False)
    parent = np.where((parent < 0) | (parent == n_nodes), -1, parent)[:-1]
    above = np.zeros(n_nodes, np.int64)
    child = np.where(parent[edges[:, 1]] == edges[:, 0], edges[:, 1], edges[:, 0])
    above[child] = np.arange(len(edges))
    return np.r_[order[1:], lone], parent, above


def _quoted(names: pl.Series) -> pl.Series:
    """Quote all but plain words.

    Unquoted, an underscore stands for a space, and a number on an inner node is a support value.
    """
    quoted = "'" + names.str.replace_all("'", "''", literal=True) + "'"
    return names.zip_with(names.str.contains(r"^[A-Za-z][A-Za-z0-9.|]*$"), quoted)


def _node_texts(
    names: pl.Series, columns: dict[str, pl.Series], intervals: pl.Series, lengths: Floats
) -> list[str]:
    def spelled(cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.String:
            return '"' + cells + '"'
        return cells.cast(pl.String).str.replace(" ", "T")

    annotations = [pl.lit(f"{name}=" + spelled(cells)) for name, cells in columns.items()]
    joined = pl.concat_str([*annotations, pl.lit(intervals)], separator=",", ignore_nulls=True)
    comment = pl.when(joined != "").then("[&" + joined + "]")
    length = ":" + pl.Series(lengths).fill_nan(None).cast(pl.String)
    text = pl.concat_str(pl.lit(names), comment, pl.lit(length), ignore_nulls=True)
    return pl.select(text).to_series().to_list()


def bracket(
    tree: HungTree, texts: list[str], opening: str, closing: str
) -> tuple[list[str], list[int]]:
    """Return each root's tree as text, and the tips."""
    children: dict[int, list[int]] = {}
    for node, above in zip(tree.order.tolist(), tree.parent[tree.order].tolist(), strict=True):
        children.setdefault(above, []).append(node)
    trees, tips = [], []
    for root in children[-1]:
        pieces: list[str] = []
        waiting: list[int | str] = [root]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str):
                pieces.append(item)
            elif item in children:
                pieces.append(opening)
                waiting.append(closing + texts[item])
                for child in reversed(children[item]):
                    waiting += child, ","
                waiting.pop()
            else:
                pieces.append(texts[item])
                tips.append(item)
        trees.append("".join(pieces))
    return trees, tips

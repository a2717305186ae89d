"""GraphML and GEXF, written a column at a time, with edges in the network's order."""

from typing import IO

import numpy as np
import polars as pl

from graphage import progress
from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.formats.spells import AGES_NEGATED
from graphage.io.labels import distinct_text
from graphage.io.times import time_name, time_series
from graphage.io.writers.trees import as_numbers
from graphage.network import Network

_BLOCK_ROWS = 200_000
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ESCAPES |= {"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def write_graphml(
    stream: IO[bytes], network: Network, edges: pl.DataFrame, nodes: pl.DataFrame
) -> None:
    """Write GraphML, with each column as an attribute."""
    ids = _escaped(distinct_text(network.labels))
    _write(stream, _DECLARATION, '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">')
    for owner, frame in [("node", nodes), ("edge", edges)]:
        for key, column in enumerate(frame):
            name = f'attr.name="{_name(column)}" attr.type="{_type(column)}"'
            _write(stream, f'<key id="{owner}{key}" for="{owner}" {name}/>')
    _write(stream, f'<graph edgedefault="{_direction(network)}">')
    data = _values(nodes, '<data key="node{key}">', "</data>")
    _write_rows(stream, ['<node id="', ids, '">', *data, "</node>"])
    data = _values(edges, '<data key="edge{key}">', "</data>")
    _write_rows(stream, ["<edge ", *_ends(network, ids), ">", *data, "</edge>"])
    _write(stream, "</graph>", "</graphml>")


def write_gexf(
    stream: IO[bytes], network: Network, edges: pl.DataFrame, nodes: pl.DataFrame
) -> None:
    """Write GEXF 1.2, the version that both Gephi and networkx read.

    Edges and nodes start at their times, or else their ranks, so that Gephi's timeline plays them.
    """
    ids = _escaped(distinct_text(network.labels))
    _write(stream, _DECLARATION, '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">')
    mode, node_start, edge_start = _starts(network, edges, nodes)
    if network.time_unit == "age" and "time_ago" in edges and edges["time_ago"].count():
        _write(stream, f"<meta><description>{AGES_NEGATED}</description></meta>")
    _write(stream, f'<graph {mode} defaultedgetype="{_direction(network)}">')
    for owner, frame in [("node", nodes), ("edge", edges)]:
        _write(stream, f'<attributes class="{owner}">')
        for key, column in enumerate(frame):
            title = f'title="{_name(column)}" type="{_type(column)}"'
            _write(stream, f'<attribute id="{key}" {title}/>')
        _write(stream, "</attributes>")
    node_values, edge_values = _attvalues(nodes), _attvalues(edges)
    _write(stream, "<nodes>")
    _write_rows(
        stream, ['<node id="', ids, '" label="', ids, '"', node_start, ">", *node_values, "</node>"]
    )
    _write(stream, "</nodes>", "<edges>")
    numbers = pl.int_range(network.n_edges, eager=True)
    _write_rows(
        stream,
        [
            '<edge id="',
            numbers,
            '" ',
            *_ends(network, ids),
            edge_start,
            ">",
            *edge_values,
            "</edge>",
        ],
    )
    _write(stream, "</edges>", "</graph>", "</gexf>")


def _starts(
    network: Network, edges: pl.DataFrame, nodes: pl.DataFrame
) -> tuple[str, str | pl.Series, str | pl.Series]:
    """The graph's mode, and each node's and edge's start. No node starts after one of its edges."""
    keys = time_name(network.time_unit), "rank"
    key = next((key for key in keys if key in edges and edges[key].count()), None)
    if key is None:
        return 'mode="static"', "", ""
    of_edges, is_date = as_numbers(edges[key], network), edges[key].dtype.is_temporal()
    node_start: str | pl.Series = ""

    def written(starts: Floats) -> pl.Series:
        column = time_series(starts, network.time_unit if is_date else "number")
        return ' start="' + column.cast(pl.String).str.replace(" ", "T") + '"'

    if key in nodes and nodes[key].dtype == edges[key].dtype:
        of_nodes = as_numbers(nodes[key], network).copy()
        np.fmin.at(of_nodes, network.edges.ravel(), of_edges.repeat(2))
        node_start = written(of_nodes)
    # networkx knows no "dateTime", and Gephi reads a clock time under "date" as well.
    mode = f'mode="dynamic" timeformat="{"date" if is_date else "double"}"'
    return mode, node_start, written(of_edges)


def _attvalues(frame: pl.DataFrame) -> list[str | pl.Series]:
    return ["<attvalues>", *_values(frame, '<attvalue for="{key}" value="', '"/>'), "</attvalues>"]


def _direction(network: Network) -> str:
    return "directed" if network.directed else "undirected"


def _ends(network: Network, ids: pl.Series) -> list[str | pl.Series]:
    sources, targets = (ids.gather(ends) for ends in network.edges.T)
    return ['source="', sources, '" target="', targets, '"']


def _name(column: pl.Series) -> str:
    return _escaped(pl.Series([column.name])).item()


def _type(column: pl.Series) -> str:
    if column.dtype.is_numeric():
        return "long" if column.dtype.is_integer() else "double"
    return "boolean" if column.dtype == pl.Boolean else "string"


def _escaped(text: pl.Series) -> pl.Series:
    if (forbidden := text.str.contains(_FORBIDDEN)).any():
        raise InputError(
            f"XML cannot hold the control character in {text.filter(forbidden)[0]!r}; "
            "write .csv or .parquet instead."
        )
    return text.str.replace_many(_ESCAPES)


def _values(frame: pl.DataFrame, opening: str, closing: str) -> list[pl.Series]:
    """Wrap each cell in its element. A missing value has none."""
    texts = (
        _escaped(cells) if cells.dtype == pl.String else cells.cast(pl.String) for cells in frame
    )
    return [opening.format(key=key) + text + closing for key, text in enumerate(texts)]


def _write(stream: IO[bytes], *lines: str) -> None:
    stream.write("".join(f"{line}\n" for line in lines).encode())


def _write_rows(stream: IO[bytes], parts: list[str | pl.Series]) -> None:
    length = next(len(part) for part in parts if isinstance(part, pl.Series))
    with progress.job("Writing the graph") as update:
        for start in range(0, length, _BLOCK_ROWS):
            block = (p if isinstance(p, str) else p.slice(start, _BLOCK_ROWS) for p in parts)
            rows = pl.select(pl.concat_str(map(pl.lit, block), ignore_nulls=True).str.join("\n"))
            _write(stream, rows.item())
            update((start + _BLOCK_ROWS) / length)

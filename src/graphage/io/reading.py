"""The front door for files, frames and graph objects: which reader takes each."""

import re
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from graphage.arrays import is_frame
from graphage.errors import InputError, require_choice
from graphage.io.ages import with_ages
from graphage.io.documents import Document, ReadOptions
from graphage.io.formats.objects import from_igraph, from_networkx
from graphage.io.tables.edge_lists import network_from_table
from graphage.io.tables.frames import table_from_frame
from graphage.io.tables.stray_rows import without_mirrored_rows
from graphage.io.tables.table import Table
from graphage.network import Network

_READERS = {
    "table": "tables.text.read_table",
    "konect": "tables.text.read_konect",
    "sif": "tables.text.read_sif",
    "adjlist": "tables.text.read_adjacency_list",
    "lgl": "tables.text.read_lgl",
    "matrix": "tables.text.read_matrix",
    "groups": "tables.text.read_groups",
    "xlsx": "tables.binary.read_workbook",
    "parquet": "tables.binary.read_parquet",
    "graphml": "formats.xml_graphs.read_xml_graph",
    "gexf": "formats.xml_graphs.read_xml_graph",
    "gml": "formats.gml.read_gml",
    "pajek": "formats.pajek.read_pajek",
    "mtx": "formats.matrix_market.read_matrix_market",
    "newick": "formats.newick.read_newick",
    "nexus": "formats.newick.read_nexus",
    "auspice": "formats.json_files.read_json",
    "json": "formats.json_files.read_json",
}
# These have no way to say that an edge has no direction, so some list it twice.
_ROW_FORMATS = {"table", "adjlist", "xlsx", "parquet"}
_TABLES = {
    "xlsx": "tables.binary.workbook_table",
    "parquet": "tables.binary.parquet_table",
    "json": "formats.json_files.json_table",
}
_ALIASES = {
    **dict.fromkeys(["csv", "tsv", "txt", "snap", "edgelist"], "table"),
    **dict.fromkeys(["nwk", "treefile"], "newick"),
    **dict.fromkeys(["matrixmarket", "matrix_market", "matrix-market"], "mtx"),
    **dict.fromkeys(["jsonl", "ndjson", "cyjs"], "json"),
    **{"nex": "nexus", "net": "pajek", "excel": "xlsx", "xls": "xlsx", "ods": "xlsx"},
}
_OPENINGS = {
    "nexus": rb"#NEXUS\b",
    "mtx": rb"%+ *MatrixMarket\b",
    "konect": rb"% *(sym|asym|bip)\b",
    "pajek": rb"(%[^\n]*+\s*+)*+(\*(vertices|network)\b|([^\n]*+\s*+){1,20}?\*vertices[ \t]+\d)",
    "graphml": rb"<(\?xml|!--|!DOCTYPE (graphml|gexf)|(\w+:)?graphml\b|gexf\b)",
    "gml": rb'(#[^\n]*+\s*+|(?!graph\b)\w++\s++("[^"]*+"|[\d.]++)\s++){0,50}+'
    rb"graph\s*\[(\s|\w+[\s\[])",
    "json": rb'\{\s*"|\[\s*(\{\s*"|\[\s*["0-9][^\]]*\]\s*(,\s*\[|\]))',
    "newick": rb"(\[[^\]]*+\]\s*+)*+\(",
}
_NOT_NETWORKS = {
    rb"<(!DOCTYPE html|html)\b": "is a web page; download the data file itself",
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the data with 'git lfs pull'",
    rb"(/\*.*\*/\s*)?(strict\s+)?(di)?graph\b[^\n,;]*\{": (
        "is a Graphviz file; save it as GraphML or CSV"
    ),
    rb"RD[XA][23]\n": "is an R data file; save the edges with write.csv",
}


def read(
    path: Any,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    time: str | int | tuple[str | int, str | int] | None = None,
    directed: bool | None = None,
    format: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    date_format: str | None = None,
    ages: bool | None = None,
    weight: str | int | None = None,
    bipartite: bool | None = None,
    groups: str | int | None = None,
) -> Network:
    """Read a network from a table, a graph file or a tree, compressed or not.

    Nothing is dropped, and labels keep their spelling. ``.notes`` says how the file was read.

    Parameters
    ----------
    path
        A path, an open file, or ``"-"`` for standard input. A pandas or polars frame, or a
        networkx or igraph graph, is read with the same options.
    source, target
        A table's columns of nodes, by name or by number from 1. By default, found by name.
    time
        The column or attribute that holds times, or ``"none"`` to read no times. A pair of
        columns holds each edge's earliest and latest time.
    directed
        Whether edges have a direction. By default, as the file says; a plain table does not.
    format
        One of table, konect, sif, adjlist, lgl, matrix, groups, xlsx, parquet, json, graphml,
        gexf, gml, pajek, mtx, newick, nexus and auspice. By default, told from the contents.
    separator
        What parts a table's columns: one character, ``"tab"`` or ``"space"``.
    encoding
        The text's encoding. UTF-8, UTF-16 and Windows-1252 need not be named.
    sheet
        Which sheet of a workbook, file of an archive or tree of several: a name or a number.
    date_format
        How dates are written, such as ``"%d/%m/%Y"``.
    ages
        Whether the times count back from the present. By default, if named like ``age_mya``.
    weight
        The column or attribute that says how often each pair met, or ``"none"``. By default, one
        such as ``count`` or ``weight``, if it holds whole positive numbers.
    bipartite
        Whether sources and targets are two kinds of node, so that user 1 is not item 1.
    groups
        A column in which each cell lists a group, such as the authors of a paper.

    Raises
    ------
    InputError
        If the file is missing, malformed, ambiguous or past a limit.

    Examples
    --------
    >>> from io import StringIO
    >>> read(StringIO("case;infector;onset\\nAnn;;2020-03-01\\nBob;Ann;2020-03-06"))
    <Network: 2 nodes, 1 directed edges, 1 dated>
    """
    time = ",".join(map(str, time)) if isinstance(time, tuple | list) else time
    options = ReadOptions(source, target, time, separator, encoding, sheet, date_format)
    options = replace(options, ages=ages, weight=weight, bipartite=bipartite, groups=groups)
    return read_source(path, replace(options, directed=directed), format)


def read_source(
    source: Any, options: ReadOptions, format: str | None = None, *, keep_rows: bool = False
) -> Network:
    """Read a file, a frame or a graph object. ``keep_rows`` merges no two rows."""
    if is_frame(source):
        rows = network_from_table(table_from_frame(source), options, text_labels=False)
        network = _as_asked(rows, options, "The frame")
        return network if keep_rows else without_mirrored_rows(network)
    if hasattr(source, "is_directed"):
        convert = from_igraph if hasattr(source, "vcount") else from_networkx
        return _as_asked(convert(source, options), options, "The graph")
    return read_document(Document(source, options), format, keep_rows=keep_rows)


def read_document(document: Document, format: str | None, *, keep_rows: bool = False) -> Network:
    """Read the network in a file that is already open."""
    if format is not None:
        format = _ALIASES.get(str(format).lower(), str(format).lower())
        require_choice("format", format, _READERS)
    format = format or detect_format(document)
    network = _as_asked(_call(_READERS[format], document), document.options, document.name)
    if network.n_edges == 0:
        raise InputError(f"{document.name} holds no edges; check the step that wrote it.")
    network = replace(network, notes=(*network.notes, *document.notes))
    return without_mirrored_rows(network) if format in _ROW_FORMATS and not keep_rows else network


def _as_asked(network: Network, options: ReadOptions, origin: str) -> Network:
    """See that no option is lost on a format whose reader has no use for it."""
    if options.bipartite and np.isin(*network.edges.T).any():
        raise InputError(
            f"{origin} has nodes that are both a source and a target; --bipartite parts "
            "the two columns of a table, so leave it out."
        )
    if options.directed is not None:
        network = replace(network, directed=options.directed)
    return network if options.ages is None else with_ages(network, options.ages, origin)


def read_columns(document: Document) -> Table:
    """Read a table of any kind, without taking it for a network."""
    return _call(_TABLES.get(detect_format(document), "tables.delimited.read_delimited"), document)


def _call(reader: str, document: Document) -> Any:
    module, function = reader.rsplit(".", 1)
    return getattr(import_module(f"graphage.io.{module}"), function)(document)


def detect_format(document: Document) -> str:
    """Tell a format from how the file opens or, failing that, from its name."""
    if document.is_workbook:
        return "xlsx"
    if document.content.startswith(b"PAR1") and b"\0" in document.content:
        return "parquet"
    for opening, problem in _NOT_NETWORKS.items():
        if re.match(rb"\s*" + opening, document.content[:1000], re.IGNORECASE):
            raise InputError(f"{document.name} {problem}.")
    head = document.utf8[: 2**20].lstrip()
    if document.options.separator is not None:
        return "konect" if re.match(_OPENINGS["konect"], head) else "table"
    for format, opening in _OPENINGS.items():
        if re.match(opening, head, re.IGNORECASE) and (format != "newick" or _is_tree(document)):
            return format
    by_name = _ALIASES.get(document.suffix[1:], document.suffix[1:])
    if by_name in _READERS.keys() - {"table", "konect", "xlsx", "pajek", "auspice", "matrix"}:
        return by_name
    is_konect = document.file_name.startswith("out.") and head.startswith(b"%")
    return "konect" if is_konect and by_name != "table" else "table"


def _is_tree(document: Document) -> bool:
    """Tell a tree from an edge list whose labels are in brackets, such as grid points."""
    text = document.utf8.strip()
    first_line, _, rest = text.partition(b"\n")
    return text.endswith(b";") or not rest or first_line.count(b"(") != first_line.count(b")")

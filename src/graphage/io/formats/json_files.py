"""JSON: nested trees, graphs, and lists of rows."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from graphage.errors import InputError
from graphage.io import limits
from graphage.io.documents import Document, shown
from graphage.io.formats.json_graphs import find_graph, json_column, spelled
from graphage.io.formats.trees import tree_network
from graphage.io.tables.edge_lists import network_from_table
from graphage.io.tables.headers import names_ages
from graphage.io.tables.table import Table
from graphage.io.time_parsing import parse_numbers, parse_times
from graphage.network import Network

_PUNCTUATION = re.compile(r"\s*(.?)\s*", re.DOTALL)
_VALUE = re.compile(r"\S")
_DATE_KEYS = ["time_ago", "time", "num_date", "date"]


def read_json(document: Document) -> Network:
    """Read whichever kind of network a JSON file holds."""
    content = _load(document)
    if isinstance(content, dict) and (
        "children" in content or isinstance(content.get("tree"), dict | list)
    ):
        return _read_tree(document, content.get("tree", content))
    if (graph := find_graph(document, content)) is not None:
        return graph
    directed = False
    if isinstance(content, dict):
        directed = content.get("directed") is True
        content = content.get("links", content.get("edges", content))
    network = network_from_table(_as_table(document, content), document.options)
    return replace(network, directed=True) if directed else network


def json_table(document: Document) -> Table:
    """Return the rows in a JSON file."""
    return _as_table(document, _load(document))


def _as_table(document: Document, rows: Any) -> Table:
    if isinstance(rows, dict) and document.suffix in (".jsonl", ".ndjson"):
        rows = [rows]
    if isinstance(rows, list) and rows:
        if all(isinstance(row, dict) for row in rows):
            names = list({name: None for row in rows for name in row})
            limits.require_edges(document.name, len(rows) * len(names) // 6)
            columns = [json_column([row.get(name) for row in rows]) for name in names]
            return Table(document.name, names, columns)
        if all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
            return Table(
                document.name, None, [json_column(cells) for cells in zip(*rows, strict=True)]
            )
    raise InputError(
        f"{document.name} holds no tree, no nodes and links, and no list of rows that are "
        "alike; save the network as one of those, or as CSV."
    )


def _load(document: Document) -> Any:
    if re.search(r"(?i)\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]", document.text):
        raise InputError(f"{document.name} escapes half of a character; save it again as UTF-8.")
    try:
        try:
            return json.loads(document.text)
        except RecursionError:
            return _load_deep(document)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return _load_lines(document.text)
    except json.JSONDecodeError as error:
        problem = f"the JSON is broken ({error.msg}); if it is cut off, save it again"
        raise document.error_at(error.pos, problem) from None
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{document.name} nests a row too deeply; put one edge a line.") from None
    except ValueError:
        raise InputError(f"{document.name} has a number too long to read; shorten it.") from None


def _load_lines(text: str) -> list[Any]:
    """Parse JSON Lines: one value after another."""
    rows, position, scan = [], 0, json.JSONDecoder().raw_decode
    while start := _VALUE.search(text, position):
        row, position = scan(text, start.start())
        rows.append(row)
    return rows


def _load_deep(document: Document) -> Any:
    """Parse JSON too deep for the standard parser, which still reads each plain value."""
    text, scan = document.text.strip(), json.JSONDecoder().raw_decode
    top: list[Any] = []
    containers: list[Any] = [top]
    position = 0

    def take(expected: str) -> str:
        nonlocal position
        found: Any = _PUNCTUATION.match(text, position)
        if not found[1] or found[1] not in expected:
            raise json.JSONDecodeError(f"Expecting one of {expected}", text, position)
        position = found.end()
        return found[1]

    while True:
        container, key = containers[-1], None
        if isinstance(container, dict):
            key, position = json.decoder.scanstring(text, position + 1)  # type: ignore[attr-defined]
            take(":")
        opens = text.startswith(("[", "{"), position)
        if opens:
            value: Any = [] if take("[{") == "[" else {}
            containers.append(value)
            limits.require_depth(document.name, len(containers))
        else:
            value, position = scan(text, position)
        container.append(value) if key is None else container.update({key: value})
        if opens and not text.startswith(("]", "}"), position):
            continue
        while (
            len(containers) > 1 and take(",]" if isinstance(containers[-1], list) else ",}") != ","
        ):
            containers.pop()
        if len(containers) == 1:
            if position < len(text):
                raise json.JSONDecodeError("Extra data", text, position)
            return top[0]


def _read_tree(document: Document, top: Any) -> Network:
    """Read nodes that hold their children, as Auspice, networkx and D3 write them."""
    parents: list[int] = []
    nodes: list[dict[str, Any]] = []
    waiting = [(tree, -1) for tree in reversed(top if isinstance(top, list) else [top])]
    while waiting:
        node, parent = waiting.pop()
        if not isinstance(node, dict) or not isinstance(
            children := node.get("children") or [], list
        ):
            raise InputError(
                f"{document.name}: node {len(nodes) + 1} of the tree is not an object with a list "
                "of children; export the tree again."
            )
        waiting += ((child, len(nodes)) for child in reversed(children))
        parents.append(parent)
        nodes.append(node)
    if not nodes:
        raise InputError(f"{document.name} has an empty tree; export it again.")
    given = (node.get("name", node.get("strain", node.get("id"))) for node in nodes)
    names = [None if name is None else spelled(name) for name in given]

    def locate(node: int) -> str:
        return f"{document.name}, node {shown(names[node] or node)}"

    options, dates = document.options, None
    keys = _DATE_KEYS if options.time is None else [str(options.time)]
    key = max(keys, key=lambda key: sum(_attribute(node, key) is not None for node in nodes))
    written = json_column([_attribute(node, key) for node in nodes])
    if options.wants_times and written.count():
        ages = options.ages is not False and names_ages(key)
        dates = parse_times(written, locate, options.date_format, ages=ages)
        document.notes.append(f"Dates are from the nodes' {key}.")
    elif options.wants_times and options.time is not None:
        raise InputError(f"No node in {document.name} has the attribute {key!r}; check --time.")
    divergence = json_column([_attribute(node, "div") for node in nodes])
    depth = parse_numbers(divergence, locate, False, "a divergence")
    return tree_network(parents, names, depth - depth[np.array(parents)], dates, document.notes)


def _attribute(node: dict[str, Any], key: str) -> Any:
    """Version 2 keeps values in node_attrs, most of them under "value"; version 1 in attr."""
    attributes = node.get("node_attrs", node.get("attr", node))
    value = attributes.get(key) if isinstance(attributes, dict) else None
    return value.get("value") if isinstance(value, dict) else value

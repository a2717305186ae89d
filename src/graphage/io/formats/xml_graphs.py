"""GraphML and GEXF, of any version, streamed so that edges keep their order and their repeats."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from xml.parsers import expat

import numpy as np

from graphage.errors import InputError
from graphage.io import limits
from graphage.io.documents import Document, shown
from graphage.io.formats.graphs import by_edge, graph_network, note_mixed_directions, prefer_names
from graphage.io.formats.spells import AGES_NEGATED, Spells
from graphage.network import Network

_Attributes = dict[str, str]
_Element = tuple[str, _Attributes, int]  # its tag, its attributes, and a node's or an edge's number
_SPELL_KEYS = {"start", "startopen", "end", "endopen", "timestamp", "timestamps", "intervals"}
_HEAD_BYTES = 1000
_MOMENT = re.compile(r"[-+\w][-+\w:. ]*")


def read_xml_graph(document: Document) -> Network:
    """Read a GraphML or GEXF file. Nodes go by their ids."""
    graph = _Graph(document)
    try:
        graph.parser.Parse(document.utf8.lstrip(), True)
    except expat.ExpatError as error:
        problem = f"the XML is broken ({expat.ErrorString(error.code)}); if cut off, save it again"
        raise document.error(error.lineno, problem) from None
    graph.apply_defaults()
    note_mixed_directions(graph.n_directed, len(graph.lines), document.notes)
    network = graph_network(
        document.name,
        graph.ends,
        graph.labels(),
        list(graph.values["edge"]),
        by_edge(graph.values["edge"], len(graph.lines)),
        document.options,
        directed=graph.n_directed > 0,
        lines=graph.lines,
        node_attributes=graph.values["node"],
        edge_spells=graph.spells["edge"],
        node_spells=graph.spells["node"],
    )
    if not graph.mutual or document.options.directed is False:
        return network
    doubled = network.reordered(np.r_[: network.n_edges, graph.mutual])
    edges = np.vstack([network.edges, network.edges[graph.mutual, ::-1]])
    return replace(doubled, edges=edges, notes=(*network.notes, "A mutual edge runs both ways."))


class _Graph:
    """Collects nodes and edges as the parser meets them."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.index: dict[str, int] = {}
        self.ends: list[int] = []
        self.lines: list[int] = []
        self.mutual: list[int] = []
        self.n_directed = 0
        # Each of these is kept apart for nodes and for edges.
        self.values: dict[str, dict[str, dict[int, str]]] = {
            owner: defaultdict(dict) for owner in ("node", "edge")
        }
        are_ages = AGES_NEGATED.encode() in document.utf8[:_HEAD_BYTES]
        self.spells = {owner: Spells(are_ages=are_ages) for owner in ("node", "edge")}
        self._defaults: dict[tuple[str, str], str] = {}
        self._titles: dict[tuple[str, str], str] = {}
        self._declared: set[str] = set()
        self._open: list[_Element] = [("", {}, -1)]
        self._text: list[str] = []
        self._n_graphs = 0
        self._default_direction = "undirected"
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.EntityDeclHandler = self._refuse_entities

    def apply_defaults(self) -> None:
        counts = {"node": len(self.index), "edge": len(self.lines)}
        for (owner, name), default in self._defaults.items():
            if owner in counts:
                given = self.values[owner][name]
                self.values[owner][name] = dict.fromkeys(range(counts[owner]), default) | given

    def labels(self) -> Sequence[str]:
        ids, attributes = list(self.index), self.values["node"]
        names = attributes.get("name")
        # igraph and Cytoscape make up ids, and keep what the user called each node in "name".
        if names and ("SUID" in attributes or all(re.fullmatch("n[0-9]+", own) for own in ids)):
            return prefer_names(ids, list(map(names.get, range(len(ids)))), self.document.notes)
        return ids

    def _error(self, problem: str) -> InputError:
        return self.document.error(self.parser.CurrentLineNumber, problem)

    def _refuse_entities(self, *_: object) -> None:
        raise self._error(
            "entity declarations can exhaust memory, so they are refused; remove them"
        )

    def _start(self, tag: str, given: _Attributes) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        (parent, of_parent, _), number = self._open[-1], -1
        try:
            if tag == "data" or tag == "default":
                self._text = []
                self.parser.CharacterDataHandler = self._text.append
            elif tag == "edge" and parent in ("graph", "edges"):
                number = self._add_edge(given, of_parent.get("edgedefault"))
            elif tag == "node" and parent in ("graph", "nodes"):
                number = self._add_node(given["id"])
            elif tag == "attvalue" and len(self._open) > 2:
                (owner, _, row), key = self._open[-2], given.get("for") or given["id"]
                if row >= 0:
                    name = self._titles.get((owner, key), key)
                    self.values[owner][name].setdefault(row, given["value"])
            elif tag == "attvalues" and parent == "edge":
                pass
            elif tag in ("spell", "slice") and len(self._open) > 2:
                self._add_spells(self._open[-2], given)
            elif tag == "key":
                self._titles["", given["id"]] = given.get("attr.name", given["id"])
            elif tag == "attribute":
                title = given.get("title", given["id"])
                self._titles[of_parent.get("class", ""), given["id"]] = title
            else:
                self._check_structure(tag, parent, given)
        except KeyError as error:
            raise self._error(f"this <{tag}> has no {error.args[0]}; add one") from None
        self._open.append((tag, given, number))
        if number >= 0 and not _SPELL_KEYS.isdisjoint(given):
            self._add_spells(self._open[-1], given)

    def _check_structure(self, tag: str, parent: str, given: _Attributes) -> None:
        limits.require_depth(self.document.name, len(self._open))
        if not parent and tag not in ("graphml", "gexf"):
            raise self._error(
                f"the XML opens with <{tag:.40}>; save the network as GraphML or GEXF"
            )
        if tag == "hyperedge":
            raise self._error("a hyperedge joins more than two nodes; split it into edges")
        if tag == "graph" and parent in ("graphml", "gexf"):
            self._n_graphs += 1
            if self._n_graphs > 1:
                raise self._error("a second graph begins; save each in a file of its own")
            self._default_direction = given.get("edgedefault") or given.get("defaultedgetype", "")
            self.spells["node"].zone = self.spells["edge"].zone = given.get("timezone")

    def _end(self, _: str) -> None:
        tag, given, _number = self._open.pop()
        if tag != "data" and tag != "default":
            return
        self.parser.CharacterDataHandler = None
        (parent, of_parent, row), text = self._open[-1], "".join(self._text)
        if tag == "data":
            if row >= 0:
                key = given.get("key", "")
                self.values[parent][self._titles.get(("", key), key)].setdefault(row, text)
        elif parent == "key":
            domain = of_parent.get("for", "all")
            for owner in ("node", "edge") if domain == "all" else (domain,):
                self._defaults[owner, self._titles["", of_parent["id"]]] = text
        elif parent == "attribute":
            owner = self._open[-2][1].get("class", "")
            self._defaults[owner, self._titles[owner, of_parent["id"]]] = text

    def _add_node(self, own: str) -> int:
        if own in self._declared:
            raise self._error(f"a second node has the id {shown(own)}; give each its own")
        self._declared.add(own)
        return self.index.setdefault(own, len(self.index))

    def _add_edge(self, given: _Attributes, default: str | None) -> int:
        index, edge = self.index, len(self.lines)
        source = index.setdefault(given["source"], len(index))
        target = index.setdefault(given["target"], len(index))
        self.ends += source, target
        self.lines.append(self.parser.CurrentLineNumber)
        direction = given.get("directed") or given.get("type") or default or self._default_direction
        direction = direction.lower()
        self.n_directed += direction in ("directed", "mutual", "true", "1")
        if direction == "mutual" and source != target:
            self.mutual.append(edge)
        if "weight" in given:
            self.values["edge"]["weight"][edge] = given["weight"]
        return edge

    def _add_spells(self, owner: _Element, given: _Attributes) -> None:
        """GEXF has one spell in start and end, and lists such as <[1, 2]; [7, 8]>."""
        tag, _, number = owner
        if number < 0:
            return
        if "intervals" in given:
            moments = _MOMENT.findall(given["intervals"].replace("empty", ""))
            if len(moments) % 2:
                raise self._error("each interval needs a start and an end; correct them")
            spells = list(zip(moments[::2], moments[1::2], strict=True))
        elif "timestamps" in given:
            moments = _MOMENT.findall(given["timestamps"].replace("empty", ""))
            spells = [(moment, "") for moment in moments]
        else:
            start = given.get("start") or given.get("startopen") or given.get("timestamp", "")
            spells = [(start, given.get("end") or given.get("endopen", ""))]
        for start, end in spells:
            self.spells[tag].add(number, self.parser.CurrentLineNumber, start, end)

"""Pajek's .net files: numbered vertices, then any number of sections of arcs and edges."""

import re

import numpy as np

from graphage.io import limits
from graphage.io.documents import Document, shown
from graphage.io.formats.graphs import graph_network, note_mixed_directions, prefer_names
from graphage.io.formats.matrices import is_symmetric, upper_half
from graphage.io.formats.spells import Spells
from graphage.network import Network

_VERTEX = re.compile(r'\S+(?:\s+(?:"((?:[^"\\]|\\.)*)"(?!\S)|"(.*?)"(?!\S)|(\S+)))?')
_SPELLS = re.compile(r'"[^"]*+"|\[([0-9*,\s-]++)\]')
_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VALUES_OF_NODES = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


def read_pajek(document: Document) -> Network:
    """Read a Pajek file. Each line of ``*Edges`` or ``*Arcs`` is one edge."""
    opening = re.search(r"(?im)^[ \t]*\*vertices\b", document.text)
    if opening is None:
        raise document.error(1, "a Pajek file has a line *Vertices; add that, or check --format")
    reader = _Reader(document)
    first = document.text.count("\n", 0, opening.start()) + 1  # any lines above are a title
    for number, line in enumerate(document.text[opening.start() :].split("\n"), start=first):
        line = line.strip()
        if line and not line.startswith("%"):
            reader.take(number, line)
    reader.finish_section()
    ids = [str(vertex + 1) for vertex in range(reader.n_vertices or 0)]
    note_mixed_directions(reader.n_directed, len(reader.lines), document.notes)
    return graph_network(
        document.name,
        reader.ends,
        prefer_names(ids, list(map(reader.names.get, range(len(ids)))), document.notes),
        ["weight"],
        lambda _: reader.weights,
        document.options,
        directed=reader.n_directed > 0,
        lines=reader.lines,
        edge_spells=reader.edge_spells,
        node_spells=reader.node_spells,
    )


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.n_vertices: int | None = None
        self.names: dict[int, str | None] = {}
        self.ends: list[int] = []
        self.lines: list[int] = []
        self.weights: list[str | None] = []
        self.edge_spells, self.node_spells = Spells(), Spells()
        self.n_directed = 0
        self._n_first_mode = 0
        self._section = ""
        self._line = 0
        self._n_cells = 0
        self._entries: list[tuple[int, float]] = []

    def take(self, number: int, line: str) -> None:
        self._line = number
        fields = line.split()
        if line[0] == "*":
            self._begin_section(fields)
        elif self._section in ("*arcs", "*edges"):
            self._add_link(fields[1:] if fields[0][-1] == ":" else fields, line)  # "2:", a relation
        elif self._section == "*vertices":
            self._add_vertex(fields[0], line)
        elif self._section == "*matrix":
            self._add_cells(fields)
        elif self._section in _LINKS:
            source, *targets = (self._vertex(field.removeprefix("-")) for field in fields)
            for target in targets:
                self._add(source, target, None, self._section == "*arcslist")

    def finish_section(self) -> None:
        """Turn a matrix into edges. With two modes, one has the rows and one the columns."""
        if self._section != "*matrix":
            return
        n_columns = (self.n_vertices or 0) - self._n_first_mode
        n_rows = self._n_first_mode or n_columns
        if self._n_cells != n_rows * n_columns:
            raise self._error(
                f"the matrix has {self._n_cells:,} entries where {n_rows:,} rows of {n_columns:,} "
                "are needed; correct it, or save the file again"
            )
        cells, values = np.array(self._entries).reshape(-1, 2).T
        entries = np.column_stack(np.divmod(cells.astype(np.int64), n_columns))
        entries[:, 1] += self._n_first_mode
        directed = not self._n_first_mode
        if not self.document.options.directed and is_symmetric(entries, values):
            half = upper_half(entries)
            entries, values, directed = entries[half], values[half], False
        for (source, target), value in zip(entries.tolist(), values.tolist(), strict=True):
            self._add(source, target, str(value), directed)

    def _error(self, problem: str) -> Exception:
        return self.document.error(self._line, problem)

    def _begin_section(self, fields: list[str]) -> None:
        self.finish_section()
        section, self._n_cells, self._entries = fields[0].lower().partition(":")[0], 0, []
        if section == "*vertices" and self._section in _VALUES_OF_NODES:
            return
        if section == "*vertices":
            self._count_vertices(" ".join(fields[1:]))
        elif section not in (*_LINKS, *_VALUES_OF_NODES, "*network"):
            raise self._error(f"{shown(fields[0])} is not a section; use *Arcs or *Edges")
        self._section = section

    def _count_vertices(self, counts: str) -> None:
        if self.n_vertices is not None:
            raise self._error("a second network begins; save each in a file of its own")
        found = re.match(r"([0-9]{1,30})(?: ([0-9]{1,30}))?(?!\S)", counts)
        if found is None:
            raise self._error("*Vertices must be followed by their number; add it")
        self.n_vertices = int(found[1])
        self._n_first_mode = int(found[2]) if found[2] and int(found[2]) < self.n_vertices else 0
        place = f"{self.document.name}, line {self._line},"
        limits.require_nodes(place, self.n_vertices, len(self.document.content))

    def _vertex(self, field: str) -> int:
        try:
            number = int(field)
        except ValueError:
            number = 0
        if not 0 < number <= (self.n_vertices or 0):
            raise self._error(
                f"{shown(field)} is not a vertex number from 1 to {self.n_vertices or 0}; "
                "correct it, or the number after *Vertices"
            )
        return number - 1

    def _add_vertex(self, field: str, line: str) -> None:
        vertex, found = self._vertex(field), _VERTEX.match(line)
        assert found is not None
        escaped, quoted, bare = found.groups()
        if vertex in self.names:
            raise self._error(f"vertex {field} is listed twice; number each once")
        if bare and bare.startswith('"'):
            raise self._error('a quote (") opens and never closes; close it or remove it')
        has_label = not (bare and bare.startswith("[") and _SPELLS.match(line, found.start(3)))
        name = escaped.replace('\\"', '"') if escaped else quoted or bare
        self.names[vertex] = name if has_label else None
        if "[" in line:
            self._add_spells(self.node_spells, vertex, line[found.end() :] if has_label else line)

    def _add_link(self, fields: list[str], line: str) -> None:
        if len(fields) < 2:
            raise self._error("an edge needs two vertices; complete the line or remove it")
        if "[" in line:
            self._add_spells(self.edge_spells, len(self.lines), line)
        weight = fields[2] if len(fields) > 2 and fields[2][0] in "0123456789+-." else None
        source, target = self._vertex(fields[0]), self._vertex(fields[1])
        self._add(source, target, weight, self._section == "*arcs")

    def _add_spells(self, spells: Spells, owner: int, text: str) -> None:
        """Read times such as [2-4,11,20-*]."""
        for found in _SPELLS.finditer(text):
            for spell in found[1].split(",") if found[1] else ():
                start, _, end = spell.partition("-")
                spells.add(owner, self._line, start, end)

    def _add_cells(self, fields: list[str]) -> None:
        try:
            cells = enumerate(map(float, fields), self._n_cells)
            self._entries += [(cell, value) for cell, value in cells if value]
        except ValueError:
            raise self._error("a matrix holds only numbers; correct this row") from None
        self._n_cells += len(fields)

    def _add(self, source: int, target: int, weight: str | None, directed: bool) -> None:
        self.ends += source, target
        self.lines.append(self._line)
        self.weights.append(weight)
        self.n_directed += directed

"""Options that commands share."""

import re
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import CycloptsError, Group, Parameter

from graphage.errors import InputError

if TYPE_CHECKING:
    from graphage.io.values import Values
    from graphage.network import Network

_READING = Parameter(group=Group("Reading the file", sort_key=1))
_SELECTING = Parameter(group=Group("Selecting edges (applied in this order)", sort_key=2))
_SWITCH = Parameter(negative=(), show_default=False)
_NO_FILE = Path()

Switch = Annotated[bool, _SWITCH]
Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"],
        converter=lambda _, tokens: None if tokens[0].value == "-" else Path(tokens[0].value),
        help="File to write instead of standard output; its suffix picks the format.",
    ),
]
Report = Annotated[
    Path | None, Parameter(help="Also write a report, with pictures, to this HTML file.")
]
Json = Annotated[bool, _SWITCH, Parameter(help="Print the result as JSON, for programs.")]


@Parameter(name="*")
@dataclass(frozen=True)
class Input:
    """A network file, how to read it and which part to analyse.

    Parameters
    ----------
    file
        The network: a table, graph file or tree, compressed or not. - reads standard input.
    source
        Column of sources, infectors or parents: its name, or its number from 1.
    target
        Column of targets, cases or children.
    time
        Column or attribute that holds the times; "none" reads no times, and "names" those in a
        tree's tip names. Two columns, as in EARLIEST,LATEST, hold ranges.
    directed
        Whether edges have a direction. By default, as the file says.
    format
        table, konect, sif, adjlist, lgl, matrix, groups, xlsx, parquet, json, graphml, gexf, gml,
        pajek, mtx, newick, nexus or auspice. By default, told from the contents.
    separator
        What separates the columns: one character, "tab" or "space".
    encoding
        The encoding of all the files, such as utf-8 or cp1251.
    sheet
        Which sheet, archived file or tree of several: its name, or its number from 1.
    date_format
        How dates are written, such as %d/%m/%Y.
    ages
        Whether times count back from the present. By default, if named like age_mya.
    weight
        Column or attribute that says how often each pair met; "none" reads no weights.
    bipartite
        Whether sources and targets are two kinds of node, so that user 1 is not item 1.
    groups
        Column in which each cell lists a group, such as the authors of a paper.
    node_data
        Table of nodes and their attributes, or a graph file that has them.
    snapshot
        A date and the network's file at that date; give it for each snapshot. A FILE that is
        none of them is a later snapshot, of unknown date.
    since
        Keep edges from this time or date on.
    until
        Keep edges up to and including this time or date.
    without_broadcasters
        Leave out all that was sent by nodes that sent over 40 edges in a row.
    without_dead_nodes
        Leave out nodes that receive no edge. This biases fitted parameters.
    first_contacts
        Keep only the earliest edge between each pair of nodes.
    largest_component
        Keep only the largest connected part.
    """

    file: Annotated[Path, Parameter(show_default=False)] = _NO_FILE
    _: KW_ONLY
    source: Annotated[str | None, _READING] = None
    target: Annotated[str | None, _READING] = None
    time: Annotated[str | None, _READING] = None
    directed: Annotated[bool | None, _READING, Parameter(negative="--undirected")] = None
    format: Annotated[str | None, _READING] = None
    separator: Annotated[str | None, _READING] = None
    encoding: Annotated[str | None, _READING] = None
    sheet: Annotated[str | None, _READING] = None
    date_format: Annotated[str | None, _READING] = None
    ages: Annotated[bool | None, _READING, Parameter(negative="--no-ages")] = None
    weight: Annotated[str | None, _READING] = None
    bipartite: Annotated[bool | None, _READING, Parameter(negative="--no-bipartite")] = None
    groups: Annotated[str | None, _READING] = None
    node_data: Annotated[Path | None, _READING] = None
    snapshot: Annotated[list[tuple[str, Path]] | None, _READING, Parameter(metavar="DATE FILE")] = (
        None
    )
    since: Annotated[str | None, _SELECTING] = None
    until: Annotated[str | None, _SELECTING] = None
    without_broadcasters: Annotated[bool, _SELECTING, _SWITCH] = False
    without_dead_nodes: Annotated[bool, _SELECTING, _SWITCH] = False
    first_contacts: Annotated[bool, _SELECTING, _SWITCH] = False
    largest_component: Annotated[bool, _SELECTING, _SWITCH] = False

    def __post_init__(self) -> None:
        if self.file is _NO_FILE and self.snapshot:
            object.__setattr__(self, "file", self.snapshot[-1][1])

    @property
    def files(self) -> list[Path | None]:
        """All that will be read. Raises CycloptsError if that is no network."""
        if self.file is _NO_FILE:
            raise CycloptsError(msg="Give a FILE, or --snapshot DATE FILE twice or more.")
        return [self.file, self.node_data, *(file for _, file in self.snapshot or ())]

    def _read_options(self) -> dict[str, Any]:
        names = "source target time directed format separator encoding sheet date_format"
        return {
            name: getattr(self, name) for name in f"{names} ages weight bipartite groups".split()
        }

    def load(self) -> "Network":
        """Read the file or the snapshots, add the nodes' attributes and apply the selections."""
        from graphage.io.reading import read

        network = (
            self._join_snapshots() if self.snapshot else read(self.file, **self._read_options())
        )
        if self.node_data is not None:
            from graphage.io.node_data import read_node_data

            network = read_node_data(self.node_data, network, encoding=self.encoding)
        return self._select(network)

    def load_another(self, path: Path | None) -> "Network | None":
        """Read a second network with the options of the first or, if they do not suit it, none."""
        from graphage.io.reading import read

        if path is None:
            return None
        options = {
            name: value
            for name, value in self._read_options().items()
            # A column's number could suit another layout by chance.
            if name not in ("format", "sheet") and not re.fullmatch("[0-9][0-9,]*|none", str(value))
        }
        try:
            return read(path, **options)
        except InputError:
            with suppress(InputError):
                return read(path, directed=self.directed)
            raise

    def _join_snapshots(self) -> "Network":
        from graphage.io.documents import ReadOptions
        from graphage.io.reading import read_source
        from graphage.io.snapshots import NOW, join_snapshots

        dated = list(self.snapshot or ())
        if all(self.file != file for _, file in dated):
            dated.append((NOW, self.file))
        if len(dict(dated)) < max(len(dated), 2):
            raise InputError("Give --snapshot DATE FILE twice or more, each time with a new date.")
        options: dict[str, Any] = self._read_options() | {"time": "none", "ages": None}
        del options["format"]

        def read(file: Path, names_kinds: bool) -> "Network":
            return read_source(file, ReadOptions(**options, names_kinds=names_kinds), self.format)

        return join_snapshots(dict(dated), read, self.date_format, bool(self.ages))

    def load_values_or_network(self, **columns: Any) -> "Values | Network":
        """Read a list or table of values as such, and any other file as a network."""
        from graphage.io.values import read_values_or_network
        from graphage.network import Network

        if self.snapshot:
            return self.load()
        data = read_values_or_network(self.file, **columns, **self._read_options())
        return self._select(data) if isinstance(data, Network) else data

    def _select(self, network: "Network") -> "Network":
        if self.since is not None or self.until is not None:
            network = network.period(self.since, self.until)
        if self.without_broadcasters:
            network = network.without_broadcasters()
        if self.without_dead_nodes:
            network = network.without_dead_nodes()
        if self.first_contacts:
            network = network.first_contacts()
        if self.largest_component:
            network = network.largest_component()
        return network


@Parameter(name="*")
@dataclass(frozen=True)
class DatedInput(Input):
    """An input whose nodes may be dated by a table.

    Parameters
    ----------
    node_time_column
        Column of dates in the --node-times table, or two as in EARLIEST,LATEST.
    """

    _: KW_ONLY
    node_time_column: Annotated[str | None, _READING] = None

    def load_dated(self, node_times: Path | None, ignore_times: bool = False) -> "Network":
        """Read the network, and the table of its nodes' dates with the same date format."""
        from graphage.io.convert import with_times

        if node_times is None and self.node_time_column is not None:
            raise InputError("--node-time-column is a column of --node-times; give that table too.")
        network = with_times(self.load(), ignore_times=ignore_times)
        if node_times is None:
            return network
        from graphage.io.node_times import read_node_times

        return read_node_times(
            node_times,
            network,
            date_format=self.date_format,
            column=self.node_time_column,
            ages=self.ages,
            encoding=self.encoding,
        )


NO_INPUT, NO_DATED_INPUT = Input(), DatedInput()


def root_argument(labels: list[str] | None) -> str | list[str] | None:
    """What ``--root`` means to the library: given once it is a label, which may be "infer"."""
    return labels[0] if labels and len(labels) == 1 else labels

"""Options that commands share."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from graphage.arrays import Floats
    from graphage.network import Network

_READING = Parameter(group=Group("Reading the file", sort_key=1))
_SELECTING = Parameter(group=Group("Selecting edges (applied in this order)", sort_key=2))
_SWITCH = Parameter(negative=(), show_default=False)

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
        Column or attribute that holds the times; "none" reads no times.
    directed
        Whether edges have a direction. By default, as the file says.
    format
        table, konect, sif, adjlist, lgl, xlsx, parquet, json, graphml, gexf, gml, pajek, mtx,
        newick, nexus or auspice. By default, told from the contents.
    separator
        What separates the columns: one character, "tab" or "space".
    encoding
        The text's encoding, such as utf-8 or cp1251.
    sheet
        Which sheet, archived file or tree of several: its name, or its number from 1.
    date_format
        How dates are written, such as %d/%m/%Y.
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

    file: Path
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
    since: Annotated[str | None, _SELECTING] = None
    until: Annotated[str | None, _SELECTING] = None
    without_broadcasters: Annotated[bool, _SELECTING, _SWITCH] = False
    without_dead_nodes: Annotated[bool, _SELECTING, _SWITCH] = False
    first_contacts: Annotated[bool, _SELECTING, _SWITCH] = False
    largest_component: Annotated[bool, _SELECTING, _SWITCH] = False

    def _read_options(self) -> dict[str, Any]:
        names = "source target time directed format separator encoding sheet date_format"
        return {name: getattr(self, name) for name in names.split()}

    def load(self) -> "Network":
        """Read the file and apply the selections."""
        from graphage.io.reading import read

        return self._select(read(self.file, **self._read_options()))

    def load_values_or_network(self) -> "Floats | Network":
        """Read a file with one number on each line as values, and any other as a network."""
        from graphage.io.values import read_values_or_network
        from graphage.network import Network

        data = read_values_or_network(self.file, **self._read_options())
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


def root_argument(labels: list[str] | None) -> str | list[str] | None:
    """What ``--root`` means to the library: given once it is a label, which may be "infer"."""
    return labels[0] if labels and len(labels) == 1 else labels

"""The picture of a dated network, beside networkx's, and whole reports."""

import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import networkx as nx
from harness import Case
from matplotlib.figure import Figure

import graphage

# networkx's layout takes minutes beyond this.
MOST_EDGES_FOR_PEER = 2000


def picture(history: graphage.History) -> None:
    figure = Figure(layout="constrained")
    history.plot(ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


def picture_by_networkx(history: graphage.History) -> None:
    graph, figure = nx.Graph(), Figure(layout="constrained")
    edges = history.network.edges.tolist()
    graph.add_edges_from(edges)
    look = {"edgelist": edges, "edge_color": history.rank, "node_size": 5}
    nx.draw(graph, nx.spring_layout(graph, seed=0), figure.add_subplot(), **look)
    figure.savefig(io.BytesIO(), format="png")


def cases(n_edges: int, seed: int) -> Iterator[Case]:
    tree = graphage.simulate(graphage.Attachment(1, 1), edges=n_edges, seed=seed)
    history = graphage.date(tree.edges, gamma=1)
    model = graphage.DirectedAttachment(0.3, 0.4, 0.3, delta_in=1, delta_out=2)
    fit = graphage.fit(graphage.simulate(model, edges=n_edges, seed=seed))
    fit.goodness_of_fit()  # the simulations are timed with the fit

    peer = ("networkx", lambda: picture_by_networkx(history))
    yield Case(
        "picture of a history",
        lambda: picture(replace(history)),
        *(peer if n_edges <= MOST_EDGES_FOR_PEER else ()),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"

        def size(_: object) -> str:
            return f"{path.stat().st_size / 1e6:.1f} MB"

        # A copy has none of the tables that an earlier call computed.
        yield Case("report of a history", lambda: replace(history).report(path), accuracy=size)
        yield Case("report of a fit", lambda: fit.report(path), accuracy=size)

"""The network, coloured by age."""

from typing import TYPE_CHECKING

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import require_count
from graphage.report.sketch import Sketch
from graphage.report.style import GREY, INK, PLAIN, age_colours
from graphage.report.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from graphage.dating.history import History

_ALL_NAMED = 60
_MOST_AS_VECTORS = 1200
_REACH = 1.08
_FOR_SCALE = 0.55


def network(history: "History", ax: "Axes", *, labels: int | None = None) -> None:
    """Draw the edges from dark (oldest) to light, and name the ``labels`` oldest nodes."""
    if labels is not None:
        require_count("labels", labels, minimum=0)
    draw_sketch(history, Sketch.of(history), ax, labels)


def draw_sketch(history: "History", sketch: Sketch, ax: "Axes", labels: int | None = None) -> None:
    """Draw a sketch that is already laid out."""
    from matplotlib.collections import LineCollection

    shade, colours = sketch.shade(sketch.place), age_colours()
    ax.set(xlim=(-_REACH, _REACH + _FOR_SCALE), ylim=(-_REACH, _REACH), aspect="equal")
    ax.set_axis_off()
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    pixels = min(box.width / (2 * _REACH + _FOR_SCALE), box.height / (2 * _REACH))
    points = pixels * 72 / ax.figure.dpi  # in one unit of the layout
    width, radius = (points * size for size in sizes(sketch))
    raster = len(shade) > _MOST_AS_VECTORS
    lines = LineCollection(
        list(sketch.xy[sketch.edges[::-1]]),
        colors=colours(shade[::-1]),
        linewidths=width[::-1],
        capstyle="round",
        rasterized=raster,
    )
    ax.add_collection(lines, autolim=False)
    first = sketch.first_edge
    if len(loops := np.flatnonzero(sketch.edges[:, 0] == sketch.edges[:, 1])[::-1]):
        at = sketch.edges[loops, 0]
        ring = {"facecolors": "none", "edgecolors": colours(shade[loops]), "rasterized": raster}
        ax.scatter(*sketch.xy[at].T, (3.4 * radius[at]) ** 2, lw=width[loops] / 2, zorder=2, **ring)  # type: ignore[arg-type]
    newest_first = np.argsort(-first)
    ax.scatter(
        sketch.xy[newest_first, 0],
        sketch.xy[newest_first, 1],
        (2 * radius[newest_first]) ** 2,
        colours(shade[first[newest_first]]),
        edgecolors="white",
        linewidths=0.2 * radius[newest_first],
        zorder=3,
        rasterized=raster,
    )
    named = named_nodes(history, sketch, labels)
    names = [shorten(label, 18) for label in history.network.labels[sketch.nodes[named]]]
    _name_nodes(ax, names, sketch.xy[named], radius[named], points)
    _colour_bar(ax, sketch)
    if sketch.is_sample:
        note = {"ha": "center", "va": "top", "size": "x-small", "color": GREY}
        ax.text(0, -_REACH, sketch.describe(), note)


def sizes(sketch: Sketch) -> tuple[Floats, Floats]:
    """Each edge's width and each node's radius, in the layout's units: larger for the oldest."""
    n_drawn = len(sketch.rows)
    unit = min(0.115 * len(sketch.nodes) ** -0.38, 0.25 * n_drawn**-0.45, 0.03)
    seniority = 1 / np.sqrt(1 + np.searchsorted(sketch.place, sketch.place, "right") / n_drawn * 50)
    return unit * (0.35 + 0.9 * seniority), unit * (0.8 + 1.6 * seniority[sketch.first_edge])


def named_nodes(history: "History", sketch: Sketch, count: int | None = None) -> Ints:
    """The drawn nodes that get a name, oldest first: all in a small network, or else three."""
    if count is None:
        count = _ALL_NAMED if len(sketch.nodes) <= _ALL_NAMED else 3
    if not count:
        return np.zeros(0, np.int64)
    rank = history.by_label(history.node_ranks.mean)[sketch.nodes]
    return np.argsort(rank, kind="stable")[:count]


def _name_nodes(ax: "Axes", names: list[str], xy: Floats, radius: Floats, points: float) -> None:
    """Put each name on the first side of its node where it covers no earlier name, if any."""
    from matplotlib.patheffects import withStroke

    font = 7.0 if len(names) > 12 else 8.5
    centres, reaches = np.zeros((0, 2)), np.zeros((0, 2))
    for name, node, clearance in zip(names, xy * points, radius + 1.5, strict=True):
        reach = np.array([0.31 * font * len(name), 0.6 * font])
        for side in (0, 1), (0, -1), (1, 0), (-1, 0):
            offset = side * (reach + clearance)
            inside = abs(node[0] + offset[0]) + reach[0] < 1.12 * _REACH * points
            if inside and (np.abs(centres - node - offset) > reaches + reach).any(axis=1).all():
                centres, reaches = np.vstack([centres, node + offset]), np.vstack([reaches, reach])
                ax.annotate(
                    name,
                    tuple(node / points),
                    tuple(offset),
                    textcoords="offset points",
                    ha="center",
                    va="center",
                    size=font,
                    color=INK,
                    path_effects=[withStroke(linewidth=2.2, foreground="white")],
                    **PLAIN,
                )
                break


def scale_marks(sketch: Sketch) -> list[tuple[float, str]]:
    """Round ranks to mark on the scale of colours, each with its shade."""
    from matplotlib.ticker import MaxNLocator

    last = sketch.n_edges - 1
    if sketch.is_sample:
        ranks = np.append(0, 10.0 ** np.arange(2, 10))
    else:
        ranks = np.array(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(0, last + 1))
    ranks = ranks[(ranks >= 0) & (ranks <= last + 1)]
    shades = np.minimum(sketch.shade(ranks), 1).tolist()
    return [(shade, f"{rank:,.0f}") for shade, rank in zip(shades, ranks, strict=True)]


def _colour_bar(ax: "Axes", sketch: Sketch) -> None:
    from matplotlib.cm import ScalarMappable

    inset = ax.inset_axes((_REACH + 0.1, -0.6, 0.05, 1.2), transform=ax.transData)
    bar = ax.figure.colorbar(ScalarMappable(cmap=age_colours()), cax=inset)
    shades, names = zip(*scale_marks(sketch), strict=True)
    bar.set_ticks(shades, labels=names, size="small")
    inset.spines["outline"].set_visible(False)
    inset.invert_yaxis()
    inset.set_title("estimated order\nof the edges\n\noldest", size="small", loc="left", pad=8)
    inset.set_xlabel("newest", size="small", loc="left", labelpad=8)

"""What does the directed model make of Wikipedia's user talk, before and after cleaning?

This repeats the analysis that Wan, Wang, Davis and Resnick made of the Dutch network, on any of
KONECT's wiki_talk files (Sun, Kunegis and Staab 2016). It fails unless their two findings recur:
constant parameters are rejected, and the parameters change over time. The figure shows the first
file. Without files it does nothing.
"""

import argparse
from pathlib import Path

import numpy as np
from checks import PROJECT, Run
from directed_common import METHODS, draw_degrees, panels

import graphage

SHARED = sorted((PROJECT.parent / "shared/data/dated").glob("wiki_talk_*"), reverse=True)


def describe(run, name, network):
    print(f"{name}: {network.n_edges:,} edges, {network.n_nodes:,} nodes.", *network.notes[-1:])
    for method in METHODS:
        try:
            found = graphage.fit(network, method=method)
            print(f"  {found!r}", {key: round(value, 2) for key, value in found.derived.items()})
        except graphage.InputError as reason:
            print(f"  {reason}")
    constant = graphage.fit(network, method="history").goodness_of_fit()
    run.check("  p-value of constant parameters", constant.p_value, 0, 0.05)
    changes = graphage.change_points(network, min_segment=min(500, max(50, network.n_edges // 10)))
    run.check("  changes", len(changes.changes), 1, np.inf)
    print(f"  p-value with the changes: {changes.goodness_of_fit().p_value:.2g}")
    return changes


def draw(run, full, reduced, changes):
    figure, axes = panels(2, 3)
    for network, panel, name in (full, axes[0, 0], "full"), (reduced, axes[1, 0], "reduced"):
        local = graphage.fit(network, method="history").local(network.n_edges // 25 + 1)
        for offset in ("delta_in", "delta_out"):
            # The axis is logarithmic, so offsets of 0 and infinity are drawn at its ends.
            panel.semilogy(local["first_edge"], local[offset].clip(1e-3, 1e2), ".-", label=offset)
        panel.set(xlabel="edge", title=f"local offsets, {name}")
    axes[0, 0].legend(fontsize=8)
    figure.delaxes(axes[0, 1])
    figure.delaxes(axes[0, 2])
    wide = figure.add_subplot(axes[0, 0].get_gridspec()[0, 1:])
    for share in ("alpha", "beta", "gamma", "xi", "rho"):
        wide.plot(local["first_edge"], local[share], ".-", label=share)
    wide.vlines(changes.positions, 0, 1, color="#cccccc", linewidth=0.7, zorder=0)
    wide.set(xlabel="edge", title="local shares and changes, reduced")
    wide.legend(fontsize=8, ncols=5, loc="center right")
    twins = list(run.networks(graphage.fit(reduced, method="history").model, reduced.n_edges, 20))
    for panel, end, side in zip(axes[1, 1:], (1, 0), ("in", "out"), strict=True):
        degrees = [np.bincount(each.edges[:, end]) for each in (reduced, *twins)]
        draw_degrees(panel, degrees[0], degrees[1:], METHODS["joint"])
        panel.set(xlabel=f"{side}-degree", title="reduced, over 20 simulations")
    run.save(figure, "directed_wiki_talk")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="*", type=Path, default=SHARED)
    run = Run(__doc__, parser)
    for index, path in enumerate(run.options.files):
        full = graphage.read(path, directed=True)
        quiet = full.without_broadcasters()
        reduced = quiet.without_dead_nodes()
        print(*describe(run, path.name, full).summary(check=False).splitlines()[:4], sep="\n")
        print(quiet.notes[-1])
        changes = describe(run, f"{path.name}, reduced", reduced)
        if index == 0:
            draw(run, full, reduced, changes)
    run.finish()


if __name__ == "__main__":
    main()

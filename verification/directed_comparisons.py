"""How do the four estimators compare on clean, corrupted and superstar networks?

These are the experiments of Wan, Wang, Davis and Resnick, at their settings: 200 networks of
100,000 edges in each. Means must lie within four Monte Carlo errors, plus a stated allowance, of
what the limit theory says: the truth on clean networks, and under random addition the other
linear model that addition amounts to.
"""

from dataclasses import replace

import numpy as np
from checks import Run
from directed_common import METHODS, P0, draw_degrees, estimates, panels

import graphage
from graphage import Corrupted

EDGES = 100_000
ALPHAS = [0.1, 0.2, 0.3, 0.4]
RATES = [0.025, 0.05, 0.075, 0.1, 0.125, 0.15]
TRUTH = {"delta_in": 1, "alpha": 0.3, "iota_in": P0.limit_law.iota_in}


def print_row(label, found, names, statistic=np.nanmean):
    def cell(values):
        return "none" if np.isnan(values).all() else f"{statistic(values):.3g}"

    cells = (" / ".join(cell(found[method][name]) for name in names) for method in METHODS)
    print(f"| {label} | {' | '.join(cells)} |")


def compare_clean(run):
    figure, axes = panels(1, 3)
    print("Clean: sd of alpha / iota_in, by", ", ".join(METHODS))
    for place, alpha in enumerate(ALPHAS):
        model = replace(P0, alpha=alpha, gamma=0.6 - alpha)
        law = model.limit_law
        truth = {"alpha": alpha, "iota_in": law.iota_in, "iota_out": law.iota_out}
        found = estimates(run.networks(model, EDGES, run.count(200, 8)))
        print_row(f"alpha {alpha}", found, ["alpha", "iota_in"], np.nanstd)
        print(f"  bias of alpha by extremes: {np.nanmean(found['extremes']['alpha']) - alpha:+.3f}")
        for shift, (method, colour) in enumerate(METHODS.items()):
            if method != "extremes":
                values = found[method]["iota_in"]
                run.check_mean(f"  mean iota_in by {method}", values, law.iota_in, 0.005)
            for panel, name in zip(axes, truth, strict=True):
                errors = found[method][name] - truth[name]
                panel.boxplot(
                    errors[np.isfinite(errors)],
                    positions=[5 * place + shift],
                    widths=0.7,
                    showfliers=False,
                    patch_artist=True,
                    boxprops={"facecolor": colour},
                    label=None if place else method,
                )
    for panel, name in zip(axes, truth, strict=True):
        panel.axhline(0, color="grey", linestyle=":")
        panel.set_xticks(5 * np.arange(len(ALPHAS)) + 1.5, ALPHAS)
        panel.set(xlabel="true alpha", title=f"error in {name}")
    axes[0].legend(fontsize=8)
    run.save(figure, "directed_clean")


def compare_corrupted(run):
    figure, axes = panels(2, 3, sharex=True)
    rates = RATES[-1:] if run.quick else RATES
    print("Corrupted: mean delta_in / iota_in")
    for row, kind in zip(axes, ("addition", "deletion"), strict=True):
        models = [Corrupted(P0, **{kind: rate}) for rate in rates]
        results = [estimates(run.networks(model, EDGES, run.count(200, 8))) for model in models]
        for rate, found in zip(rates, results, strict=True):
            print_row(f"{kind} {rate}", found, ["delta_in", "iota_in"])
        print_row("  sd at the last", found, ["delta_in", "iota_in"], np.nanstd)
        if kind == "addition":
            nodes_per_edge = 0.6 * (1 - rate)
            offset = 1 + rate * (1 + nodes_per_edge) / (nodes_per_edge * 0.7 * (1 - rate))
            for method in ("history", "joint", "snapshot"):
                run.check_mean(f"  delta_in by {method}", found[method]["delta_in"], offset, 0.005)
        else:
            values = found["extremes"]["iota_in"]
            run.check_mean("  iota_in by extremes", values, TRUTH["iota_in"], 0.05)
        for panel, name in zip(row, TRUTH, strict=True):
            for method, colour in METHODS.items():
                values = np.array([found[method][name] for found in results])
                panel.plot(rates, np.nanmean(values, axis=1), color=colour, label=method)
                band = np.nanquantile(values, [0.025, 0.975], axis=1)
                panel.fill_between(rates, *band, color=colour, alpha=0.12, linewidth=0)
            panel.axhline(TRUTH[name], color="grey", linestyle=":")
            panel.set(title=name, xlabel=f"rate of {kind}")
    axes[0, 0].legend(fontsize=8)
    run.save(figure, "directed_corrupted")


def compare_superstar(run):
    model = Corrupted(P0, superstar=0.25)
    found = estimates(run.networks(model, EDGES, run.count(200, 8)))
    nodes_per_edge = 0.25 + 0.75 * 0.6
    true_iota = 1 + (0.75 + nodes_per_edge) / (0.75 * 0.7)
    print(f"Superstar: mean iota_in / iota_out; ordinary nodes have iota_in {true_iota:.3g}")
    print_row("superstar 0.25", found, ["iota_in", "iota_out"])
    misses = {m: abs(np.nanmean(found[m]["iota_in"]) - true_iota) for m in ("history", "extremes")}
    run.check(
        "  miss of extremes over that of history", misses["extremes"] / misses["history"], 0, 0.5
    )
    run.check_share("  snapshot has no root", np.isnan(found["snapshot"]["alpha"]), 0.95, 1)

    (network,) = run.networks(model, EDGES, 1)
    figure, axes = panels(2, 3, sharex="row", sharey=True)
    for column, method in zip(axes.T, ("history", "joint", "extremes"), strict=True):
        twins = list(run.networks(graphage.fit(network, method=method).model, EDGES, 20))
        for panel, end, side in zip(column, (1, 0), ("in", "out"), strict=True):
            degrees = [np.bincount(each.edges[:, end]) for each in (network, *twins)]
            draw_degrees(
                panel,
                degrees[0],
                degrees[1:],
                "#999999" if method == "history" else METHODS[method],
            )
            panel.set(xlabel=f"{side}-degree", title=method)
    run.save(figure, "directed_superstar")


def main():
    run = Run(__doc__)
    compare_clean(run)
    compare_corrupted(run)
    compare_superstar(run)
    run.finish()


if __name__ == "__main__":
    main()

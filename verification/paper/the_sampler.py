"""Section 5: the proposals, resampling, and how the sampler degenerates."""

import math

import numpy as np
from study import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    SETTINGS,
    SMALL,
    WIDER_SETTINGS,
    Study,
    correlation,
    expected_score,
    legend_above,
    listed,
    panels,
    title,
)

import graphage

LEVELS = {"none": ORANGE, "adaptive": GREEN, "always": BLUE}
MARKS = {"snowball": "^-", "truncated": "o--"}


def initial_bias(study: Study):
    """Figure 6: 1,000 particles, no resampling."""
    figure, axes = panels(3, 3, r"initial bias $\alpha$", "correlation", 1.5, sharex=True)
    biases, gains = [0, 1, 2, 3, 5, 10], []
    for axis, (gamma, b) in zip(axes, WIDER_SETTINGS, strict=True):
        scores = []
        for _ in range(study.size(200, 2)):
            edges, truth = study.snapshot(gamma, b)
            runs = (
                study.smc(edges, gamma, particles=1000, resampling="none", initial_bias=bias)
                for bias in biases
            )
            scores.append([correlation(run.edges.mean, truth) for run in runs])
        mean = np.mean(scores, axis=0)
        axis.fill_between(biases, *np.percentile(scores, [25, 75], axis=0), color="#d5e6f2")
        axis.plot(biases, mean, "o-", color=BLUE)
        axis.set_title(title(gamma, b))
        gains.append(mean[biases.index(5)] - mean[0])
    study.save(figure, "initial-bias")
    study.judge("gain from alpha = 5, by setting", listed(gains, 3), np.mean(gains) > 0)


def controlled_evolution(study: Study):
    """Figure 7: single samples at 1,000 edges, with the paper's strengths of control."""
    figure, axes = panels(5, 3, "edges so far", height=1.25, sharex=True)
    scores = {"snowball": [], "controlled": []}
    for index, (gamma, b) in enumerate(WIDER_SETTINGS):
        edges, truth = study.snapshot(gamma, b, 1000)
        orders = {"true history": ([np.argsort(truth)], "black")}
        for proposal, colour in ("snowball", BLUE), ("controlled", ORANGE):
            options = {"particles": study.size(200, 2), "resampling": "none"}
            sampled = study.smc(edges, gamma, proposal=proposal, **options).run.order
            orders[proposal] = (sampled[:2], colour)
            scores[proposal].append(np.mean([correlation(np.argsort(o), truth) for o in sampled]))
        for label, (histories, colour) in orders.items():
            for number, order in enumerate(histories):
                style = {"color": colour, "linewidth": 0.9, "label": None if number else label}
                variance, running_b = _running_estimates(edges[order])
                axes[index].plot(variance, **style)
                if b < 1:
                    axes[index + 6].plot(running_b, **style)
        axes[index].set_title(f"degree variance, {title(gamma, b)}")
        if b < 1:
            axes[index + 6].set_title(f"running b, {title(gamma, b)}")
    legend_above(figure, axes[0])
    study.save(figure, "control")
    means = [np.mean(values) for values in scores.values()]
    study.judge(
        "one sample's correlation: snowball, controlled", listed(means), means[1] > means[0]
    )


def _running_estimates(edges):
    """Eq. 27 after each edge, with the variance as it was meant."""
    degree, variance, running_b = np.zeros(edges.max() + 1), [], []
    for step, pair in enumerate(edges):
        np.add.at(degree, pair, 1)
        present = degree[degree > 0]
        variance.append(present.var())
        running_b.append((len(present) - 2) / step if step else math.nan)
    return variance, running_b


def convergence(study: Study):
    """Figure 8. Every variant must gain from more particles; the slow one stops at 10,000."""
    figure, axes = panels(2, 3, "particles", "expected correlation", 2.1, sharex=True)
    sizes = study.size([100, 1000, 10_000, 100_000], [100, 300])
    variants = [(proposal, level) for proposal in MARKS for level in LEVELS]
    for axis, (gamma, b) in zip(axes, SETTINGS, strict=True):
        scores, references = {variant: [] for variant in variants}, []
        for _ in range(study.size(12, 1)):
            edges, _ = study.snapshot(gamma, b)
            best = study.ranks(edges, "auto", gamma)
            references.append(
                [expected_score(r, best) for r in (study.ranks(edges, "onion"), best)]
            )
            for proposal, level in variants:
                runs = (
                    study.smc(edges, gamma, particles=size, proposal=proposal, resampling=level)
                    for size in (sizes if proposal == "snowball" else sizes[:3])
                )
                scores[proposal, level].append([expected_score(r.edges.mean, best) for r in runs])
        onion, ceiling = np.mean(references, axis=0)
        means = {variant: np.mean(rows, axis=0) for variant, rows in scores.items()}
        for (proposal, level), mean in means.items():
            label = f"{proposal}, {level}"
            axis.plot(sizes[: len(mean)], mean, MARKS[proposal], color=LEVELS[level], label=label)
        axis.axhline(onion, color=GREY, linestyle=":", label="onion")
        axis.axhline(ceiling, color="black", linewidth=0.8, label="posterior mean")
        axis.set(title=title(gamma, b), xscale="log")
        both = [mean[:3][-1] for mean in means.values()]
        most = [means["snowball", level][-1] for level in LEVELS]
        study.judge(
            f"({gamma}, {b}) by level: snowball; truncated; snowball at 100,000; onion, ceiling",
            "; ".join(map(listed, (both[:3], both[3:], most, [onion, ceiling]))),
            all(mean[-1] > mean[0] for mean in means.values()),
        )
    legend_above(figure, axes[0])
    study.save(figure, "convergence")


def degeneracy(study: Study):
    """Figures 9 to 11, on one tree of 50 edges for each kernel."""
    figure, axes = panels(3, 4, height=1.6)
    for column, (gamma, proposal) in enumerate((g, p) for g in (1, 0) for p in MARKS):
        if proposal == "snowball":
            edges, _ = study.snapshot(gamma, 1)
        options = {"proposal": proposal, "particles": study.size(200_000, 2000)}
        log_weights = study.smc(edges, gamma, resampling="none", **options).run.log_weights
        weights = np.exp(log_weights - log_weights.max())
        so_far = np.cumsum(weights) ** 2 / np.cumsum(weights**2)
        axes[column].plot(np.arange(len(weights))[::100] / 1000, so_far[::100], color=ORANGE)
        axes[column].set(title=rf"$\gamma$ = {gamma}, {proposal}", xlabel="particles (thousands)")
        options["particles"], ends = study.size(10_000, 1000), []
        for level, colour in LEVELS.items():
            run = study.smc(edges, gamma, resampling=level, **options).run
            axes[4 + column].semilogy(run.ess, color=colour, label=f"resampling: {level}")
            axes[8 + column].plot(run.distinct_roots, color=colour)
            ends.append(f"{run.ess[-1]:.0f} / {run.distinct_roots[-1]} / {run.lineages:.0f}")
        axes[4 + column].set(xlabel="step", ylim=(1, 2 * options["particles"]))
        axes[8 + column].set(xlabel="step", ylim=(0, SMALL + 2))
        label = f"gamma {gamma}, {proposal}: last ESS / roots / lineages (none, adaptive, always)"
        study.report(label, ", ".join(ends))
    for axis, label in zip(axes[::4], ["ESS, no resampling", "ESS", "distinct roots"], strict=True):
        axis.set_ylabel(label)
    legend_above(figure, axes[4])
    study.save(figure, "degeneracy")


def error_bars(study: Study):
    """Runs that are not called degenerate must cover at least 88% with their 90% intervals."""
    covered = {False: [], True: []}
    for n_edges in 20, 50, 150:
        for gamma, b in SETTINGS * study.size(15, 1):
            edges, truth = study.snapshot(gamma, b, n_edges)
            run = study.smc(edges, gamma, particles=study.size(10_000, 1000))
            low, high = run.edges.interval
            covered[run.diagnostics["degenerate"]].append(np.mean((low <= truth) & (truth <= high)))
    sound, withheld = (f"{np.mean(runs):.1%} in {len(runs)} runs" for runs in covered.values())
    study.judge("coverage where error bars are given", sound, np.mean(covered[False]) >= 0.88)
    study.report("coverage where they are withheld", withheld)


def against_onion(study: Study):
    """Figure 12: no resampling, and each graph scored against its own true history."""
    figure, axes = panels(2, 3, "onion's correlation", "the sampler's correlation", 2.1)
    sizes, losses = [500, study.size(50_000, 2000)], []
    for axis, (gamma, b) in zip(axes, SETTINGS, strict=True):
        scores = []
        for _ in range(study.size(40, 1)):
            edges, truth = study.snapshot(gamma, b)
            runs = [study.smc(edges, gamma, particles=n, resampling="none") for n in sizes]
            ranks = [run.edges.mean for run in runs] + [study.ranks(edges, "auto", gamma)]
            scores.append([correlation(r, truth) for r in (study.ranks(edges, "onion"), *ranks)])
        onion, *sampled = np.transpose(scores)
        for size, score, colour in zip(sizes, sampled, (BLUE, ORANGE), strict=False):
            axis.plot(onion, score, "o", color=colour, markersize=2.5, label=f"{size:,} particles")
        axis.axline((onion[0], onion[0]), slope=1, color=GREY, linewidth=0.8)
        losses.append([np.mean(onion > score) for score in sampled])
        axis.set_title(f"{title(gamma, b)}: onion wins {losses[-1][0]:.0%}, {losses[-1][1]:.0%}")
    legend_above(figure, axes[0])
    study.save(figure, "instances")
    few, many, converged = np.mean(losses, axis=0)
    label = "onion wins against 500 particles, 50,000, and the converged posterior"
    study.judge(label, f"{few:.0%}, {many:.0%}, {converged:.0%}", 0 < converged < many < few)


def history_count(study: Study):
    """Footnote 4: the histories of a preferential attachment tree of 50 edges."""
    trees = (study.grow(1, 1, SMALL) for _ in range(study.size(1000, 20)))
    digits = [graphage.count_histories(edges).log / math.log(10) for edges in trees]
    low, middle, high = np.percentile(digits, [5, 50, 95])
    study.judge(
        "log10 of the count: 5%, median, 95%", listed([low, middle, high], 1), low < 54 < high
    )

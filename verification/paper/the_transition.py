"""The paper's headline: above gamma = 1, a large network's history can no longer be recovered."""

import numpy as np
from study import BLUE, GREEN, GREY, ORANGE, SMALL, Study, correlation, legend_above, listed, panels

GAMMAS = [-10, -5, -3, -2, -1, 0, 0.5, 1, 1.25, 1.5, 2, 3, 10]
METHODS = {"degree": ORANGE, "onion": GREEN, "auto": BLUE}


def phase_transition(study: Study):
    """The posterior mean at the true gamma must not trail onion by 0.02 and three standard errors.

    At the largest size it must score above 0.4 for gamma <= 1, and below 0.15 for gamma >= 2.
    """
    gammas = np.array(study.size(GAMMAS, [0, 3]))
    graphs = study.size({SMALL: 20, 1000: 4, 100_000: 1}, {SMALL: 1, 200: 1, 2000: 1})
    figure, axes = panels(
        2, 3, r"$\gamma$", "correlation with the true ranks", 2.1, sharex=True, sharey=True
    )
    cases = [(b, n_edges) for b in (1, 0.75) for n_edges in graphs]
    for axis, (b, n_edges) in zip(axes, cases, strict=True):
        scores = np.empty((len(gammas), graphs[n_edges], len(METHODS)))
        for row, run in np.ndindex(scores.shape[:2]):
            edges, truth = study.snapshot(gammas[row], b, n_edges)
            ranks = (study.ranks(edges, method, float(gammas[row])) for method in METHODS)
            scores[row, run] = [correlation(rank, truth) for rank in ranks]
        means = scores.mean(axis=1).T
        for (method, colour), mean in zip(METHODS.items(), means, strict=True):
            label = "posterior mean" if method == "auto" else method
            axis.plot(gammas, mean, "o-", color=colour, markersize=2.5, label=label)
        axis.axvline(1, color=GREY, linewidth=0.6)
        axis.set_xscale("symlog", linthresh=2, linscale=1)
        axis.set_xticks([-10, -2, -1, 0, 1, 2, 10], ["-10", "-2", "-1", "0", "1", "2", "10"])
        axis.set_title(f"T = {n_edges:,}, b = {b}")
        lead = scores[:, :, 2] - scores[:, :, 1]
        noise = lead.std(axis=1) / np.sqrt(max(graphs[n_edges] - 1, 1))
        holds = (lead.mean(axis=1) > -0.02 - 3 * noise).all()
        if n_edges == max(graphs):
            holds &= means[2, gammas <= 1].min() > 0.4 and means[2, gammas >= 2].max() < 0.15
        shown = np.isin(gammas, [-10, 0, 1, 1.5, 2, 10])
        study.judge(
            f"T {n_edges:,}, b {b}: degree; onion; posterior at gamma {listed(gammas[shown], 1)}",
            "; ".join(listed(mean[shown]) for mean in means),
            holds,
        )
    legend_above(figure, axes[0])
    study.save(figure, "transition")

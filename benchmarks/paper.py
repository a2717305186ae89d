"""The paper's sampler, and the estimators of the attachment model."""

from functools import partial

from graphs import correlation
from harness import Case

import graphage

SMC_EDGES = 1000
PARTICLES = 1000  # a run is then a million particle-steps, and uses one core


def cases(n_edges, seed):
    """The sampler runs at 1,000 edges only, since it is of no use on more."""
    if n_edges == SMC_EDGES:
        yield from _sampler_cases(seed)
    model = graphage.Attachment(gamma=0.7, b=0.9)
    network = graphage.simulate(model, edges=n_edges, seed=seed)
    for method in "history", "likelihood", "ks":
        yield Case(
            f"fit attachment, {method}",
            partial(graphage.fit, network, method=method),
            accuracy=lambda fit: f"gamma {fit.parameters['gamma']:.3f} for {model.gamma}",
        )
    tree = graphage.simulate(graphage.Attachment(gamma=0.7), edges=n_edges, seed=seed)
    yield Case("edge classes of a tree", partial(graphage.edge_classes, tree))
    yield Case("count the histories of a tree", partial(graphage.count_histories, tree))


def _sampler_cases(seed):
    for gamma, b in (0, 1), (1, 0.75):
        network = graphage.simulate(graphage.Attachment(gamma, b), edges=SMC_EDGES, seed=seed)
        date = partial(
            graphage.date, network, method="smc", gamma=gamma, ignore_times=True, check=False
        )
        for proposal, resampling in [
            ("snowball", "none"),
            ("snowball", "adaptive"),
            ("snowball", "always"),
            ("truncated", "adaptive"),
            ("controlled", "adaptive"),
        ]:
            yield Case(
                f"smc, a million particle-steps at ({gamma}, {b}): {proposal}, {resampling}",
                partial(date, particles=PARTICLES, proposal=proposal, resampling=resampling),
                accuracy=partial(correlation, network.times),
            )

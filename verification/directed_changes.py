"""Do the change-point scan and the test of the directed model hold their levels and find things?

- At level 0.05, 3 to 8% of unchanged networks raise an alarm; with coarse times, at most 8%.
- When delta_in goes from 1 to 3 halfway through 20,000 edges, the strongest change is within
  600 edges nine times in ten.
- The test of the model rejects at most 8% of the model's own networks, and at least 90% of those
  with a superstar or with 2% of their edges answered.
"""

from dataclasses import replace

import numpy as np
from checks import Run
from directed_common import P0

import graphage
from graphage import Corrupted, DirectedAttachment, Piecewise

# name, model, edges, edges at each time
UNCHANGED = [
    ("2,000 edges", P0, 2000, 1),
    ("20,000 edges", P0, 20_000, 1),
    ("100,000 edges", P0, 100_000, 1),
    ("offsets 0.1", replace(P0, delta_in=0.1, delta_out=0.1), 20_000, 1),
    ("offsets 10", replace(P0, delta_in=10, delta_out=10), 20_000, 1),
    ("five scenarios", DirectedAttachment(0.2, 0.45, 0.2, 1.5, 0.7, 0.1, 0.05), 20_000, 1),
    ("beta 0.95", DirectedAttachment(0.02, 0.95, 0.03, 3, 2), 20_000, 1),
    ("10 edges at each time", P0, 20_000, 10),
]


def check_false_alarms(run):
    for name, model, n_edges, tied in UNCHANGED:
        alarms = [
            bool(graphage.change_points(network, times=network.times // tied).changes)
            for network in run.networks(model, n_edges, run.count(1000, 20))
        ]
        run.check_share(f"false alarms, {name}", alarms, 0.03, 0.08)
    coarse = [
        bool(graphage.change_points(network, times=network.times // 500).changes)
        for network in run.networks(P0, 20_000, run.count(1000, 20))
    ]
    run.check_share("false alarms, 500 edges at each time", coarse, 0, 0.08)


def check_location(run):
    model = Piecewise([P0, replace(P0, delta_in=3)], [10_000])
    found = [
        graphage.change_points(network).changes
        for network in run.networks(model, 20_000, run.count(1000, 30))
    ]
    misses = np.array(
        [
            abs(max(changes, key=lambda c: c.strength).position - 10_000) if changes else 20_000
            for changes in found
        ]
    )
    run.check_share("delta_in 1 to 3: placed within 600 edges", misses <= 600, 0.9, 1)
    alone = np.mean([len(changes) == 1 for changes in found])
    median, ninth_decile = np.quantile(misses, [0.5, 0.9])
    print(f"  median miss {median:.0f}, 90% within {ninth_decile:.0f}; found alone in {alone:.1%}")


def check_model_test(run):
    def rejections(model, method, count):
        networks = enumerate(run.networks(model, 5000, count))
        return [
            not graphage.fit(net, method=method, seed=seed).model_fits for seed, net in networks
        ]

    for method in ("history", "joint", "snapshot"):
        own = rejections(P0, method, run.count(200, 5))
        run.check_share(f"the model's own networks rejected, by {method}", own, 0, 0.08)
    for name, model, least in [
        ("a superstar", Corrupted(P0, superstar=0.25), 0.9),
        ("reciprocity 0.02", replace(P0, reciprocity=0.02), 0.9),
        ("addition 0.15", Corrupted(P0, addition=0.15), 0),
        ("deletion 0.15", Corrupted(P0, deletion=0.15), 0),
    ]:
        run.check_share(
            f"rejected with {name}", rejections(model, "history", run.count(40, 3)), least, 1
        )


def main():
    run = Run(__doc__)
    check_false_alarms(run)
    check_location(run)
    check_model_test(run)
    run.finish()


if __name__ == "__main__":
    main()

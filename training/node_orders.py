"""Fit the blend of node orders and the pretrained forecast, and score it on families left out.

Run it after train.py, whose models give each real network a forecast from outside its family:

    python training/node_orders.py DATA MODELS

The examples are the citation and software networks, whole and at earlier times, as they are and
without the edges that point forward in time; and simulated citations of every age and fitness.
"""

import argparse
import json
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import corpus
import numpy as np
from scipy.optimize import minimize
from scipy.stats import rankdata

import graphage
from graphage.dating.evidence import Evidence, Settings
from graphage.dating.methods.node_orders import oriented_forecast
from graphage.dating.pretrained import model
from graphage.dating.priors.node_order_blend import SHIPPED, Blend, Departure
from graphage.fitting.checks.node_orders import check_node_orders
from graphage.posterior.beta import Shares, beta_interval
from graphage.posterior.node_orders.posterior import NodeOrderPosterior
from graphage.structure.ranks import correlation

SIMULATED = "simulated"
_SCORED = 800  # edges of each example
_START = np.array(
    [-2, 15, 0, 0, 10, -2, *np.log([0.05, 0.1, 1, 1, 0.5, 0.1, 0.01, 0.05, 0.3, 0.05])]
)
_PENALTY = 0.002 / np.array([1, 5, 1, 1, 5, 2, *[1] * 10]) ** 2
_SHARE_SIMULATED = 0.4
_TAIL = 0.05
# Of networks that differ only in ageing, at each strength of it. Those with the fewest references
# are covered some five points less.
_LOW_COVERAGE = 0.92
_N_STRENGTHS = 5
_FAINT_RECENCY = 0.003  # below this, no caution changes the coverage


class Example(NamedTuple):
    """Some of a network's edges: both estimates, and the range of shares that each truly has."""

    name: str
    family: str
    orders: Shares
    forecast: Shares
    departure: Departure
    first: np.ndarray
    last: np.ndarray
    somewhere: np.ndarray


def example(name, family, ends, times, rng):
    """None if node orders are of no use on the network, so that it is never blended."""
    network = graphage.Network(ends, np.arange(ends.max() + 1), directed=True)
    evidence = Evidence.of(network, Settings(method="acyclic"), rng)
    orientation = evidence.orientation
    orders = NodeOrderPosterior(evidence.graph, orientation.pairs, rng, loose=orientation.loose)
    n_set_aside = orders.diagnostics["edges_set_aside"]
    check = check_node_orders(orientation, orders.one_order(), n_set_aside)
    if check.objections:
        return None
    forecast, rows = oriented_forecast(evidence), rng.permutation(len(ends))[:_SCORED]
    first, last = (
        (rankdata(times, end)[rows] - (end == "min")) / len(ends) for end in ("min", "max")
    )
    return Example(
        name,
        family,
        orders.edges.as_shares().take(rows),
        Shares(forecast.mean, forecast.sd**2).take(rows),
        Departure(check.recency, n_set_aside / len(ends), not orientation.is_regular),
        first,
        last,
        rng.uniform(first, last).clip(1e-3, 1 - 1e-3),
    )


def real_examples(name, entry, rng):
    events = corpus.read_events(entry).first_contacts(directed=True)
    born = np.full(events.ends.max() + 1, np.inf)
    np.minimum.at(born, events.ends.ravel(), np.repeat(events.times, 2))
    # Those born together are put in order by lot, so that no cycle is left.
    order = np.lexsort((rng.random(len(born)), born)).argsort()
    backward = events.take(np.greater(*order[events.ends].T))
    for label, some in (name, events), (f"{name}, no forward edges", backward):
        for part in (1, 0.5, 0.2):
            ends, times, _ = corpus.as_scored(
                some.take(slice(int(part * len(some.ends)))), rng, True
            )
            if len(ends) >= 300:
                yield example(f"{label}, first {part:.0%}", entry["family"], ends, times, rng)


def simulated_example(rng):
    """Half bring a fixed number of references and differ only in ageing."""
    n_papers = int(400 * 12 ** rng.random())
    references, is_plain = rng.integers(2, 7), rng.random() < 0.5
    age = np.arange(n_papers, 0, -1.0)
    if rng.random() < 0.7:
        freshness = age ** -max(rng.uniform(-0.2, 1.6), 0)
    else:
        freshness = np.exp(-age / n_papers / np.exp(rng.uniform(-3, 1))) + 1e-12
    quality = rng.lognormal(0, 0 if is_plain else rng.uniform(0, 1), n_papers)
    counts = rng.poisson(references * rng.gamma(3, 1 / 3, n_papers))
    pull, pairs = np.full(n_papers, rng.uniform(1, references + 1)), []
    for paper in range(references, n_papers):
        race = rng.exponential(size=paper) / (pull * quality)[:paper] / freshness[-paper:]
        cited = np.argsort(race)[: references if is_plain else counts[paper]]
        pull[cited] += 1
        pairs += [(paper, each) for each in cited]
    pairs = np.array(pairs)
    return example(SIMULATED, SIMULATED, pairs, pairs[:, 0], rng)


def as_blend(free):
    return Blend(free[:6].tolist(), np.exp(free[6:9]).tolist(), np.exp(free[9:]).tolist(), (0, 0))


def scores(blend, one):
    """The correlation, the one that the blend expects of itself, and the coverage."""
    laws = blend.shares(one.orders, one.forecast, one.departure)
    low, high = beta_interval(*laws)
    expected = (laws.mean.var() / (laws.mean.var() + laws.variance.mean())) ** 0.5
    covered = np.mean((low <= one.last) & (high >= one.first))
    return correlation(laws.mean, one.first + one.last), expected, covered


def fit(examples):
    """Maximise the likelihood of the true shares, with equal weight on each real family."""
    families, index, count = np.unique([e.family for e in examples], False, True, True)
    of_family = np.where(
        families == SIMULATED, _SHARE_SIMULATED, (1 - _SHARE_SIMULATED) / max(len(families) - 1, 1)
    )
    weight = (of_family / count)[index]

    def loss(free):
        blend = as_blend(free)
        laws = (blend.shares(one.orders, one.forecast, one.departure) for one in examples)
        fits = [
            law.log_density(one.somewhere[:, None]).mean()
            for law, one in zip(laws, examples, strict=True)
        ]
        return -weight @ fits + _PENALTY @ (free - _START) ** 2

    blend = as_blend(
        minimize(loss, _START, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-5}).x
    )
    plain = [one for one in examples if not one.departure.is_irregular]
    plain = [one for one in plain if one.departure.recency > _FAINT_RECENCY]
    plain.sort(key=lambda one: one.departure.recency)
    for caution in np.geomspace(1, 12, 20) if len(plain) >= _N_STRENGTHS else ():
        blend = blend._replace(caution=float(caution))
        coverage = np.array_split([scores(blend, one)[2] for one in plain], _N_STRENGTHS)
        if min(map(np.mean, coverage)) >= _LOW_COVERAGE:
            break
    score, expected, _ = np.transpose([scores(blend, one) for one in examples])
    miss = (score - expected) / (1 - expected)
    below, above = np.quantile(miss, [_TAIL, 1 - _TAIL], weights=weight, method="inverted_cdf")
    return blend._replace(doubt=(max(-float(below), 0.5), float(np.clip(above, 0.75, 1))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of dated networks, with index.json")
    parser.add_argument("models", type=Path, nargs="?", help="the output folder of train.py")
    parser.add_argument("--simulations", type=int, default=250)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    examples = [simulated_example(rng) for _ in range(options.simulations)]
    for name, entry in corpus.read_index(options.data).items():
        if entry["directed"] and entry["domain"] in ("citation", "software"):
            path = options.models and options.models / f"fold{entry['fold']}.npz"
            with model.using(path) if path else nullcontext():
                examples += real_examples(name, entry, rng)
    examples = list(filter(None, examples))
    print("With its family left out: score, promised range, coverage")
    for family in sorted({one.family for one in examples} - {SIMULATED}):
        blend = fit([one for one in examples if one.family != family])
        for one in (one for one in examples if one.family == family):
            score, expected, covered = scores(blend, one)
            low, high = expected + (1 - expected) * np.array([-1, 1]) * blend.doubt
            print(f"{one.name:48}{score:6.2f}{max(low, -1):7.2f} to {high:.2f}{covered:6.0%}")
    constants = {
        name: np.round(values, 4).tolist() for name, values in fit(examples)._asdict().items()
    }
    options.output.write_text(json.dumps(constants) + "\n")


if __name__ == "__main__":
    main()

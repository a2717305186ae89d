"""How well does the default date real networks that it never saw, and is what it promises true?

Each network in the data folder's index.json is dated by the model of training/train.py that left
its family out. Prints the tables of docs/real-networks.md. It must hold that:

- the gains on an earlier version's scores, if given, reach those in GAINS;
- counts beat minus the log of the count by 0.04, and ten suggested dates ten random ones by 0.02;
- dated nodes beat the mean of the dated neighbours, and a sibling beats having none;
- 90% intervals cover 87 to 94% on average and 80% on nine networks in ten, and with a direction
  80% on every citation and software network;
- correlation_range holds 85% of the scores, is under 0.7 wide on average for undirected networks,
  and includes 0 on graphs that never grew;
- other labels, rows and ends change the mean score by under 0.01.

A quick run uses the shipped model on three networks that it has seen, so only tries the script.
"""

import argparse
import json
from contextlib import nullcontext
from pathlib import Path

import networkx as nx
import numpy as np
import real_scores
from checks import PROJECT, Run
from real_scores import corpus

import graphage
from graphage.dating.pretrained import model

GAINS = {"nothing": 0.08, "root": 0.14, "ten": 0.13, "1%": 0.065, "10%": 0.015}
CO_AUTHORS = [["chaos", "interfaces", "thermodynamics"], ["coauth_eurovis", "coauth_vispub"]]
OTHER_SIBLINGS = [
    ["alliances_atop", "disputes_mid"],
    ["book_anna_karenina", "book_iliad", "book_les_miserables"],
    ["cascade_weibo_a", "cascade_weibo_b", "cascade_weibo_c"],
    ["cit_hepth", "cit_rfc", "cit_vispub"],
    ["ebola_2017", "phylo_hiv1c", "zika_treetime"],
    ["email_dnc", "email_manufacturing"],
    ["fungi", "ppi_bacteria", "ppi_fruit_fly", "ppi_worm"],
    ["metro_london", "metro_new_york", "metro_paris", "metro_seoul"],
    ["ndc_classes", "ndc_substances"],
    ["phylo_flu_b", "phylo_h3n2"],
    ["rabies_pemba", "rabies_serengeti_inferred"],
    ["sx_mathoverflow", "sx_quantum"],
    ["tags_askubuntu", "tags_mathsx"],
    ["wiki_talk_ht", "wiki_talk_lv"],
]
QUICK = ["book_lotr", "links_peps", "thermodynamics"]

parser = argparse.ArgumentParser()
parser.add_argument("data", nargs="?", type=Path, default=PROJECT.parent / "shared" / "data")
parser.add_argument("--models", type=Path, help="the output folder of training/train.py")
parser.add_argument("--earlier", type=Path, help="scores that real_scores.py wrote")
parser.add_argument("--scores", type=Path, help="keeps the scores, and resumes from them")
run = Run(__doc__, parser)
options = run.options


def unseen(entry):
    """Use a model that never saw this network's family."""
    if options.models is None:
        return nullcontext()
    return model.using(options.models / f"fold{entry['fold']}.npz")


def by_network(found, task, figure="score"):
    """Each network's mean of a figure over the draws that have it."""
    draws = {
        name: [draw[figure] for draw in tasks.get(task, []) if draw.get(figure) is not None]
        for name, tasks in found.items()
    }
    return {name: np.mean(values) for name, values in draws.items() if values}


def mean(found, task, figure="score"):
    values = list(by_network(found, task, figure).values())
    return np.mean(values) if values else np.nan


def table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, values in rows.items():
        cells = ["" if np.isnan(value) else f"{value:.3f}" for value in values]
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def honesty(found, task):
    """Mean coverage, the share of networks above 80%, how often the range holds, and its width."""
    coverage = np.array(list(by_network(found, task, "coverage").values()))
    ranged = [draw for tasks in found.values() for draw in tasks.get(task, []) if draw.get("range")]
    holds = [draw["range"][0] <= draw["score"] <= draw["range"][1] for draw in ranged]
    parts = coverage, coverage >= 0.8, holds, [np.ptp(draw["range"]) for draw in ranged]
    return [np.mean(part) if len(part) >= 5 else np.nan for part in parts]


def summarise(index, found, earlier):
    rows = {}
    for task in real_scores.TASKS:
        scores = mean(found, task), mean(earlier, task), mean(found, task, "rule")
        rows[task] = [*scores, *honesty(found, task)]
    columns = ["score", "earlier", "plain rule", "coverage", "at 80%", "range holds", "width"]
    table("known", columns, rows)
    domains = {}
    for name, entry in index.items():
        domains.setdefault(entry["domain"], {})[name] = found[name]
    by_domain = {
        f"{domain} ({len(some)})": [mean(some, task) for task in GAINS]
        for domain, some in sorted(domains.items())
    }
    table("domain", list(GAINS), by_domain)
    directed = {
        name: [
            by_network(each, "direction", figure).get(name, np.nan)
            for each in (found, earlier)
            for figure in ("score", "coverage")
        ]
        for name in by_network(found, "direction")
        if index[name]["domain"] in ("citation", "software")
    }
    table("direction known", ["score", "coverage", "earlier score", "earlier coverage"], directed)
    if options.models is None:
        return
    for task, least in GAINS.items() if earlier else ():
        run.check(f"gain with {task}", rows[task][0] - rows[task][1], least, 1)
    run.check("counts against the plain rule", rows["counts"][0] - rows["counts"][2], 0.04, 1)
    run.check("suggested dates against random", rows["suggested"][0] - rows["ten"][0], 0.02, 1)
    run.check("dated nodes against their neighbours", rows["nodes"][0] - rows["nodes"][2], 0, 1)
    for task in (*GAINS, "counts", "suggested", "direction"):
        coverage, at_80, holds, width = rows[task][3:]
        run.check(f"mean coverage with {task}", coverage, 0.87, 0.94)
        run.check(f"networks that cover 80% with {task}", at_80, 0.9, 1)
        if task not in ("1%", "10%"):  # there, most networks have dates enough to promise a number
            run.check(f"scores in correlation_range with {task}", holds, 0.85, 1)
        if task not in ("1%", "10%", "direction"):
            run.check(f"its mean width with {task}", width, 0, 0.7)
    run.check("least coverage with a direction", min(row[1] for row in directed.values()), 0.8, 1)


def scored(entry, rng):
    return corpus.as_scored(corpus.read_events(entry), rng)


def score(events, **settings):
    history = graphage.date(real_scores.network(events), **settings)
    return real_scores.scores(history, events.times)["score"]


def with_siblings(index, kin, rng):
    """For each ordered pair of these networks, the first's score alone and like the second."""
    events, pairs = {name: scored(index[name], rng) for name in kin}, []
    for target in kin:
        with unseen(index[target]):
            alone = score(events[target])
            for sibling in (events[name] for name in kin if name != target):
                like = real_scores.network(sibling, times=sibling.times)
                pairs.append((alone, score(events[target], like=like)))
    return pairs


def siblings(index):
    rng = run.generator("siblings")
    co_authors, others = (
        {", ".join(kin): with_siblings(index, kin, rng) for kin in kinds}
        for kinds in (CO_AUTHORS, OTHER_SIBLINGS)
    )
    means = {kin: np.mean(pairs, axis=0) for kin, pairs in (co_authors | others).items()}
    table("siblings", ["alone", "with a sibling"], means)
    run.check(
        "co-authors' gain from a sibling", np.diff(np.vstack([*co_authors.values()])).mean(), 0, 1
    )
    run.check("other kinds' gain", np.diff([means[kin] for kin in others]).mean(), 0, 1)


def disguises(index):
    rng, changes = run.generator("disguises"), []
    for entry in list(index.values())[::3]:
        if len((events := scored(entry, rng)).ends) < 20_000:
            with unseen(entry):
                changes.append(score(events.disguised(rng)) - score(events))
    run.report(f"Other labels, rows and ends move a score by {np.abs(changes).mean():.3f}.")
    run.check("their mean effect", np.mean(changes), -0.01, 0.01)


def never_grew():
    seeds, holds = run.generator("never grew").integers(2**31, size=run.count(3, 1)), []
    for seed in map(int, seeds):
        size = 300 + seed % 1500
        for graph in (
            nx.gnm_random_graph(size, 4 * size, seed),
            nx.random_regular_graph(4, size, seed),
            nx.watts_strogatz_graph(size, 6, 0.1, seed),
            nx.random_geometric_graph(size, (3 / size) ** 0.5, seed=seed),
            nx.planted_partition_graph(5, size // 5, 30 / size, 1 / size, seed),
            nx.expected_degree_graph(2 * (size / np.arange(1, size + 1)) ** 0.5, seed, False),
            nx.grid_2d_graph(size // 30, 30),
        ):
            low, high = graphage.date(graph, method="pretrained").correlation_range
            holds.append(low <= 0 <= high)
    run.check_share("graphs that never grew whose range includes 0", holds, 1, 1)


never_grew()
if not (options.data / "index.json").exists():
    print(f"Skipped the rest: there is no index.json in {options.data}.")
elif options.models is None and not run.quick:
    parser.error("the shipped model has seen these networks; give --models")
else:
    index = corpus.read_index(options.data)
    index = {name: index[name] for name in QUICK} if run.quick else index
    found = real_scores.measure_all(index, options.seed, options.scores, unseen)
    summarise(index, found, json.loads(options.earlier.read_text()) if options.earlier else {})
    if not run.quick:
        disguises(index)
        siblings(index)
run.finish()

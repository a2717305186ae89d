"""Train the pretrained model, cross-validate it by family, and write the models.

The graph network learns from simulations alone, in rounds, and the model keeps it as it was after
three of them. The refiner and the locator learn from real networks too: once for each fold of
families, without that fold, and once from all. The folds' forecasts of the families that they never
saw calibrate the error bars. A round whose file is in the output folder is not run again.
"""

import argparse
import gc
import time
from collections import defaultdict
from itertools import chain
from pathlib import Path

import calibration
import corpus
import descent
import numpy as np
import perceptrons
from dated import Subject
from threadpoolctl import threadpool_limits

import examples
from graphage.dating.pretrained.model import Model, current, using

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder of dated networks, with an index.json")
parser.add_argument("output", type=Path, help="the folder for model.npz and fold0.npz, ...")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument(
    "--keep-networks",
    action="store_true",
    help="take the shipped graph networks, which saw no real network, and train only the rest",
)
parser.add_argument("--scale", type=float, default=1, help="below 1 for a trial in miniature")

SIMULATIONS = 11_000  # new ones in each round
ROUNDS = (22_000, 3e-3), (22_000, 2e-3), *[(70_000, 2e-3)] * 3  # examples drawn, and learning rate
# Large graphs consult the members in this order. The middle round does best alone on real ones,
# and the first errs least like it.
KEPT_ROUNDS = 2, 0, 4
PIECES, DATED_SIMULATIONS, REAL_SHARE = 12, 1000, 0.75
CASES, CASES_OF_WHOLE = 12, 40  # to scale those from a piece and from a whole network
PERCEPTRONS = {  # how each is fitted, and in how many steps
    "whole": (perceptrons.refiner, 3500),
    "part": (perceptrons.refiner, 1500),
    "locator": (perceptrons.locator, 1400),
}
SIMULATED = None, "simulated"  # as a fold and a family


class Training:
    """The stages of one run. Each has its own stream of random numbers."""

    def __init__(self, options):
        self.options, self.index = options, corpus.read_index(options.data)

    def scaled(self, count, least):
        return max(int(count * self.options.scale), least)

    def rng(self, *stage):
        return np.random.default_rng([self.options.seed, *stage])

    def simulations(self, rng):
        """The examples of each simulator."""
        count = self.scaled(SIMULATIONS, 30)
        return [
            [examples.described(snapshot, rng) for snapshot in examples.simulated(kind, count, rng)]
            for kind in examples.KINDS
        ]

    def members(self):
        """The graph network after each of the kept rounds."""
        after = []
        for number, (n_draws, rate) in enumerate(ROUNDS):
            path = self.options.output / f"round{number}.parameters.npz"
            if not path.exists():
                earlier = after[-1] if after else None
                np.savez(path, **self.round(earlier, n_draws, rate, self.rng(1, number)))
            after.append(dict(np.load(path)))
        return [after[number] for number in KEPT_ROUNDS]

    def round(self, earlier, n_draws, rate, rng):
        groups = self.simulations(rng)
        first = earlier or descent.initial_parameters(list(chain(*groups)), rng)
        draws = descent.schedule(groups, self.scaled(n_draws, 80), rng)
        return descent.descend(first, draws, rate, rng, report)

    def subjects(self, rng):
        """Yield each one's fold and family, its number of cases, and the subject."""
        for kind in examples.KINDS:
            for snapshot in examples.simulated(kind, self.scaled(DATED_SIMULATIONS, 10), rng):
                yield SIMULATED, CASES, Subject(snapshot.with_some_evidence(rng), rng)
        for entry in self.index.values():
            events, family = corpus.read_events(entry), (entry["fold"], entry["family"])
            whole = examples.whole(events, entry["directed"], rng).showing()
            yield family, self.scaled(CASES_OF_WHOLE, 2), Subject(whole, rng)
            for piece in examples.pieces(events, entry["directed"], self.scaled(PIECES, 2), rng):
                yield family, CASES, Subject(piece.with_some_evidence(rng), rng)

    def cases(self):
        """Each perceptron's, by fold and family."""
        found = {name: defaultdict(list) for name in PERCEPTRONS}
        for family, count, subject in self.subjects(self.rng(2)):
            for name, case in (subject.to_refine() for _ in range(2 * count // 3)):
                found[name][family].append(case)
            found["locator"][family] += [subject.to_locate() for _ in range(3 * count // 2)]
        return found

    def fitted(self, name, cases, left_out):
        """A perceptron that has not seen the fold ``left_out``."""
        fit, n_steps = PERCEPTRONS[name]
        real = [each for (fold, _), each in cases.items() if fold not in (None, left_out)]
        sizes = np.sqrt([len(each) for each in real])
        shares = np.r_[1 - REAL_SHARE, REAL_SHARE * sizes / sizes.sum()]
        rng = self.rng(3, left_out)
        return fit([cases[SIMULATED], *real], shares, self.scaled(n_steps, 60), rng)

    def trials(self, fold):
        """What the model in use makes of a fold's networks."""
        rng = self.rng(4, fold)
        for entry in self.index.values():
            if entry["fold"] == fold:
                whole = examples.whole(corpus.read_events(entry), entry["directed"], rng)
                yield from calibration.trials(whole, rng)

    def using(self, model, name):
        """Put an unfinished model in use."""
        model.save(path := self.options.output / f"{name}.unfinished.npz")
        return using(path)

    def run(self):
        names = [*(f"fold{fold}" for fold in range(corpus.N_FOLDS)), "model"]
        members = current().members if self.options.keep_networks else self.members()
        with self.using(Model(members, {}, calibration.UNCALIBRATED), "members"):
            cases = self.cases()
        models, trials = [], []
        for fold, name in enumerate(names):
            fitted = {kind: self.fitted(kind, some, fold) for kind, some in cases.items()}
            models.append(Model(members, fitted, calibration.UNCALIBRATED))
            with self.using(models[-1], name):
                trials.append(list(self.trials(fold)))
        for left_out, name in enumerate(names):
            others = [trial for k, some in enumerate(trials) if k != left_out for trial in some]
            model = models[left_out]._replace(calibration=calibration.calibrate(others))
            model.save(self.options.output / f"{name}.npz")
        print(f"Mean score on unseen families: {np.mean([trial.score for trial in others]):.3f}")


def report(step, loss):
    print(f"Step {step}: loss {loss:.3f} at {time.process_time():.0f} s", flush=True)


if __name__ == "__main__":
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    gc.disable()  # the examples are many small objects, none of them in a cycle
    with threadpool_limits(1, "blas"):
        Training(options).run()

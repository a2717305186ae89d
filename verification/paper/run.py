"""Redraw the experiments of Young et al., Phys. Rev. X 9, 041056 (2019), and print their figures.

Each experiment's docstring says what must hold, and the run fails if it does not. A quick run
draws everything at toy sizes, and judges only what those can show.
"""

import argparse
import sys
import time
import zlib
from pathlib import Path

import matplotlib
import numpy as np
import the_estimates
import the_model
import the_sampler
import the_transition
from study import STYLE, Study

PROJECT = Path(__file__).resolve().parents[2]
EXPERIMENTS = {
    experiment.__name__: experiment
    for experiment in (
        the_model.zoo,
        the_model.degree_distributions,
        the_model.nearly_simple,
        the_model.age_and_class,
        the_sampler.history_count,
        the_sampler.initial_bias,
        the_sampler.controlled_evolution,
        the_sampler.convergence,
        the_sampler.degeneracy,
        the_sampler.error_bars,
        the_sampler.against_onion,
        the_estimates.ks_estimate,
        the_estimates.goodness_of_fit,
        the_estimates.sensitivity,
        the_estimates.ebola,
        the_transition.phase_transition,
    )
}
VERDICTS = {True: "ok", False: "FAIL", None: ""}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="toy sizes, for CI")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=[*EXPERIMENTS])
    parser.add_argument("--seed", type=int, default=2019)
    parser.add_argument("--output", type=Path, default=PROJECT / "verification/output/paper")
    parser.add_argument(
        "--ebola",
        type=Path,
        default=PROJECT.parent / "shared/data/dated/ebola_2017.tsv",
        help="Nextstrain's dated Ebola tree, in any format that graphage reads",
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    matplotlib.rcParams.update(STYLE)
    failed = False
    for name in arguments.only:
        rng = np.random.default_rng([arguments.seed, zlib.crc32(name.encode())])
        study = Study(rng, arguments.quick, arguments.output, arguments.ebola)
        started = time.process_time()
        EXPERIMENTS[name](study)
        print(f"{name} ({time.process_time() - started:.1f} s of CPU)", flush=True)
        for label, value, holds in study.findings:
            print(f"  {VERDICTS[holds]:5}{label}: {value}", flush=True)
            failed |= holds is not None and not holds
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

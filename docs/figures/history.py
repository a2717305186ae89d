"""Draw the README's picture: python docs/figures/history.py"""

from pathlib import Path

from matplotlib.figure import Figure

import graphage

FOLDER = Path(__file__).parent
EXAMPLES = FOLDER.parents[1] / "examples"

history = graphage.date(EXAMPLES / "network.csv")
evaluation = graphage.evaluate(EXAMPLES / "network_truth.csv", methods="auto")

figure = Figure((11, 5.6), layout="constrained")
axes = figure.subplot_mosaic("AB;AC", width_ratios=(1.75, 1), gridspec_kw={"hspace": 0.1})
history.plot("network", ax=axes["A"])
history.plot("roots", ax=axes["B"], labels=5)
evaluation.plot("order", ax=axes["C"])
axes["C"].set_ylabel("estimated rank")
figure.savefig(FOLDER / "history.png", dpi=150, metadata={"Software": None})

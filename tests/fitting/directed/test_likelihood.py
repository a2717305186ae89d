import numpy as np
import pytest

import graphage


def test_it_recovers_the_parameters_and_leaves_out_the_start():
    model = graphage.DirectedAttachment(0.3, 0.3, 0.2, 0.5, 2, xi=0.2)
    ring = np.column_stack([np.arange(500), np.roll(np.arange(500), 1)])
    edges = model.grow(2000, np.random.default_rng(0), ring)
    found = graphage.fit(edges, "directed", method="likelihood", start=ring).parameters
    for name in ("alpha", "beta", "gamma", "xi", "rho"):
        assert found[name] == pytest.approx(getattr(model, name), abs=0.04)
    assert found["delta_in"] == pytest.approx(0.5, abs=0.25)

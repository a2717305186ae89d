import numpy as np
import pytest
from scipy.integrate import solve_ivp

import graphage
from graphage import Attachment, InputError


def test_limits_have_their_closed_forms():
    k = np.arange(1, 30)
    uniform = graphage.mean_field_degrees(Attachment(0, 1), edges=10**7)
    linear = graphage.mean_field_degrees(Attachment(1, 1), edges=10**7)
    assert uniform[k[:15]] == pytest.approx(0.5 ** k[:15], rel=0.01)
    assert linear[k] == pytest.approx(4 / (k * (k + 1) * (k + 2)), rel=1e-3)


@pytest.mark.parametrize(("gamma", "b"), [(-3, 1), (-1, 0.5), (0, 0.75), (0.5, 0.5), (1, 1)])
def test_matches_a_plain_integration_of_equation_1(gamma, b):
    weight = np.arange(1.0, 301) ** gamma

    def slope(_, count):
        flow = (2 - b) * count * weight / (count @ weight)
        return np.append(b, flow[:-1]) - flow

    count = solve_ivp(slope, (1, 100), 2.0 * (np.arange(300) == 0), rtol=1e-7).y[:, -1]
    share = graphage.mean_field_degrees(Attachment(gamma, b), edges=100)
    assert share[1:8] == pytest.approx(count[:7] / count.sum(), abs=1e-3)


@pytest.mark.parametrize("gamma", [-10, 0, 1, 2, 10])
@pytest.mark.parametrize("b", [0, 0.3, 1])
@pytest.mark.parametrize("edges", [1, 2, 300])
def test_is_a_distribution_with_the_right_mean(gamma, b, edges):
    share = graphage.mean_field_degrees(Attachment(gamma, b), edges=edges)
    assert share.min() >= 0
    assert share.sum() == pytest.approx(1)
    if edges > 2:
        mean = 2 * edges / (2 + b * (edges - 1))
        assert share @ np.arange(len(share)) == pytest.approx(mean, rel=0.02)


def test_refusals():
    for model in 1.0, Attachment(m=2):
        with pytest.raises(InputError, match="gamma and b alone"):
            graphage.mean_field_degrees(model, edges=10)
    with pytest.raises(InputError, match="at most"):
        graphage.mean_field_degrees(Attachment(2), edges=10**12)
    with pytest.raises(InputError, match="too extreme"):
        graphage.mean_field_degrees(Attachment(500), edges=10)

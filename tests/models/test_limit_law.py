import math
from dataclasses import replace

import numpy as np
import pytest
from directed_reference import P0, P1, P5
from scipy.integrate import quad
from scipy.stats import nbinom

from graphage import DirectedAttachment, InputError

# iota_in, iota_out; p_01, p_10, p_11, p_(10,10); P(I = 0); f(2, 0.5); h(pi/4)
REFERENCE = {
    P0: [23 / 7, 23 / 7, 8 / 37, 8 / 37, 0.068796069, 6.6790851e-5, 8 / 23, 0.8384452, 0.358479],
    P1: [22 / 7, 3.5, 0.15, 0.2195122, 0.078386092, 1.2036458e-4, 3 / 11, 0.70772075, 0.406676],
    P5: [
        4.0384615,
        3.2384615,
        0.20484406,
        0.21612669,
        0.095124819,
        5.4966103e-5,
        0.30899609,
        2.6331583,
        0.143954,
    ],
}


@pytest.mark.parametrize("model", REFERENCE)
def test_reference_values(model):
    law, expected = model.limit_law, REFERENCE[model]
    cells = law.joint(10)[[0, 1, 1, 10], [1, 0, 1, 10]]
    found = [law.iota_in, law.iota_out, *cells, law.marginal("in", 0)[0], law.density(2, 0.5)]
    assert found == pytest.approx(expected[:-1], rel=1e-7)
    assert law.angular_density(math.pi / 4) == pytest.approx(expected[-1], abs=1e-6)


def test_the_censored_table_sums_to_the_marginals():
    table = P5.limit_law.joint(30, censored=True)
    assert table.sum() == pytest.approx(1)
    assert table.sum(axis=1)[:-1] == pytest.approx(P5.limit_law.marginal("in", 29))
    assert table.sum(axis=0)[:-1] == pytest.approx(P5.limit_law.marginal("out", 29))


def test_a_far_cell_is_a_mixture_of_negative_binomials():
    law = P1.limit_law

    def at_age(age):
        chance_in, chance_out = (math.exp(-age / law.tail_index(side)) for side in ("in", "out"))
        born_sending = nbinom.pmf(40, 1, chance_in) * nbinom.pmf(24, 3, chance_out)
        born_receiving = nbinom.pmf(39, 2, chance_in) * nbinom.pmf(25, 2, chance_out)
        return math.exp(-age) * (0.4 * born_sending + 0.6 * born_receiving)

    assert law.joint(40)[40, 25] == pytest.approx(quad(at_age, 0, 30, epsabs=0)[0], rel=1e-6)


def test_the_joint_law_approaches_the_density():
    degrees = np.array([30, 300, 2000])
    ratio = P0.limit_law.joint(2000)[degrees, degrees] / P0.limit_law.density(degrees, degrees)
    assert ratio == pytest.approx([0.832, 0.981, 0.997], abs=0.001)


def test_the_angular_density_integrates_to_one():
    assert quad(P1.limit_law.angular_density, 0, math.pi / 2)[0] == pytest.approx(1, abs=1e-6)


def test_a_side_that_never_grows_has_no_power_law():
    assert DirectedAttachment(1, 0, 0, 1, 1).limit_law.iota_out == math.inf
    assert DirectedAttachment(0.5, 0.5, 0, 0, 1).limit_law.iota_in == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: replace(P0, reciprocity=0.1).limit_law, "known only"),
        (lambda: DirectedAttachment(0, 1, 0, 1, 1).limit_law.joint(3), "no node ever arrives"),
        (lambda: replace(P0, delta_in=0).limit_law.density(1, 1), "positive offsets"),
        (lambda: P0.limit_law.density(0, 1), "positive"),
        (lambda: P0.limit_law.angular_density(2), "between 0 and"),
        (lambda: P0.limit_law.marginal("up", 3), "Unknown side"),
    ],
)
def test_what_does_not_exist_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()

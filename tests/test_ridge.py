import numpy as np

from graphage.ridge import Ridge


def test_ridge_is_least_squares_with_one_extra_case_for_each_penalty():
    rng = np.random.default_rng(0)
    table, target, usual = rng.normal(size=(3, 20)), rng.normal(size=20), rng.normal(size=3)
    root = np.array([1.0, 2.0, 3.0])
    plain = np.linalg.lstsq(np.vstack([table.T, np.diag(root)]), np.r_[target, root * usual])[0]
    assert np.allclose(Ridge(table).fit(target, root**2, usual), plain)


def test_leaving_one_out_agrees_with_fitting_again():
    rng = np.random.default_rng(1)
    table, target = rng.normal(size=(3, 12)), rng.normal(size=12)
    again = [
        Ridge(np.delete(table, case, 1)).fit(np.delete(target, case), 2.0) @ table[:, case]
        for case in range(12)
    ]
    assert np.allclose(Ridge(table).leave_one_out(target, 2.0)[1], again)


def test_a_path_agrees_with_one_penalty_at_a_time():
    rng = np.random.default_rng(1)
    ridge, target, penalties = (
        Ridge(rng.normal(size=(9, 6))),
        rng.normal(size=6),
        np.array([0.5, 30]),
    )
    for penalty, *found in zip(penalties, *ridge.path(target, penalties), strict=True):
        for one, other in zip(found, ridge.leave_one_out(target, penalty), strict=True):
            assert np.allclose(one, other)

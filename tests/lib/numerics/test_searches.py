import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from lib.numerics.arrays import distinct_rows
from lib.numerics.differences import differentiated
from lib.numerics.distributions.mixture import Mixture
from lib.numerics.roots import first_count


def test_the_first_count_is_found_from_any_guess():
    rng = np.random.default_rng(1)
    wanted = np.floor(10 ** rng.uniform(-1, 12, 200))
    assert_array_equal(first_count(lambda z: z >= wanted, 10 ** rng.uniform(-1, 12, 200), np.inf), wanted)


def test_quantiles_of_a_mixture_with_far_apart_parts():
    parts = stats.gamma(np.array([[0.3, 5], [400, 5]]), scale=np.array([[1, 1e-8], [1e3, 1e-8]]))
    law = Mixture(parts, np.array([0.6, 0.4]), np.ones(2), np.ones(2), (0, np.inf))
    assert_allclose(law.ppf(0.3), [stats.gamma.ppf(0.5, 0.3), 1e-8 * stats.gamma.ppf(0.3, 5)], rtol=1e-7)
    assert_allclose(
        law.ppf(0.8), [1e3 * stats.gamma.ppf(0.5, 400), 1e-8 * stats.gamma.ppf(0.8, 5)], rtol=1e-7
    )


def test_five_point_differences():
    x, y = np.linspace(-2, 2, 5), np.array(0.3)
    _, gradient, hessian = differentiated(lambda x, y: np.exp(x * y), [x, y], [1.0, 1.0])
    assert_allclose(gradient / np.exp(x * y), [y + 0 * x, x], atol=1e-9)
    assert_allclose(hessian / np.exp(x * y), [[y**2 + 0 * x, 1 + x * y], [1 + x * y, x**2]], atol=1e-8)


def test_distinct_rows_rebuild_the_table():
    table = np.random.default_rng(1).choice([0.5, 2, np.nan], (3, 400))
    first, which = distinct_rows(*table)
    assert len(first) == 27
    assert_array_equal(table[:, first][:, which], table)

"""The real functions are within 4 ULP of mpmath, and agree with SciPy on special values."""

import mpmath
import numpy as np
import pytest
from scipy import special

from support import encode, to_array

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# For each: the exact function, SciPy's or NumPy's, and the interval that is sampled.
FUNCTIONS = {
    "reciprocal": (lambda x: 1 / x, np.reciprocal, -1e300, 1e300),
    "sqrt": (mpmath.sqrt, np.sqrt, 0, 1e300),
    "rsqrt": (lambda x: 1 / mpmath.sqrt(x), lambda x: 1 / np.sqrt(x), 0, 1e300),
    "exp": (mpmath.exp, np.exp, -746, 710),
    "log": (mpmath.log, np.log, 0, 1e300),
    "cos": (mpmath.cos, np.cos, -1e300, 1e300),
    "sin": (mpmath.sin, np.sin, -1e300, 1e300),
    "tan": (mpmath.tan, np.tan, -1e300, 1e300),
    "acos": (mpmath.acos, np.arccos, -1, 1),
    "asin": (mpmath.asin, np.arcsin, -1, 1),
    "atan": (mpmath.atan, np.arctan, -1e300, 1e300),
    "lgamma": (lambda x: mpmath.loggamma(x).real, special.gammaln, -1e6, 1e300),
    "digamma": (lambda x: mpmath.digamma(x) if x > 0 else
                mpmath.digamma(1 - x) - mpmath.pi * mpmath.cospi(x) / mpmath.sinpi(x),
                special.digamma, -1e6, 1e300),
    "erf": (mpmath.erf, special.erf, -7, 7),
    "erfc": (mpmath.erfc, special.erfc, -7, 28),
    "tanh": (mpmath.tanh, np.tanh, -1e300, 1e300),
    "sigmoid": (lambda x: 1 / (1 + mpmath.exp(-x)), special.expit, -746, 746),
}
# Near multiples of pi/2, the ends of exp's range, zeros of lgamma and digamma, and subnormals.
HARD = [
    np.pi, 45.553093477052, 642615.9188844458, 14461176.67027838, 6381956970095103 * 2.0**797,
    252.89821, 7.729179e28, 709.782712893384, 88.72283, -103.9, -745.1, -710.0, 1.0000001,
    2.0000002, 1.4616321449683623, -0.5040830082644554, -2.4570247382208006, -9.000001, 26.9,
    1e-42, 1e-310,
]


def points(name, dtype):
    least, most = FUNCTIONS[name][2:]
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 60)
    x = np.concatenate([
        HARD, rng.uniform(-1, 1, 60), rng.uniform(-25, 25, 90), rng.uniform(least, most, 30),
        signs * 2 ** rng.uniform(-60, 60, 60), signs * 2 ** rng.uniform(-1000, 1000, 60),
    ]).astype(dtype)
    poles = (x == 0) | (x < 0) & (x == np.rint(x)) & name.endswith("gamma")
    return x[(x.astype(float) >= least) & (x.astype(float) <= most) & ~poles]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_four_ulp(db, name, dtype):
    x = points(name, dtype)
    results = to_array(db.call(f"tensor_{name}", encode(x)))
    assert results.dtype == dtype
    with mpmath.workprec(100):
        for point, result in zip(x.tolist(), results.tolist()):
            exact = FUNCTIONS[name][0](mpmath.mpf(point))
            rounded = np.array(float(exact)).astype(dtype)
            if np.isinf(rounded):
                assert result == rounded, point
                continue
            allowed = 4 * float(np.spacing(abs(rounded)))
            if name.endswith("gamma") and abs(exact) < 0.01:
                allowed = max(allowed, 1e-14)
            assert abs(result - exact) <= allowed, point


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_values(db, name, dtype):
    x = np.array([0.0, -0.0, 1, -1, 2, -2, 1e30, -1e30, np.inf, -np.inf, np.nan], dtype)
    expected = FUNCTIONS[name][1](x)
    if name == "lgamma":
        expected[x == -np.inf] = np.inf  # as in C; SciPy has -inf
    blob = db.call(f"tensor_{name}", encode(x))
    results = to_array(blob)
    np.testing.assert_allclose(results, expected, rtol=1e-6)
    assert np.array_equal(np.signbit(results[results == 0]), np.signbit(expected[results == 0]))
    assert blob == encode(results)  # holds only the one NaN


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_result_depends_on_its_element_alone(db, name, dtype):
    x = np.random.default_rng(1).permutation(points(name, dtype))
    together = to_array(db.call(f"tensor_{name}", encode(np.tile(x, 3))))
    alone = [db.call(f"tensor_{name}", encode(element)) for element in x]
    assert together.tolist() == alone * 3

"""SciPy's own distributions. `scipy.stats` takes longer to load than all of `lib`, so it is loaded on demand."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import ndtri

from lib.numerics.arrays import Values

_UNFROZEN = {"pdf", "logpdf", "pmf", "logpmf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf", "support"}
# With both shapes above this a beta quantile is normal but for its skewness, and SciPy 1.14 may not find it.
NEARLY_NORMAL = 1e9


class Named:
    """A frozen distribution. SciPy takes longer to freeze one than to use it, so that is put off where it can be."""

    def __init__(self, name: str, **parameters: Values) -> None:
        self.dist, self.kwds = getattr(import_module("scipy.stats"), name), parameters

    def __getattr__(self, method: str) -> Any:
        if method in _UNFROZEN:
            return partial(getattr(self.dist, method), **self.kwds)
        if method.startswith("_"):
            raise AttributeError(method)
        return getattr(self.dist(**self.kwds), method)


def beta(a: Values, b: Values) -> Any:
    law: Any = Named("beta", a=a, b=b)
    if (large := np.minimum(a, b) > NEARLY_NORMAL).any():
        modest, mean = Named("beta", a=np.where(large, 1, a), b=np.where(large, 1, b)), a / (a + b)

        def quantile(exact: Values, z: Values) -> Values:
            """Cornish and Fisher's expansion."""
            near = (
                mean + z * np.sqrt(mean * (1 - mean) / (a + b)) + (z**2 - 1) * (1 - 2 * mean) / (3 * (a + b))
            )
            return np.where(large & np.isfinite(z), near, exact)[()]

        law.ppf = np.errstate(invalid="ignore")(lambda q: quantile(modest.ppf(q), ndtri(q)))
        law.isf = np.errstate(invalid="ignore")(lambda q: quantile(modest.isf(q), -ndtri(q)))
    return law


def beta_prime(a: Values, b: Values, scale: Values) -> Any:
    law: Any = Named("betaprime", a=a, b=b, scale=scale)
    # SciPy's own rounds 1 - q.
    law.isf = np.errstate(divide="ignore")(lambda q: scale / Named("betaprime", a=b, b=a).ppf(q))
    return law

"""SciPy's own distributions. `scipy.stats` takes longer to load than all of `lib`, so it is loaded on demand."""

from importlib import import_module
from typing import Any

import numpy as np

from lib.numerics.arrays import Values


def named(name: str, *shapes: Values, **place: Values) -> Any:
    return getattr(import_module("scipy.stats"), name)(*shapes, **place)


def beta_prime(a: Values, b: Values, scale: Values) -> Any:
    law, reciprocal = named("betaprime", a, b, scale=scale), named("betaprime", b, a)
    law.isf = np.errstate(divide="ignore")(lambda q: scale / reciprocal.ppf(q))  # SciPy's own rounds 1 - q.
    return law

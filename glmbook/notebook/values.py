"""Named results that the prose quotes."""

import math
from collections.abc import Mapping
from numbers import Integral, Real

import numpy as np

from glmbook.notebook.frontend import show
from glmbook.notebook.rendering import Bundle

VALUES_MIME = "application/vnd.glmbook.values+json"


def _scalar(name: str, value: object) -> int | float | str:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if isinstance(value, str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be one number or a string, not a {type(value).__name__}.")
    if not math.isfinite(value):
        raise ValueError(f"{name} is {value}, which the text cannot quote as a number.")
    return float(value) + 0.0  # turns -0.0 into 0.0


def values_bundle(values: Mapping[str, object]) -> Bundle:
    """Values in full for the build, and to six significant digits for nbval.

    >>> values_bundle({"odds": 38 / 261, "dead": 38})["text/plain"].splitlines()
    ['odds = 0.145594', 'dead = 38']
    """
    scalars = {name: _scalar(name, value) for name, value in values.items()}
    lines = (
        f"{name} = {value:{'.6g' if isinstance(value, float) else ''}}" for name, value in scalars.items()
    )
    return {VALUES_MIME: scalars, "text/plain": "\n".join(lines)}


def glue(**values: object) -> None:
    """Name results, so that the prose can quote them as ``@{slope:.4f}``."""
    show(values_bundle(values))

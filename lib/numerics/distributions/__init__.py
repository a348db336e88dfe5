"""Distributions that SciPy lacks. They behave like its frozen ones and broadcast over their parameters."""

from lib.numerics.distributions.base import Distribution
from lib.numerics.distributions.counts import MeanOfCounts
from lib.numerics.distributions.hyperbolic_secant import HyperbolicSecant

__all__ = ["Distribution", "HyperbolicSecant", "MeanOfCounts"]

"""Open intervals: the spaces of means, of canonical parameters and of linear predictors."""

from math import inf
from typing import NamedTuple

from lib.numerics.arrays import Array, Mask


class Interval(NamedTuple):
    """An open interval, whose ends may be infinite.

    >>> Interval(0, float("inf")).contains(0.5)
    True
    """

    lower: float
    upper: float

    @property
    def inside(self) -> float:
        """Some point of the interval."""
        margin = min(1, (self.upper - self.lower) / 2)
        return min(max(0.0, self.lower + margin), self.upper - margin)

    def contains(self, x: Array | float) -> Mask:
        """Whether $lower < x < upper$.

        >>> Interval(0, 1).contains(1)
        False
        """
        return (self.lower < x) & (x < self.upper)  # type: ignore[return-value]

    def intersect(self, other: "Interval") -> "Interval":
        """The part that the two intervals share.

        >>> Interval(0, 2).intersect(Interval(1, 3))
        Interval(lower=1, upper=2)
        """
        return Interval(max(self.lower, other.lower), min(self.upper, other.upper))


REAL = Interval(-inf, inf)
POSITIVE = Interval(0.0, inf)
NEGATIVE = Interval(-inf, 0.0)
UNIT = Interval(0.0, 1.0)

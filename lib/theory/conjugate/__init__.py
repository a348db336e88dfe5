"""Conjugate distributions: `prior` has the update, `densities` the formulas and `pairs` the seven rows."""

from lib.theory.conjugate.prior import Conjugate

__all__ = ["Conjugate"]

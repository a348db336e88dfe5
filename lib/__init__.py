"""Generalized linear models and conjugate hierarchical models, on the lectures' scale.

Y is a mean (a proportion, a rate, an average) with V[Y] = V(mu) / lambda and precision lambda = w / sigma^2.
"""

import sys

from lib.api import glm, glm_fit, irls
from lib.hierarchy import HierarchicalFit, hierarchical
from lib.inputs.datasets import load
from lib.inputs.files.reading import read_table
from lib.numerics.interval import Interval
from lib.results.comparison import anova, drop1
from lib.results.inference import GLMFit
from lib.safeguards.notices import AliasedWarning, BoundaryWarning, FitWarning
from lib.safeguards.solver import ConvergenceError
from lib.theory import families, links
from lib.theory.conjugate import Conjugate
from lib.theory.families import Family
from lib.theory.links import Link

# As with `os.path`, this lets `from lib.families import poisson` work.
sys.modules.update({"lib.families": families, "lib.links": links})

__all__ = [
    "AliasedWarning",
    "BoundaryWarning",
    "Conjugate",
    "ConvergenceError",
    "Family",
    "FitWarning",
    "GLMFit",
    "HierarchicalFit",
    "Interval",
    "Link",
    "anova",
    "drop1",
    "families",
    "glm",
    "glm_fit",
    "hierarchical",
    "irls",
    "links",
    "load",
    "read_table",
]

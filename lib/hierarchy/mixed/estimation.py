"""From checked rows to the estimates of a mixed model, by way of the plain model's aliasing and separation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lib.hierarchy.mixed import checks
from lib.hierarchy.mixed.likelihood import Likelihood, State
from lib.hierarchy.mixed.maximum import differenced, first_state, maximise
from lib.hierarchy.mixed.scatter import FreeDispersion, FreeSize, Scatter
from lib.hierarchy.mixed.structure import structure_of
from lib.hierarchy.sample import Sample
from lib.inputs.random_terms import RandomTerm
from lib.numerics.arrays import Array, dense
from lib.numerics.matrices import principal_axes
from lib.safeguards.aliasing import Basis, find_basis
from lib.safeguards.solution import ConvergenceError, Solution
from lib.safeguards.solver import solve
from lib.theory import families

# An eigenvalue of the scaled information in a direction along which the likelihood is level.
LEVEL = 1e-9


@dataclass(frozen=True, eq=False)
class MixedEstimation:
    """`top` is in the coordinates of `basis`. The rows that the `plain` model fits exactly have no weight there."""

    top: State
    plain: Solution
    basis: Basis
    sample: Sample

    @property
    def free_size(self) -> bool:
        return isinstance(self.top.likelihood.scatter, FreeSize)

    @property
    def n_null(self) -> int:
        """The number of directions in which the effects do not vary."""
        structure = self.top.likelihood.structure
        return sum(
            len(own) - int(np.linalg.matrix_rank(self.top.root[np.ix_(own, own)], rtol=LEVEL))
            for own in structure.blocks
        )

    @cached_property
    def row_variances(self) -> Array:
        """That of each row's Z b."""
        return np.asarray(np.square(self.top.A.values).sum(axis=0))

    @cached_property
    def root(self) -> Array:
        """That of the covariance of the point, from the observed information."""
        values, vectors = principal_axes(
            differenced(self.top, self.top.likelihood.at, self.top.information())
        )
        return np.asarray(vectors / np.sqrt(np.maximum(np.abs(values), LEVEL)))

    @cached_property
    def solution(self) -> Solution:
        """In the normal model the covariance of beta is (X' V^-1 X)^-1, and otherwise it is part of `root`."""
        top, to_beta = self.top, self.basis.to_beta
        root = top.beta_root if top.model.linear else self.root[top.likelihood.n_others :]
        family = families.poisson if top.likelihood.scatter.vanishes(top.value) else top.model.family
        model = replace(self.plain.model, family=family)
        return replace(self.plain, model=model, beta=to_beta @ top.beta, root=to_beta @ root)

    @cached_property
    def ordinary(self) -> "MixedEstimation":
        """The estimates by maximum likelihood."""
        return self._by(restricted=False)

    @cached_property
    def unbiased(self) -> "MixedEstimation":
        """Those by REML, where it exists."""
        return self._by(restricted=self.top.model.linear)

    def _by(self, restricted: bool) -> "MixedEstimation":
        if restricted == self.top.likelihood.restricted:
            return self
        return replace(
            self,
            top=maximise(
                replace(self.top.likelihood, restricted=restricted).at((self.top.beside or self.top).point)
            ),
        )


@np.errstate(all="ignore")
def estimate_mixed(
    sample: Sample,
    terms: tuple[RandomTerm, ...],
    restricted: bool,
    dispersion: float | None,
    free_size: bool,
    checked: bool = False,
) -> MixedEstimation:
    """`checked` says that a model with the same random terms and no fewer fixed ones has passed the checks."""
    model = sample.model
    if not checked:
        checks.check_model(sample, restricted)
        checks.check_terms(terms, model)
    structure = structure_of(terms, len(model.w))
    try:
        plain = solve(model)
    except ConvergenceError as error:
        error.deviance = None  # It is not that of the mixed model.
        raise
    used = np.isfinite(plain.eta)
    if not used.any():
        raise ValueError(
            "The fixed terms fit every row exactly, with infinite coefficients. lib.glm reports which."
        )
    basis = find_basis(model.X[used]) if plain.separation else plain.basis
    X = dense(model.X @ basis.to_beta if plain.separation else basis.X)
    kind = FreeSize if free_size else Scatter if dispersion else FreeDispersion
    scatter = kind(model.family, model.y, sample.precision, sample.frequencies * used, dispersion or 1.0)
    likelihood = Likelihood(replace(model, X=X, w=model.w * used), structure, scatter, restricted)
    if not checked:
        checks.check_identifiable(likelihood)
    return MixedEstimation(
        maximise(first_state(likelihood, basis.from_beta @ plain.beta)), plain, basis, sample
    )

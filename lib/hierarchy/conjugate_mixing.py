"""Marginal likelihoods under conjugate mixing.

`ConjugateMixing` serves every family from the one formula for the marginal density. The two regressions that
meet large data sets, the negative binomial and the beta-binomial, add exact derivatives.
"""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from lib.hierarchy.marginal import Local, Marginal, assembled, differentiated
from lib.numerics.arrays import Array, Indices, Matrix, dense
from lib.numerics.gram import gram
from lib.numerics.newton import Quadratic
from lib.numerics.special import log_ratio_excess, rising_remainder, rising_slopes
from lib.theory import families, links
from lib.theory.conjugate.densities import log_marginal
from lib.theory.conjugate.laws import MixedCounts
from lib.theory.conjugate.pairs import pair_of

LOG_SMALLEST_SHARE = -250.0


class ConjugateMixing(Marginal):
    """g(m) = offset + X beta, with the same gamma in every group."""

    def gamma(self, m: Array, spread: float) -> Array:
        """The gamma of a group whose mu has this m."""
        return np.full(np.shape(m), spread)

    def mixed(self, eta: Array, others: Array) -> Quadratic:
        return assembled(self.local(eta[self.sample.first], others), self._group_X, self.sample.copies)

    def local(self, eta: Array, others: Array) -> Local:
        sample, family, link = self.sample, self.sample.model.family, self.sample.model.link
        given_mean, censored = cache(sample.given_mean), sample.censored[sample.first]

        def loglik(eta: Array, log_spread: float, *log_dispersion: float) -> Array:
            dispersion = self.dispersion or float(np.exp(log_dispersion[0]))
            m, precision = link.mean(eta), sample.group_precision / dispersion
            gamma = self.gamma(m, np.exp(log_spread))
            values = log_marginal(family, sample.group_mean, precision, m, gamma) + given_mean(dispersion)
            if censored.any():
                counts = MixedCounts(family, m[censored], gamma[censored], precision[censored])
                values[censored] = counts.log_at_least(np.rint(sample.group_mean * precision)[censored])
            return values

        m, dispersion = link.mean(eta), self.dispersion or np.exp(others[1])
        spread = np.sqrt(
            family.unit_variance(m) * (self.gamma(m, np.exp(others[0])) + dispersion / sample.group_precision)
        )
        room = (
            np.hypot(1, m)
            if family is families.hyperbolic_secant
            else np.minimum(m - family.means.lower, family.means.upper - m)
        )
        scale = np.minimum(np.minimum(spread, room) / np.abs(link.slope(eta)), 1 / np.abs(link.bend_at(eta)))
        return differentiated(loglik, [eta, *others], [scale, *np.ones(len(others))])

    def sensitivity(self, eta: Array) -> Array:
        return self.sample.group_precision * self.gamma(
            self.sample.average(self.sample.model.link.mean(eta)), 1.0
        )

    def ceiling(self) -> float:
        model = self.sample.model
        curvature = pair_of(model.family).curvature
        if curvature is None:
            return float(1e7 / np.median(model.y))
        return 1e7 / curvature if curvature > 0 else super().ceiling()

    @cached_property
    def _group_X(self) -> Matrix:
        return self.sample.model.X if self.sample.group is None else self.sample.model.X[self.sample.first]

    @cached_property
    def _counts(self) -> Array:
        return np.rint(self.sample.group_mean * self.sample.group_precision)


class PoissonGamma(ConjugateMixing):
    """mu = m u, where a group's rows share the gamma distributed u with mean 1 and variance k. So gamma = k m."""

    def gamma(self, m: Array, spread: float) -> Array:
        return m * spread

    def mixed(self, eta: Array, others: Array) -> Quadratic:
        return super().mixed(eta, others) if self.sample.alike_within_groups else self._shared(eta, others[0])

    def local(self, eta: Array, others: Array) -> Local:
        if self.sample.censored.any():
            return super().local(eta, others)
        link = self.sample.model.link
        m = link.mean(eta)
        local = self._negative_binomial(self.sample.group_precision * m, others[0])
        local.loglik[:] += self._given_total
        if link is not links.log:
            slope = link.slope(eta) / m
            local.hessian[0] *= slope
            local.hessian[:, 0] *= slope
            local.hessian[0, 0] += local.gradient[0] * slope * (link.bend_at(eta) - slope)
            local.gradient[0] *= slope
        return local

    def _negative_binomial(self, expected: Array, log_k: float) -> Local:
        """Each group's total z, with derivatives in ln E[z] and ln k; gamma functions once per distinct z."""
        (distinct, which), z, shape = self._distinct, self._counts, np.exp(-log_k)
        first, second = rising_slopes(shape, distinct)
        constant = self.sample.peaks(distinct, np.ones(())) + rising_remainder(shape, distinct)
        shrinkage = shape / (shape + expected)
        u = (shape + z) / (shape + expected)  # the posterior mean of the group's factor
        loglik = constant[which] - log_ratio_excess(z, expected * u) - shape * log_ratio_excess(1.0, u)
        score = (z - expected) * shrinkage
        score_k = score + shape * (np.log1p(expected / shape) - first[which])
        mixed = -score * (1 - shrinkage)
        bend_k = shape**2 * second[which] + expected * shrinkage + score * shrinkage - score_k
        bend = -expected * u * shrinkage
        return Local(loglik, np.array([score, score_k]), np.array([[bend, mixed], [mixed, bend_k]]))

    def _shared(self, eta: Array, log_k: float) -> Quadratic:
        """Covariates vary within groups: the total is negative binomial, and its split is multinomial."""
        sample, X, link = self.sample, self.sample.model.X, self.sample.model.link
        m, z, f = link.mean(eta), np.rint(sample.model.y * sample.precision), sample.frequencies
        expected = sample.total(sample.precision * m)
        share, slope = sample.precision * m / sample.to_rows(expected), link.slope(eta) / m
        group_X = dense(sample.membership @ sparse.diags_array(share * slope) @ X)
        local = self._negative_binomial(expected, log_k)
        excess = local.gradient[0] - self._counts
        local.hessian[0, 0] -= excess
        deviance, score, information = assembled(local, group_X, sample.copies)

        split = share * sample.to_rows(self._counts)
        deviance = deviance + 2 * f @ log_ratio_excess(z, split) - 2 * self._split_peak
        score[:-1] += (f * slope * (z - split)) @ X
        pull = sample.to_rows(excess) * share
        information[:-1, :-1] -= gram(
            X, f * slope * (pull * slope + (z + pull) * (link.bend_at(eta) - slope))
        )
        return Quadratic(deviance, score, information)

    @cached_property
    def _distinct(self) -> tuple[Array, Indices]:
        which, distinct = pd.factorize(self._counts)
        return distinct, which

    @cached_property
    def _given_total(self) -> Array:
        return self.sample.given_mean(1.0)

    @cached_property
    def _split_peak(self) -> float:
        return float(np.sum(self._given_total + self.sample.within_deviance / 2))


class BetaBinomial(ConjugateMixing):
    """Written in ln alpha and ln beta, so that a probability near 1 keeps as many digits as one near 0."""

    def local(self, eta: Array, others: Array) -> Local:
        if self.sample.censored.any():
            return super().local(eta, others)
        link, n, z = self.sample.model.link, self.sample.group_precision, self._counts
        log_p, log_q, log_slope = (
            link.logs(eta) if link.logs else np.log([m := link.mean(eta), 1 - m, abs(link.slope(eta))])
        )
        sign, bend, total = (
            np.sign(link.slope(eta)) if not link.logs else 1.0,
            link.bend_at(eta),
            np.exp(-others[0]),
        )

        first, second = (-values for values in _in_logarithm(total, n))
        loglik = self._constant - rising_remainder(total, n)
        gradient, hessian = np.array([0 * n, -first]), np.array([[0 * n, 0 * n], [0 * n, second]])
        for count, log_share, direction in ((z, log_p, sign), (n - z, log_q, -sign)):
            shape = total * np.exp(np.maximum(log_share, LOG_SMALLEST_SHARE))
            posterior = (shape + count) / (total + n)
            loglik += rising_remainder(shape, count) + (count > 0) * np.minimum(
                log_share - LOG_SMALLEST_SHARE, 0
            )
            loglik -= log_ratio_excess(count, n * posterior) + log_ratio_excess(shape, total * posterior)
            (first, second), slope = _in_logarithm(shape, count), direction * np.exp(log_slope - log_share)
            gradient += [first * slope, -first]
            hessian += [
                [slope * (second * slope + first * (bend - slope)), -second * slope],
                [-second * slope, second],
            ]
        return Local(loglik, gradient, hessian)

    @cached_property
    def _constant(self) -> Array:
        return self.sample.peaks(
            self.sample.group_mean, self.sample.group_precision
        ) + self.sample.given_mean(1.0)


def _in_logarithm(a: Array, z: Array) -> tuple[Array, Array]:
    """The first two derivatives of ln Gamma(a + z) - ln Gamma(a) in ln a."""
    first, second = rising_slopes(a, z)
    return a * first, a * (a * second + first)

"""What a fitted model says beyond its own rows: intervals, predictions and simulations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lib.inputs.columns import Data, as_table
from lib.inputs.refusal import refuse
from lib.inputs.response import fractional, outside_support
from lib.numerics.arrays import Array, Seed
from lib.results import residuals
from lib.results.estimates import critical_value
from lib.results.fit import FittedModel
from lib.results.prediction import confidence_limits, means_at, prediction_limits
from lib.safeguards import notices
from lib.safeguards.profiles import profile_deviance, profile_interval
from lib.safeguards.refits import refit
from lib.theory.likelihood import Model
from lib.theory.propagation import Estimate, propagate


@dataclass(frozen=True, eq=False, repr=False)
class GLMFit(FittedModel):
    """What `glm` returns.

    >>> import lib
    >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
    >>> print(f"{fit.coef['dose']:.6f} {fit.deviance:.4f}")
    0.006389 5.7775
    """

    def confint(
        self, level: float = 0.95, method: str = "profile", names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Intervals for the coefficients, or for those in `names`, with q a normal or t quantile.

        "profile" gives the values at which the deviance rises by less than sigma^2 q^2; "wald" is estimate -+ q se.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.confint().round(5)
                     lower    upper
        Intercept -3.56728 -2.94857
        dose       0.00555  0.00726
        """
        chosen = self._names if names is None else pd.Index([names] if isinstance(names, str) else names)
        rows, critical = [self._unit_row(name) for name in chosen], self.critical_value(level)
        if method == "wald":
            coef, half_width = self.coef[chosen], critical * self.se[chosen]
            return pd.DataFrame({"lower": coef - half_width, "upper": coef + half_width})
        if method != "profile":
            raise ValueError(f"Unknown method {method!r}. Choose 'profile' or 'wald'.")
        limits = [profile_interval(self.solution, row, critical * np.sqrt(self.dispersion)) for row in rows]
        return pd.DataFrame(limits, chosen, ["lower", "upper"])

    def profile(self, name: str, values: ArrayLike | None = None) -> pd.DataFrame:
        """The rise in scaled deviance when one coefficient is held at each value, beside Wald's parabola.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.profile("dose", [0.006, 0.007]).round(3)
           value  deviance   wald
        0  0.006     0.813  0.801
        1  0.007     1.929  1.975
        """
        row = self._unit_row(name)
        if values is None:
            values = np.linspace(*self._profile_range(name), 41)
        grid, excess = np.atleast_1d(np.asarray(values, dtype=float)), profile_deviance(self.solution, row)
        deviance = np.maximum([excess(value) for value in grid], 0) / self.dispersion
        wald = ((grid - self.coef[name]) / self.se[name]) ** 2
        return pd.DataFrame({"value": grid, "deviance": deviance, "wald": wald})

    def propagate(self, function: Callable[[pd.Series], float], level: float = 0.95) -> Estimate:
        """A function of the coefficients, with the variance f' Sigma f' of its linear approximation.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.propagate(lambda b: -b["Intercept"] / b["dose"])
        estimate 508.358, se 18.2265, interval (472.635, 544.081)
        """
        return propagate(function, self.coef, self._root, self.critical_value(level))

    def predict(
        self, new: Data | None = None, interval: str = "confidence", level: float = 0.95
    ) -> pd.DataFrame:
        """The mean of new rows, by default the fit's own, with an interval.

        "confidence" covers mu, per trial or unit of exposure: g^-1(eta -+ q se). "prediction" covers a new value
        of the response column, and so needs the trials, exposure or weights of the new rows.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.predict({"dose": [300]}).round(3)
            mean  lower  upper
        0  0.209  0.184  0.236
        >>> fit.predict({"dose": [300], "fetuses": [100]}, interval="prediction").round(1)
           mean  lower  upper
        0  20.9   13.0   30.0
        """
        if interval not in ("confidence", "prediction"):
            raise ValueError(f"Unknown interval {interval!r}. Choose 'confidence' or 'prediction'.")
        problem, model = self.problem, self.problem.model
        table = None if new is None else as_table(new)
        if table is None:
            index, X, offset = problem.index, model.X, model.offset - np.log(problem.exposure_in_offset)
        else:
            index, (X, offset) = table.index, problem.design_at(table)
            message = (
                "The data say nothing about <row> of the new data: it needs a coefficient that is aliased."
            )
            refuse(~self.solution.basis.estimable(X), table.index, message)
        eta, se = self.solution.estimate(X)
        eta = eta + offset
        lower, upper = model.predictors
        margin = (
            1e-9 * np.abs(self.solution.eta[np.isfinite(self.solution.eta)]).max(initial=0)
            + 1e-15 * self.family.discrete
        )
        message = (
            f"The {self.link.name} link gives no valid {self.family.name} mean in <row>: eta is <value>."
        )
        refuse((eta < lower - margin) | (eta > upper + margin), index, message, eta)
        if interval == "confidence":
            values = np.column_stack([means_at(model, eta), confidence_limits(self, X, offset, level)])
        else:
            self._need_distribution("prediction interval")
            message = "There is no prediction interval for <row>, whose mean has no standard error."
            refuse(np.isnan(se * self.dispersion), index, message)
            size, weights, shift = problem.scales_at(table)
            limits = prediction_limits(self, eta + shift, se, weights, level)
            values = np.column_stack([means_at(model, eta + shift), limits]) * size[:, None]
            values[:, 1:] = self.problem.whole_if_counts(values[:, 1:])
        return pd.DataFrame(values, index, ["mean", "lower", "upper"])

    def simulate(self, draws: int = 1, seed: Seed = None) -> Array:
        """Responses from the fitted distribution, on the scale of the response column: a row for each draw.

        A row of a frequency table gives as many columns as it has observations.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.simulate(1000, seed=1).shape
        (1000, 5)
        """
        self._need_distribution("distribution to simulate from")
        if draws < 1:
            raise ValueError(f"The number of draws must be at least 1, not {draws}.")
        rows = self.problem.observations
        law = self.family.distribution(self._mu[rows], self.problem.weights[rows] / self.dispersion)
        y = law.rvs(size=(draws, len(rows)), random_state=np.random.default_rng(seed))
        return self.problem.whole_if_counts(y * self.problem.size[rows])

    def refit(self, responses: ArrayLike, details: bool = False) -> pd.DataFrame:
        """The coefficients fitted to each row of responses, such as those of `simulate`.

        An estimate that does not exist is infinite, and `.attrs["on_boundary"]` lists the refits on the boundary.
        `details` adds the columns se_<name>, deviance, pearson, dispersion and on_boundary.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> print(fit.refit(fit.simulate(10_000, seed=1)).std().round(2)["Intercept"])
        0.16
        """
        fits = refit(self.solution, self._model_of(responses))
        table = pd.DataFrame(fits.coef, columns=self._names)
        if details:
            dispersion = self._dispersions(fits.pearson)
            se = pd.DataFrame(fits.se * np.sqrt(dispersion)[:, None], columns=self._names).add_prefix("se_")
            rest = {
                "deviance": fits.deviance,
                "pearson": fits.pearson,
                "dispersion": dispersion,
                "on_boundary": fits.on_boundary,
            }
            table = pd.concat([table, se, pd.DataFrame(rest)], axis=1)
        table.attrs["on_boundary"] = np.flatnonzero(fits.on_boundary).tolist()
        if count := int(fits.on_boundary.sum()):
            notices.warn(notices.BoundaryRefitsWarning(count=count, total=len(table)))
        return table

    def envelope(
        self, kind: str = "deviance", draws: int = 199, level: float = 0.95, seed: Seed = 0
    ) -> pd.DataFrame:
        """Ordered residuals over sigma against normal quantiles, with pointwise limits from refitted simulations.

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.envelope().columns.tolist()
        ['expected', 'observed', 'lower', 'median', 'upper']
        """
        rng, rows = np.random.default_rng(seed), self.problem.observations
        model = self._model_of(self.simulate(draws, rng))
        fits = refit(self.solution, model, keep_eta=True)

        def ordered(model: Model, eta: Array, dispersion: Array | float) -> Array:
            if kind == "quantile":
                return np.sort(residuals.quantile_residuals(model, eta, model.w / dispersion, rng))
            return np.sort(residuals.residuals(model, eta, model.w, kind) / np.sqrt(dispersion))

        observed = ordered(
            replace(model, y=self.problem.model.y[rows]), self.solution.eta[rows], self.dispersion
        )
        tail = special.ndtr(-critical_value(level))
        simulated = ordered(model, fits.eta, self._dispersions(fits.pearson)[:, None])
        limits = np.quantile(simulated, [tail, 0.5, 1 - tail], axis=0, method="weibull")
        expected = special.ndtri((np.arange(len(rows)) + 0.625) / (len(rows) + 0.25))
        return pd.DataFrame(
            np.vstack([expected, observed, limits]).T,
            columns=["expected", "observed", "lower", "median", "upper"],
        )

    def _dispersions(self, pearson: Array) -> Array:
        if self.known_dispersion is None:
            return pearson / (self.df_residual or np.nan)
        return np.full(len(pearson), self.known_dispersion)

    def _model_of(self, responses: ArrayLike) -> Model:
        rows, values = self.problem.observations, np.atleast_2d(np.asarray(responses, dtype=float))
        if values.ndim != 2 or values.shape[1] != len(rows) or not len(values):
            raise ValueError(
                f"Each row of responses must have {len(rows)} values, but their shape is {values.shape}."
            )
        y, weights = values / self.problem.size[rows], self.problem.weights[rows]
        bad = outside_support(self.family, y)
        if self.family.discrete and not self.quasi:
            bad |= fractional(y * weights)
        message = f"The responses have <value> in <row>, which '{self.problem.formula.response}' cannot be."
        refuse(
            bad.sum(axis=1) > 0, pd.RangeIndex(len(y)), message, values[np.arange(len(y)), bad.argmax(axis=1)]
        )
        return replace(self.problem.model.rows(rows), y=y, w=weights)

    def _unit_row(self, name: str) -> Array:
        if name not in self._names:
            raise ValueError(f"The fit has no coefficient {name!r}. It has: {', '.join(self._names)}.")
        return np.asarray(self.columns == name, dtype=float)

    def _profile_range(self, name: str) -> tuple[float, float]:
        (lower, upper), (near_lower, near_upper) = (
            self.confint(level, names=[name]).to_numpy()[0] for level in (0.999, 0.3)
        )
        if not np.isfinite([lower, upper]).any():
            raise ValueError(
                f"The profile of {name!r} has no finite limits. Give the values to compute it at."
            )
        return (
            lower if np.isfinite(lower) else upper - 2 * (upper - near_upper),
            upper if np.isfinite(upper) else lower + 2 * (near_lower - lower),
        )

"""One-call figures for fits. Each draws on `ax`, or on a new figure; end the cell with `plt.show()`."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from glmbook.notebook.labels import label, level
from glmbook.notebook.plots import canvas, checks, means, mixed
from glmbook.notebook.plots.canvas import GREY
from glmbook.notebook.translation import tr
from lib import Conjugate, GLMFit, HierarchicalFit
from lib.results.any_fit import Fit


def residuals(fit: Fit, kind: str | None = None, seed: int = 0, axes: Sequence[Axes] | None = None) -> None:
    """Residuals against the linear predictor, and their Q-Q plot in a simulated 95% envelope.

    The default kind is that of `fit.residuals`. A quasi-likelihood fit has nothing to simulate from, so its Q-Q plot
    has only the diagonal.

    >>> import lib
    >>> residuals(lib.glm("hours ~ poison", lib.load("poisons"), "gamma"))
    >>> plt.gcf().axes[1].get_xlabel()
    'Normal quantile'
    """
    left, right = plt.subplots(1, 2, layout="constrained")[1] if axes is None else axes
    names = {
        "deviance": tr("Deviance residual"),
        "pearson": tr("Pearson residual"),
        "quantile": tr("Quantile residual"),
    }
    values = fit.residuals(kind, seed=seed)
    if (kind := str(values.name)) not in names:
        raise ValueError(f"The plot shows residuals of the kinds {', '.join(names)}, not {kind!r}.")
    if kind != "quantile" and isinstance(fit, GLMFit):
        values = values / np.sqrt(fit.dispersion)
    left.axhline(0, color=GREY, linewidth=0.8)
    canvas.dots(left, fit.linear_predictor, values)
    left.set(xlabel=tr("Linear predictor"), ylabel=names[kind])
    if fit.quasi:
        from scipy.stats import probplot

        expected, observed = probplot(np.repeat(values, fit.problem.frequencies.astype(int)), fit=False)
        right.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle="--")
    else:
        envelope = fit.envelope(kind, seed=seed)
        expected, observed = envelope["expected"].to_numpy(), envelope["observed"].to_numpy()
        right.fill_between(
            expected, envelope["lower"], envelope["upper"], color=GREY, alpha=0.25, linewidth=0
        )
        right.plot(expected, envelope["median"], color=GREY, linewidth=1, linestyle="--")
    canvas.dots(right, expected, observed)
    right.set(xlabel=tr("Normal quantile"), ylabel=tr("Ordered residual"))


def profile(fit: Fit, name: str, level: float = 0.95, ax: Axes | None = None) -> None:
    """A coefficient's profile deviance beside Wald's parabola, with the line that cuts out the interval.

    >>> import lib
    >>> profile(lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses"), "dose")
    >>> print(plt.gca().lines[2].get_ydata()[0].round(2))
    3.84
    """
    ax, curve = canvas.axes(ax), fit.profile(name)
    ax.plot(curve["value"], curve["deviance"], color="C0", label=tr("Profile likelihood"))
    ax.plot(
        curve["value"],
        curve["wald"],
        color="C1",
        linestyle="--",
        label="Wald" if curve["wald"].notna().any() else "",
    )
    limits = fit.confint(level, names=[name]).to_numpy()[0]
    limits = limits[np.isfinite(limits)]
    # With few groups the cut depends on the coefficient, so it is read off the profile.
    cut = fit.profile(name, limits)["deviance"].max()
    ax.axhline(cut, color=GREY, linewidth=1, linestyle=":")
    ax.vlines(limits, 0, cut, color="C0", linewidth=1, linestyle=":")
    ax.set(
        xlabel=tr("Coefficient: {name}").format(name=canvas.plain(label(name).text)),
        ylabel=tr("Rise in scaled deviance"),
        ylim=(0, None),
    )
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.legend(loc="upper center")


def curve(fit: Fit, x: str, level: float = 0.95, ax: Axes | None = None, **fixed: Any) -> None:
    """The data against the column `x`, and the fitted mean with its confidence band.

    `fixed` gives a value for each other column that the model uses, and picks the rows that have it. Curves that are
    drawn on the same axes get a colour each, and one legend.

    >>> import lib
    >>> curve(lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses"), "dose")
    >>> print(plt.gca().lines[0].get_ydata()[-1].round(3))
    0.487
    """
    means.curve(fit, x, level, ax, fixed)


def effects(
    fit: Fit,
    x: str,
    by: str | Sequence[str] | None = None,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    ax: Axes | None = None,
) -> None:
    """The adjusted mean against `x`: a curve in a confidence band for a covariate, and bars for a factor.

    Each level of `by` gets its own colour, its own observations, and a curve that stays within them. The other
    variables are adjusted for as in `fit.means`, or held at their values in `at`.

    >>> import lib
    >>> fit = lib.glm("deaths ~ age + smoker", lib.load("doctors_smoking"), "poisson", exposure="person_years")
    >>> effects(fit, "age", by="smoker")
    >>> [text.get_text() for text in plt.gca().get_legend().get_texts()]
    ['no', 'yes']
    """
    means.effects(fit, x, by, at or {}, level, ax)


def partial_residuals(fit: Fit, x: str, ax: Axes | None = None) -> None:
    """The effect of `x` on the link scale, and around it the working residuals.

    Where their smooth curve leaves the effect, the formula needs another function of `x`.

    >>> import lib
    >>> fit = lib.glm("deaths ~ age + smoker", lib.load("doctors_smoking"), "poisson", exposure="person_years")
    >>> partial_residuals(fit, "age")
    >>> print(plt.gca().get_ylabel())
    Partial residual
    """
    checks.partial_residuals(fit, x, ax)


def calibration(fit: Fit, bins: int = 10, level: float = 0.95, ax: Axes | None = None) -> None:
    """The observed proportion against the fitted probability, in `bins` classes with about as many trials in each.

    The bars are Wilson's intervals, which take the trials to be independent.

    >>> import lib
    >>> calibration(lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses"))
    >>> print(plt.gca().lines[0].get_ydata().round(2))
    [0.05 0.07 0.07 0.13 0.51]
    """
    checks.calibration(fit, bins, level, ax)


def caterpillar(fit: Fit, group: str | None = None, level: float = 0.95) -> None:
    """Each group's `random_effects` with their intervals, in order, and a panel for each term.

    >>> import lib
    >>> caterpillar(lib.hierarchical("grams ~ (1 | batch)", lib.load("dyestuff")))
    >>> [tick.get_text() for tick in plt.gca().get_yticklabels()]
    ['F', 'D', 'A', 'B', 'C', 'E']
    """
    mixed.caterpillar(fit, group, level)


def group_lines(fit: Fit, x: str, group: str | None = None) -> None:
    """Each group's data and fitted curve against the covariate `x`, beside the mean over all groups.

    A curve holds the other variables at their values in the group's middle row. More than 30 groups share one panel,
    which shows the first 200 curves.

    >>> import lib
    >>> claims = lib.load("hachemeister")
    >>> group_lines(lib.hierarchical("mean_claim ~ quarter + (quarter | state)", claims), "quarter")
    >>> len(plt.gcf().axes)
    5
    """
    mixed.lines(fit, x, group)


def frequencies(fit: HierarchicalFit, last: int | None = None, ax: Axes | None = None) -> None:
    """Observed frequencies beside those that a hierarchical fit and its plain model expect.

    >>> import lib
    >>> frequencies(lib.hierarchical("episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days"))
    >>> [int(bar.get_height()) for bar in plt.gca().patches]
    [803, 100, 14, 3]
    """
    ax, counts = canvas.axes(ax), _one_level(fit).expected_frequencies(1 if last is None else None, last)
    places = np.arange(len(counts))
    ax.bar(places, counts["observed"], color=GREY, alpha=0.35, label=tr("Observed"))
    ax.plot(places, counts["expected_plain"], "s--", color="C1", linewidth=1, label=tr("Without mixing"))
    ax.plot(places, counts["expected"], "o-", color="C0", linewidth=1, label=tr("Hierarchical model"))
    ax.set(xlabel=canvas.plain(label(fit.problem.formula.response).text), ylabel=tr("Number of groups"))
    ax.legend()
    canvas.name_places(ax, [name.replace("-", "–") for name in counts.index])


def prior_posterior(prior: Conjugate, posterior: Conjugate, ax: Axes | None = None) -> None:
    """The densities of $mu$ before and after the data.

    >>> prior = Conjugate("poisson", m=2.5, gamma=5 / 6)
    >>> prior_posterior(prior, prior.update(total=60, precision=10))
    >>> [line.get_label() for line in plt.gca().lines]
    ['Prior', 'Posterior']
    """
    if not np.all(prior.gamma):
        raise ValueError("With gamma = 0 the prior is a point mass, which has no density and learns nothing.")
    ax, laws = canvas.axes(ax), (prior.distribution, posterior.distribution)
    ranges = [laws[0].ppf([0.001, 0.99]), laws[1].interval(0.999)]
    ranges.append([np.min(ranges), np.max(ranges)])
    mu = np.unique([np.linspace(lower, upper, 200) for lower, upper in ranges])
    ax.plot(mu, laws[0].pdf(mu), color="C1", linestyle="--", label=tr("Prior"))
    ax.plot(mu, laws[1].pdf(mu), color="C0", label=tr("Posterior"))
    # A density may have a pole at 0, which must not flatten the rest.
    tallest = max(law.pdf(law.ppf(np.linspace(0.15, 0.85, 15))).max() for law in laws)
    ax.set(xlabel=r"$\mu$", ylabel=tr("Density"), ylim=(0, 1.15 * tallest))
    ax.legend()


def shrinkage(fit: HierarchicalFit, ax: Axes | None = None, plug_in: bool | None = None) -> None:
    """A line from each group's own mean to its posterior mean. `plug_in` is as in `fit.posteriors`.

    >>> import lib
    >>> shrinkage(lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch"))
    >>> [tick.get_text() for tick in plt.gca().get_yticklabels()]
    ['Posterior mean', 'Own mean']
    """
    ax, groups = canvas.axes(ax), _one_level(fit).posteriors(plug_in=plug_in)
    ends = groups[["mean", "observed"]].drop_duplicates().to_numpy()
    joined = np.column_stack([ends, np.full(len(ends), np.nan)]).ravel()
    ax.plot(
        joined,
        np.tile([0, 1, np.nan], len(ends)),
        color=GREY,
        linewidth=0.8,
        alpha=0.3 if len(ends) > 60 else 1,
    )
    ax.plot(ends[:, 1], np.ones(len(ends)), "s", color="C1", markersize=4.5)
    canvas.dots(ax, ends[:, 0], np.zeros(len(ends)))
    if np.allclose(groups["prior_mean"], groups["prior_mean"].iloc[0]):
        ax.axvline(groups["prior_mean"].iloc[0], color=GREY, linewidth=1, linestyle="--")
    if len(groups) <= 8:
        for name, own in groups["observed"].items():
            ax.annotate(
                canvas.plain(level(str(name))), (own, 1), (0, 6), textcoords="offset points", ha="center"
            )
    ax.set_yticks([0, 1], [tr("Posterior mean"), tr("Own mean")])
    ax.set(xlabel=r"$\mu$", ylim=(-0.12, 1.2))


def _one_level(fit: Fit) -> HierarchicalFit:
    if not isinstance(fit, HierarchicalFit):
        raise ValueError(
            "This plot is for a hierarchical fit with one mean in each group. For a mixed model, use plots.caterpillar "
            "or plots.residuals."
        )
    return fit

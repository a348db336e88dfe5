"""Effects in a reader's terms: ratios, adjusted means and their contrasts. Each `fit` is a `Fit`."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from lib.inputs import levels
from lib.inputs.grid import Grid, check_size
from lib.inputs.options import choose
from lib.numerics.arrays import Array, Mask
from lib.results import notices
from lib.results.notices import listed
from lib.results.tables import explained
from lib.theory import links, multiplicity

# What exp(x' beta) is under each link that gives a ratio.
RATIOS = {
    links.logit: notices.ODDS_RATIOS,
    links.log: notices.MEAN_RATIOS,
    links.cloglog: notices.HAZARD_RATIOS,
}
# A difference between two averages of a column that is this share of them is rounding.
ROUNDING = 1e-12


class Combinations:
    """x' beta for each row x. Wald's test and interval give way to the profile's where there is no standard error."""

    def __init__(self, fit: Any, rows: Array, labels: Iterable[Hashable], method: str | None = None) -> None:
        method = choose(method or ("wald" if fit._wald_holds else "profile"), ("profile", "wald"), "method")
        if method == "profile":
            fit._need_maximum("profile intervals")
        estimate, se = fit.solution.estimate(rows)
        self.fit, self.rows, self.known = fit, rows, fit.solution.basis.estimable(rows) & ~np.isnan(estimate)
        self.estimate, self.se = np.where(self.known, [estimate, se * np.sqrt(fit._scale)], np.nan)
        self.profiled: Mask = self.known & (np.isnan(se) | (method == "profile"))
        self.reference = fit._reference(rows)
        if not self.known.all():
            unknown = (label for label, known in zip(labels, self.known, strict=True) if not known)
            notices.warn(notices.NotEstimableWarning(names=listed(map(_written, unknown))))

    @np.errstate(all="ignore")
    def p_values(self, shift: Array | float = 0.0) -> Array:
        """For x' beta + shift = 0."""
        p = self.reference.p_value(((self.estimate + shift) / self.se) ** 2, 1)
        for row in np.flatnonzero(self.profiled & self.rows.any(axis=1)):
            rise = self.fit._rise(self.rows[row])(-np.broadcast_to(shift, len(p))[row]) / self.fit._scale
            p[row] = np.squeeze(self.fit._reference(self.rows[[row]], wald=False).p_value(max(rise, 0), 1))
        return p

    def limits(self, level: Array | float) -> Array:
        limits = self.estimate[:, None] + np.outer(self.reference.critical_value(level) * self.se, [-1, 1])
        each = np.broadcast_to(level, len(limits))
        for one in np.unique(each[self.profiled]):
            rows = self.profiled & (each == one)
            limits[rows] = self.fit._profile_intervals(self.rows[rows], one)
        return limits

    def notes(self) -> dict[str, object]:
        return {notices.NOT_ESTIMABLE: not self.known.all(), notices.PROFILED: self.profiled.any()}


def ratios(fit: Any, level: float, method: str | None) -> pd.DataFrame:
    if fit.link not in RATIOS:
        raise ValueError(
            f"Under the {fit.link.name} link the coefficients are not logarithms of ratios. Use coefficients() or "
            "contrasts(), or the log or logit link."
        )
    spec = fit.problem.design.spec
    blocks = [(term, product) for term, product in spec.products if term.degree]
    bases = {term for term, product in blocks if any(not c.is_labels and c.width > 1 for c, _ in product)}
    # Without an intercept, the levels of a whole factor are odds or rates themselves.
    baselines = {
        term for term, product in blocks if all(c.is_labels and not reduced for c, reduced in product)
    }
    shown = [term for term in spec.terms if term.degree and term not in bases | baselines]
    names = pd.Index([name for term in shown for name in spec.columns[term]], dtype=object)
    found = Combinations(fit, np.eye(len(fit.columns))[fit.columns.get_indexer(names)], names, method)
    with np.errstate(over="ignore"):
        values = np.exp(np.column_stack([found.estimate, found.limits(level)]))
    table = pd.DataFrame(values, names, ["estimate", "lower", "upper"]).assign(p_value=found.p_values())
    read = [
        name
        for term in spec.terms
        for name in {n for c in spec.codings_of(term) for n in c.expression.names()}
    ]
    reasons = {
        RATIOS[fit.link]: True,
        notices.WITHIN_GROUPS: fit._has_link_effects and fit.link is not links.log,
        notices.SHARED_VARIABLES: len(set(read)) < len(read),
        notices.NO_RATIO: bases | baselines,
    }
    return explained(table, reasons | found.notes())


def means(fit: Any, grid: Grid, level: float, population: bool) -> pd.DataFrame:
    found = Combinations(fit, grid.X, grid.cells, None)
    eta = np.column_stack([found.estimate, found.limits(level)]) + grid.offset[:, None]
    values = fit.problem.model.mean(eta)
    if population and fit._has_link_effects:
        values[found.known] = fit._population_means(grid.where(found.known), level)
    lower, upper = fit.problem.model.eta_range
    outside = (eta[:, 0] < lower) & (eta[:, 2] < lower) | (eta[:, 0] > upper) & (eta[:, 1] > upper)
    outside |= (eta[:, 0] < lower) | (eta[:, 0] > upper) if not fit.on_boundary else False
    values = np.where(outside[:, None], np.nan, np.column_stack([values[:, 0], np.sort(values[:, 1:])]))
    table = pd.DataFrame(values, _flattened(grid.cells), ["mean", "lower", "upper"])
    reasons = {
        notices.TYPICAL_GROUP: fit._has_link_effects and not (population or fit.problem.model.linear),
        notices.NO_VALID_MEAN: outside.any(),
    }
    return explained(table, reasons | found.notes())


def contrasts(
    fit: Any, grid: Grid, n_by: int, against: Any, adjust: str | None, level: float, method: str | None
) -> pd.DataFrame:
    """The first `n_by` levels of the grid's cells part it into families, each of which is adjusted by itself."""
    default = "tukey" if against is None else "holm"
    adjust = choose(str(adjust or default).lower(), notices.ADJUSTMENTS, "adjustment")
    compared = list(dict.fromkeys(cell[n_by:] for cell in grid.cells))
    k, families = len(compared), len(grid.cells) // len(compared)
    if k < 2:
        raise ValueError("A contrast needs at least two levels or values to compare.")
    count = k * (k - 1) // 2 if against is None else k - 1
    check_size(
        families * count, grid.X.shape[1], "Compare with one level by against=, or choose some with at=."
    )
    first, second = np.triu_indices(k, 1) if against is None else _against(against, compared)
    a, b = (np.add.outer(k * np.arange(families), places).ravel() for places in (first, second))
    rows, shift = grid.X[a] - grid.X[b], grid.offset[a] - grid.offset[b]
    rows[np.abs(rows) <= ROUNDING * np.abs(grid.X[a])] = 0
    cells, written = grid.cells.tolist(), [_operand(levels) for levels in compared]
    labels = [(*cells[i][:n_by], f"{written[i % k]} - {written[j % k]}") for i, j in zip(a, b, strict=True)]

    found = Combinations(fit, rows, labels, method)
    p, each_level = found.p_values(shift), np.full(len(a), level)
    df = np.broadcast_to(found.reference.df, len(a))
    for family in np.split(np.arange(len(a)), families):
        if (tested := family[~np.isnan(p[family])]).size > 1:
            n_means = len(np.union1d(a[tested], b[tested]))
            p[tested], each_level[tested] = _adjusted(adjust, p[tested], level, n_means, df[tested])
    estimate, (lower, upper) = found.estimate + shift, found.limits(each_level).T + shift
    columns = {"estimate": estimate, "se": found.se, "lower": lower, "upper": upper, "p_value": p}
    if fit.link in RATIOS:
        with np.errstate(over="ignore"):
            columns |= {"ratio": np.exp(estimate), "ratio_lower": np.exp(lower), "ratio_upper": np.exp(upper)}
    index = pd.MultiIndex.from_tuples(labels, names=[*grid.cells.names[:n_by], "contrast"])
    reasons = {
        RATIOS.get(fit.link, ""): fit.link in RATIOS,
        notices.ADJUSTMENTS[adjust]: count > 1,
        notices.AVERAGED_INTERACTION: _averages_an_interaction(fit, grid, n_by),
    }
    return explained(pd.DataFrame(columns, _flattened(index)), reasons | found.notes())


def _adjusted(adjust: str, p: Array, level: float, k: int, df: Array) -> tuple[Array, Array | float]:
    """The p-values, and the level of each interval. Holm's method has no intervals, so it gets Bonferroni's."""
    if adjust == "none":
        return p, level
    if adjust == "tukey":
        distinct, which = np.unique(df, return_inverse=True)
        return multiplicity.tukey(p, k, df), multiplicity.tukey_level(level, k, distinct)[which]
    return (multiplicity.holm if adjust == "holm" else multiplicity.bonferroni)(p), 1 - (1 - level) / len(p)


def _against(against: Any, compared: list[tuple[Any, ...]]) -> tuple[Any, Any]:
    wanted = against if isinstance(against, tuple | list) else [against]
    alike = [
        len(wanted) == len(cell)
        and all(levels.match([a], [b])[0] == 0 for a, b in zip(wanted, cell, strict=True))
        for cell in compared
    ]
    if not any(alike):
        raise ValueError(
            f"against= is {against!r}, but the levels are: {listed(map(_written, compared), 50)}."
        )
    return np.delete(np.arange(len(compared)), alike.index(True)), np.full(
        len(compared) - 1, alike.index(True)
    )


def _averages_an_interaction(fit: Any, grid: Grid, n_by: int) -> bool:
    spec = fit.problem.design.spec
    reads = [
        {name for coding in spec.codings_of(term) for name in coding.expression.names()}
        for term in spec.terms
    ]
    return any(names & set(grid.cells.names[n_by:]) and names - grid.set_by_user for names in reads)


def _written(label: Hashable) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(f"{part:.10g}" if isinstance(part, float) else str(part) for part in parts)


def _operand(label: Hashable) -> str:
    return f"({text})" if re.search(r"[-−–+]", text := _written(label)) else text


def _flattened(index: pd.MultiIndex) -> pd.Index:
    return index.get_level_values(0) if index.nlevels == 1 else index

"""Test statistics and their p-values, as tables."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lib.numerics.arrays import Array


def p_value(statistic: ArrayLike, df: ArrayLike, df_dispersion: float = np.inf) -> Array:
    """The upper tail of chi-square(df) at a scaled deviance; of F at its mean when the dispersion is estimated."""
    statistic, df = np.asarray(statistic), np.where(np.asarray(df) > 0, df, np.nan)
    if np.isinf(df_dispersion):
        return np.asarray(special.chdtrc(df, statistic))
    return np.asarray(special.fdtrc(df, df_dispersion or np.nan, statistic / df))


def tests_of_fit(deviance: float, pearson: float, df: int) -> pd.DataFrame:
    statistics = [deviance, pearson]
    return pd.DataFrame(
        {"statistic": statistics, "df": df, "p_value": p_value(statistics, df)}, ["deviance", "pearson"]
    )


def wald_tests(coef: pd.Series, se: pd.Series, df_dispersion: float = np.inf) -> pd.DataFrame:
    ratio = coef / se
    name = "z" if np.isinf(df_dispersion) else "t"
    return pd.DataFrame(
        {"estimate": coef, "se": se, name: ratio, "p_value": p_value(ratio**2, 1, df_dispersion)}
    )

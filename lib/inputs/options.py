"""The arguments that are not columns."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from lib.inputs.formula import ModelFormula
from lib.theory import families
from lib.theory.families import Family
from lib.theory.links import Link

# As floats, this many take 1.6 GB.
MOST_SIMULATED = 200_000_000


def choose(value: str, known: Collection[str], what: str) -> str:
    if value not in known:
        raise ValueError(f"Unknown {what} {value!r}. Choose one of: {', '.join(map(repr, known))}.")
    return value


def check_level(level: float) -> float:
    if isinstance(level, str) or not 0 < level < 1:
        hint = " Give the other arguments by keyword." if isinstance(level, str) else ""
        raise ValueError(f"level= must lie between 0 and 1, as in 0.95, not {level!r}.{hint}")
    return level


def check_draws(draws: int, observations: int) -> int:
    if not isinstance(draws, Integral) or draws < 1:
        raise ValueError(f"The number of draws must be a whole number of at least 1, not {draws}.")
    if int(draws) * observations > MOST_SIMULATED:
        raise ValueError(
            f"{draws:,} draws of {observations:,} observations are more than the {MOST_SIMULATED:,} values that "
            "can be simulated at once."
        )
    return draws


def family_and_link(family: str | Family, link: str | Link | None, size: float | None) -> tuple[Family, Link]:
    if str(family).lower().startswith("quasi"):
        raise ValueError("For quasi-likelihood, give lib.glm the family itself and dispersion='pearson'.")
    chosen = families.get(family)
    if size is not None:
        if chosen is not families.negative_binomial:
            remedy = " For binomial counts use trials=." * chosen.has_trials
            raise ValueError(f"size= belongs to the negative binomial family, given by its name.{remedy}")
        if not 0 < size < np.inf:
            raise ValueError(f"size= must be positive and finite, not {size}.")
        chosen = families.negative_binomial_of_size(float(size))
    elif chosen is families.negative_binomial:
        raise ValueError(
            "The negative binomial family needs its known size=. To estimate the overdispersion, as most "
            'analyses do, use lib.hierarchical(formula, data, "poisson"), or add a random term such as (1 | g).'
        )
    return chosen, chosen.link(link)


def is_negative_binomial(family: str | Family) -> bool:
    """Whether it is that family without a size. A quasi-family is left for `family_and_link` to refuse."""
    return not str(family).lower().startswith("quasi") and families.get(family) is families.negative_binomial


def mixing_for(formula: ModelFormula, groups: object, mixing: str | None) -> str:
    if formula.bars and groups is not None:
        raise ValueError("The formula has a random term, so write the groups= there too, as (1 | g).")
    if formula.bars and mixing not in (None, "normal"):
        raise ValueError(
            "A term with a bar is a normal effect. For a conjugate one, name the groups with groups=."
        )
    return mixing or ("normal" if formula.bars else "conjugate")


def known_dispersion(family: Family, dispersion: float | str | None, quasi: bool = True) -> float | None:
    """sigma^2, or None if it is to be estimated. Only `quasi`-likelihood can overrule a family that fixes it."""
    if dispersion is None:
        return family.dispersion
    if not quasi and family.dispersion not in (None, dispersion):
        raise ValueError(
            "A hierarchical model for counts has no dispersion: leave out dispersion=. Its spread describes the "
            "variation between groups, and without groups= every row is a group of its own."
        )
    if isinstance(dispersion, Real) and dispersion is not True and 0 < float(dispersion) < np.inf:
        return float(dispersion)
    if not (quasi and str(dispersion).lower() == "pearson"):
        otherwise = " or 'pearson'" if quasi else ", or left out to be estimated from the groups' replicates"
        raise ValueError(f"dispersion= must be a positive number{otherwise}, not {dispersion!r}.")
    return None

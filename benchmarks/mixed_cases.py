"""Mixed models beside lme4, glmmTMB and statsmodels: R's own data sets, and simulated ones of freshly drawn shapes."""

import io
import subprocess
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import lib
from benchmarks.cases import Case, ours

R_FAMILIES = {"poisson": "poisson", "binomial": "binomial", "negative_binomial": "glmmTMB::nbinom2"}


def from_r(name: str, rscript: str) -> pd.DataFrame:
    """With each factor as the numbers of its levels."""
    code = f"write.csv(data.matrix({name}), row.names = FALSE)"
    return pd.read_csv(
        io.BytesIO(subprocess.run([rscript, "-e", code], capture_output=True, check=True).stdout)
    )


def case(
    name: str, target: float, formula: str, data: pd.DataFrame, family: str = "normal", **peers: Any
) -> Case:
    """`peers` are the arguments of statsmodels. glmer's approximation is not quite Laplace's, hence the tolerance."""
    model = formula.replace("C(", "factor(")
    if family == "normal":
        lme4, options = f"lme4::lmer({model}, d)", "REML = TRUE"
    elif family == "negative_binomial":
        lme4, options = f"lme4::glmer.nb({model}, d)", R_FAMILIES[family]
    else:
        lme4, options = f"lme4::glmer({model}, d, {family})", R_FAMILIES[family]
    in_r = {
        "R, lme4": f"suppressWarnings(coef(summary({lme4}))[, 1:2])",
        "R, glmmTMB": f"coef(summary(glmmTMB::glmmTMB({model}, d, {options})))$cond[, 1:2]",
    }
    calls = {"lib": lambda: ours(lib.hierarchical(formula, data, family))}
    if peers:
        fixed = formula.split(" + (")[0]
        calls["statsmodels"] = lambda: np.append(
            (fit := smf.mixedlm(fixed, data, **peers).fit()).fe_params, fit.bse_fe
        )
    return Case(f"Mixed: {name}", target, calls, in_r, data, 3e-2)


def simulated(rng: np.random.Generator, family: str, terms: str, most_rows: int) -> Case:
    rows = int(rng.integers(most_rows // 2, most_rows))
    groups, others = rows // int(rng.integers(8, 30)), int(rng.integers(15, 60))
    a, b = rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, 3))), rng.integers(others, size=rows)
    b, (x, z) = a % others if "/" in terms else b, rng.normal(size=(2, rows))
    eta = 0.5 + 0.3 * (x + z) + rng.normal(0, 0.6, groups)[a] + rng.normal(0, 0.4, others)[b]
    mu = lib.families.get(family).link().mean(eta + ("x |" in terms) * rng.normal(0, 0.4, groups)[a] * x)
    data = pd.DataFrame(
        {"y": lib.families.get(family).distribution(mu).rvs(random_state=rng), "x": x, "z": z, "a": a, "b": b}
    )
    formula = f"y ~ x + z + {terms}".replace("(1 | b/a)", "(1 | b) + (1 | a)")
    shown = terms.replace("|", r"\|")
    return case(
        f"{family}, `{shown}`, {rows:,} simulated rows", 5 if rows > 1000 else 2, formula, data, family
    )


def mixed_cases(rng: np.random.Generator, rscript: str) -> Iterator[Case]:
    sleep, plates = from_r("lme4::sleepstudy", rscript), from_r("lme4::Penicillin", rscript)
    yield case(
        "sleepstudy", 2, "Reaction ~ Days + (Days | Subject)", sleep, groups="Subject", re_formula="~Days"
    )
    crossed = {
        "groups": np.ones(len(plates)),
        "re_formula": "0",
        "vc_formula": {g: f"0 + C({g})" for g in ("plate", "sample")},
    }
    yield case("Penicillin", 2, "diameter ~ 1 + (1 | plate) + (1 | sample)", plates, **crossed)
    yield case(
        "InstEval", 5, "y ~ service + (1 | s) + (1 | d) + (1 | dept)", from_r("lme4::InstEval", rscript)
    )
    answers = from_r("lme4::VerbAgg", rscript).eval("r2 = r2 - 1")
    yield case(
        "VerbAgg", 5, "r2 ~ Anger + Gender + C(btype) + situ + (1 | id) + (1 | item)", answers, "binomial"
    )
    ticks = "TICKS ~ C(YEAR) + scale(HEIGHT) + (1 | INDEX) + (1 | BROOD) + (1 | LOCATION)"
    yield case("grouseticks", 5, ticks, from_r("lme4::grouseticks", rscript), "poisson")
    calls = "SiblingNegotiation ~ C(FoodTreatment) * C(SexParent) + logBroodSize + (1 | Nest)"
    yield case("Owls", 5, calls, from_r("glmmTMB::Owls", rscript), "negative_binomial")
    yield simulated(rng, "normal", "(x | a) + (1 | b)", 1000)
    yield simulated(rng, "normal", "(x | a) + (1 | b)", 40_000)
    yield simulated(rng, "normal", "(1 | b/a)", 40_000)
    yield simulated(rng, "poisson", "(x | a) + (1 | b)", 6000)
    yield simulated(rng, "binomial", "(1 | b/a)", 10_000)

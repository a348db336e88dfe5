import json
import warnings
from pathlib import Path

import pandas as pd
import pytest

import lib

FOLDER = Path(__file__).parents[1] / "hard_cases"
CASES = {path.parent.name: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*/case.json"))}


def ending_in(outcome):
    return [
        name
        for name, case in CASES.items()
        if case["model"] == "glm" and case["expect"]["outcome"] == outcome
    ]


def fit_case(name):
    case = CASES[name]
    columns = {key: case[key] for key in ("trials", "exposure", "offset", "weights") if key in case}
    return lib.glm(
        case["formula"], pd.read_csv(FOLDER / name / "data.csv"), case["family"], case["link"], **columns
    )


@pytest.mark.parametrize("name", ending_in("fit"))
def test_finite_estimates(name):
    expected = CASES[name]["expect"]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = fit_case(name)
    assert [w.category for w in caught] == [lib.AliasedWarning] * ("aliased" in expected)
    assert fit.aliased == expected.get("aliased", [])
    assert not fit.on_boundary
    assert fit.df_residual == expected["df_resid"]
    assert fit.coef.to_dict() == pytest.approx(expected["coef"], rel=expected["rtol"], abs=0)
    assert fit.se.to_dict() == pytest.approx(expected["se"], rel=expected["rtol"], abs=0)
    for key in {"deviance", "null_deviance", "loglik", "n_used"} & set(expected):
        assert getattr(fit, key) == pytest.approx(expected[key], rel=expected["rtol"]), key


@pytest.mark.parametrize("name", ending_in("boundary"))
def test_boundary(name):
    expected = CASES[name]["expect"]
    with pytest.warns(lib.BoundaryWarning):
        fit = fit_case(name)
    assert fit.on_boundary
    assert fit.infinite == expected["infinite"]
    assert fit.deviance == pytest.approx(expected["deviance"], rel=1e-9)


@pytest.mark.parametrize("name", ending_in("error"))
def test_refusal(name):
    with pytest.raises(ValueError, match=r"row \d+") as raised:
        fit_case(name)
    assert all(column in str(raised.value) for column in CASES[name]["expect"]["mentions"])

"""An expression has the value that NumPy gives it, and in new rows it predicts rightly or not at all."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lib.inputs.problem import prepare
from lib.theory import families, links

DATA = pd.DataFrame({"y": 1.0, "x": [3.0, 1, 4, 1.5, 9, 2.6], "k": [2, 7, 1, 8, 2, 8], "g": list("abcabc")})
BY_ROW = [
    "{} + 1",
    "{} * k",
    "np.sqrt(abs({}))",
    "np.where(k > 2, {}, 0)",
    "np.clip({}, 1, a_max=k + 1)",
    "({}).round(1)",
    "np.select([k > 7, k > 1], [{}, 2], 5)",
    "np.interp({}, [0, 1, 2, 3, 4, 9], [0, 1, 0, 2, 5, 3])",
]
SUMMARIES = [
    "x / x.size",
    "x / len(x)",
    "x / x.shape[0]",
    "x - x.mean()",
    "x - np.mean(x)",
    "x - x[0]",
    "x - x[k > 2].max()",
    "x / (x @ x)",
    "x / np.linalg.norm(x)",
    "x - np.add.reduce(x)",
    "x * (g == 'a').sum()",
    "1.0 * (x > np.median(x))",
    "np.digitize(x, np.quantile(x, [0.3, 0.6]))",
    "np.interp(x, np.sort(x), np.arange(len(x)))",
]
POSITIONS = [
    "np.cumsum(x)",
    "x.cumsum()",
    "np.add.accumulate(x)",
    "x.argsort().argsort()",
    "x[::-1]",
    "np.roll(x, 1)",
    "np.gradient(x)",
    "x + np.arange(6)",
    "x + np.arange(len(x))",
    "x * [1, 2, 3, 4, 5, 6]",
    "np.where([True, False] * 3, x, k)",
    "np.clip(x, 0, np.arange(6))",
    "np.tri(6) @ x",
    "np.matmul(np.tri(6), x)",
    "np.linspace(0, 1, 6)",
    "np.interp(fp=k, xp=np.sort(x), x=x + np.arange(6))",
]


def problems(expression):
    for terms, given in [(f"I({expression})", {}), ("x", {"offset": f"({expression})"})]:
        yield prepare(f"y ~ 0 + {terms}", DATA, families.get("normal"), links.identity, given)


def value(problem, rows=None):
    X, offset = (
        (problem.model.X, problem.model.offset) if rows is None else problem.design_at(DATA.iloc[rows])
    )
    return offset if problem.given else X[:, 0]


def spellings(inner):
    rng = np.random.default_rng(len(inner))
    for first, second in rng.choice(BY_ROW, (4, 2)):
        yield first.format(f"({second.format(f'({inner})')})")
    yield inner


def by_numpy(expression):
    return eval(expression, {"np": np} | {name: DATA[name].to_numpy() for name in DATA})


@pytest.mark.parametrize("inner", ["x", *SUMMARIES])
def test_a_summary_of_a_column_keeps_its_value_from_the_fit(inner):
    for expression in spellings(inner):
        for problem in problems(expression):
            assert_allclose(value(problem), by_numpy(expression))
            for rows in ([4], [5, 0], [5, 4, 3, 2, 1, 0], [1] * 9):
                assert_allclose(value(problem, rows), value(problem)[rows])


@pytest.mark.parametrize("inner", POSITIONS)
def test_what_depends_on_the_order_of_the_rows_fits_but_does_not_predict(inner):
    for expression in spellings(inner):
        for problem in problems(expression):
            assert_allclose(value(problem), by_numpy(expression))
            assert_allclose(problem.with_terms(problem.design.spec.terms).model.X, problem.model.X)
            with pytest.raises(ValueError, match="whole column"):
                value(problem, [5, 4, 3, 2, 1, 0])


@pytest.mark.parametrize(
    "expression", ["np.nan_to_num(lag(x))", "scale(x, center=k)", "center(x.cumsum())", "np.random.rand(6)"]
)
def test_transforms_do_not_hide_the_order_of_the_rows(expression):
    for problem in problems(expression):
        with pytest.raises(ValueError, match="whole column"):
            value(problem, [5, 4, 3, 2, 1, 0])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(x > 2) + (k > 2)", [1, 1, 1, 1, 1, 2]),
        ("(x > 2) - (k > 2)", [1, -1, 1, -1, 1, 0]),
        ("1 < x <= 4", [1, 0, 1, 1, 0, 1]),
        ("x > 2 and not g == 'a'", [0, 0, 1, 0, 1, 1]),
        ("g not in ('a', 'b')", [0, 0, 1, 0, 0, 1]),
        ("k == '8'", [0, 0, 0, 1, 0, 1]),
        ("np.isin(sqrt(x - 2), [1])", [1, 0, 0, 0, 0, 0]),
        ("k ** -1", 1 / DATA["k"]),
        ("k ** 30", DATA["k"] ** 30.0),
        ("np.square(k * 10**9)", DATA["k"] ** 2 * 1e18),
        ("exp10(k)", 10.0 ** DATA["k"]),
        ("cos(pi * k)", [1, -1, -1, 1, 1, 1]),
        ("x.astype(int)", [3, 1, 4, 1, 9, 2]),
    ],
)
def test_operators(expression, expected):
    for problem in problems(expression):
        assert_allclose(value(problem), expected)
        assert_allclose(value(problem, [3, 2]), np.asarray(expected)[[3, 2]])

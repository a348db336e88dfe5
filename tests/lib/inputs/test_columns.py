"""A fit depends on what its columns hold, and not on their dtype, their names or the rows that it leaves out."""

import pickle
from decimal import Decimal
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lib
from lib.inputs.problem import prepare
from lib.theory import families, links

ROWS = 48
ARROW = find_spec("pyarrow") is not None


def sample(seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "y": rng.poisson(6, ROWS),
            "age": rng.integers(20, 100, ROWS),
            "dose": rng.permutation(np.resize([0.1, 0.3, 0.7, 1.1], ROWS)),
            "smoker": rng.permutation(np.resize([True, False], ROWS)),
            "kind": rng.permutation(np.resize(["a", "b", "c"], ROWS)),
            "t": rng.integers(1, 5, ROWS),
        }
    )


def decimals(column):
    return column.map(lambda value: Decimal(str(value)), na_action="ignore")


def arrow(*names):
    return [f"{name}[pyarrow]" for name in names] * ARROW


WHOLE = [
    "int8",
    "uint8",
    "int32",
    "uint64",
    "float16",
    "float32",
    float,
    "Int8",
    "UInt64",
    "Float32",
    object,
    decimals,
]
DTYPES = {
    "y": [*WHOLE, "category", *arrow("int8")],
    "age": [*WHOLE, "Sparse[int]", *arrow("int8", "uint64", "float")],
    "t": [*WHOLE, "category", *arrow("uint8")],
    "dose": ["float32", "category", "Float32", "Float64", object, decimals, *arrow("float", "double")],
    "smoker": ["boolean", object, "int8", float, "Int64", *arrow("bool")],
    "kind": [
        object,
        "string",
        "category",
        pd.CategoricalDtype(list("0abcd")),
        *arrow("string", "large_string"),
    ],
}
TERMS = [
    "age + I(age**2) + C(age >= 65)",
    "I(age * age * t) + I(-t) + kind",
    "C(dose) + C(smoker) * kind",
    "I(dose > 0.3) + I(dose == 0.7) + log(age) + exp(smoker)",
    "I(smoker & (age > 50)) + I(~smoker | (kind == 'a')) + I(smoker + (t > 2))",
    "C(t, contr.sum) + smoker:center(age) + C(age // 40)",
    "poly(age, 2) + bs(dose, df=2, degree=2) + kind.isin(['a', 'c'])",
]


def recast(column, dtype):
    return decimals(column) if dtype is decimals else column.astype(dtype)


def fitted(terms, data):
    return lib.glm(f"y ~ {terms}", data, "poisson", offset="center(log(t * 60))")


def assert_predicts_own_rows(fit, data, rng):
    for count in (0, 1, 5):
        rows = rng.choice(fit.fitted.index, count)
        assert_allclose(fit.predict(data.loc[rows])["mean"], fit.fitted[rows], rtol=1e-9)


@pytest.mark.parametrize("terms", TERMS)
def test_the_dtype_changes_neither_fit_nor_prediction(terms):
    rng, plain = np.random.default_rng(1), sample()
    expected = fitted(terms, plain)
    for turn in range(max(map(len, DTYPES.values()))):
        data = pd.DataFrame(
            {name: recast(plain[name], kinds[turn % len(kinds)]) for name, kinds in DTYPES.items()}
        )
        fit = fitted(terms, data)
        assert_allclose(fit.coef, expected.coef, rtol=1e-9)
        for model, new in [(fit, data), (fit, plain), (expected, data)]:
            assert_predicts_own_rows(model, new, rng)


@pytest.mark.parametrize("terms", TERMS)
@pytest.mark.parametrize("dtypes", [object, "nullable", *["pyarrow"] * ARROW])
def test_rows_that_are_left_out_change_nothing(terms, dtypes):
    rng, plain = np.random.default_rng(2), sample()
    extra = sample(5).head(7).assign(kind="z", age=120, dose=9.5, t=7).astype(object)
    formula = f"scale(y) ~ {terms} + I(dose * age * smoker * (kind != 'a'))"
    for row, name in enumerate(plain):
        extra.loc[row, name] = None
    data = pd.concat([extra.assign(w=[1] * 6 + [0]), plain.assign(w=1).astype(object)], ignore_index=True)
    if dtypes is not object:
        data = data.convert_dtypes(dtype_backend=dtypes.replace("nullable", "numpy_nullable"))
    fit = lib.glm(formula, data, offset="scale(t)", weights="w")
    pd.testing.assert_series_equal(fit.coef, lib.glm(formula, plain, offset="scale(t)").coef, rtol=1e-9)
    assert (fit.problem.n_missing, fit.problem.n_empty) == (6, 1)
    assert_predicts_own_rows(fit, data, rng)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", " "])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_missing_label_is_no_level(gap, dtype):
    data = pd.DataFrame({"y": [1, 3, 100, 10, 12], "g": pd.Series(["a", "a", gap, "b", "b"], dtype=dtype)})
    fit = lib.glm("y ~ g", data)
    assert fit.coef.to_dict() == pytest.approx({"Intercept": 2, "g[T.b]": 9})
    with pytest.raises(ValueError, match="'g' is missing in row 2"):
        fit.predict(data)


NAMES = [
    *[
        "1",
        "0",
        "k",
        "Intercept",
        "C",
        "I",
        "Q",
        "np",
        "contr",
        "log",
        "pi",
        "Sum",
        "yield",
        "lambda",
        "None",
        "in",
    ],
    *[
        "m²",
        "µg",
        "xᵢ",
        "a b",
        "a.b",
        "a:b",
        "it's",
        "(kg",
        "log(t)",
        "a~b",
        "weights",
        "_0x41_",
        1,
        2.5,
        ("a", 1),
    ],
]


@pytest.mark.parametrize("name", NAMES, ids=str)
def test_a_column_may_have_any_name(name):
    rng, plain = np.random.default_rng(3), sample()
    for column, formula, options in [
        ("age", "y ~ {0} + np.log({0}) + log(t) + C(kind, contr.sum):I({0}**2)", {}),
        ("kind", "y ~ C({0}) + {0}:age", {}),
        ("y", "{0} ~ age", {}),
        ("y", "log({0} + 1) ~ age", {}),
        ("t", "y ~ age", {"weights": "{1}", "offset": "log({0})"}),
    ]:
        data = plain.set_axis(
            pd.Index([name if c == column else c for c in plain], tupleize_cols=False), axis=1
        )
        fit, expected = (
            lib.glm(
                formula.format(f"`{n}`"),
                d,
                **{key: text.format(f"`{n}`", n) for key, text in options.items()},
            )
            for n, d in [(name, data), (column, plain)]
        )
        assert_allclose(fit.coef, expected.coef, rtol=1e-9)
        assert fit.coef.index.is_unique
        assert fit.coef.index[0] == "Intercept"
        assert_predicts_own_rows(fit, data, rng)


@pytest.mark.parametrize("name", ["C", "np", "log", "yield", "m²", "pi", "Intercept"])
def test_names_that_need_no_backticks(name):
    data = sample().rename(columns={"t": name})
    expected = lib.glm("y ~ 0 + C(t) + np.sqrt(t):log(age)", sample()).coef
    assert_allclose(lib.glm(f"y ~ 0 + C({name}) + np.sqrt({name}):log(age)", data).coef, expected)
    assert "Intercept" not in lib.glm(f"y ~ 0 + {name}", data).coef


def test_values_from_r():
    crop = {"nitrogen": [0, 20, 40, 60, 80, 100], "yield": [3.1, 3.9, 4.4, 5.6, 6.1, 7.9]}
    assert_allclose(lib.glm("log(`yield`) ~ nitrogen", crop).coef, [1.1481453, 0.0089434314], rtol=1e-6)
    assert_allclose(lib.glm("Q('yield') ~ nitrogen", crop).coef, [2.8952381, 0.045428571], rtol=1e-6)
    plant = {"week": range(1, 9), "height": [12.1, 13, None, 15.2, 14.8, 17.1, 17.9, 19.4]}
    assert_allclose(lib.glm("scale(height) ~ week", plant).coef, [-1.8027615, 0.38240395], rtol=1e-6)
    counts = {"x": range(6), "t": [2, 5, 3, 8, 4, 6], "y": [3, 9, 8, 25, 15, 30]}
    fit = lib.glm("y ~ x", counts, "poisson", offset="center(log(t))")
    assert_allclose(fit.predict({"x": [0, 1], "t": [2, 5]})["mean"], [3.0043295, 9.5437894], rtol=1e-6)


LABELS = {
    "intervals": list(pd.interval_range(0, 90, 3)),
    "bands": ["<25", "25-29", ">29"],
    "open bands": ["-24", "25-64", "65-"],
    "18 digits": [10**17 + 1, 10**17 + 2, 10**17 + 3],
    "25 digits": [10**24 + 1, 10**24 + 2, 10**24 + 3],
    "mixed": [1, 2.0, "other"],
    "decimals": [Decimal("0.1"), Decimal("0.2"), Decimal(3)],
    "days": list(pd.date_range("2020", periods=3)),
    "months": list(pd.period_range("2020", periods=3, freq="M")),
    "pairs": [(1, 2), (1, 3), (2, 1)],
    "padded": ["4", "04", "004"],
}


@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_any_kind_are_levels_and_groups(kind):
    labels = LABELS[kind]
    data = {"g": [*labels, *labels, None], "y": [1, 14, 29, 3, 16, 31, 99]}
    terms = ["C(g)", "g"] if kind in ("intervals", "bands", "open bands", "months") else ["C(g)"]
    for table in (data, pd.DataFrame(data | {"g": pd.Series(data["g"], dtype=object).astype("category")})):
        for term in terms:
            fit = lib.glm(f"y ~ {term}", table)
            assert_allclose(fit.predict({"g": labels[::-1]})["mean"], [30, 15, 2])
        problem = grouped(table)
        assert_array_equal(problem.groups_at(pd.DataFrame({"g": labels})), problem.values["groups"].codes[:3])
        assert sorted(map(problem.group_number, labels)) == [0, 1, 2]


def test_the_bands_of_pd_cut_can_be_named_as_they_print():
    data = pd.DataFrame({"y": [1, 3, 4, 6, 8, 12], "band": pd.cut([12, 25, 34, 47, 66, 81], [0, 30, 60, 90])})
    assert_allclose(lib.glm("y ~ C(band, Treatment('(30, 60]'))", data).coef, [5, -3, 5])
    assert_allclose(lib.glm("y ~ I(band == '(60, 90]')", data).coef, [3.5, 6.5])
    fit = lib.glm("y ~ band", data)
    assert_allclose(fit.predict({"band": data["band"].cat.categories})["mean"], [2, 5, 10])
    with pytest.raises(ValueError, match="a level that the model does not have"):
        fit.predict({"band": [25]})


@pytest.mark.parametrize(
    "cells",
    [["<0.5", "<0.5", "<0.5", "1.2"], ["1", "2", "3-4", "5"], [1.5, 2, "n/a", 4], ["5%", "6%", "7%", "9%"]],
)
def test_numbers_with_a_stray_cell_are_no_factor(cells):
    with pytest.raises(ValueError, match="numbers stored as text.*Correct the cell"):
        lib.glm("y ~ x", {"y": [1, 2, 3, 5], "x": cells})


def test_long_whole_numbers_keep_their_digits():
    data = {"y": [1, 2, 3, 9], "ns": [10**18, 10**18 + 1, 10**18 + 2, None]}
    assert_allclose(lib.glm("y ~ I(ns - 10**18)", data).coef, [1, 1])
    assert_allclose(lib.glm("y ~ 0 + I(ns * 100)", data).design_matrix, 1e20)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_long_labels_are_exact_or_refused(gap):
    data = {"y": [1, 2, 9], "g": [10**17 + 1, 10**17 + 2, gap]}
    assert_allclose(lib.glm("y ~ 0 + C(g)", data, "poisson").fitted, [1, 2])
    with pytest.raises(ValueError, match="too long for a float"):
        lib.glm("y ~ C(g)", data | {"g": np.array([1e17, 2e17, np.nan])})


def test_the_advice_for_a_text_response_works():
    data = {"y": ["0", "1", "1", "1"]}
    with pytest.raises(ValueError, match=r"I\(y == '1'\)"):
        lib.glm("C(y) ~ 1", data)
    assert_allclose(lib.glm("I(y == '1') ~ 1", data).coef, 0.75)


def grouped(data, groups="g"):
    return prepare("y ~ 1", data, families.get("normal"), links.identity, {"groups": groups})


@pytest.mark.parametrize("dtype", [float, "float32", "Int8", object, "category", "string"])
def test_a_group_is_known_under_any_type(dtype):
    herds = pd.Series([2, 4, 4, None, 7], dtype="Int64" if dtype == "string" else float).astype(dtype)
    problem = grouped({"y": range(5), "g": herds})
    assert list(map(str, problem.group_labels)) == ["2", "4", "7"]
    assert problem.group_labels.name == "g"
    assert [problem.group_number(label) for label in (4, 4.0, "4", np.int8(7))] == [1, 1, 1, 2]
    for new in ([4, "new", None], [4.0, 4.5, np.nan], ["4", "5", ""], pd.Categorical([4, 9, None])):
        assert problem.groups_at(pd.DataFrame({"g": new})).tolist() == [1, -1, -1]
    assert problem.groups_at(pd.DataFrame({"x": [4]})).tolist() == [-1]
    assert problem.groups_at(pd.DataFrame({"g": []})).tolist() == []
    with pytest.raises(ValueError, match="0 groups have the label 5"):
        problem.group_number(5)


def test_a_known_herd_beside_a_new_one():
    data = {
        "herd": [*np.repeat([1.0, 2, 3, 4], 3), np.nan],
        "milk": [20, 22, 24, 10, 11, 12, 15, 14, 16, 30, 28, 29, 18],
    }
    fit = lib.hierarchical("milk ~ 1", data, groups="herd", method="ml", plug_in=True)
    predicted = fit.predict({"herd": [4, "new"]})
    assert_allclose(predicted["mean"], [28.87947, 19.25], rtol=1e-5)  # lme4 with REML = FALSE


@pytest.mark.parametrize("terms", TERMS)
def test_polars_frames_and_dicts_fit_like_pandas(terms):
    polars = pytest.importorskip("polars")
    cells = {name: [*values, None] for name, values in sample().to_dict("list").items()}
    types = {
        "age": polars.Int8,
        "dose": polars.Float32,
        "kind": polars.Enum(list("abc")),
        "t": polars.Decimal(5, 1),
    }
    frame, expected = polars.DataFrame(cells), fitted(terms, sample())
    for data in (cells, frame, frame.cast(types), frame.lazy(), frame.to_dict()):
        fit = fitted(terms, data)
        pd.testing.assert_series_equal(fit.coef, expected.coef, rtol=1e-9)
    assert_allclose(fit.predict(frame.cast(types).head(3))["mean"], expected.fitted[:3])


@pytest.mark.parametrize("terms", [*TERMS, "cr(age, df=3, constraints='center') + C(kind, Treatment('b'))"])
def test_a_fit_survives_pickling(terms):
    fit = fitted(terms, sample())
    assert_predicts_own_rows(pickle.loads(pickle.dumps(fit)), sample(), np.random.default_rng(4))


def test_no_rows_to_predict():
    data = sample()
    for fit in (
        lib.glm("y ~ cr(age, df=3, constraints='center') + kind:dose", data, "poisson", exposure="t"),
        lib.hierarchical("y ~ dose", data, "poisson", exposure="t", groups="kind"),
    ):
        for new in (data.head(0), {name: [] for name in data}):
            assert fit.predict(new).empty
            assert fit.predict(new).columns.equals(fit.predict(data.head(1)).columns)
        assert np.shape(fit.problem.scales_at(data.head(0))) == (3, 0)


@pytest.mark.parametrize("order", [["low", "mid", "high"], [30, 20, 10]])
def test_an_ordered_factor_keeps_its_order_in_new_rows(order):
    data = {"y": [1, 3, 8, 12], "g": pd.Categorical(np.take(order, [0, 0, 1, 2]), order, ordered=True)}
    fit = lib.glm(f"y ~ I(g > {order[0]!r})", data)
    assert_allclose(fit.predict({"g": order[::-1]})["mean"], [10, 10, 2])


def test_a_number_as_text_names_a_level_in_new_rows():
    data = sample()
    fit = lib.glm("y ~ C(t)", data, "poisson")
    assert_allclose(fit.predict({"t": ["2", "4.0"]}).iloc[:, 0], data.groupby("t")["y"].mean()[[2, 4]])
    with pytest.raises(ValueError, match="a level that the model does not have"):
        fit.predict({"t": ["5"]})


@pytest.mark.parametrize("term", ["I(smoker == True)", "I(smoker & (age > 0))", "I(~smoker)"])
def test_the_true_and_false_of_a_file_are_truth_values_in_an_expression(term):
    data = sample()
    fit = lib.glm(f"y ~ {term}", data.assign(smoker=np.where(data["smoker"], "TRUE", "FALSE")), "poisson")
    assert_allclose(fit.fitted, data.groupby("smoker")["y"].transform("mean"))


@pytest.mark.parametrize("label", ["A", "a "])
def test_a_respelled_group_is_not_taken_for_a_new_one(label):
    problem = prepare("y ~ 1", sample(), families.get("poisson"), links.log, {"groups": "kind"})
    assert problem.groups_at(pd.DataFrame({"kind": ["b", "z"]})).tolist() == [1, -1]
    with pytest.raises(ValueError, match="and 'a' elsewhere"):
        problem.groups_at(pd.DataFrame({"kind": ["b", label]}))
    assert problem.groups_at(pd.DataFrame({"kind": ["b", label]}, dtype="category")).tolist() == [1, -1]

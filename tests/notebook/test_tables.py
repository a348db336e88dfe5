import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from glmbook.notebook import table, translation
from glmbook.notebook.mathematics import for_mathjax
from glmbook.notebook.tables import preview


def html(shown):
    return BeautifulSoup(shown.bundle["text/html"], "html.parser")


def cells(shown):
    return [cell.text for cell in html(shown).select("tbody td")]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", [-1.23456, np.nan, -np.inf, -1e-13], ["−1.235", "", "−∞", "0.000"]),
        ("x", [3.0, 4.000000000000001], ["3", "4"]),
        ("x", [2**60 + 1, 1], ["1152921504606846977", "1"]),
        ("x", [0, 62.5], ["0.0", "62.5"]),
        ("x", [0.00043219, 0.0007], ["0.00043", "0.00070"]),
        ("x", pd.array([1, None], dtype="Int64"), ["1", ""]),
        ("p_value", [0.0, 3e-17, 0.05, np.nan], ["<0.0001", "<0.0001", "0.0500", ""]),
    ],
)
def test_numbers(name, values, expected):
    assert cells(table(pd.DataFrame({name: values}))) == expected


def test_shown_numbers_are_the_values_rounded():
    rng = np.random.default_rng(1)
    values = rng.normal(size=300) * 10.0 ** rng.integers(-3, 7, size=300)
    shown = [float(text.replace("−", "-")) for text in cells(table(pd.DataFrame({"x": values}), 4))]
    np.testing.assert_allclose(shown, values, rtol=0, atol=5.001e-5)


def test_decimal_points_line_up_in_plain_text():
    lines = str(table(pd.Series({"a": 1234.5, "b": -0.125, "c": 7.25}))).splitlines()
    assert len(lines) == 3
    assert len({line.index(".") for line in lines}) == 1


def test_plain_text_is_whole_though_the_screen_shows_a_preview():
    shown = preview(pd.DataFrame({"x": range(500)}))
    assert str(shown).split()[1:] == [str(i) for i in range(500)]
    assert len(cells(shown)) == 10
    assert "500" in html(shown).caption.text


def test_text_from_a_file_stays_text():
    text = r"<b>5%</b> & $x_1$ \input{f}"
    shown = table(pd.DataFrame({text: [text]}, index=[text]))
    assert [cell.text for cell in html(shown).select("th, tbody td")] == [text] * 3
    assert not html(shown).select("b, math")
    assert shown.bundle["text/latex"].count(r"\& \$x\_1\$ \textbackslash{}input\{f\}") == 3


def test_mathematics_is_set_when_asked_for():
    shown = table(pd.DataFrame({r"$\mu$": [1]}), math=True)
    assert html(shown).select_one("th math mi").text == "μ"
    assert r"\(\mu\)" in shown.bundle["text/latex"]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\ln\frac{\mu}{1-\mu}", "ln μ1−μ"),
        (r"\texttt{inverse\_square}", "inverse_square"),
        (r"\text{<img>}<x", "<img><x"),
    ],
)
def test_a_formula_shows_no_tex_without_mathjax_and_gives_it_back_to_the_book(tex, expected):
    shown = table(pd.DataFrame({"x": [f"${tex}$"]}), index=False, math=True)
    assert " ".join(cells(shown)[0].split()) == expected
    assert not html(shown).select("img")
    in_book = BeautifulSoup(for_mathjax(shown.bundle["text/html"]), "html.parser")
    assert in_book.select_one("td .math").text == rf"\({tex}\)"


def test_a_broken_formula_is_named():
    with pytest.raises(ValueError, match=r"\$x\^\$ cannot be read"):
        table(pd.DataFrame({"$x^$": [1]}), math=True)


def test_the_levels_of_a_factor_are_not_taken_for_libs_headings():
    frame = pd.DataFrame({"p_value": [0.5, 0.25, 1e-9]}, pd.Index(["f", "lower", "p_value"], name="class"))
    assert " ".join(str(table(frame)).split()) == "class p-value f 0.5000 lower 0.2500 p_value <0.0001"


def test_danish_labels_keep_the_name_to_type(monkeypatch):
    monkeypatch.setattr(translation, "_readers_choice", "da")
    shown = html(table(pd.DataFrame({"dose": [1], "p_value": [0.5]}, index=["length[T.short]:dose"])))
    assert [list(cell.stripped_strings) for cell in shown.select("th")] == [
        ["Dosis", "dose"],
        ["p-værdi"],
        ["Længde: kort × Dosis", "length[T.short]:dose"],
    ]


def test_the_levels_in_a_contrast_are_translated(monkeypatch):
    monkeypatch.setattr(translation, "_readers_choice", "da")
    rows = pd.Index(["long - short", "(25-29) - short"], name="contrast")
    shown = html(table(pd.DataFrame({"ratio": [1, 2]}, rows)))
    assert [cell.text for cell in shown.select("tbody th")] == ["lang - kort", "(25-29) - kort"]

import numpy as np
import pytest

import lib

ROWS = "Aarhus;120\nOdense;80\nAalborg;50\nVejle;70\n"
GROUPS = "a;120\nb;80\n{};200\nc;50\nd;70\n{};120\n"


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (ROWS + "I alt;320\n;\nKilde: egen optælling;\n", 6),
        ("Total;320\n" + ROWS, 2),
        ("Hele landet;5000\n" + ROWS, 2),
        ("Danmark;320\n" + ROWS, 2),
        (ROWS + ";320\n", 6),
        (ROWS + "Alle byer;320\n", 6),
        (ROWS + "Total (4 byer):;320\n", 6),
        (ROWS + "Mean;80\nSD;29\n", 6),
        (ROWS + "Sum;320\nGennemsnit;80\n", 6),
        (GROUPS.format("I alt", "I alt"), 4),
        (GROUPS.format("Subtotal", "Subtotal"), 4),
        (GROUPS.format("Nord i alt", "Syd i alt"), 4),
        (GROUPS.format("North Total", "South Total") + "Grand Total;320\n", 4),
        (GROUPS.format("North Result", "South Result") + "Total Result;320\n", 4),
        ("F;120\nM;80\nT;200\nF;50\nM;70\nT;120\n", 4),
        (ROWS + "Total, rounded;321\n", 6),
    ],
)
def test_a_total_is_refused_and_can_be_dropped(read, body, line):
    with pytest.raises(ValueError, match=f"Line {line} "):
        read("by;y\n" + body)
    table = read("by;y\n" + body, totals="drop")
    assert table["y"].tolist() == [120, 80, 50, 70]
    np.testing.assert_allclose(np.exp(lib.glm("y ~ 1", table, "poisson").coef), [80])


@pytest.mark.parametrize(
    "text",
    [
        "x y n\n1 2 9\n2 4 9\nI alt 6 18\n",
        "x;y;n\n1;2;9\n2;4;9\n;6;18\n",
        "x   y   n\n1   2   9\n2   4   9\n    6  18\n",
    ],
)
def test_a_total_under_numbers(read, text):
    with pytest.raises(ValueError, match="Line 4 "):
        read(text)
    assert read(text, totals="drop").to_dict("list") == {"x": [1, 2], "y": [2, 4], "n": [9, 9]}


@pytest.mark.parametrize(
    "body",
    [
        "average;20\ngood;30\npoor;10\n",
        "poor;1\naverage;2\npoor;4\naverage;2\n",
        "partial;3\ntotal;5\npartial;4\ntotal;9\n",
        "HDL;1\nLDL;3\nTotal cholesterol;5\n",
        "C;3\nT;3\nC;4\nT;4\n",
        "C;3\nC;2\nT;5\n",
        "I alt;3\nI alt;5\n",
        "a;1\nb;2\nc;3\nd;6\n",
        "Sumatra;1\nAllerød;2\nSalt;9\n",
    ],
)
def test_observations_are_not_taken_for_totals(read, body):
    assert len(read("g;y\n" + body)) == body.count("\n")


def test_a_total_over_withheld_figures(read):
    with pytest.raises(ValueError, match="Line 2 "):
        read("g;y\nAll ages;30\nyoung;12\nadult;..\nold;9\n")


@pytest.mark.parametrize("text", ["dose,n\n0,10\n25,10\n75,10\n100,10\n", "dose\n100\n50\n25\n25\n"])
def test_doses_that_happen_to_add_up(read, text):
    assert len(read(text)) == 4

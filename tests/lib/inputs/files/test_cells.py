"""Missing values, labels that look like them, long labels and a spreadsheet's errors."""

import numpy as np
import pytest


@pytest.mark.parametrize("word", ["Na", "na", "None", "none", "null", "Nan", "-"])
def test_a_word_among_labels_is_a_label(read, word):
    assert read(f"g;y\nCa;7\n{word};3\nK;1\n")["g"].tolist() == ["Ca", word, "K"]
    assert read(f"g;y\n{word};7\n{word};3\n")["g"].tolist() == [word, word]


@pytest.mark.parametrize(
    "mark", ["", "NA", "na", "NULL", "NaN", "#N/A", "#I/T", ".", "..", ":", ".b", '"NA"']
)
def test_a_mark_among_numbers_is_missing(read, mark):
    np.testing.assert_array_equal(read(f"g;y\na;7\nb;{mark}\nc;2\n")["y"], [7, np.nan, 2])


@pytest.mark.parametrize("mark", ["NULL", "N/a", "NAN", "na", "null"])
def test_a_mark_that_stands_among_numbers_is_missing_among_labels_too(read, mark):
    assert read(f"g;y\nyes;7\n{mark};3\nno;{mark}\n")["g"].isna().tolist() == [False, True, False]


def test_the_null_of_a_database_is_missing(read):
    assert read("g;y\nyes;7\nNULL;3\nno;1\n")["g"].isna().tolist() == [False, True, False]


def test_r_tells_namibia_from_a_missing_country(read):
    for text in ('"g","y"\n"DK",1\n"NA",2\nNA,4\n', '"g" "y"\n"1" "DK" 1\n"2" "NA" 2\n"3" NA 4\n'):
        assert read(text)["g"].fillna("gap").tolist() == ["DK", "NA", "gap"]
    assert read("g,y\nM,1\nNA,2\nF,4\n")["g"].isna().tolist() == [False, True, False]
    assert read('"g","y"\n"male","1"\n"NA","2"\n')["g"].isna().tolist() == [False, True]


@pytest.mark.parametrize("digits", [16, 17, 18, 19, 30])
def test_long_labels_stay_apart_beside_a_gap(read, digits):
    labels = [str(10**digits - last) for last in (1, 2, 3)]
    assert read("id;y\n;1\n" + "".join(f"{label};1\n" for label in labels))["id"].dropna().tolist() == labels


@pytest.mark.parametrize(
    "error",
    [
        "#REF!",
        "#DIV/0!",
        "#NAME?",
        "#REFERENCE!",
        "#DIVISION/0!",
        "#VÆRDI!",
        "#NAVN?",
        "#ERROR!",
        "Err:502",
        "#####",
    ],
)
@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("x;y\n1;2\n3;{}\n", "B3"),
        ("x;y\n1;{}\n3;4\n", "B2"),
        ("x;y\n1;2\n{0};{0}\n", "A3"),
        ("x;g\n1;a\n2;{}\n", "B3"),
    ],
)
def test_an_error_names_its_cell(read, error, text, cell):
    with pytest.raises(ValueError, match=f"Cell {cell} ") as refusal:
        read(text.format(error))
    assert error in str(refusal.value)


def test_every_digit_of_a_number_is_kept(read):
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, 300)
    assert read("\n".join(["x", *map(str, numbers)]).replace(".", ","))["x"].tolist() == numbers.tolist()

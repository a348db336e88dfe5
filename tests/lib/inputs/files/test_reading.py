import sys

import pandas as pd
import pytest

import lib
from lib.inputs import datasets

EXPECTED = pd.DataFrame(
    {"sted": ["Århus", "Køge", "Næstved"], "vægt i kg": [62.5, 1242.0, -0.25], "døde": [1, 20, 3]}
)
DANISH = "sted;vægt i kg;døde\nÅrhus;62,5;1\nKøge;1.242;20\nNæstved;-0,25;3\n"
ENGLISH = 'sted,vægt i kg,døde\nÅrhus,62.5,1\nKøge,"1,242",20\nNæstved,-0.25,3\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        DANISH,
        ENGLISH,
        DANISH.replace(";", "\t"),
        DANISH.replace("\n", "\r\n"),
        DANISH.replace("\n", "\r"),
        DANISH.replace("1.242", "1 242,0").replace(";", " ; "),
        "Forsøg 3, marts\n\n" + DANISH.replace("\n", "\n;;\n"),
        "Forsøg 3;;\nUdført af;KJ;\n" + DANISH,
        "sep=;\n" + DANISH,
        "".join(f";{line};\n" for line in DANISH.splitlines()),
        ENGLISH.replace("Næstved", "sted,vægt i kg,døde\nNæstved"),
    ],
)
def test_spreadsheet_habits_give_one_table(read, text, encoding):
    pd.testing.assert_frame_equal(read(text, encoding), EXPECTED)


@pytest.mark.parametrize("name", datasets.names())
def test_the_books_data_survive_a_danish_spreadsheet(read, name):
    data = lib.load(name).head(300).select_dtypes(exclude=bool)
    pd.testing.assert_frame_equal(
        read(data.to_csv(sep=";", decimal=",", index=False), "cp1252", decimal=","), data
    )
    pd.testing.assert_frame_equal(read(data.to_csv(index=False)), data)


@pytest.mark.parametrize(("cell", "mark", "other"), [("1.242", ".", ","), ("1,242", ",", ".")])
def test_an_ambiguous_number_names_the_argument(read, cell, mark, other):
    text = f"x;y\n5;1\n{cell};2\n"
    with pytest.raises(ValueError, match="line 3, column 'x'.*decimal="):
        read(text)
    assert read(text, decimal=mark)["x"].tolist() == [5, 1.242]
    assert read(text, decimal=other)["x"].tolist() == [5, 1242]


def test_cells_that_are_not_plain_numbers(read):
    table = read("id;share;gap;note\n007;12,5 %;NA;=1+1\n010;50%;2;<b>\n")
    assert table[["id", "share", "note"]].to_numpy().tolist() == [["007", 0.125, "=1+1"], ["010", 0.5, "<b>"]]
    assert table["gap"].isna().tolist() == [True, False]
    assert read("x;y\n12%;−2\n3%;4\n")["y"].tolist() == [-2, 4]
    assert read("vægt\n62,5\n7\n")["vægt"].tolist() == [62.5, 7]
    assert read(",x,y\na,1,2\nb,3,4\n").columns.tolist() == ["row", "x", "y"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("køn   by\nm     New York\nk     Ry\n", "separator=' '"),
        ("dosis antal\n100 200\n250 180\n", "separator=' '"),
        ('"x,y"\n"1,2"\n"3,4"\n', "separator=','"),
        ("vægt, kg\n1,5\n2,5\n", "separator="),
        ("x;y;\n1;2;\n3;4;\n5;6;obs\n7;8;\n", "Line 4.*no name"),
        ("x;y\na;2\nb;3\nI alt;5\n", "Line 4.*totals"),
        ("a;2\nb;4\n", "header="),
        ("Name;KJ\nx;y\n1;2\n", "line 1 or 2"),
        ("x;x\n1;2\n", "several columns"),
        ("x;y\n1,5;2\n2.5;3\n", "one decimal mark"),
        ("x;y\n1;2\n3;4\n5;6;7\n8;9\n1;1\n2;2\n3;3\n4;4\n", "Line 4.*no name"),
        ("x;y\n1;2\n3;4\n5\n", "Line 4.*fewer cells"),
        ("x y z\n10 2 3\n4 5\n6 7 8\n9 1 2\n", "Line 3.*fewer cells"),
        ("x;y\na;2\nKilde: DST;\nb;3;4\n", "Line 4.*no name"),
        ("ID;PWXL;N;E\r\nP;PGeneral\r\nC;Y1;X1;K1\r\nE\r\n", "Save it as CSV"),
        ('TABLE\r\n0,1\r\n"EXCEL"\r\nVECTORS\r\n0,3\r\n', "Save it as CSV"),
        ("<!DOCTYPE html>\n<p>a, b</p>\n", "Save it as CSV"),
        ("$FL2\0\0\0\2\0\1\0\0", "Save it as CSV"),
        ('x;y\n"1;2\n3;4\n', "quotation"),
        ("x,y\n1,5,2\n2,5,3\n", "Line 2"),
    ],
)
def test_a_broken_file_names_its_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201 * 2**20)
    with pytest.raises(ValueError, match="200 MB"):
        lib.read_table(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("text", "advice", "options", "expected"),
    [
        (
            "dosis antal\n100 200\n250 180\n",
            "separator=' '",
            {"separator": " "},
            {"dosis": [100, 250], "antal": [200, 180]},
        ),
        ("pris kr\n1 200\n2 180\n", "separator=';'", {"separator": ";"}, {"pris kr": [1200, 2180]}),
        (
            "køn by\nm Køge\nk Ry\n",
            "separator=' '",
            {"separator": " "},
            {"køn": ["m", "k"], "by": ["Køge", "Ry"]},
        ),
        ("vægt, kg\n1,5\n2,5\n", "separator=';'", {"separator": ";"}, {"vægt, kg": [1.5, 2.5]}),
        ("x, y\n1,5\n2,5\n", "separator=','", {"separator": ","}, {"x": [1, 2], "y": [5, 5]}),
        ("Name;KJ\nx;y\n1;2\n", "header=", {"header": 2}, {"x": [1], "y": [2]}),
        ("Beetle trial\nx y\n1 2\n3 4\n", "header=", {"header": 2}, {"x": [1, 3], "y": [2, 4]}),
        ("Dato;2024\nx;y\n1;2\n", "header=", {"header": 2}, {"x": [1], "y": [2]}),
        ("x;1;2\na;5;6\nb;7;9\n", "header=", {"header": 1}, {"x": ["a", "b"], "1": [5, 7], "2": [6, 9]}),
        ("x y\n1.125 2\n", "decimal='.'", {"decimal": "."}, {"x": [1.125], "y": [2]}),
        ("g;y\nDK;1\nNA;2\n", "na='label'", {"na": "label"}, {"g": ["DK", "NA"], "y": [1, 2]}),
        ("g;y\nDK;1\nNA;2\n", "na='missing'", {"na": "missing"}, {"g": ["DK", float("nan")], "y": [1, 2]}),
        ("x;y\n0,5;1\n2;2\nSum;3\n", "totals='drop'", {"totals": "drop"}, {"x": [0.5, 2], "y": [1, 2]}),
        ("x;y\na;1\nSum;3\n", "totals='keep'", {"totals": "keep"}, {"x": ["a", "Sum"], "y": [1, 3]}),
    ],
)
def test_the_argument_that_an_error_names_reads_the_file(read, text, advice, options, expected):
    with pytest.raises(ValueError, match=advice):
        read(text)
    pd.testing.assert_frame_equal(read(text, **options), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("text", "advice", "old", "new"),
    [
        ('"x,y"\n"1,2"\n"3,4"\n', "removing any quotation marks", '"', ""),
        ('x;y\n"1;2\n3;4\n', "Line 2.*quotation marks", '"', ""),
        ("1;2\n3;4\n", "Add the names", "1;2", "x;y\n1;2"),
        ("x;y\nmg;stk\n1;2\n3;4\n", "remove any line of units", "mg;stk\n", ""),
        ("y;y\n1;2\n3;4\n", "Rename", "y;", "x;"),
        ("x;\n1;2\n3;4\n", "names the columns|Name every column", "x;", "x;y"),
        ("x;y\n1;2;obs\n3;4\n", "remove the value", ";obs", ""),
        ("x y\nRy 2\nNew York 4\n", "quotation marks round", "New York", '"New York"'),
        ("x;y\n1;2\n3;4\n5\n", "Fill it in, with NA", "5", "5;NA"),
        ("x;y\n1,5;2\n2.5;4\n", "one decimal mark", ".", ","),
        ("x;y\n1;2\n3;4\n5;#REF!\n", "empty it", "#REF!", ""),
        ("x;y\n1;2\n3;=B2*2\n", "enter the value", "=B2*2", "4"),
        ("x;#REF!\n1;2\n3;4\n", "Cell B1", "#REF!", "y"),
        ("x;y\n1;2\n3;4\nI alt;6\n", "Remove rows of totals", "I alt;6", ""),
    ],
)
def test_the_edit_that_an_error_asks_for_mends_the_file(read, text, advice, old, new):
    with pytest.raises(ValueError, match=advice):
        read(text)
    assert read(text.replace(old, new))["y"].dropna().tolist() == [2, 4]


@pytest.mark.parametrize("option", ["decimal", "separator", "totals", "na", "encoding"])
def test_a_wrong_option_is_named(tmp_path, option):
    (tmp_path / "data.csv").write_text(ENGLISH, encoding="utf-8")
    with pytest.raises(ValueError, match=f"{option}="):
        lib.read_table(tmp_path / "data.csv", **{option: "nonsense"})


def test_a_text_file_needs_no_workbook_reader(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    pd.testing.assert_frame_equal(read(DANISH), EXPECTED)

import openpyxl
import pandas as pd
import pytest

import lib
from lib.inputs import datasets

EXPECTED = pd.DataFrame(
    {"sted": ["Århus", "Køge", "Næstved"], "vægt i kg": [62.5, 1242.0, -0.25], "døde": [1, 20, 3]}
)
DANISH = "sted;vægt i kg;døde\nÅrhus;62,5;1\nKøge;1.242;20\nNæstved;-0,25;3\n"
ENGLISH = 'sted,vægt i kg,døde\nÅrhus,62.5,1\nKøge,"1,242",20\nNæstved,-0.25,3\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return lib.read_table(tmp_path / "data.csv", **options)

    return read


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
        ("x;y\n1;2\n3;4\nSource: us\n", "Line 4.*fewer cells"),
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


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "målinger.xlsx"
    for row in [
        ["Forsøg 3"],
        [],
        list(EXPECTED),
        ["Århus", "62,5", 1],
        [],
        ["Køge", 1242, 20],
        ["Næstved", -0.25, 3],
    ]:
        book.active.append(row)
    book.create_sheet("Tom")
    book.save(path)
    pd.testing.assert_frame_equal(lib.read_table(path), EXPECTED)
    book["Tom"].append(["x"])
    book["Tom"].append([1.242])
    book.save(path)
    with pytest.raises(ValueError, match="sheet="):
        lib.read_table(path)
    assert lib.read_table(path, sheet="Tom")["x"].tolist() == [1.242]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], ["g", "y"], ["a", 1], [None, 2], ["b", 3]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    book.save(tmp_path / "merged.xlsx")
    assert lib.read_table(tmp_path / "merged.xlsx")["g"].tolist() == ["a", "a", "b"]

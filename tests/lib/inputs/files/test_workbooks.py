import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest

import lib

EXPECTED = pd.DataFrame(
    {"sted": ["Århus", "Køge", "Næstved"], "vægt i kg": [62.5, 1242.0, -0.25], "døde": [1, 20, 3]}
)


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


@pytest.fixture
def saved(tmp_path):
    def save(*rows):
        book = openpyxl.Workbook()
        book.active.title = "Tom"
        sheet = book.create_sheet("Data")
        for row in rows:
            sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as book:
        for name, part in parts.items():
            book.writestr(name, part.replace(old, new))


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"])
def test_an_error_names_its_cell(saved, error):
    with pytest.raises(ValueError, match="Cell C4") as refusal:
        lib.read_table(saved([], [None, "x", "y"], [None, 1, 2], [None, 3, error], [None, 5, "#N/A"]))
    assert error in str(refusal.value)


@pytest.mark.parametrize("placeholder", [b"<v />", b"", b"<v>0</v>"])
def test_a_formula_needs_its_result(saved, placeholder):
    path = saved(["x", "y"], [1, "#N/A"], [3, "=A3*2"])
    with zipfile.ZipFile(path) as book:
        empty = book.read("xl/worksheets/sheet2.xml").split(b"</f>")[1].split(b"</c>")[0]
    rewrite(path, b"</f>" + empty, b"</f>" + placeholder)
    with pytest.raises(ValueError, match="Cell B3.*not been calculated"):
        lib.read_table(path)
    rewrite(path, b"</f>" + placeholder, b"</f><v>6</v>")
    assert lib.read_table(path)["y"].fillna(-1).tolist() == [-1, 6]


def test_an_error_in_a_libreoffice_sheet_names_its_cell(tmp_path):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text", "calcext"))
    name = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    ones = '<table:table-cell table:number-columns-repeated="{}" office:value-type="float" office:value="1"/>'
    error = (
        '<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value="" '
        'calcext:value-type="error"><text:p>#DIVISION/0!</text:p></table:table-cell>'
    )
    rows = [(1, "".join(map(name, "xyz"))), (2, ones.format(3)), (1, ones.format(2) + error)]
    table = "".join(
        f'<table:table-row table:number-rows-repeated="{n}">{row}</table:table-row>' for n, row in rows
    )
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<a {spaces}><table:table table:name="Ark1">{table}</table:table></a>')
    with pytest.raises(ValueError, match="Cell C4.*#DIVISION/0!"):
        lib.read_table(tmp_path / "data.ods")


def test_stored_values_keep_their_kind_and_notes_are_left_out(saved):
    day = datetime.datetime(2024, 3, 1, 12)
    rows = [["Na", day, True, 1e-7], ["K", day, False, ".."]]
    table = lib.read_table(saved(["salt", "tid", "ok", "y"], *rows, [], ["Kilde: egne tal"]))
    assert table.astype({"y": object}).where(table.notna(), "..").to_numpy().tolist() == rows
    assert [dtype.kind for dtype in table.dtypes] == ["O", "M", "b", "f"]


def test_long_labels_that_a_workbook_has_rounded_are_refused(saved):
    labels = [123456789012345678, 123456789012345679]
    with pytest.raises(ValueError, match="line 3, column 'id'.*as text"):
        lib.read_table(saved(["id", "y"], *([label, 1] for label in labels)))
    table = lib.read_table(saved(["id", "y"], *([str(label), 1] for label in labels)))
    assert table["id"].tolist() == list(map(str, labels))


def test_the_content_decides_and_not_the_name(saved, tmp_path):
    assert lib.read_table(saved(["y"], [1.5]).rename(tmp_path / "a.csv"))["y"].tolist() == [1.5]
    (tmp_path / "b.xls").write_text("x\ty\n1\t2\n")
    assert lib.read_table(tmp_path / "b.xls")["y"].tolist() == [2]
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "a.csv").read_bytes()[:900])
    with pytest.raises(ValueError, match="cannot be read as a workbook"):
        lib.read_table(tmp_path / "cut.xlsx")

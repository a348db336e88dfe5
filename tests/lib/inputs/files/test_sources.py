"""One table, as different programs and offices write it."""

import numpy as np
import pandas as pd
import pytest

TABLE = pd.DataFrame({"sex": ["m", "f", "m"], "dose": [1.5, np.nan, 13.5], "dead": [2, 4, 17]})
SPACED = "sex  dose  dead\nm     1.5     2\nf      NA     4\nm    13.5    17\n"
DANISH = "sex;dose;dead\nm;1,5;2\nf;;4\nm;13,5;17\n"
WRITERS = {
    "write.table": '"sex" "dose" "dead"\n"1" "m" 1.5 2\n"2" "f" NA 4\n"3" "m" 13.5 17\n',
    "write.table, unquoted": "sex dose dead\n1 m 1.5 2\n2 f NA 4\n3 m 13.5 17\n",
    "write.table, tabs": "sex\tdose\tdead\na b\tm\t1.5\t2\nc\tf\tNA\t4\nd\tm\t13.5\t17\n",
    "write.table, commas": '"sex","dose","dead"\n"7","m",1.5,2\n"2","f",NA,4\n"3","m",13.5,17\n',
    "write.table, decimal comma": '"sex" "dose" "dead"\n"m" 1,5 2\n"f" NA 4\n"m" 13,5 17\n',
    "write.csv2": '"";"sex";"dose";"dead"\n"1";"m";1,5;2\n"2";"f";NA;4\n"3";"m";13,5;17\n',
    "print": "   sex dose dead\n4    m  1.5    2\n9    f   NA    4\n10   m 13.5   17\n",
    "print, names": (
        "           sex dose dead\nMazda RX4    m  1.5    2\n"
        "Datsun 710   f   NA    4\nValiant      m 13.5   17\n"
    ),
    "SAS print": (
        "      The SAS System      10:15 Monday, March 4, 2024   1\n\n"
        "Obs    sex    dose    dead\n\n 1      m      1.5      2\n"
        " 2      f       .       4\n 3      m     13.5     17\n"
    ),
    "SPSS": "\ufeffsex;dose;dead\r\nm;1,5;2\r\nf; ;4\r\nm;13,5;17\r\n",
    "Excel prn": (
        "sex         dose    dead\nm            1,5       2\n"
        "f                      4\nm           13,5      17\n"
    ),
    "MS-DOS": DANISH.replace("\n", "\r\n") + "\x1a",
    "Markdown": "| sex | dose | dead |\n|:--|--:|---|\n| m | 1.5 | 2 |\n| f | | 4 |\n| m | 13.5 | 17 |\n",
    "savetxt": "# sex dose dead\nm 1.5 2\nf nan 4\nm 13.5 17\n",
    "tabs that align": "sex\tdose\tdead\nm\t\t1.5\t2\nf\tNA\t\t4\nm\t13.5\t17\n",
    "StatBank": DANISH.replace(";;", ";..;"),
    "Eurostat": DANISH.replace(";;", ";:;") + ";;\nSpecial value;;\n:;not available;\n",
    "title": "Beetle trial\n" + SPACED,
    "title that ends in a year": "Beetles in 1935\n" + SPACED,
    "title as wide as the table": "The beetle trial\n\n" + SPACED,
    "description": "Beetles, after 5 hours.\nColumns: sex, dose, dead\nCollected in 1935 by Bliss; see the notes\n\n"
    + SPACED,
    "decimal comma under a title": "Forsøg 3, marts 2024\n" + SPACED.replace(".", ","),
    "comments": "# sex, dose, dead\n# three more words\n"
    + SPACED.replace("\nf", "\n# a doubtful 4\nf")
    + "# end\n",
    "comments in CSV": "# Bliss, 1935, table 2\nsex,dose,dead\nm,1.5,2\n# checked\nf,,4\nm,13.5,17\n",
    "underlined": SPACED.replace("dead\n", "dead\n---  ----  ----\n"),
    "source under columns": SPACED + "\nSource: Bliss 1935\nSee page 12 of the paper\n",
    "sentence under columns": SPACED + "The doses were not all recorded.\n",
    "source": DANISH + "Kilde: egen optælling;;\n",
    "source with a year": DANISH + "Kilde:;2024;\n",
    "footnotes": DANISH + "* foreløbige tal;;\n1) anslået;;\n",
    "after a gap": DANISH + ";;\nForeløbigt;;\n",
    "many notes": DANISH + "\n" + "Tallene er opgjort ved årets udgang\n" * 9,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer_gives_the_same_table(read, writer):
    table = read(WRITERS[writer])
    pd.testing.assert_frame_equal(table.drop(columns=["row", "Obs"], errors="ignore"), TABLE)


def test_r_groups_no_digits(read):
    assert read('"x" "y"\n"1" 1.125 2\n"2" 2.375 4\n')["x"].tolist() == [1.125, 2.375]
    assert read('"";"x"\n"1";1,125\n"2";2,375\n')["x"].tolist() == [1.125, 2.375]


def test_aligned_labels_and_names_may_hold_spaces(read):
    table = read("Byer i 2024\nby          vægt i kg\nNew York         12,5\nRy                  3\n")
    assert table.to_dict("list") == {"by": ["New York", "Ry"], "vægt i kg": [12.5, 3]}


def test_labels_of_two_words_under_a_name_of_two(read):
    table = read("treatment group   n\nlow dose          3\nhigh dose         4\n")
    assert table.to_dict("list") == {"treatment group": ["low dose", "high dose"], "n": [3, 4]}
    assert list(read("sex arm   n\nm   low   3\nf   top   4\n")) == ["sex", "arm", "n"]


def test_a_last_row_out_of_line_is_no_note(read):
    with pytest.raises(ValueError, match=r"Line 4 .* under their names"):
        read("by        antal\nNew York  3\nOslo      4\nRio de Janeiro 5\n")


@pytest.mark.parametrize("name", ["#", "# dead"])
def test_a_name_may_start_with_a_number_sign(read, name):
    assert read(f"{name},y\n1,2\n2,3\n").to_dict("list") == {name: [1, 2], "y": [2, 3]}


def test_years_may_head_the_columns(read):
    statbank = (
        '"Ulykker efter område, køn og tid"\n\n" ";" ";"2020";"2021"\n"Nord";"Mænd";12;..\n"Syd";"Mænd";6;9\n'
    )
    assert read(statbank).fillna(-1).to_dict("list") == {
        "row": ["Nord", "Syd"],
        "row2": ["Mænd", "Mænd"],
        "2020": [12, 6],
        "2021": [-1, 9],
    }
    eurostat = read("freq,geo\\TIME_PERIOD\t2020 \t2021 \nA,DK\t1.125 p\t: \nA,SE\t: c\t7 be\n")
    assert eurostat.fillna(-1).to_numpy().tolist() == [["A,DK", 1.125, -1], ["A,SE", -1, 7]]


@pytest.mark.parametrize(
    "labels",
    [
        ["Hold 1", "Hold 2", "Hold 3"],
        ["Anna Hansen", "Bo", "Carl Emil Berg"],
        ["1 jan 2020", "2 jan 2020", "3 jan 2020"],
        ["#1", "#2", "#3"],
        ["Kilde 1", "Kilde 2", "Kilde 3"],
        ["a", "b", "Note"],
    ],
)
def test_labels_are_not_taken_for_columns_comments_or_notes(read, labels):
    assert read("\n".join(["g", *labels]))["g"].tolist() == labels
    for separator in ",;\t":
        lines = [f"{label}{separator}7" for label in labels]
        assert read("\n".join([f"g{separator}y", *lines]))["g"].tolist() == labels


def test_a_last_row_with_gaps_or_words_is_still_a_row(read):
    for last in ("Vejle;", "Nykøbing Falster;", "Vejle;ukendt", "\nVejle;ukendt", ";3"):
        assert len(read(f"by;y\nRy;1\nKøge;5\n{last}\n")) == 3


@pytest.mark.parametrize("seed", range(40))
def test_a_plain_table_with_gaps_comes_back_whole(read, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "vægt i kg": rng.normal(5, 9, 12).round(2),
            "år": rng.integers(1990, 2024, 12),
            "by": rng.choice(["Ry", "New York", "Hold 1", "<25", "x, y"], 12),
            "køn": rng.choice(["m", "k"], 12),
        }
    )
    table = table.mask(rng.random(table.shape) < 0.25)[rng.permutation(table.columns)]
    table = table.dropna(how="all").reset_index(drop=True)
    for separator, decimal in (",.", ";,", "\t."):
        text = table.to_csv(sep=separator, decimal=decimal, index=False)
        pd.testing.assert_frame_equal(read(text), table, check_dtype=False)

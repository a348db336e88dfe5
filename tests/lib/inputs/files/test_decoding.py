import random

import pytest

import lib

WORDS = "køn år vægt højde døde måling Århus Køge Næstved Ærø Ødum område blå grøn mænd æg KØN VÆGT sø træ"
SIGNS = "O’Neil O’NEIL men’s ‘a’ ’b’ “c” 18–24 Müller café m² °C € Škoda died† Roundup® ¾"
TEXT = "område;vægt;døde\r\nKøge;1,5;2\r\nÅrhus;2,5;4\r\nNæstved;3,5;7\r\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "data.csv").write_bytes(content)
        return tmp_path / "data.csv"

    return write


@pytest.mark.parametrize("encoding", ["cp850", "cp865", "latin-1", "utf-16-le"])
def test_excels_code_pages(file, encoding):
    assert lib.read_table(file(TEXT.encode(encoding)))["område"].tolist() == ["Køge", "Århus", "Næstved"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp850"])
def test_two_danish_words_are_enough(read, encoding):
    rng = random.Random(1)
    for _ in range(100):
        words = rng.sample(WORDS.split(), 2)
        assert read("g;y\n" + "".join(f"{word};7\n" for word in words), encoding)["g"].tolist() == words


@pytest.mark.parametrize("encoding", ["cp1252", "cp850", "mac-roman"])
@pytest.mark.parametrize("label", ["España", "café", "20 °C", "Køge, µg/l"])
def test_a_named_code_page_settles_a_single_sign(file, label, encoding):
    path = file(f"group;count\n{label};2\nother;3\n".encode(encoding))
    assert lib.read_table(path, encoding=encoding)["group"][0] == label


@pytest.mark.parametrize("label", [*SIGNS.split(), "A › B"])
def test_windows_text_without_danish_letters(read, label):
    assert read(f"group,count\n{label},2\nother,3\n", "cp1252")["group"][0] == label


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_danish_letter_far_down(read, encoding):
    assert read("by;y\n" + "Odense;1\n" * 30_000 + "Køge;2\n", encoding)["by"].iloc[-1] == "Køge"


def test_a_named_encoding_drops_the_byte_order_mark(file):
    for encoding in ("utf-8", "utf-16-le"):
        assert (
            lib.read_table(file(f"\ufeff{TEXT}".encode(encoding)), encoding=encoding).columns[0] == "område"
        )


@pytest.mark.parametrize(("actual", "given"), [("cp1252", "utf-8"), ("utf-16", "cp1252")])
def test_a_wrong_encoding_can_be_left_out(file, actual, given):
    path = file(TEXT.encode(actual))
    with pytest.raises(ValueError, match="another encoding=, or none"):
        lib.read_table(path, encoding=given)
    assert lib.read_table(path).columns[0] == "område"

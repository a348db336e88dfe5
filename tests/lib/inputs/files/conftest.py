import pytest

import lib


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return lib.read_table(tmp_path / "data.csv", **options)

    return read

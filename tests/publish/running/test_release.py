"""Getting Pyodide's files, from a server on loopback."""

import hashlib
import json

import pytest

from glmbook.publish.running import release
from glmbook.publish.running.release import LOCK, Release, Unavailable
from glmbook.publish.running.runtime import bring_python


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """A release with one package."""
    folder = tmp_path / "origin"
    folder.mkdir()
    entry = {"file_name": "six.whl", "sha256": hashlib.sha256(b"six").hexdigest()}
    lock = json.dumps({"packages": {"six": entry}}).encode()
    (folder / LOCK).write_bytes(lock)
    (folder / "six.whl").write_bytes(b"six")
    monkeypatch.setitem(release.CORE, LOCK, hashlib.sha256(lock).hexdigest())
    return folder


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(origin, serving, tmp_path):
    kept = tmp_path / "kept"
    with serving(origin) as address:
        Release(kept, address).package("six").write_bytes(b"si")
        assert Release(kept, address).package("six").read_bytes() == b"six"
        (origin / "six.whl").unlink()
        assert Release(kept, address).package("six").read_bytes() == b"six"


@pytest.mark.parametrize("name", [LOCK, "six.whl"])
def test_another_file_than_the_locked_one_is_refused(origin, serving, tmp_path, name):
    (origin / name).write_bytes(b"seven")
    with serving(origin) as address, pytest.raises(Unavailable, match=f"{name} has the wrong SHA-256"):
        Release(tmp_path / "kept", address).package("six")
    assert not (tmp_path / "kept" / name).exists()
    with pytest.raises(Unavailable, match=f"{name} has the wrong SHA-256"):
        Release(origin).package("six")


def test_a_missing_download_is_named(origin, serving, tmp_path):
    (origin / "six.whl").unlink()
    with serving(origin) as address, pytest.raises(Unavailable, match="six.whl cannot be downloaded.*404"):
        Release(tmp_path / "kept", address).package("six")


def test_without_the_release_one_line_says_how_to_add_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GLMBOOK_PYODIDE", str(tmp_path / "empty"))
    (tmp_path / "python").mkdir()
    (tmp_path / "python/runtime.json").write_text("{}")
    assert not bring_python(tmp_path)
    (line,) = capsys.readouterr().out.splitlines()
    assert "pyodide.mjs is missing" in line and "GLMBOOK_PYODIDE" in line
    assert not (tmp_path / "python").exists()

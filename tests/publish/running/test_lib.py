"""lib in the page's Python, where NumPy's linear algebra raises nothing and integers have 32 bits."""

import ast
import io
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from zipfile import ZipFile

from glmbook.notebook.book import BOOK
from glmbook.publish.running import contents

TESTS = Path(__file__).parents[2] / "lib"
HARD_CASES = ["safeguards/test_hard_cases.py", "hierarchy/test_against_r.py::test_hard_cases"]
RUN_PYTEST = f"""
import os, sys, zipfile
zipfile.ZipFile("tests.zip").extractall("/tmp/tests")
os.chdir("/tmp/tests/cases")
sys.path.append("/tmp/tests")
import pytest
pytest.main(["-q", "--capture=sys", "--assert=plain", "-p", "no:faulthandler", *{HARD_CASES}])
"""
# They serve `check` and `setup` in a notebook, which the page does in its own way.
NOT_IN_THE_PAGE = {
    "IPython",
    "matplotlib_inline",
    "nbformat",
    "markdown_it",
    "mdit_py_plugins",
    "python_calamine",
}


def test_the_hard_cases_pass(in_pyodide):
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in contents.library_files([], ["pytest", "pluggy", "iniconfig", "pygments"]):
            archive.writestr(name, content)
        for path in TESTS.rglob("*.*"):
            if path.suffix != ".pyc":
                archive.write(path, "cases" / path.relative_to(TESTS))
    messages = in_pyodide([{"id": "tests", "source": RUN_PYTEST}], {"tests.zip": file.getvalue()})
    report = "".join(message.get("printed", f"\n{message}") for message in messages)
    cases = len(list(TESTS.glob("hard_cases/*/case.json")))
    assert re.search(rf"^{cases} passed", report, re.MULTILINE), report


def test_counts_from_a_table_and_a_progress_bar_work(in_pyodide):
    source = """import numpy as np, pandas as pd, tqdm
counts = pd.Series([2, 1], dtype="int64")
[np.repeat(counts, counts).tolist() + np.bincount(counts).tolist() for _ in tqdm.trange(1, delay=99)]"""
    assert in_pyodide([{"id": "counts", "source": source}]) == [
        {"bundle": {"text/plain": "[[2, 2, 1, 0, 1, 1]]"}}
    ]


def test_whatever_lib_and_the_notebook_tools_import_is_shipped():
    shipped = {*contents.FROM_PYODIDE, *contents.FROM_HERE, "python-docx"}
    trees = (
        ast.parse(path.read_bytes())
        for part in ("lib", "glmbook/notebook")
        for path in (BOOK / part).rglob("*.py")
    )
    imports = (
        node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)
    )
    modules = {(getattr(node, "module", None) or node.names[0].name).partition(".")[0] for node in imports}
    owners = packages_distributions()
    others = modules - sys.stdlib_module_names - {"lib", "glmbook"} - NOT_IN_THE_PAGE
    assert {owners[module][0].lower() for module in others} <= shipped

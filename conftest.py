"""Make nbval strict, and make a skipped test a failure in CI."""

import os
from unittest import mock

import pytest

# A notebook stores the plain text of each output, and that is what nbval holds it to.
NOT_COMPARED = (
    "text/html",
    "text/latex",
    "text/markdown",
    "image/svg+xml",
    "application/pdf",
    "application/vnd.glmbook.values+json",
    "application/vnd.glmbook.answer+json",
)


def pytest_configure(config):
    # A test's build gets Python in the page only if it asks for it, and never downloads it.
    named = os.environ.setdefault(
        "GLMBOOK_TESTED_PYODIDE", os.environ.get("GLMBOOK_PYODIDE", "_build/pyodide")
    )
    config.pyodide_folder = config.rootpath / named
    os.environ["GLMBOOK_PYODIDE"] = str(config.rootpath / "_build" / "no-pyodide")
    os.environ.pop("GLMBOOK_LANG", None)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONHASHSEED="0")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A file stays on one worker, since a notebook's cells must run in order in one kernel."""
    from xdist.scheduler import LoadFileScheduling

    return LoadFileScheduling(config, log)


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        collector.skip_compare = (*collector.skip_compare, *NOT_COMPARED)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """nbval would pass a cell that has never been run, or that is marked to be ignored."""
    if not hasattr(item, "cell"):
        return (yield)
    with mock.patch.dict(os.environ, GLMBOOK_FIGURES="none"):
        yield
    if item.cell.execution_count is None:
        pytest.fail("The cell has no stored output. Run `glmbook refresh`.", pytrace=False)
    if not item.options["check"] or item.options["skip"] or item.options["check_exception"]:
        pytest.fail("The cell is marked so that nbval would not compare it.", pytrace=False)
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report

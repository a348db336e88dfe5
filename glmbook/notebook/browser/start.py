"""What worker.js calls."""

import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import glmbook.notebook
from glmbook.notebook import frontend
from glmbook.notebook.browser import calamine
from glmbook.notebook.browser.answers import checker
from glmbook.notebook.browser.integers import accept_wide_counts
from glmbook.notebook.browser.kernel import Kernel
from glmbook.notebook.browser.outputs import Outputs

outputs: Outputs


def start(lang: str, send: Callable[[str], None]) -> Callable[[str], None]:
    """Make this Python the page's. The result runs the last of some cells. Both speak JSON."""
    global outputs
    outputs = Outputs(lambda message: send(json.dumps(message)))
    frontend.page = outputs.show
    glmbook.notebook.check = checker(outputs.send)
    sys.modules["python_calamine"] = calamine
    accept_wide_counts()
    warnings.filterwarnings("ignore", "tqdm:disabling monitor")  # There are no threads, and it needs none.
    # matplotlib reads these when it is first imported, if ever.
    os.environ["MPLBACKEND"] = "module://glmbook.notebook.browser.backend"
    os.environ["MATPLOTLIBRC"] = str(Path(glmbook.notebook.__file__).with_name("book.mplstyle"))
    glmbook.notebook.setup(lang)
    kernel = Kernel(outputs, {"check": glmbook.notebook.check, "display": outputs.display})
    return lambda cells: kernel.run(json.loads(cells))

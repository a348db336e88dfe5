"""An exception as the reader should see it: their own lines, Python's message, and advice in their language."""

import ast
import re
import traceback
from collections.abc import Sequence

from glmbook.notebook.browser.steps import Cell
from glmbook.notebook.translation import tr

MOST_LINES = 5
_DECIMAL_COMMA = re.compile(r"=\s*-?\d+,\d")


def file_name(cell: Cell) -> str:
    """What a traceback calls the cell."""
    return f"<cell {cell['id']}>"


def _is_python(cell: Cell) -> bool:
    try:
        ast.parse(cell["source"])
    except (SyntaxError, ValueError):
        return False
    return True


def _advice(error: BaseException, running: Cell) -> str:
    match error:
        case SyntaxError() if _DECIMAL_COMMA.search(running["source"]):
            return tr("In Python, write decimals with a point: 1.8, not 1,8.")
        case SyntaxError():
            return tr("Python cannot read this line. Look at its brackets, quotes, commas and indentation.")
        case NameError():
            return tr("That name is not defined in this cell or in the page’s cells above it.")
        case ModuleNotFoundError():
            return tr(
                "Python in the page does not have that package. See “Getting started” for a full installation."
            )
        case FileNotFoundError():
            return tr("Python sees only the files that you have chosen on the page “Your own work”.")
    return ""


def described(error: BaseException, running: Cell, cells: Sequence[Cell]) -> dict[str, str]:
    """`cell` is where the fault lies: a name may be missing because a cell above is not Python."""
    if isinstance(error, NameError):
        broken = (cell for cell in cells if not cell.get("private") and not _is_python(cell))
        for cell in (cell for cell in broken if error.name in re.findall(r"\w+", cell["source"])):
            try:
                ast.parse(cell["source"], file_name(cell))
            except (SyntaxError, ValueError) as cause:
                return described(cause, cell, cells)
    own = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("<cell ")
    ]
    places = [(frame.lineno, frame.line) for frame in own[-MOST_LINES:]]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename == file_name(running):
        places, message = [(error.lineno, (error.text or "").strip())], f"{type(error).__name__}: {error.msg}"
    lines = (f"{tr('Line {number}').format(number=number)}: {text}" for number, text in places)
    return {"cell": running["id"], "text": "\n".join([*lines, message]), "advice": _advice(error, running)}

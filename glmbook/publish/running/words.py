"""What the scripts say to the reader, in English. The Danish is in browser.po."""

# A page carries these. It fetches the others at the first click.
FIRST = {
    "run": "Run",
    "edit": "Edit",
    "work": "Solve with Python",
    "disk": "To run the code in the page, open the book from its website, or with the command glmbook serve.",
    "offline": "The editor could not be downloaded. Check the connection, and load the page again.",
}

LATER = {
    "stop": "Stop",
    "reset": "Back to the book’s code",
    "confirmReset": "Replace your code in this cell with the book’s?",
    "download": "Download as a notebook",
    "editor": "Python code",
    "keys": "Shift+Enter runs the cell. Tab indents, and Esc and then Tab leaves it.",
    "waiting": "Waiting for another cell …",
    "downloading": "Downloading Python: {loaded} of {total} MB",
    "starting": "Starting Python …",
    "fetching": "Downloading a package of {total} MB …",
    "running": "Running …",
    "done": "Done.",
    "failed": "The cell ended in an error.",
    "stopped": "Stopped. Python starts afresh at the next run.",
    "broken": "Python could not be loaded, or has broken down. Check the connection, and try again.",
    "earlier": "This cell needs one above it, which ended in an error.",
    "goThere": "Show that cell",
    "defined": "Defined: {names}",
    "figure": "The figure that the code has drawn",
    "saveFigure": "Save the figure",
    "saveFile": "Save {name}",
    "unkept": "This browser’s storage is blocked or full, so your code is not kept. Download it as a notebook.",
    "elsewhere": "This page has no exercise called {label}.",
    "unasked": "This exercise does not ask for {unknown}. It asks for: {known}.",
    "unmarked": "There is nothing to mark here. Compare your work with the solution in the book.",
    "noSuchOption": 'Give one of the letters, in quotes: "a", "b", …',
    "remove": "Delete the cell",
    "confirmRemove": "Delete this cell and its code?",
    "chosen": "Files that Python can read: {names}",
}

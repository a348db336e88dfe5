"""What runs in the page's worker, in Pyodide. docs/python-in-the-page.md describes the whole."""

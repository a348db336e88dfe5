// Compiles the Python files in a folder with Pyodide itself, since bytecode fits only one version of Python.
import { pathToFileURL } from "node:url";

const [release, folder, shownAs] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${release}/pyodide.mjs`));
const pyodide = await loadPyodide({ indexURL: release });
pyodide.mountNodeFS("/sources", folder);
pyodide.globals.set("shown_as", shownAs);
pyodide.runPython(`
import compileall, py_compile, sys

mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
if not compileall.compile_dir("/sources", ddir=shown_as, legacy=True, quiet=1, invalidation_mode=mode):
    sys.exit("A file could not be compiled.")
`);

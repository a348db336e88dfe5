// Runs Python away from the page, which therefore stays alive and can end a run by ending this worker.
const HOME = "/home/pyodide";
const awaited = {};
const arrival = (name) => (awaited[name] ??= Promise.withResolvers());
const stamps = new Map();
let started;

// runtime.py describes the format. The contents are views of the pack, so nothing is copied.
function* unpacked(bytes) {
  let offset = bytes.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)))) {
    yield [name, bytes.subarray(offset, (offset += size))];
  }
}

// A compiled module is linked only when it is imported, where Pyodide's own installer would link all of SciPy's at once.
function install({ FS }, folder, bytes) {
  const made = new Set();
  for (const [name, content] of unpacked(bytes)) {
    const path = name.startsWith("libopenblas") ? `/usr/lib/${name}` : `${folder}/${name}`;
    const parent = path.slice(0, path.lastIndexOf("/"));
    if (!made.has(parent)) FS.mkdirTree(parent);
    made.add(parent);
    FS.writeFile(path, content, { canOwn: true });
  }
}

// An import cannot wait for a promise, so this blocks.
function download(address) {
  const request = new XMLHttpRequest();
  request.open("GET", address, false);
  request.responseType = "arraybuffer";
  try {
    request.send();
  } catch {
    return undefined;
  }
  return request.status === 200 ? new Uint8Array(request.response) : undefined;
}

const ON_DEMAND = `
import gzip, importlib, sys

class Fetcher:
    def find_spec(self, name, *_):
        if (pack := waiting.get(name)) and pack not in fetched:
            if not (content := fetch(pack)):
                raise ConnectionError(f"{name} could not be downloaded")
            install(gzip.decompress(content.to_bytes()))
            fetched.add(pack)
            importlib.invalidate_caches()

fetched = set()
sys.meta_path.insert(0, Fetcher())
`;

async function start({ folder, lang }) {
  const manifest = await arrival("manifest").promise;
  const address = (name) => new URL(manifest.files[name].path, folder).href;
  const [{ loadPyodide }, core] = await Promise.all([import(address("pyodide.mjs")), arrival("python.pack").promise]);
  // Pyodide asks for these files by address. The page has fetched them already, so that it could show the progress.
  const files = new Map(unpacked(core));
  const fromNetwork = fetch;
  self.fetch = async (url) => new Response(files.get(`${url}`.split("/").pop()), { headers: { "Content-Type": "application/wasm" } });
  const pyodide = await loadPyodide({ env: { HOME, PYTHONHASHSEED: "0" } });
  self.fetch = fromNetwork;

  for (const name of ["base.pack", "book.pack"]) install(pyodide, manifest.sitePackages, await arrival(name).promise);
  // Without time zones in their usual place, importing pandas would unpack an archive of them.
  pyodide.FS.mkdirTree("/usr/share");
  pyodide.FS.symlink(`${manifest.sitePackages}/pytz/zoneinfo`, "/usr/share/zoneinfo");
  await pyodide._api.loadDynlib("/usr/lib/libopenblas.so", true);
  const globals = pyodide.toPy({
    waiting: manifest.onDemand,
    fetch(name) {
      postMessage({ fetching: manifest.files[name].size });
      const content = download(address(name));
      postMessage({ running: true });
      return content;
    },
    install: (bytes) => install(pyodide, manifest.sitePackages, bytes.toJs()),
  });
  pyodide.runPython(ON_DEMAND, { globals });
  // What the imports make lives for ever, so looking for garbage among it only takes time.
  const gc = pyodide.pyimport("gc");
  gc.disable();
  const run = pyodide.pyimport("glmbook.notebook.browser.start").start(lang, (json) => postMessage({ output: JSON.parse(json) }));
  gc.freeze();
  gc.enable();
  return { FS: pyodide.FS, run };
}

function* changedFiles(FS, folder = HOME) {
  for (const name of FS.readdir(folder).filter((name) => !/^(\.|__pycache__$)/.test(name))) {
    const path = `${folder}/${name}`;
    const { mode, mtime, size } = FS.lstat(path);
    if (FS.isDir(mode)) yield* changedFiles(FS, path);
    else if (FS.isFile(mode) && stamps.get(path) !== `${+mtime} ${size}`) {
      stamps.set(path, `${+mtime} ${size}`);
      yield path;
    }
  }
}

async function run({ cells, files }) {
  const { FS, run } = await started;
  for (const [name, content] of files) {
    FS.mkdirTree(`${HOME}/${name}`.replace(/\/[^/]*$/, ""));
    FS.writeFile(`${HOME}/${name}`, new Uint8Array(await content.arrayBuffer()));
  }
  Array.from(changedFiles(FS));
  postMessage({ running: true });
  run(JSON.stringify(cells));
  const saved = Array.from(changedFiles(FS), (path) => [path.slice(HOME.length + 1), new Blob([FS.readFile(path)])]);
  postMessage({ done: saved });
}

onmessage = ({ data }) => {
  if (data.pack) arrival(data.pack).resolve(new Uint8Array(data.content));
  if (data.manifest) arrival("manifest").resolve(data.manifest);
  if (data.start) started = start(data.start);
  if (data.cells) run(data).catch((error) => postMessage({ broken: `${error}` }));
};

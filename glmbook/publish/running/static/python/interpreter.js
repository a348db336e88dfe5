// The page's side of the worker: it downloads Python, runs one cell at a time, and starts afresh after a stop.
const FIRST_PACKS = ["python.pack", "base.pack", "book.pack"];

export class Stopped extends Error {}

export class Interpreter {
  // The reader's files and those that cells have saved. They outlast a stop.
  files = new Map();
  #session;
  #queue = Promise.resolve();
  #stops = 0;

  constructor(folder, lang) {
    Object.assign(this, { folder, lang });
  }

  // Runs the last of `cells()`. `listener` gets the worker's messages, and { loaded, total } in bytes.
  run(cells, listener) {
    const stops = this.#stops;
    const result = this.#queue.then(() => (stops === this.#stops ? this.#runNow(cells(), listener) : Promise.reject(new Stopped())));
    this.#queue = result.catch(() => {});
    return result;
  }

  // Python can only be interrupted through shared memory, which needs headers that a static host does not send.
  stop() {
    this.#stops += 1;
    this.#session?.fail(new Stopped());
  }

  #runNow(cells, listener) {
    const session = (this.#session ??= this.#start(listener));
    const files = [...this.files].filter(([name, content]) => session.files.get(name) !== content);
    return new Promise((resolve, reject) => {
      session.reject = reject;
      session.worker.onmessage = ({ data }) => {
        if (data.broken) return session.fail(new Error(data.broken));
        if (!data.done) return listener(data);
        for (const [name, content] of data.done) this.files.set(name, content);
        for (const [name, content] of [...files, ...data.done]) session.files.set(name, content);
        resolve(data.done);
      };
      session.worker.postMessage({ cells, files });
    });
  }

  #start(listener) {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    const downloads = new AbortController();
    const session = {
      worker,
      files: new Map(),
      fail: (error) => {
        worker.terminate();
        worker.onmessage = null;
        downloads.abort();
        if (this.#session === session) this.#session = undefined;
        session.reject(error);
      },
    };
    worker.onerror = (event) => session.fail(new Error(event.message ?? "worker.js"));
    // A run's message must follow this one, though the manifest has yet to come.
    worker.postMessage({ start: { folder: this.folder, lang: this.lang } });
    this.#download(worker, downloads.signal, listener).catch((error) => downloads.signal.aborted || session.fail(error));
    return session;
  }

  async #download(worker, signal, listener) {
    const get = async (path, cache) => {
      const response = await fetch(new URL(path, this.folder), { cache, signal });
      if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
      return response;
    };
    const manifest = await (await get("runtime.json", "no-cache")).json();
    worker.postMessage({ manifest });
    const total = FIRST_PACKS.reduce((sum, name) => sum + manifest.files[name].size, 0);
    let loaded = 0;
    listener({ loaded, total });
    const count = (chunk, stream) => {
      listener({ loaded: (loaded += chunk.length), total });
      stream.enqueue(chunk);
    };
    // One at a time, so that the interpreter starts while the libraries are on their way.
    for (const pack of FIRST_PACKS) {
      // A pack is named after its contents, so a kept copy is always right.
      const { body } = await get(manifest.files[pack].path, "force-cache");
      const inflated = body.pipeThrough(new TransformStream({ transform: count })).pipeThrough(new DecompressionStream("gzip"));
      const content = await new Response(inflated).arrayBuffer();
      worker.postMessage({ pack, content }, [content]);
    }
  }
}

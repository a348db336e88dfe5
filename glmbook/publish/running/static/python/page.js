// Joins a page's cells to the one Python that runs them. buttons.js loads this when it is first needed.
import { LiveCell } from "./cell.js";
import { Interpreter } from "./interpreter.js";
import { downloadNotebook } from "./notebook.js";
import { storageOf } from "./storage.js";
import { openWorkbench } from "./workbench.js";

export async function open(settings, bars, make) {
  const styled = new Promise((onload, onerror) => document.head.append(make("link", { rel: "stylesheet", href: new URL("cells.css", import.meta.url), onload, onerror })));
  const [code] = await Promise.all([fetch(settings.code, { cache: "no-cache" }).then((response) => response.json()), styled]);
  const words = { ...settings, ...code.words };
  const live = new Map();
  // Docutils changes a class's case and signs, so a bar knows its cell's id only in that form.
  const asClass = (id) => id.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const barOf = (id) => bars.get(id) ?? bars.get(asClass(id));

  const page = {
    make,
    live,
    cells: code.cells,
    storage: storageOf(code.name),
    interpreter: new Interpreter(new URL(settings.runtime, location.href).href, document.documentElement.lang),
    say: (word, values) => words[word].replace(/\{(\w+)\}/g, (_, name) => values[name]),
    shows: (id) => live.has(id) || Boolean(barOf(id)),
    download: () => downloadNotebook(code, (id) => (live.get(id)?.isEdited ? live.get(id).source : undefined)),
    enliven: (cell, bar, extra) => live.set(cell.id, new LiveCell(page, cell, bar, extra)).get(cell.id),

    cellsUpTo(last) {
      const cells = code.cells.slice(0, code.cells.findIndex(({ id }) => id === last) + 1);
      return cells.map((cell) => ({ id: cell.id, private: Boolean(cell.private), source: live.get(cell.id)?.source ?? cell.source }));
    },

    press(id, button) {
      const cell = cellOf(id);
      return button === "run" ? cell.run() : cell.edit();
    },
  };

  function cellOf(id) {
    const cell = code.cells.find((one) => one.id === id || asClass(one.id) === id);
    return live.get(cell.id) ?? page.enliven(cell, barOf(cell.id));
  }

  const workbench = document.querySelector(".glm-workbench");
  if (workbench) openWorkbench(workbench, page);
  // An edit changes the results of the cells below, so it must not lie hidden in a fold.
  for (const id of page.storage.ids().filter(page.shows)) {
    const cell = cellOf(id);
    if (!cell.code.private) cell.reveal();
  }
  page.storage.onChangeElsewhere((id, source) => page.shows(id) && cellOf(id).takeFromOtherTab(source));
  return page;
}

// The page for the reader's own work: cells that come and go, and files that stay in the browser.
export function openWorkbench(element, page) {
  const { make, say, storage, cells, interpreter } = page;
  const tools = document.querySelector(".glm-workbench-tools");
  const [choose, addButton, chooser, status] = tools.children;
  // Ids sort by time, so that two tabs can add cells without overwriting each other's.
  const ownCell = (id, source = "") => ({ id, source, own: true });
  let latest = 0;
  const newId = () => `own-${(latest = Math.max(Date.now(), latest + 1))}`;

  function show(code) {
    const bar = make("div", { className: "glm-run" }, make("span", { role: "status" }));
    element.append(make("div", { className: "cell" }, bar));
    const cell = page.enliven(code, bar, code.own && { remove: () => remove(cell) });
    return cell;
  }

  function add(code) {
    cells.push(code);
    return show(code);
  }

  function remove(cell) {
    if (cell.source.trim() && !confirm(say("confirmRemove"))) return;
    if (!cell.buttons.stop.hidden) interpreter.stop();
    cells.splice(cells.indexOf(cell.code), 1);
    storage.forget(cell.code.id);
    page.live.delete(cell.code.id);
    cell.element.remove();
    addButton.focus();
  }

  function read(file) {
    interpreter.files.set(file.name, file.content);
    const call = `lib.read_table(${JSON.stringify(file.name)}`;
    const cell = page.cells.map(({ id }) => page.live.get(id)).find(({ source }) => source.includes(call));
    if (cell) return cell.run();
    const last = page.live.get(cells.at(-1).id);
    if (last.code.own && !last.source.trim()) remove(last);
    const added = add(ownCell(newId(), `data = ${call})\ndata`));
    added.keep();
    return added.run();
  }

  cells.forEach(show);
  storage.ids().filter((id) => id.startsWith("own-")).sort().forEach((id) => add(ownCell(id)));
  if (cells.length === 1) add(ownCell(newId()));

  addButton.onclick = () => add(ownCell(newId())).edit();
  choose.onclick = () => chooser.click();
  chooser.onchange = async () => {
    // A copy, since a browser refuses to read a chosen file once it has been saved again.
    const files = await Promise.all([...chooser.files].map(async (file) => ({ name: file.name.normalize(), content: new Blob([await file.arrayBuffer()]) })));
    chooser.value = "";
    files.forEach(read);
    status.textContent = say("chosen", { names: [...interpreter.files.keys()].join(", ") });
  };
  tools.hidden = false;
}

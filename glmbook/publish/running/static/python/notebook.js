// The page's code, as the reader has it, in a file for Jupyter. Solutions are left out, as in the book's notebooks.
export function downloadNotebook({ name, metadata, cells }, edited) {
  const text = (source) => ({ cell_type: "markdown", metadata: {}, source });
  const code = (source) => ({ cell_type: "code", metadata: {}, source, outputs: [], execution_count: null });
  const title = (label) => document.getElementById(`${label}--title`).querySelector(".exercise-number").textContent;

  const parts = cells.flatMap((cell) => {
    const source = edited(cell.id) ?? cell.inNotebook ?? cell.source;
    if (cell.work) return [text(`## ${title(cell.id)}`), code(source)];
    return source && (!cell.private || edited(cell.id)) ? [code(source)] : [];
  });
  // The page has these without asking, so an edited first cell need not bring them.
  const opening = code(`from glmbook.notebook import check, setup\n\nsetup("${document.documentElement.lang}")`);
  const all = [text(`# ${document.title}`), opening, ...parts].map((cell, index) => ({ ...cell, id: `cell-${index}` }));
  const json = JSON.stringify({ cells: all, metadata, nbformat: 4, nbformat_minor: 5 }, null, 1);
  const href = `data:application/x-ipynb+json;charset=utf-8,${encodeURIComponent(json)}`;
  Object.assign(document.createElement("a"), { href, download: `${name}.ipynb` }).click();
}

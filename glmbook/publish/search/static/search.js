// The search page: the form, and a row with an excerpt for each hit.
(() => {
  const ROWS_AT_A_TIME = 20;
  const [PIECES_BEFORE, PIECES_IN_ALL] = [24, 76];
  const PIECE = /\\\([^]*?\\\)|\d+(?:\.\d+)+|[\p{L}\p{N}]+|[^\p{L}\p{N}\\]+|\\/gu;
  const form = document.querySelector(".glm-search");
  const [status, list, more] = document.querySelector(".glm-results").children;
  const isFormula = (piece) => piece.startsWith("\\(");
  const piecesOf = (text) => text.match(PIECE) ?? [];
  let unshown = [];

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  const shown = (pieces, isMatch) => pieces.map((piece) =>
    isFormula(piece) ? element("span", { className: "math" }, piece) : isMatch(piece) ? element("mark", {}, piece) : piece);

  function excerpt(pieces, isMatch) {
    const first = Math.max(0, Math.min(pieces.findIndex(isMatch) - PIECES_BEFORE, pieces.length - PIECES_IN_ALL));
    const last = first + PIECES_IN_ALL;
    return [first ? "… " : "", ...shown(pieces.slice(first, last), isMatch), last < pieces.length ? " …" : ""];
  }

  function row({ entry, passage, matchOf }) {
    const isMatch = (piece) => !isFormula(piece) && matchOf(piece);
    const texts = [...entry.passages, ...entry.code].map(piecesOf);
    const counts = texts.map((pieces) => new Set(pieces.map(isMatch).filter(Boolean)).size);
    const best = passage ?? counts.indexOf(Math.max(...counts));
    const url = new URL(entry.url, location);
    const marks = new Set(texts.flat().filter(isMatch).map((word) => word.toLowerCase()));
    if (marks.size) url.searchParams.set("mark", [...marks].join(" "));
    const label = entry.label ? [element("span", { className: "glm-lead-in" }, entry.label), " "] : [];
    return element("li", {},
      element("a", { href: url }, ...label, ...shown(piecesOf(entry.title), () => false)),
      element("small", {}, ...shown(piecesOf(entry.page), () => false)),
      element("p", {}, ...excerpt(texts[best] ?? [], isMatch)));
  }

  function showMore() {
    const rows = unshown.splice(0, ROWS_AT_A_TIME).map(row);
    list.append(...rows);
    more.hidden = !unshown.length;
    Formulas.setWithin(list);
    return rows;
  }

  function search() {
    const query = form.q.value.trim();
    unshown = Finder.find(query);
    const { found, none } = status.dataset;
    status.textContent = !query ? "" : unshown.length ? found.replace("{number}", unshown.length) : none;
    list.replaceChildren();
    showMore();
    history.replaceState(null, "", query ? `?${new URLSearchParams({ q: query })}` : location.pathname);
  }

  let pause;
  form.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, 200);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    clearTimeout(pause);
    search();
  });
  more.addEventListener("click", () => showMore()[0].firstChild.focus());
  form.q.value ||= new URLSearchParams(location.search).get("q") ?? "";
  search();
})();

// A transparent text area over a highlighted copy of its text. The browser does the editing, also on a phone.
const INDENT = "    ";
const KEYWORDS = "and as assert break case class continue def del elif else except False finally for from global if import in is lambda match None nonlocal not or pass raise return True try while with yield";
const BUILT_INS = "abs all any dict enumerate float int len list map max min print range round set sorted str sum tuple zip";
const anyOf = (words) => `\\b(?:${words.replaceAll(" ", "|")})\\b`;
// The groups are named after the classes that Pygments gives the book's own code.
const TOKEN = new RegExp(
  [
    "(?<c1>#.*)",
    String.raw`(?<s>\b[rfb]{1,2}(?=["'])|"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)`,
    String.raw`(?<m>\d[\d_]*\.?\d*(?:e[+-]?\d+)?|\.\d+)`,
    `(?<k>${anyOf(KEYWORDS)})`,
    `(?<nb>${anyOf(BUILT_INS)})`,
    String.raw`(?<n>\.?[\p{L}_][\p{L}\d_]*|[^])`,
  ].join("|"),
  "gu",
);

function highlight(pre, source) {
  const tokens = [...`${source}\n`.matchAll(TOKEN)].map(({ 0: textContent, groups }) =>
    groups.n ?? Object.assign(document.createElement("span"), { textContent, className: Object.keys(groups).find((name) => groups[name]) }),
  );
  pre.replaceChildren(tokens.reduce((all, token) => (all.append(token), all), new DocumentFragment()));
  pre.normalize();
}

// Unlike a change of the value, this can be undone.
const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);
const lineStart = (area) => area.value.slice(0, area.selectionStart).lastIndexOf("\n") + 1;

function shift(area, outwards) {
  const [start, end] = [lineStart(area), area.selectionEnd];
  if (!outwards && area.selectionStart === end) return type(INDENT);
  const lines = area.value.slice(start, end);
  const shifted = outwards ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (shifted === lines) return;
  const wasRange = area.selectionStart < end;
  area.setSelectionRange(start, end);
  type(shifted);
  if (wasRange) area.setSelectionRange(start, start + shifted.length);
}

export function makeEditor(pre, { source, label, description, onInput, onRun }) {
  const area = Object.assign(document.createElement("textarea"), { value: source, spellcheck: false, rows: 1 });
  const attributes = { autocapitalize: "off", autocomplete: "off", autocorrect: "off", "aria-label": label, "aria-description": description };
  Object.entries(attributes).forEach(([name, value]) => area.setAttribute(name, value));
  pre.parentElement.classList.add("glm-editor");
  pre.removeAttribute("tabindex");
  pre.ariaHidden = "true";
  pre.after(area);
  highlight(pre, source);

  // Someone who only tabs through the page must not be caught here.
  let isEditing = false;
  area.addEventListener("pointerdown", () => (isEditing = true));
  area.addEventListener("blur", () => (isEditing = false));
  area.addEventListener("input", () => {
    isEditing = true;
    highlight(pre, area.value);
    onInput();
  });
  area.addEventListener("keydown", (event) => {
    if (event.key === "Escape") isEditing = false;
    if (event.isComposing || !(event.key === "Enter" || (event.key === "Tab" && isEditing))) return;
    event.preventDefault();
    if (event.key === "Tab") return shift(area, event.shiftKey);
    if (event.shiftKey || event.ctrlKey || event.metaKey) return onRun();
    const line = area.value.slice(lineStart(area), area.selectionStart);
    type(`\n${/^ */.exec(line)[0]}${/^[^#]*[:([{]\s*$/.test(line) ? INDENT : ""}`);
  });

  return {
    area,
    set(text) {
      area.value = text;
      highlight(pre, text);
    },
  };
}

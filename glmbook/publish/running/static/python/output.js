// Turns the worker's messages into what stands below a cell.
import { marks } from "./marks.js";

export class Output {
  #addresses = [];

  constructor(page) {
    this.page = page;
    this.element = page.make("div", { className: "cell_output glm-live" });
  }

  clear() {
    this.#addresses.splice(0).forEach(URL.revokeObjectURL);
    this.element.replaceChildren();
  }

  #text(text, className = "") {
    const { make } = this.page;
    return make("div", { className: `output ${className}` }, make("div", { className: "highlight" }, make("pre", {}, text)));
  }

  #address(content) {
    this.#addresses.push(URL.createObjectURL(content));
    return this.#addresses.at(-1);
  }

  #link(href, download, text) {
    return this.page.make("p", { className: "glm-save" }, this.page.make("a", { href, download }, text));
  }

  #bundle({ "image/svg+xml": svg, "text/html": html, "text/plain": plain, ...others }) {
    const { make, say } = this.page;
    if (Object.keys(others).some((mime) => mime.startsWith("application/vnd.glmbook."))) return [];
    if (svg) {
      const src = this.#address(new Blob([svg], { type: "image/svg+xml" }));
      return [make("img", { src, alt: say("figure") }), this.#link(src, "figure.svg", say("saveFigure"))];
    }
    // The HTML comes from the book's templates, which escape the reader's data. A slider's script must run.
    return [html ? make("div", { className: "output text_html" }, new Range().createContextualFragment(html)) : this.#text(plain)];
  }

  #error({ cell, text, advice }, id) {
    const { make, say } = this.page;
    const shown = [this.#text(text, "glm-error"), ...(advice ? [make("p", {}, advice)] : [])];
    if (cell === id) return shown;
    const go = make("button", { type: "button", onclick: () => this.page.press(cell, "edit") }, say("goThere"));
    return [make("div", { className: "glm-run" }, say("earlier"), ...(this.page.shows(cell) ? [go] : [])), ...shown];
  }

  #elements(message, id) {
    const { make, say } = this.page;
    if (message.bundle) return this.#bundle(message.bundle);
    if (message.error) return this.#error(message.error, id);
    if (message.entries) return marks(message, this.page);
    if (message.names) {
      const defined = message.names.length ? [make("p", {}, say("defined", { names: message.names.join(", ") }))] : [];
      return [...(message.numbers ? [this.#text(message.numbers)] : []), ...defined];
    }
    const open = this.element.querySelector(":scope > .glm-printed:last-child pre");
    if (!open) return [this.#text(message.printed, "glm-printed")];
    open.append(message.printed);
    // A progress bar writes over its own line.
    if (message.printed.includes("\r")) open.textContent = open.textContent.replace(/^.*\r(?!\n)/gm, "");
    return [];
  }

  add(message, id) {
    this.element.append(...this.#elements(message, id));
  }

  offer(files) {
    for (const [name, content] of files) {
      this.element.append(this.#link(this.#address(content), name.split("/").pop(), this.page.say("saveFile", { name })));
    }
  }
}

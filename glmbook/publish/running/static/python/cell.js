// A cell that the reader has begun to use: its editor, its buttons and its output.
import { makeEditor } from "./editor.js";
import { Stopped } from "./interpreter.js";
import { Output } from "./output.js";

// Captions have taken the cell's figures and tables out of it.
function booksOutputs(cell) {
  const found = [...cell.querySelectorAll(":scope > .cell_output")];
  for (let next = cell.nextElementSibling; next?.matches(".glm-captioned"); next = next.nextElementSibling) {
    found.push(...next.querySelectorAll(":scope > :is(img, .output, .glm-picture)"));
  }
  return found;
}

export class LiveCell {
  #isBusy = false;

  // `code.source` is the book's. `extra` are further buttons, as { word: action }.
  constructor(page, code, bar, extra = {}) {
    const { make, say } = page;
    Object.assign(this, { page, code, element: bar.closest(".cell"), output: new Output(page) });
    this.original = booksOutputs(this.element);
    if (!this.element.querySelector(".cell_input")) {
      bar.before(make("div", { className: "cell_input" }, make("div", { className: "highlight" }, make("pre"))));
    }
    this.editor = makeEditor(this.element.querySelector(".cell_input pre"), {
      source: page.storage.recall(code.id) ?? code.source,
      label: say("editor"),
      description: say("keys"),
      onInput: () => this.keep(),
      onRun: () => this.run(),
    });
    const actions = { run: () => this.run(), stop: () => page.interpreter.stop(), reset: () => this.#reset(), download: page.download, ...extra };
    this.buttons = Object.fromEntries(Object.entries(actions).map(([name, onclick]) => [name, make("button", { type: "button", name, onclick }, say(name))]));
    this.status = bar.querySelector("[role=status]");
    this.progress = make("progress", { hidden: true, ariaLabel: "Python" });
    const hadFocus = bar.contains(document.activeElement);
    bar.querySelectorAll("button").forEach((button) => button.remove());
    bar.prepend(...Object.values(this.buttons), this.progress);
    // A table's caption stands above it, also above the new one.
    const next = this.element.nextElementSibling;
    if (this.original.includes(next?.lastElementChild)) this.element.append(next);
    this.element.append(this.output.element);
    this.#showButtons();
    if (hadFocus) this.buttons.run.focus();
  }

  get source() {
    return this.editor.area.value;
  }

  get isEdited() {
    return this.source !== this.code.source;
  }

  reveal() {
    for (let fold = this.editor.area; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  }

  edit() {
    this.reveal();
    this.editor.area.focus();
    this.status.textContent = this.page.say("keys");
  }

  keep() {
    const { storage, say } = this.page;
    if (!this.isEdited && !this.code.own) storage.forget(this.code.id);
    else if (!storage.keep(this.code.id, this.source)) this.status.textContent = say("unkept");
    this.#showButtons();
  }

  takeFromOtherTab(source) {
    this.editor.set(source ?? this.code.source);
    this.#showButtons();
  }

  #showButtons() {
    const { run, stop, reset } = this.buttons;
    if (!this.#isBusy && document.activeElement === stop) run.focus();
    run.ariaDisabled = this.#isBusy;
    stop.hidden = !this.#isBusy;
    reset.hidden = this.code.own || !this.isEdited;
  }

  #showBooksOutputs(areShown) {
    this.original.forEach((element) => element.classList.toggle("glm-replaced", !areShown));
  }

  #reset() {
    if (!confirm(this.page.say("confirmReset"))) return;
    if (this.#isBusy) this.page.interpreter.stop();
    this.editor.set(this.code.source);
    this.keep();
    this.output.clear();
    this.#showBooksOutputs(true);
    this.edit();
  }

  #tell(word, { loaded, total } = {}) {
    const megabytes = (bytes) => Math.ceil(bytes / 1e6);
    const text = this.page.say(word, { loaded: megabytes(loaded), total: megabytes(total) });
    if (this.status.textContent !== text) this.status.textContent = text;
    this.progress.hidden = !["downloading", "starting", "fetching"].includes(word);
    if (loaded === undefined) this.progress.removeAttribute("value");
    else this.progress.value = loaded / total;
    this.element.dataset.state = word;
  }

  async run() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#showButtons();
    this.#tell("waiting");
    let [isFresh, ending] = [true, "done"];
    // The earlier output stays until there is a new one, so that the page does not jump.
    const makeRoom = () => {
      if (isFresh) this.output.clear();
      isFresh = false;
      this.#showBooksOutputs(false);
    };
    const listen = ({ output, total, loaded, fetching, running }) => {
      if (loaded < total) this.#tell("downloading", { loaded, total });
      else if (total) this.#tell("starting");
      else if (fetching) this.#tell("fetching", { total: fetching });
      else if (running) this.#tell("running");
      if (!output) return;
      makeRoom();
      this.output.add(output, this.code.id);
      if (output.error) ending = "failed";
    };
    try {
      const files = await this.page.interpreter.run(() => this.page.cellsUpTo(this.code.id), listen);
      makeRoom();
      this.output.offer(files);
    } catch (error) {
      ending = error instanceof Stopped ? "stopped" : "broken";
      if (ending === "broken") listen({ output: { printed: error.message } });
    }
    this.#isBusy = false;
    this.#showButtons();
    this.#tell(ending);
    Formulas.setWithin(this.output.element);
  }
}

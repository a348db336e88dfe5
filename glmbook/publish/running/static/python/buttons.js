// All that a page loads before the reader asks for Python: the buttons. The first click fetches page.js.
(() => {
  const { dataset, src } = document.currentScript;
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const inputs = [...document.querySelectorAll('.cell[class*="tag_python-"] .cell_input')];
  const exercises = [...document.querySelectorAll(".exercise")];
  const workbench = document.querySelector(".glm-workbench");

  if (location.protocol === "file:") {
    (workbench ?? inputs[0]?.closest(".cell") ?? exercises[0]).before(make("p", { className: "glm-run" }, dataset.disk));
    return;
  }

  const bars = new Map();
  let loading;
  const load = () => (loading ??= import(new URL("page.js", src)).then(({ open }) => open(dataset, bars, make)));

  function bar(id, ...names) {
    const buttons = names.map((name) => make("button", { type: "button", name }, dataset[name]));
    const status = make("span", { role: "status" });
    const press = (name) => load().then((page) => page.press(id, name), () => (status.textContent = dataset.offline));
    buttons.forEach((button) => (button.onclick = () => press(button.name)));
    return bars.set(id, make("div", { className: "glm-run" }, ...buttons, status)).get(id);
  }

  for (const input of inputs) input.after(bar(/tag_python-(\S+)/.exec(input.closest(".cell").className)[1], "run", "edit"));
  for (const exercise of exercises) {
    exercise.querySelector(".exercise-fold").before(make("div", { className: "cell glm-work" }, bar(exercise.dataset.label, "work")));
  }

  function hasKeptCode() {
    try {
      return Object.keys(localStorage).some((key) => key.startsWith(`glmbook-code:${dataset.page}:`));
    } catch {
      return false;
    }
  }

  if (workbench || hasKeptCode()) load().catch(() => workbench?.append(dataset.offline));
})();

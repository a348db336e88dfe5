// Whatever is too wide for the screen scrolls, and must then be within reach of the keyboard.
const Scrollers = (() => {
  const main = document.querySelector("main");
  const BOXES = "pre, table, div.math > mjx-container, .glm-wide, .glm-panels .glm-slider";

  // Each step measures everything before it changes anything, so that the page is laid out only once.
  function markWithin(parts) {
    const all = (selector) => parts
      .flatMap((part) => [part, ...part.querySelectorAll(selector)])
      .filter((element) => element.matches(selector) && element.checkVisibility());
    const formulas = all("span.math:not(table *)");
    const wide = formulas.map((formula) => formula.firstElementChild?.offsetWidth > main.clientWidth - 48);
    formulas.forEach((formula, index) => formula.classList.toggle("glm-wide", wide[index]));
    const boxes = all(BOXES);
    const scrolls = boxes.map((box) => box.scrollWidth > box.clientWidth);
    boxes.forEach((box, index) => (scrolls[index] ? (box.tabIndex = 0) : box.removeAttribute("tabindex")));
  }

  addEventListener("resize", () => markWithin([main]));
  main.addEventListener("toggle", (event) => markWithin([event.target]), true);

  return { markWithin };
})();

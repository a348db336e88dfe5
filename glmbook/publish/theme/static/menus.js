// The contents and the page's sections: beside the text on a wide screen, and drawers on a narrow one.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const buttons = all(".glm-bar [aria-controls]");
  const menuOf = (button) => document.getElementById(button.getAttribute("aria-controls"));
  const opener = () => buttons.find((button) => button.getAttribute("aria-expanded") === "true");

  function showCurrent(menu) {
    const current = menu.querySelector("[aria-current]") ?? menu.querySelector("a");
    menu.scrollTop = current.offsetTop - menu.clientHeight / 2;
    return current;
  }

  // While a drawer is open, nothing but it and its button can take the focus.
  function open(chosen) {
    const menu = chosen && menuOf(chosen);
    for (const button of buttons) {
      button.setAttribute("aria-expanded", button === chosen);
      menuOf(button).classList.toggle("glm-open", button === chosen);
    }
    for (const part of all(".glm-skip, .glm-bar > *, .glm-columns > *")) {
      part.inert = Boolean(chosen) && part !== chosen && part !== menu;
    }
    if (menu) showCurrent(menu).focus({ preventScroll: true });
  }

  function drawers() {
    addEventListener("click", ({ target }) => {
      const [pressed, current] = [buttons.find((button) => button.contains(target)), opener()];
      if (pressed) open(pressed === current ? null : pressed);
      else if (current && (target.closest("a") || !menuOf(current).contains(target))) open(null);
    });
    addEventListener("keydown", ({ key }) => {
      const current = opener();
      if (key !== "Escape" || !current) return;
      open(null);
      current.focus({ preventScroll: true });
    });
    addEventListener("resize", () => opener()?.checkVisibility() === false && open(null));
  }

  function followReader() {
    const [sections, links] = [all("main > section > section"), all(".glm-sections a")];
    addEventListener("scroll", () => {
      const current = sections.findLastIndex((one) => one.getBoundingClientRect().top < innerHeight / 3);
      links.forEach((link, index) => (link.ariaCurrent = index === current ? "location" : null));
    });
  }

  function permalinks() {
    for (const heading of all("main section > :is(h2, h3, h4)")) {
      const link = Object.assign(document.createElement("a"), { className: "glm-permalink", href: `#${heading.parentElement.id}` });
      link.ariaLabel = link.title = document.body.dataset.permalink;
      heading.append(link);
    }
  }

  drawers();
  followReader();
  permalinks();
  all(".glm-contents").forEach(showCurrent);
})();

// The reader's choices of dark mode and language. landing.js reads the latter.
(() => {
  const root = document.documentElement;

  // A browser may block storage; choices then last for one page.
  function stored(name, value) {
    try {
      if (value) localStorage.setItem(`glmbook-${name}`, value);
      return localStorage.getItem(`glmbook-${name}`);
    } catch {
      return null;
    }
  }

  // Set before the first paint, so that a dark page never flashes white.
  root.dataset.theme = stored("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  addEventListener("DOMContentLoaded", () => {
    const button = document.querySelector(".glm-mode-button");
    const show = () => button.setAttribute("aria-pressed", root.dataset.theme === "dark");
    button.addEventListener("click", () => {
      root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
      stored("theme", root.dataset.theme);
      show();
    });
    show();
    for (const link of document.querySelectorAll(".glm-language")) {
      link.addEventListener("click", () => stored("language", link.hreflang));
    }
  });
})();

// Shows what a reference points to, beside it. previews.py marks the links and writes a script for each page.
const Previews = (() => {
  const HOVER_MILLISECONDS = 250;
  const GAP = 8;
  const card = document.querySelector(".glm-preview");
  const [content, onward] = card.children;
  const folder = new URL("../_previews/", document.currentScript.src);
  const [requests, pages] = [new Map(), new Map()];
  let wanted, pause, isTouch;

  // A page that is opened from disk may load scripts, but may fetch nothing.
  async function previewOf(link) {
    const page = link.pathname.match(/([^/]+?)(\.html)?$/)[1];
    if (!requests.has(page)) {
      const script = Object.assign(document.createElement("script"), { src: new URL(`${page}.js`, folder) });
      requests.set(page, new Promise((done) => (script.onload = script.onerror = done)));
      document.head.append(script);
    }
    await requests.get(page);
    return pages.get(page)?.[link.hash.slice(1)];
  }

  function putBeside(link) {
    const { left, top, bottom } = link.getBoundingClientRect();
    const above = top - document.querySelector(".glm-bar").offsetHeight - 2 * GAP;
    const below = innerHeight - bottom - 2 * GAP;
    card.style.maxHeight = `${Math.max(above, below)}px`;
    const rightmost = document.documentElement.clientWidth - card.offsetWidth - GAP;
    card.style.left = `${scrollX + Math.max(GAP, Math.min(left - card.offsetWidth / 2, rightmost))}px`;
    card.style.top = `${scrollY + (card.offsetHeight <= below ? bottom + GAP : top - GAP - card.offsetHeight)}px`;
  }

  // Says whether the link has a preview.
  async function show(link) {
    clearTimeout(pause);
    wanted = link;
    const html = await previewOf(link);
    if (!html || wanted !== link) return Boolean(html);
    content.innerHTML = html;
    onward.href = link.href;
    await Promise.all([Formulas.setWithin(content), ...[...content.querySelectorAll("img")].map((image) => image.decode().catch(() => {}))]);
    if (wanted !== link) return true;
    card.hidden = false;
    putBeside(link);
    return true;
  }

  function hide() {
    clearTimeout(pause);
    wanted = null;
    card.hidden = true;
  }

  function soon(action) {
    clearTimeout(pause);
    pause = setTimeout(action, HOVER_MILLISECONDS);
  }

  for (const link of document.querySelectorAll("main a.glm-previewed")) {
    link.addEventListener("pointerenter", (event) => event.pointerType === "mouse" && soon(() => show(link)));
    link.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && soon(hide));
    link.addEventListener("focus", () => link.matches(":focus-visible") && show(link));
    link.addEventListener("blur", () => link.matches(":hover") || card.matches(":hover") || isTouch || hide());
    // A finger cannot hover, so its first tap shows the preview and its second follows the link.
    link.addEventListener("click", async (event) => {
      if (!isTouch || wanted === link) return hide();
      event.preventDefault();
      if (!(await show(link))) location.assign(link.href);
    });
  }
  card.addEventListener("pointerenter", () => clearTimeout(pause));
  card.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && soon(hide));
  card.addEventListener("click", (event) => event.target.closest("a") && hide());
  addEventListener("pointerdown", ({ pointerType, target }) => {
    isTouch = pointerType !== "mouse";
    if (!card.contains(target) && !wanted?.contains(target)) hide();
  });
  addEventListener("keydown", ({ key }) => {
    isTouch = false;
    if (key === "Escape") hide();
  });

  return { add: (page, previews) => pages.set(page, previews) };
})();

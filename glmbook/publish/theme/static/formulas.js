// Sets the formulas in view at once. The rest follow a few at a time, for screen readers, printing and finding.
const Formulas = (() => {
  const SLICE_MILLISECONDS = 8;
  // Time for the first screen to be drawn before the rest is begun.
  const REST_MILLISECONDS = 100;
  const DELIMITED = /^\s*\\([([])([^]*)\\[)\]]\s*$/;
  // layout.css has the browser skip each of these while it is out of view, until it is marked as finished.
  const BLOCKS = "main section > :not(section)";
  const blocks = [...document.querySelectorAll(BLOCKS)];
  const afterItsFormulas = (block) => [...block.querySelectorAll(".math"), block];
  const waiting = new Set([...document.querySelectorAll("nav .math"), ...blocks.flatMap(afterItsFormulas), ...document.querySelectorAll(".math")]);
  const breathe = () => new Promise((resume) => setTimeout(resume));
  // MathJax is the last of the deferred scripts, so that the others need not wait for it.
  const started = new Promise((ready) => addEventListener("DOMContentLoaded", () => ready(MathJax.startup.promise))).then(breathe);

  function setOne(element) {
    waiting.delete(element);
    if (element.matches(BLOCKS)) element.classList.add("glm-finished");
    const source = element.matches(".math") && element.lastChild;
    const [, bracket, tex] = (source instanceof Text && DELIMITED.exec(source.data)) || [];
    if (tex) source.replaceWith(MathJax.tex2chtml(tex, { display: bracket === "[" }));
  }

  function set(elements, milliseconds = Infinity) {
    Place.through(() => {
      const [done, deadline] = [[], performance.now() + milliseconds];
      for (const element of elements) {
        setOne(element);
        done.push(element);
        if (performance.now() > deadline) break;
      }
      // This adds the styles of the new glyphs.
      MathJax.startup.document.clear();
      MathJax.startup.document.updateDocument();
      Scrollers.markWithin(done.filter((element) => element.matches(BLOCKS)));
    });
  }

  function inView() {
    const isOnScreen = ({ top, bottom }) => bottom > 0 && top < innerHeight;
    return blocks
      .filter((block) => isOnScreen(block.getBoundingClientRect()))
      .flatMap(afterItsFormulas)
      .filter((element) => waiting.has(element) && !element.closest("details:not([open]) > :not(summary)"));
  }

  // Blocks change their height as they are finished, and so draw others into view.
  async function setInView() {
    await started;
    for (let seen; (seen = inView()).length; ) set(seen);
  }

  async function setAll() {
    await setInView();
    const untilDone = new AbortController();
    addEventListener("beforeprint", () => set(waiting), { signal: untilDone.signal });
    addEventListener("scroll", setInView, { signal: untilDone.signal });
    addEventListener("toggle", setInView, { capture: true, signal: untilDone.signal });
    await document.fonts.ready;
    await new Promise((rested) => setTimeout(rested, REST_MILLISECONDS));
    while (waiting.size) {
      await breathe();
      set(waiting, SLICE_MILLISECONDS);
    }
    untilDone.abort();
    await document.fonts.ready;
    Scrollers.markWithin([document.querySelector("main")]);
    document.documentElement.dataset.ready = "true";
  }

  setAll();

  return {
    setInView,

    // For formulas that a script has put into the page.
    async setWithin(element) {
      await started;
      set(element.querySelectorAll(".math"));
      Scrollers.markWithin([element]);
    },
  };
})();

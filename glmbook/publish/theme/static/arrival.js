// Takes the reader to the right place, after a link, a change of language, a reload or a step back.
(() => {
  const PLACE = "#place=";
  const TERMS = ".glm-glossary > p";
  const loaded = new Promise((done) => addEventListener("load", done));
  let holding = new AbortController();

  // Formulas, figures and fonts change the page's height as they come. The reader's first move ends the hold.
  async function hold(put) {
    holding.abort();
    const own = (holding = new AbortController());
    const resizes = new ResizeObserver(put);
    resizes.observe(document.querySelector("main"));
    own.signal.addEventListener("abort", () => resizes.disconnect());
    for (const move of ["wheel", "touchstart", "pointerdown", "keydown"]) {
      addEventListener(move, () => own.abort(), { passive: true, signal: own.signal });
    }
    put();
    await loaded;
    await Formulas.setInView();
    await document.fonts.ready;
    if (!own.signal.aborted) put();
    own.abort();
  }

  function unfold(element) {
    for (let fold = element; (fold = fold.parentElement.closest("details")); ) {
      if (!fold.querySelector("summary").contains(element)) fold.open = true;
    }
  }

  function arrive() {
    const isSwitch = location.hash.startsWith(PLACE);
    const place = Place.read(history.state?.place ?? (isSwitch ? location.hash.slice(PLACE.length) : ""));
    const target = document.getElementById(location.hash.slice(1));
    if (place) {
      if (isSwitch) history.replaceState({ place: Place.write(place) }, "", `#${place.block.closest("section").id}`);
      unfold(place.block);
      hold(() => Place.go(place));
    } else if (target) {
      unfold(target);
      hold(() => target.scrollIntoView());
    }
  }

  // The browser would return to a count of pixels, which is wrong until all the formulas above are set.
  function rememberPlace() {
    const place = Place.current();
    if (!place) return;
    history.scrollRestoration = "manual";
    history.replaceState({ place: Place.write(place) }, "");
  }

  // The glossaries have different orders, so there the term itself is carried over.
  function otherEditionsHash() {
    const sought = document.querySelector(`${TERMS}:target`);
    const { top, bottom } = sought?.getBoundingClientRect() ?? {};
    if (bottom > 0 && top < innerHeight) return sought.id;
    if (scrollY === 0) return "";
    const [term, place] = [Place.current(TERMS), Place.current()];
    return term?.block.id ?? (place ? PLACE + Place.write(place) : "");
  }

  for (const link of document.querySelectorAll(".glm-language")) {
    link.addEventListener("click", () => Object.assign(link, { search: location.search, hash: otherEditionsHash() }));
  }
  let pause;
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(rememberPlace, 400);
  });
  addEventListener("click", (event) => event.target.closest("a[href]") && rememberPlace());
  addEventListener("popstate", arrive);
  arrive();
})();

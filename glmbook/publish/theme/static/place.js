// Where the reader is: a block of the text, and how far below the top of the window it stands.
const Place = (() => {
  const BLOCKS = ":is(h1, h2, h3, h4, p, div.math, figure, table, pre, dt, summary):not([role=status] *)";
  const BELOW_THE_BAR = 80;
  // A window scrolls by whole pixels. What one change leaves over is made up for in the next.
  let rounding = 0;
  const sections = () => [...document.querySelectorAll("main section")];
  const blocksOf = (section) => [...section.querySelectorAll(BLOCKS)];
  const isAhead = (element) => element.checkVisibility() && element.getBoundingClientRect().bottom > BELOW_THE_BAR;

  // From the outside in, since to measure what is inside a part that is out of view is to lay it out.
  function firstAhead(parent, selector) {
    for (const child of parent.children) {
      const found = isAhead(child) && (child.matches(selector) ? child : firstAhead(child, selector));
      if (found) return found;
    }
  }

  function current(selector = BLOCKS) {
    const block = firstAhead(document.querySelector("main"), `section ${selector}`);
    return block && { block, top: block.getBoundingClientRect().top };
  }

  function go({ block, top }) {
    const distance = block.getBoundingClientRect().top - top;
    if (Math.abs(distance) >= 1) scrollBy(0, distance);
  }

  return {
    current,
    go,

    // Ids follow the headings' words, but the editions have the same blocks, so a place is written as counts.
    write({ block, top }) {
      const section = block.closest("section");
      return [sections().indexOf(section), blocksOf(section).indexOf(block), Math.round(top)].join();
    },

    read(text) {
      const [section, block, top] = text.split(",").map(Number);
      const blocks = sections()[section] ? blocksOf(sections()[section]) : [];
      return blocks.length && Number.isFinite(top) ? { block: blocks[block] ?? blocks.at(-1), top } : undefined;
    },

    // Makes a change without moving what is being read, which not every browser sees to by itself.
    through(change) {
      const place = scrollY > 0 && current();
      change();
      if (!place) return;
      const top = place.top - rounding;
      go({ ...place, top });
      rounding = (place.block.getBoundingClientRect().top - top) % 1;
    },
  };
})();

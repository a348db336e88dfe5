// Marks the words that a search found, in the part of the page that its link leads to.
(() => {
  const words = new URLSearchParams(location.search).get("mark")?.split(" ");
  const part = document.getElementById(location.hash.slice(1));
  if (!words || !part) return;
  const marks = new Highlight();
  const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("script, style, .math")) continue;
    for (const { 0: word, index } of text.data.matchAll(/\d+(?:\.\d+)+|[\p{L}\p{N}]+/gu)) {
      const range = { startContainer: text, startOffset: index, endContainer: text, endOffset: index + word.length };
      if (words.includes(word.toLowerCase())) marks.add(new StaticRange(range));
    }
  }
  CSS.highlights.set("found", marks);
})();

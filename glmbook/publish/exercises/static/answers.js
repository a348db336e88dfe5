// The reader's answers in the browser's storage. docs/exercises.md describes the keys.
const Answers = (() => {
  const PREFIX = "glmbook:";
  // Storage may be switched off or full. What it refuses then lasts for one page.
  const unstored = new Map();
  const listeners = [];

  function recall(name) {
    try {
      return unstored.get(name) ?? localStorage.getItem(PREFIX + name);
    } catch {
      return null;
    }
  }

  function remember(name, value) {
    try {
      localStorage.setItem(PREFIX + name, value);
      unstored.delete(name);
    } catch {
      unstored.set(name, value);
    }
  }

  function storedNames() {
    try {
      return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
    } catch {
      return [];
    }
  }

  const all = () => Object.fromEntries([...storedNames(), ...unstored.keys()].sort().map((name) => [name, recall(name)]));

  function forget(isChosen) {
    storedNames().filter(isChosen).forEach((name) => localStorage.removeItem(PREFIX + name));
    [...unstored.keys()].filter(isChosen).forEach((name) => unstored.delete(name));
  }

  // Each mark's name and whether it holds. An exercise without questions has one mark, which the reader sets.
  function marksOf({ label, keys }) {
    const holds = (name, key) => Marking.verdict(recall(name) ?? "", key) === "right";
    const marks = Object.entries(keys).map(([name, key]) => [`${label}:${name}`, holds(`${label}:${name}`, key)]);
    return new Map(marks.length ? marks : [[label, recall(label) === "true"]]);
  }

  const markOf = (name) => name.split("@")[0];
  const labelOf = (name) => name.split(/[:@]/)[0];
  const announce = (label) => listeners.forEach((listener) => listener(label));
  // Another tab, or the pages visited since this one was left, may have changed the answers.
  addEventListener("storage", ({ key }) => {
    if (key === null) announce();
    else if (key.startsWith(PREFIX)) announce(labelOf(key.slice(PREFIX.length)));
  });
  addEventListener("pageshow", ({ persisted }) => persisted && announce());

  return {
    recall,
    all,
    markOf,
    marksOf,
    isSolved: (exercise) => [...marksOf(exercise).values()].every(Boolean),

    // For all changes but those of `keep`. The listener gets the exercise's label, if only one has changed.
    onChange: (listener) => listeners.push(listener),

    keep(name, value, wording) {
      remember(name, value);
      remember(`${name}@wording`, wording);
    },

    // Without `labels`, the answers to exercises that have left the book go too.
    clear(labels) {
      forget((name) => labels?.includes(labelOf(name)) ?? true);
      announce();
    },

    // Takes in all of `others`, in place of the marks of the same names, or none. Says whether it could.
    takeIn(others) {
      const incoming = new Set(Object.keys(others).map(markOf));
      const isReplaced = (name) => incoming.has(markOf(name));
      const replaceWith = (pairs) => {
        forget(isReplaced);
        pairs.forEach(([name, value]) => remember(name, value));
      };
      const before = Object.entries(all()).filter(([name]) => isReplaced(name));
      replaceWith(Object.entries(others));
      const isStored = ![...unstored.keys()].some(isReplaced);
      if (!isStored) replaceWith(before);
      announce();
      return isStored;
    },
  };
})();

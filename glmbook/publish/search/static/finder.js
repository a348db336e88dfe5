// Finds and ranks the entries of searchindex.js, which also brings the edition's stemmer.
const Finder = (() => {
  const WORD = /\d+(?:\.\d+)+|[\p{L}\p{N}]+/gu;
  const FORMULA = /\\\([^]*?\\\)/g;
  const NUMBERED = /^(\p{L}*)[\s.§]*\(?(\d+(?:\.\d+)*)\)?$/u;
  const ENDING_IN_EITHER_LANGUAGE = /(e[nrt]|er?ne|s)$/i;
  const { entries } = SearchIndex;
  const [stemmer, stopWords, stems] = [new Stemmer(), new Set(SearchIndex.stopWords), new Map()];

  // Accents go, but the ring stays, since å is a letter of its own.
  const fold = (text) => text.toLowerCase().normalize("NFD").replace(/(?!\u030a)\p{M}/gu, "").normalize();
  const words = (text) => (fold(text).replace(/['’]s\b/g, "").match(WORD) ?? []).filter((word) => !stopWords.has(word));

  // Twice, since the Danish stemmer turns "deviansen" into "devians", and that into "devian".
  function stem(word) {
    if (!stems.has(word)) stems.set(word, stemmer.stemWord(stemmer.stemWord(word)));
    return stems.get(word);
  }

  // A name is the same with other spaces and hyphens, or with other endings.
  const keysOf = (name) => [stem(words(name).join("")), words(name).map(stem).join(" ")];

  const fields = {
    title: (entry) => [entry.title],
    terms: (entry) => entry.terms.flatMap((term) => term.names),
    passages: (entry) => entry.passages,
    code: (entry) => entry.code,
  };
  const index = new MiniSearch({
    fields: Object.keys(fields),
    extractField: (id, field) => (field === "id" ? id : fields[field](entries[id]).join(" ").replace(FORMULA, " ")),
    tokenize: words,
    processTerm: stem,
    searchOptions: {
      boost: { title: 3, terms: 2, code: 0.5 },
      boostDocument: (id) => entries[id].weight,
      combineWith: "AND",
      prefix: (term) => term.length > 3,
    },
  });
  index.addAll([...entries.keys()].filter((id) => entries[id].weight));

  function byNumber(query) {
    const [, word, number] = NUMBERED.exec(fold(query)) ?? [];
    const numbered = entries.filter(({ label }) => number && label.endsWith(` ${number}`));
    const ofThatKind = numbered.filter(({ label }) => fold(label).startsWith(word));
    return (ofThatKind.length || !number?.includes(".") ? ofThatKind : numbered).map((entry) => ({ entry, passage: 0 }));
  }

  function byName(query) {
    const keys = [query, query.replace(ENDING_IN_EITHER_LANGUAGE, "")].flatMap(keysOf);
    const isCalledSo = (term) => term.names.flatMap(keysOf).some((key) => key && keys.includes(key));
    return entries.flatMap((entry) => entry.terms.filter(isCalledSo).map((term) => ({ entry, ...term })));
  }

  // A slip of the keyboard is allowed for only if the words are nowhere as they were typed.
  function byWords(queries) {
    const search = (options) => index.search({ combineWith: "OR", queries: queries.map((query) => ({ combineWith: "AND", queries: [query], ...options })) });
    const exact = search({});
    const results = exact.length ? exact : search({ fuzzy: (term) => (term.length > 4 ? 0.2 : false) });
    return results.map(({ id, terms }) => ({ entry: entries[id], stems: terms }));
  }

  // First what has the number or explains the term, and then whatever has all the words or the term's own name.
  function find(query) {
    const named = byName(query);
    const worded = byWords([...new Set([query, ...named.map(({ names }) => names[0])])]);
    const heaviestFirst = (hits) => hits.toSorted((a, b) => b.entry.weight - a.entry.weight);
    const hits = new Map();
    for (const hit of [...heaviestFirst(byNumber(query.trim())), ...heaviestFirst(named), ...worded]) {
      hits.set(hit.entry, { stems: [], ...hits.get(hit.entry), ...hit });
    }
    return [...hits.values()].map(({ entry, passage, stems }) => ({
      entry,
      passage,
      matchOf: (word) => words(word).map(stem).find((one) => stems.includes(one)),
    }));
  }

  return { find };
})();

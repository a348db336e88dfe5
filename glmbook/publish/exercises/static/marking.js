// Marks an entry. glmbook.notebook.exercises does the same in Python,
// and tests/publish/exercises/entries.csv holds the two to the same verdicts.
const Marking = (() => {
  function verdictOn(value, tiers) {
    for (const tier of tiers) {
      const distance = ([, centre]) => Math.abs(value - centre);
      const hits = tier.filter((band) => distance(band) <= band[2]);
      if (hits.length) return hits.sort((a, b) => distance(a) - distance(b))[0][0];
    }
    return "wrong";
  }

  function verdict(entry, { tiers, right, lang }) {
    if (!entry.trim()) return "empty";
    if (right) return entry === right ? "right" : "wrong";
    try {
      const [value, asThousands] = Entries.readings(entry, lang);
      return asThousands !== null && verdictOn(asThousands, tiers) === "right" ? "ambiguous" : verdictOn(value, tiers);
    } catch (error) {
      if (error instanceof Entries.Refusal) return error.message;
      throw error;
    }
  }

  return { verdict };
})();

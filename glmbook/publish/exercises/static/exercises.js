// Marks answers on the page. glmbook.notebook.exercises does the same in Python,
// and tests/publish/exercises/entries.csv holds the two to the same verdicts.
(() => {
  "use strict";

  const DECIMAL = "[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]+)?";
  const ENTRY = new RegExp(`^(${DECIMAL})(?:/(${DECIMAL}))?(%?)$`);
  const POWER_OF_TEN = /[*x×·]10(?:\^|\*\*)(?:\(([+-]?[0-9]+)\)|([+-]?[0-9]+))/g;
  const SPACE_BEFORE_THREE_DIGITS = /([0-9])\s(?=[0-9]{3}(?![0-9]))/g;
  const SPACE_INSIDE_A_NUMBER = /[0-9.,]\s+[0-9.,]/;
  const ONE_SEPARATOR = /^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$/;
  const SEVERAL_SEPARATORS = /^[+-]?[0-9]{1,3}(?:[.,][0-9]{3})+[.,][0-9]+$/;
  const LONGEST_ENTRY = 100;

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
    let text = entry.toLowerCase().replace(/[−–]/g, "-").replace(SPACE_BEFORE_THREE_DIGITS, "$1");
    if (entry.length > LONGEST_ENTRY || SPACE_INSIDE_A_NUMBER.test(text)) return "unreadable";
    text = text.replace(/\s/g, "").replace(POWER_OF_TEN, "e$1$2");
    const mayBeThousands = ONE_SEPARATOR.test(text);
    if (SEVERAL_SEPARATORS.test(text) || (mayBeThousands && text.includes(",") && lang === "en")) {
      return "ambiguous";
    }
    const parts = ENTRY.exec(text.replaceAll(",", "."));
    const value = parts ? Number(parts[1]) / (Number(parts[2] ?? 1) * (parts[3] ? 100 : 1)) : NaN;
    if (!Number.isFinite(value)) return "unreadable";
    if (mayBeThousands && verdictOn(1000 * value, tiers) === "right") return "ambiguous";
    return verdictOn(value, tiers);
  }

  // Storage may be switched off or full. The answer boxes then work all the same, without memory.
  function recall(name) {
    try {
      return localStorage.getItem(`glmbook:${name}`);
    } catch {
      return null;
    }
  }

  function remember(name, value) {
    try {
      localStorage.setItem(`glmbook:${name}`, value);
    } catch {}
  }

  // Keeps an exercise's marks with the wording that they were given for, and shows a notice while one is in doubt.
  function marksOf(notice) {
    const { wording, firstWording } = notice.dataset;
    const inDoubt = new Set();
    return {
      isForOtherWording: (name) => (recall(`${name}@wording`) ?? (firstWording || wording)) !== wording,
      doubt(name) {
        inDoubt.add(name);
        notice.hidden = false;
      },
      keep(name, value) {
        remember(name, value);
        remember(`${name}@wording`, wording);
        inDoubt.delete(name);
        notice.hidden = inDoubt.size === 0;
      },
    };
  }

  function respond(form, key) {
    const entry = form.elements.entry.value;
    const found = verdict(entry, key);
    const stock = found in key.replies ? found : "wrong";
    const lead = document.createElement("p");
    lead.textContent = key.replies[stock];
    const own = [...form.querySelectorAll("[data-reply]")].find(
      (reply) => reply.dataset.reply === (key.right ? entry : found),
    );
    form.querySelector("[role=status]").replaceChildren(lead, ...(own?.cloneNode(true).childNodes ?? []));
    form.dataset.verdict = stock;
  }

  function wireQuestion(form, label, marks, onSolved) {
    const key = JSON.parse(form.dataset.key);
    const name = `${label}:${form.dataset.name}`;
    const status = form.querySelector("[role=status]");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      respond(form, key);
      if (form.dataset.verdict !== "right") return;
      // With a decimal point, the entry reads the same in the other edition.
      marks.keep(name, form.elements.entry.value.replaceAll(",", "."));
      onSolved();
    });
    form.addEventListener("input", () => {
      status.replaceChildren();
      delete form.dataset.verdict;
    });
    const earlier = recall(name);
    if (!earlier) return;
    const stillRight = verdict(earlier, key) === "right";
    // A number that is still right speaks for itself, but a letter may now stand for another option.
    if (!stillRight || (key.right && marks.isForOtherWording(name))) marks.doubt(name);
    if (stillRight) {
      form.elements.entry.value = earlier;
      form.dataset.verdict = "right";
      onSolved();
    }
  }

  function wireExercise(exercise) {
    const label = exercise.dataset.label;
    const badge = exercise.querySelector(".exercise-solved");
    const marks = marksOf(exercise.querySelector(".exercise-changed"));
    const open = new Set(exercise.querySelectorAll("form"));
    for (const form of [...open]) {
      wireQuestion(form, label, marks, () => {
        open.delete(form);
        badge.hidden = open.size > 0;
      });
    }
    const done = exercise.querySelector(".exercise-done input");
    if (!done) return;
    done.checked = recall(label) === "true";
    badge.hidden = !done.checked;
    if (done.checked && marks.isForOtherWording(label)) marks.doubt(label);
    done.addEventListener("change", () => {
      marks.keep(label, done.checked);
      badge.hidden = !done.checked;
    });
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".exercise").forEach(wireExercise);
  });
})();

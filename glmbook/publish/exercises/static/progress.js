// Counts the solved exercises wherever a page shows progress, and clears them.
// `data-progress` and `data-clear` name a chapter, or are empty for the whole book.
(() => {
  const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
  const exercisesOf = (page) => (page ? (ExerciseList[page] ?? []) : Object.values(ExerciseList).flat());

  function show() {
    const solved = new Set(exercisesOf("").filter(Answers.isSolved).map(({ label }) => label));
    for (const part of all("[data-progress]")) {
      const exercises = exercisesOf(part.dataset.progress);
      const [value, max] = [exercises.filter(({ label }) => solved.has(label)).length, exercises.length];
      const words = part.dataset.count.replace("{solved}", value).replace("{total}", max);
      // The contents stay free of counts until there is something to count.
      part.querySelector(".progress-count").textContent = value || !part.closest("nav") ? words : "";
      all("progress", part).forEach((bar) => Object.assign(bar, { max: max || 1, value }));
    }
    for (const link of all("[data-exercise]")) link.lastElementChild.hidden = !solved.has(link.dataset.exercise);
  }

  // The cells of this page hear of it as they would from another tab.
  function clearCode(page) {
    const prefix = page ? `glmbook-code:${page.split("/").pop()}:` : "glmbook-code:";
    try {
      for (const key of Object.keys(localStorage).filter((key) => key.startsWith(prefix))) {
        localStorage.removeItem(key);
        dispatchEvent(new StorageEvent("storage", { key }));
      }
    } catch {
      // Storage is switched off, and so holds no code.
    }
  }

  for (const button of all("[data-clear]")) {
    const { clear: page, confirm: question } = button.dataset;
    button.addEventListener("click", () => {
      if (!confirm(question)) return;
      Answers.clear(page ? exercisesOf(page).map(({ label }) => label) : undefined);
      clearCode(page);
    });
  }
  Answers.onChange(show);
  for (const answered of ["submit", "change"]) addEventListener(answered, show);
  show();
})();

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

  for (const button of all("[data-clear]")) {
    const { clear: page, confirm: question } = button.dataset;
    button.addEventListener("click", () => {
      if (confirm(question)) Answers.clear(page ? exercisesOf(page).map(({ label }) => label) : undefined);
    });
  }
  Answers.onChange(show);
  for (const answered of ["submit", "change"]) addEventListener(answered, show);
  show();
})();

// Carries the reader's answers to another computer as a file. docs/exercises.md describes it.
(() => {
  const [FORMAT, VERSION] = ["glmbook-answers", 1];
  const LARGEST_FILE = 2_000_000;
  const panel = document.querySelector(".progress-file");
  const chooser = panel.querySelector("input");
  const status = document.querySelector(".progress-status");

  function save() {
    const text = JSON.stringify({ format: FORMAT, version: VERSION, answers: Answers.all() }, null, 1);
    const href = `data:application/json;charset=utf-8,${encodeURIComponent(text)}`;
    Object.assign(document.createElement("a"), { href, download: `${FORMAT}.json` }).click();
  }

  // The outcome is the name of one of the status line's messages.
  async function load(file) {
    const saved = file.size <= LARGEST_FILE && (await new Response(file).json().catch(() => null));
    if (saved?.format !== FORMAT) return "foreign";
    if (saved.version > VERSION) return "newer";
    const pairs = saved.answers?.constructor === Object && Object.entries(saved.answers);
    if (saved.version !== VERSION || !pairs || pairs.some(([, value]) => typeof value !== "string")) return "foreign";
    const holdsHere = new Map(Object.values(ExerciseList).flat().flatMap((exercise) => [...Answers.marksOf(exercise)]));
    const wanted = pairs.filter(([name]) => !holdsHere.get(Answers.markOf(name)));
    return Answers.takeIn(Object.fromEntries(wanted)) ? "loaded" : "unstored";
  }

  panel.querySelector("[name=save]").addEventListener("click", save);
  panel.querySelector("[name=load]").addEventListener("click", () => chooser.click());
  panel.addEventListener("click", () => (status.textContent = ""));
  chooser.addEventListener("change", async () => {
    const [file] = chooser.files;
    if (file) status.textContent = status.dataset[await load(file)];
    chooser.value = "";
  });
  document.querySelector(".progress-from-disk").hidden = location.protocol !== "file:";
})();

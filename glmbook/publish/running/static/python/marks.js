// `check` types its answers into the exercise's own boxes, so that one piece of code marks and remembers them.
const SIGNS = { right: "✓", empty: "○", unreadable: "?", ambiguous: "?" };

export function marks({ check: label, entries }, { make, say }) {
  const exercise = [...document.querySelectorAll(".exercise")].find(({ dataset }) => dataset.label === label);
  if (!exercise) return [make("p", {}, say("elsewhere", { label }))];
  const forms = [...exercise.querySelectorAll("form")];
  const known = forms.map(({ dataset }) => dataset.name);
  const unknown = Object.keys(entries).filter((name) => !known.includes(name));
  if (!forms.length) return [make("p", {}, say("unmarked"))];
  if (unknown.length) return [make("p", {}, say("unasked", { unknown: unknown.join(", "), known: known.join(", ") }))];

  function reply(form, entry) {
    const key = JSON.parse(form.dataset.key);
    if (entry === null) return ["empty", key.replies.empty];
    if (key.right) entry = entry.replace(/[ ()]/g, "").toLowerCase();
    if (key.right && ![...form.elements.entry].some(({ value }) => value === entry)) return ["unreadable", say("noSuchOption")];
    form.elements.entry.value = entry;
    form.requestSubmit();
    return [form.dataset.verdict, ...form.querySelector("[role=status]").cloneNode(true).childNodes];
  }

  return forms.map((form) => {
    const [verdict, ...said] = reply(form, entries[form.dataset.name] ?? null);
    const line = make("div", { className: "glm-mark" }, make("code", {}, `${SIGNS[verdict] ?? "✗"} ${form.dataset.name}`), make("div", {}, ...said));
    line.dataset.mark = verdict;
    return line;
  });
}

// Brings the exercises' forms to life: it replies to an answer, and puts back those of earlier visits.
(() => {
  // With a decimal point, an entry reads the same in the other edition.
  const portable = (entry) => entry.replaceAll(",", ".");

  function respond(form, key, found) {
    const stock = found in key.replies ? found : "wrong";
    const lead = document.createElement("p");
    lead.textContent = key.replies[stock];
    const own = [...form.querySelectorAll("[data-reply]")].find(
      (reply) => reply.dataset.reply === (key.right ? form.elements.entry.value : found),
    );
    const status = form.querySelector("[role=status]");
    status.replaceChildren(lead, ...(own?.cloneNode(true).childNodes ?? []));
    form.dataset.verdict = stock;
    if (status.querySelector(".math")) Formulas.setWithin(status);
  }

  function withdrawReply(form) {
    form.querySelector("[role=status]").replaceChildren();
    delete form.dataset.verdict;
  }

  function wire(element) {
    const { label } = element.dataset;
    const forms = [...element.querySelectorAll("form")];
    const keys = Object.fromEntries(forms.map(({ dataset }) => [dataset.name, JSON.parse(dataset.key)]));
    const questions = forms.map((form) => ({ form, key: keys[form.dataset.name], name: `${label}:${form.dataset.name}` }));
    const done = element.querySelector(".exercise-done input");
    const notice = element.querySelector(".exercise-changed");
    const { wording, firstWording } = notice.dataset;
    const holds = (name) => Answers.marksOf({ label, keys }).get(name);
    const isForOtherWording = (name) => (Answers.recall(`${name}@wording`) ?? (firstWording || wording)) !== wording;

    // A number that is still right speaks for itself, but a letter may now stand for another option.
    const isInDoubt = ({ key, name }) => Answers.recall(name) && (!holds(name) || (key.right && isForOtherWording(name)));

    function showStanding() {
      element.querySelector(".exercise-solved").hidden = !Answers.isSolved({ label, keys });
      notice.hidden = !(done ? done.checked && isForOtherWording(label) : questions.some(isInDoubt));
    }

    // A wrong entry is remembered only until there is a right one.
    function check({ form, key, name }) {
      const entry = form.elements.entry.value;
      const found = Marking.verdict(entry, key);
      respond(form, key, found);
      if (found === "right") Answers.keep(name, portable(entry), wording);
      if (found === "right" || !holds(name)) Answers.keep(`${name}@typed`, entry, wording);
      showStanding();
    }

    function putBack({ form, key, name }) {
      const [kept, typed] = [Answers.recall(name), Answers.recall(`${name}@typed`)];
      form.reset();
      withdrawReply(form);
      if (holds(name)) {
        form.elements.entry.value = typed && portable(typed) === kept ? typed : kept;
        respond(form, key, "right");
      } else if (typed && !isForOtherWording(`${name}@typed`)) {
        const found = Marking.verdict(typed, key);
        form.elements.entry.value = typed;
        // The other edition may have refused an entry that is right here. It counts once it is checked.
        if (found !== "right") respond(form, key, found);
      }
    }

    function putAllBack() {
      questions.forEach(putBack);
      if (done) done.checked = holds(label);
      showStanding();
    }

    for (const question of questions) {
      question.form.addEventListener("input", () => withdrawReply(question.form));
      question.form.addEventListener("submit", (event) => {
        event.preventDefault();
        check(question);
      });
    }
    done?.addEventListener("change", () => {
      Answers.keep(label, String(done.checked), wording);
      showStanding();
    });
    // An entry that is being typed must outlast what another tab does to other exercises.
    Answers.onChange((changed) => (changed ?? label) === label && putAllBack());
    putAllBack();
  }

  document.querySelectorAll(".exercise").forEach(wire);
})();

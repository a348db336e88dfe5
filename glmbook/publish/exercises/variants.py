"""Fresh numbers for an exercise."""

import random
from typing import Any

from glmbook.notebook.exercises.chapter import Exercise
from glmbook.notebook.exercises.questions import ExerciseError
from glmbook.notebook.exercises.running import Run, run

ATTEMPTS = 40


def draw(exercise: Exercise, seed: int, original: Run | None = None) -> Run:
    """The first sound draw for this seed. It depends on neither the language nor the other exercises.

    A draw is unsound when the solution raises (as it does for a value that is not finite, or a mistake
    too near the answer), warns where the chapter's numbers do not, or repeats the chapter's numbers.
    """
    original = original or run(exercise)
    generator = random.Random(f"{seed} {exercise.label}")

    def pick(name: str, candidates: list[Any]) -> Any:
        if not candidates:
            raise ExerciseError(f"{name} has no fresh candidates")
        # Of the generator's methods, Python only promises that random() stays the same.
        return candidates[int(generator.random() * len(candidates))]

    for _ in range(ATTEMPTS):
        try:
            variant = run(exercise, pick)
        except Exception as error:
            flaw = f"{type(error).__name__}: {error}"
            continue
        if not variant.drawn or not (flaw := _flaw(variant, original)):
            return variant
    raise ExerciseError(f"{exercise.label}: {ATTEMPTS} fresh draws in a row were unsound; the last: {flaw}")


def _flaw(variant: Run, original: Run) -> str:
    if new := variant.warnings - original.warnings:
        return f"it warns with {', '.join(sorted(new))}"
    if variant.values.keys() != original.values.keys():
        return "it records other names than the chapter does"
    if all(value == original.values[name] for name, value in variant.drawn.items()):
        return "it repeats the chapter's numbers"
    if any(
        a.value == 0 != original.answers[name].value and not a.whole for name, a in variant.answers.items()
    ):
        return "an answer collapses to 0"
    return ""

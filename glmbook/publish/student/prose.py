"""A chapter's MyST as Markdown that plain JupyterLab shows well."""

from textwrap import indent

from glmbook.notebook.exercises import wording
from glmbook.notebook.exercises.chapter import Exercise
from glmbook.notebook.exercises.counting import Counting
from glmbook.notebook.exercises.myst import Span, blocks, outline, rewritten
from glmbook.notebook.exercises.plain import plain
from glmbook.notebook.exercises.questions import ChoiceQuestion, Question
from glmbook.notebook.exercises.targets import Targets, kind_of, next_number
from glmbook.notebook.rendering import render
from glmbook.notebook.translation import translate
from glmbook.publish.blocks import block_word


class Prose:
    """Converts the cells of one page, which must come in reading order."""

    def __init__(self, targets: Targets, chapter: int | None = None) -> None:
        self.targets, self.lang = targets, targets.lang
        self.counting = Counting(chapter)

    def markdown(self, text: str) -> str:
        """The text without directives, roles or labels."""
        parts = (self._block(b) if isinstance(b, Span) else self._running(b) for b in blocks(text))
        return "\n\n".join(filter(None, parts))

    def _running(self, text: str) -> str:
        def numbered(span: Span) -> str | None:
            number = span.kind == "heading" and next_number(span, self.counting)
            return text[span.start : span.end].replace("# ", f"# {number} ", 1) if number else None

        return plain(rewritten(text, numbered), self.targets)

    def _block(self, block: Span) -> str:
        number, title = next_number(block, self.counting), plain(block.target, self.targets)
        starts = [span.start for span in outline(block.text, "paragraph") if span.depth == 0]
        if block.name == "quickcheck" and len(starts) > 1:
            question, answer = map(self.markdown, (block.text[: starts[1]], block.text[starts[1] :]))
            body = f"{question}\n\n{self.folded(translate('Answer', self.lang), answer)}"
        else:
            body = self.markdown(block.text)
        try:
            word = block_word(kind_of(block), self.lang)
        except KeyError:
            word = ""
        if block.name == "caption":
            return f"**{word} {number}.** {body}"
        if block.name == "correction":
            return f"<small>{word} {title}</small>"
        head = ": ".join(filter(None, [f"{word} {number}".strip(), title]))
        return indent(f"**{head}**\n\n{body}" if head else body, "> ", lambda _: True)

    @staticmethod
    def folded(summary: str, markdown: str) -> str:
        """Markdown that the reader unfolds."""
        return render("fold.md", "glmbook.publish.student", summary=summary, markdown=markdown)

    def exercise(self, exercise: Exercise, number: str) -> str:
        """An exercise's statement, questions and folded hint."""
        parts = [
            self.markdown(part) if isinstance(part, str) else self.question(part) for part in exercise.parts
        ]
        return "\n\n".join(
            [
                f"### {wording.heading(number, self.lang)}: {plain(exercise.title, self.targets)}",
                f"*{wording.level(exercise.level, self.lang)}*",
                *parts,
                self.folded(wording.fold("hint", self.lang), self.markdown(exercise.hint)),
            ]
        )

    def question(self, asked: Question) -> str:
        """A question with its options, led by the name that `check` knows it by."""
        options = asked.options if isinstance(asked, ChoiceQuestion) else []
        lines = [
            f"- ({option.letter}) {indent(self.markdown(option.text), '  ').lstrip()}" for option in options
        ]
        return "\n\n".join([f"`{asked.name}`: {self.markdown(asked.prompt)}", "\n".join(lines)]).strip()

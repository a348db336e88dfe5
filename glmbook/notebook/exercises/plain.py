"""Turn MyST's roles, labels and links into Markdown that JupyterLab shows properly."""

from glmbook.notebook.exercises.myst import Span, rewritten
from glmbook.notebook.exercises.targets import Targets


def plain(text: str, targets: Targets) -> str:
    """Prose with its references resolved. Each formula is put on one line, so that it can be quoted."""

    def resolved(span: Span) -> str | None:
        words = " ".join(span.text.split())
        match span.kind:
            case "display":
                tag = rf" \tag{{{targets[span.label].number}}}" if span.label else ""
                lines = text[span.start : span.end]
                return f"{lines.partition('$$')[0]}$${words}{tag}$${lines[len(lines.rstrip()) :]}"
            case "math":
                return f"${words}$"
            case "role":
                return _role(span.name, span.text, span.target, targets)
            case "link" if not span.target.startswith(("http:", "https:", "mailto:")):
                return plain(span.text, targets) or targets[span.target.removeprefix("#")].title
        return "" if span.kind == "anchor" else None

    return rewritten(text, resolved)


def _role(name: str, words: str, target: str, targets: Targets) -> str:
    match name:
        case "num":
            return targets[target].number
        case "eq":
            return f"({targets[target].number})"
        case "define":
            return f"**{words or target}**"
        case "data":
            return f"`{target}`" if words in ("", target) else f"{words} (`{target}`)"
        case "source":
            path, _, definition = target.partition("::")
            words = words or definition and f"`{definition}`"
            return f"{words} (`lib/{path}`)" if words else f"`lib/{path}`"
        case "math":
            return f"${target}$"
        case "ref":
            return words or targets[target].title
    return words or target

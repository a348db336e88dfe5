"""Exercises on a web page: forms that exercises.js brings to life."""

import json
from typing import Any

from docutils import nodes
from sphinx.writers.html5 import HTML5Translator

from glmbook.notebook.exercises import wording
from glmbook.notebook.exercises.marking import MISTAKE, Expected, replies
from glmbook.notebook.exercises.versions import format_1_versions
from glmbook.notebook.translation import translate
from glmbook.publish.exercises.directives import exercise, fold, option, question, reply


class element(nodes.General, nodes.Element):
    """Any HTML element; docutils has no nodes for forms."""


def open_element(writer: HTML5Translator, node: element) -> None:
    """Write the start tag."""
    writer.body.append(writer.starttag(node, node["tag"], "", **node["html"]))


def close_element(writer: HTML5Translator, node: element) -> None:
    """Write the end tag, where HTML has one."""
    if node["tag"] != "input":
        writer.body.append(f"</{node['tag']}>")


def _tag(tag: str, css: str, /, *children: nodes.Node | str, **html: Any) -> element:
    content = [nodes.Text(child) if isinstance(child, str) else child for child in children]
    attributes = {name.replace("_", "-"): value for name, value in html.items()}
    ids = [attributes.pop("id")] if "id" in attributes else []
    return element("", *content, tag=tag, html=attributes, classes=css.split(), ids=ids)


def on_page(node: exercise, number: str, lang: str) -> element:
    """The exercise as HTML elements."""
    label, (caption, *parts) = node["label"], node.children
    head = _tag(
        "div",
        "exercise-head",
        _tag(
            "p",
            "exercise-title",
            _tag("span", "exercise-number", wording.heading(number, lang)),
            " ",
            *caption.children,
            id=f"{label}--title",
            role="heading",
            aria_level=3,
        ),
        _tag("span", "exercise-solved", translate("Solved", lang), hidden=""),
        _tag("span", "exercise-level", wording.level(node["level"], lang)),
    )
    result = _tag("div", "exercise", head, role="group", aria_labelledby=f"{label}--title", data_label=label)
    result["ids"] = node["ids"]
    result += _tag(
        "p",
        "exercise-changed",
        translate(
            "This exercise has been edited since you answered it. See if your answer still holds.", lang
        ),
        hidden="",
        data_wording=node["wording"],
        data_first_wording=format_1_versions().get(label, "").partition("-")[0],
    )
    for part in parts:
        if isinstance(part, question):
            result += _form(part, f"{label}--{part['name']}", lang)
        elif isinstance(part, fold):
            summary = _tag("summary", "", wording.fold(part["kind"], lang))
            result += _tag("details", f"exercise-fold exercise-{part['kind']}", summary, *part.children)
        else:
            result += part
    if not any(isinstance(part, question) for part in parts):
        box = _tag("input", "", type="checkbox", autocomplete="off")
        result += _tag("label", "exercise-done", box, translate("I have solved this exercise", lang))
    return result


def chapter_progress(docname: str, overview: str, lang: str) -> element:
    """The count of a chapter's solved exercises, which progress.js fills in, and a way to clear them."""
    question = translate("Clear your answers and code in this chapter? This cannot be undone.", lang)
    return _tag(
        "div",
        "progress",
        _tag("progress", "", aria_labelledby="progress-of-chapter"),
        _tag("span", "progress-count", id="progress-of-chapter"),
        _tag(
            "button", "", translate("Clear", lang), type="button", data_clear=docname, data_confirm=question
        ),
        _tag("a", "", translate("Your progress", lang), href=overview),
        data_progress=docname,
        data_count=translate("{solved} of {total} exercises solved", lang),
    )


def _form(node: question, name: str, lang: str) -> element:
    prompt, *rest = node.children
    stock = replies(lang)
    button = _tag("button", "", translate("Check", lang), type="submit", aria_describedby=f"{name}--prompt")
    if node["kind"] == "answer":
        expected = Expected(**node["expected"])
        key: dict[str, Any] = {"tiers": expected.tiers()}
        box = _tag(
            "input",
            "",
            type="text",
            name="entry",
            autocomplete="off",
            autocapitalize="off",
            spellcheck="false",
            aria_labelledby=f"{name}--prompt",
            aria_describedby=f"{name}--wanted",
        )
        wanted = _tag("span", "exercise-wanted", expected.wanted(lang), id=f"{name}--wanted")
        controls = [_tag("div", "exercise-entry", box, button, wanted)]
    else:
        options = [part for part in rest if isinstance(part, option)]
        key = {"right": next(part["letter"] for part in options if part["right"])}
        group = _tag("div", "", *map(_option, options), role="radiogroup", aria_labelledby=f"{name}--prompt")
        controls = [group, _tag("div", "exercise-entry", button)]
    prefix = MISTAKE if node["kind"] == "answer" else ""
    said = [
        _tag("div", "", *part.children, hidden="", data_reply=prefix + part["key"])
        for part in node.findall(reply)
    ]
    return _tag(
        "form",
        "exercise-question",
        _tag("div", "exercise-prompt", *prompt.children, id=f"{name}--prompt"),
        *controls,
        _tag("div", "exercise-status", role="status"),
        *said,
        data_name=node["name"],
        data_key=json.dumps({**key, "lang": lang, "replies": stock}, ensure_ascii=False),
    )


def _option(node: option) -> element:
    text = [inline for paragraph in node.children[0].children for inline in _inlines(paragraph)]
    radio = _tag("input", "", type="radio", name="entry", value=node["letter"], autocomplete="off")
    letter = _tag("span", "", f"({node['letter']})")
    return _tag("label", "exercise-option", radio, letter, _tag("span", "", *text))


def _inlines(block: nodes.Node) -> list[nodes.Node]:
    return list(block.children) if isinstance(block, nodes.paragraph) else [block]

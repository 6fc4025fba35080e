"""One HTML page of every written answer beside its rubric, which needs no network."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from typing import Any

from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from .._maths import formula, script
from ._bundle import Bundle
from ._reports import Report
from ._written import source

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<style>
body { font: 16px/1.5 system-ui, sans-serif; margin: 1rem 2rem; color: #1a1a1a }
section { display: grid; grid-template-columns: 3fr 2fr; gap: 0 1.5rem; align-items: start }
section > * { min-width: 0 } h2 { grid-column: 1 / -1; border-top: 3px solid; padding-top: 1rem }
aside { position: sticky; top: 0; max-height: 100vh; overflow: auto; box-sizing: border-box;
        background: #eef4f9; padding: 0 1rem }
article { border: 1px solid #bbb; padding: 0 1rem; margin-bottom: 1rem; overflow: auto }
h3 { margin: .7rem 0 } h3 small { font-weight: normal; float: right } img { max-width: 100% }
summary { cursor: pointer; font-weight: bold; margin: .7rem 0 } .alert { color: #a33000 }
pre { white-space: pre-wrap } td, th { padding: 0 .5rem }
</style>"""
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def written_page(reports: list[Report], bundle: Bundle) -> str:
    title, questions = f"{bundle.identity[0]}: written answers", bundle.questions(written=True)
    links = " · ".join(f'<a href="#{q["name"]}">{q["name"]}</a>' for q in questions)
    # MathJax is the one script that may run, and nothing may be fetched.
    digest = "sha256-" + b64encode(sha256(script().encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src '{digest}'"
    parts = [
        f'{_HEAD}<meta http-equiv="Content-Security-Policy" content="{policy}">',
        f"<title>{title}</title><h1>{title}</h1><p>{links}</p>",
        "<p>Type each mark into <b>marks.csv</b>, whose rows are in this order. Then run the same "
        "<code>blbf homework grade</code> command again. Blank answers are left out.</p>",
    ]
    for question in questions:
        name = question["name"]
        ordered = sorted(reports, key=lambda report: report.submission.file)
        shown = "".join(_article(report, question) for report in ordered if name in report.marks)
        parts.append(
            f'<section id="{name}"><h2>{name}: {escape(question["title"])} '
            f"({question['points']} points)</h2><div>{shown or 'Nobody answered.'}</div>"
            f"<aside><h3>Rubric</h3>{_markdown(question['rubric'])}"
            f"<details><summary>Question</summary>{_markdown(question['text'])}</details>"
            f"<details><summary>Solution</summary>{_markdown(question['solution'])}</details>"
            "</aside></section>"
        )
    return "\n".join([*parts, f"<script>{script()}</script>"])


def _article(report: Report, question: dict[str, Any]) -> str:
    name, score = question["name"], report.score(question)
    answer = report.answers.get(name)
    state = "not marked" if score is None else f"{score:g} of {question['points']}"
    if report.outcome.challenge_risk is not None and "challenge" in question["title"].lower():
        state += f" · true risk {report.outcome.challenge_risk:.3f}"
    body = "".join(map(_cell, answer.cells)) if answer else ""
    if answer and answer.lost:
        body = f'<p class="alert">{escape(answer.problem)} Look in the notebook itself.</p>'
    if report.changed(name):
        body = (
            '<p class="alert">Changed since it was marked. Check the mark, then empty this '
            f"row's answer_id.</p>{body}"
        )
    return (
        f"<article><h3>{escape(report.submission.file)} <small>{state}</small></h3>{body}</article>"
    )


def _cell(cell: dict[str, Any]) -> str:
    """A cell as the student saved it: text with its pictures, or code with its outputs."""
    plain = f"<pre>{escape(source(cell))}</pre>"
    try:
        if cell["cell_type"] == "markdown":
            pictures = (cell.get("attachments") or {}).values()
            return _markdown(source(cell)) + "".join(map(_picture, pictures))
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            text = "".join(output.get("text", data.get("text/plain", "")))[:5000]
            plain += _picture(data) or f"<pre>{escape(text)}</pre>"
    except (TypeError, AttributeError, ValueError, RecursionError):
        pass  # one malformed cell must not cost the whole page
    return plain


def _picture(data: dict[str, Any]) -> str:
    for kind in _IMAGES:
        if kind in data:
            address = escape(f"data:{kind};base64,{''.join(data[kind])}")
            return f'<img alt="The student\'s picture" src="{address}">'
    return ""


def _markdown(text: str) -> str:
    return str(MarkdownWithMath(renderer=_Renderer(allow_harmful_protocols=False)).render(text))


class _Renderer(IPythonRenderer):
    """Jupyter's Markdown, with a student's HTML shown as text and no picture fetched."""

    def inline_html(self, html: str) -> str:
        return escape(html)

    def block_html(self, html: str) -> str:
        return f"<p>{escape(html)}</p>"

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{escape(code)}</pre>"

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return f"<p><b>{text}</b></p>"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if url.startswith("attachment:"):
            return ""  # shown below the cell
        if url.startswith(tuple(f"data:{kind};" for kind in _IMAGES)):
            return f'<img alt="The student\'s picture" src="{escape(url)}">'
        return f'<span class="alert">[picture not in the notebook: {escape(url)}]</span>'

    def inline_math(self, body: str) -> str:
        return formula(body)

    def block_math(self, body: str) -> str:
        return formula(body, display=True)

    def multiline_math(self, text: str) -> str:
        return formula(text.strip().strip("$"), display=True)

    def latex_environment(self, name: str, body: str) -> str:
        return formula(f"\\begin{{{name}}}{body}\\end{{{name}}}", display=True)

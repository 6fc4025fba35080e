"""Two HTML pages that need no network: the written answers for marking, and the leaderboard."""

import re
from base64 import b64encode
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from html import escape
from typing import Any

from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from .._maths import formula, script
from ._bundle import Bundle
from ._reports import Report
from ._submissions import picture
from ._written import IMAGES, Answer, is_given, source, stray_text

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<style>
body { font: 16px/1.5 system-ui, sans-serif; margin: 1rem 2rem; color: #1a1a1a }
section { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1.5rem; align-items: start }
section > * { min-width: 0 } h2 { grid-column: 1 / -1; border-top: 3px solid; padding-top: 1rem }
aside { position: sticky; top: 0; max-height: 100vh; overflow: auto; box-sizing: border-box;
        background: #eef4f9; padding: 0 1rem }
article { border: 1px solid #bbb; padding: 0 1rem; margin-bottom: 1rem; overflow: auto }
h3 { margin: .7rem 0 } h3 small { font-weight: normal; float: right } img { max-width: 100% }
summary { cursor: pointer; font-weight: bold; margin: .7rem 0 } .alert { color: #a33000 }
pre { white-space: pre-wrap } td, th { padding: 0 .5rem; text-align: right }
table { border-collapse: collapse } tr { border-bottom: 1px solid #ccc }
details :is(td, th) { font-size: 12px; font-weight: normal; padding: 0 .25rem }
@media (max-width: 1240px) { section { display: block } aside { position: static } }
details { overflow: auto; font-size: 14px } .name { text-align: left }
</style>"""
_MALFORMED = (TypeError, AttributeError, ValueError, RecursionError)  # must not cost the page
_ALIAS = re.compile(r"""^leaderboard_name\s*=\s*(["'])(.+?)\1""", re.MULTILINE)


def written_page(reports: list[Report], bundle: Bundle) -> str:
    title, questions = f"{bundle.identity[0]}: written answers", bundle.questions(written=True)
    names = [*(question["name"] for question in questions), "elsewhere"]
    links = " · ".join(f'<a href="#{name}">{name}</a>' for name in names)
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
        tables = Counter(filter(None, (_results(report.answers.get(name)) for report in reports)))
        usual = max(tables, key=tables.__getitem__, default="")
        shown = "".join(_article(r, question, usual, bundle) for r in reports if name in r.marks)
        parts.append(
            f'<section id="{name}"><h2>{name}: {escape(question["title"])} '
            f"({question['points']} points)</h2><div>{shown or 'Nobody answered.'}</div>"
            f"<aside><h3>Rubric</h3>{_markdown(question['rubric'])}"
            + _folded("The results that most students got", usual, "open")
            + _folded("Question", _markdown(question["text"]))
            + _folded("Solution", _markdown(question["solution"]))
            + "</aside></section>"
        )
    elsewhere = [
        f"<article><h3>{_who(report)}</h3>{body}</article>"
        for report in reports
        if report.answers and (body := _elsewhere(report, bundle))
    ]
    parts.append(f'<h2 id="elsewhere">Written elsewhere</h2>{"".join(elsewhere) or "Nothing."}')
    return "\n".join([*parts, f"<script>{script()}</script>"])


def leaderboard(reports: list[Report], bundle: Bundle) -> str:
    """A page to show the class. It gives only the name that each student chose for it."""
    landmarks = bundle.manifest.get("landmarks", {})
    entries = [(risk, "", f"<i>{escape(name)}</i>") for name, risk in landmarks.items()]
    risks = [r.outcome.challenge_risk for r in reports if r.outcome.challenge_risk is not None]
    for report in reports:
        if (risk := report.outcome.challenge_risk) is not None:
            alias = _ALIAS.findall("\n".join(report.submission.code)) or [("", "anonymous")]
            rank = 1 + sum(other < risk for other in risks)
            entries.append((risk, str(rank), escape(alias[-1][1][:40])))
    rows = ['<tr><th>Rank<th class="name">Entry<th>True risk' + "<th>Gap closed" * bool(landmarks)]
    for risk, place, name in sorted(entries):
        rows.append(f'<tr><td>{place}<td class="name">{name}<td>{risk:.4f}')
        if landmarks:
            worst, best = max(landmarks.values()), min(landmarks.values())
            rows.append(f"<td>{(worst - risk) / (worst - best):.1%}")
    title = f"{bundle.identity[0]}: leaderboard"
    return (
        f"{_HEAD}<title>{title}</title><h1>{title}</h1><p>The true risk is a policy's mean "
        f"expected loss on contexts that nobody saw. Lower is better.</p><table>{''.join(rows)}"
        "</table>"
    )


def _who(report: Report) -> str:
    name, file = report.submission.student.name, report.submission.file
    return escape(file if file.startswith(name) else f"{name} ({file})")


def _alert(text: str) -> str:
    return f'<p class="alert">{escape(text)}</p>'


def _folded(title: str, body: str, state: str = "") -> str:
    return f"<details {state}><summary>{title}</summary>{body}</details>" if body else ""


def _article(report: Report, question: dict[str, Any], usual: str, bundle: Bundle) -> str:
    name, score = question["name"], report.score(question)
    answer = report.answers.get(name, Answer())
    state = "not marked" if score is None else f"{score:g} of {question['points']}"
    if report.outcome.challenge_risk is not None and "student's true risk" in question["rubric"]:
        state += f" · true risk {report.outcome.challenge_risk:.3f}"
    body = "".join(map(_cell, answer.cells))
    if answer.problem:
        body = _alert(f"{answer.problem} See 'Written elsewhere', and the notebook.") + body
    if report.changed(name):
        body = _alert("Changed since it was marked. Check it, then empty its answer_id.") + body
    edited = [source(cell) for cell in answer.experiment if not is_given(cell, bundle.manifest)]
    body += "".join(_folded("Edited experiment", f"<pre>{escape(code)}</pre>") for code in edited)
    if (results := _results(answer)) != usual:
        own = results or "None were saved, so go by the rest of the class's."
        body += _folded("This student's results", own, "open")
    elif not usual and any("display(" in source(cell) for cell in answer.experiment):
        body += _alert("Nobody saved this experiment's results. Run the solutions to see them.")
    return f"<article><h3>{_who(report)} <small>{state}</small></h3>{body}</article>"


def _elsewhere(report: Report, bundle: Bundle) -> str:
    strays = stray_text(report.submission.notebook, bundle.manifest)
    body = "".join(_alert(f"Under {place}:") + _cell(cell) for place, cell in strays)
    for file in report.submission.others:
        body += _alert(f"Also handed in: {'/'.join(file.parts)}") + _picture(picture(file))
    return body


def _results(answer: Answer | None) -> str:
    """The tables and lines that an experiment printed. Its figure shows the same numbers."""
    cells = answer.experiment if answer else []
    shown = "".join(_outputs(cell, pictures=False) for cell in cells)
    return "" if "This experiment uses your code" in shown else shown


def _cell(cell: dict[str, Any]) -> str:
    """A cell as the student saved it: text with its pictures, or code with its outputs."""
    with suppress(*_MALFORMED):
        if cell["cell_type"] == "markdown":
            text = re.sub(r"""<img [^>]*src=["'](data:[^"']+)[^>]*>""", r"![](\1)", source(cell))
            return _markdown(text) + "".join(map(_picture, cell["attachments"].values()))
    return f"<pre>{escape(source(cell))}</pre>{_outputs(cell)}"


def _outputs(cell: dict[str, Any], pictures: bool = True) -> str:
    shown = ""
    with suppress(*_MALFORMED):
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            html = "".join(data.get("text/html", ""))
            if "<table" in html and (table := BeautifulSoup(html, "html.parser").table):
                shown += _table(table)
            elif picture := _picture(data):
                shown += picture * pictures
            elif prose := data.get("text/markdown") or data.get("text/latex"):
                shown += _markdown("".join(prose))
            elif text := "".join(output.get("text", data.get("text/plain", ""))):
                shown += f"<pre>{escape(text[:20_000])}{' [cut]' * (len(text) > 20_000)}</pre>"
    return shown


def _table(table: Any) -> str:
    """A saved table made anew from its text, so that none of a student's HTML reaches the page."""
    html = "<table>"
    for tag in table.find_all(["tr", "th", "td"]):
        spans = "".join(f" {key}={int(tag[key])}" for key in ("colspan", "rowspan") if tag.get(key))
        html += f"<{tag.name}{spans}>{escape(tag.text) * (tag.name != 'tr')}"
    return html + "</table>"


def _picture(data: dict[str, Any]) -> str:
    for kind in IMAGES:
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
        if url.startswith(tuple(f"data:{kind};" for kind in IMAGES)):
            return f'<img alt="The student\'s picture" src="{escape(url)}">'
        return f"[{escape(url)}]"  # it is shown below the cell, or the answer is flagged

    def inline_math(self, body: str) -> str:
        return formula(body)

    def block_math(self, body: str) -> str:
        return formula(body, display=True)

    def multiline_math(self, text: str) -> str:
        return formula(text.strip().strip("$"), display=True)

    def latex_environment(self, name: str, body: str) -> str:
        return formula(f"\\begin{{{name}}}{body}\\end{{{name}}}", display=True)

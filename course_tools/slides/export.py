"""Write a deck as two pages that need neither a kernel nor a network: slides and speaker notes."""

import base64
import html
import io
import re
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mistune
from nbformat import NotebookNode

from course_tools import _maths, rebuild

_MINUTES = re.compile(r"\*\*(\d+(?:\.\d+)?) min\.\*\*\s*")
_MATHS = re.compile(r"`[^`]*`|(?<!\\)(\$\$?)(.+?)\1", re.DOTALL)
_LIVE = "For every setting, present with <code>blbf slides</code>."
_markdown = mistune.create_markdown(escape=False, plugins=["table"])


@dataclass
class Slide:
    """The cells on one slide, and what the speaker's notes say about it."""

    title: str
    cells: list[NotebookNode] = field(default_factory=list)
    notes: str = ""
    minutes: float = 0.0


def split(deck: NotebookNode) -> list[Slide]:
    """Group a notebook's cells by slide. A note that starts `**2 min.**` sets the slide's time."""
    slides: list[Slide] = []
    for cell in deck.cells:
        kind = slide_type(cell)
        if kind == "skip":
            continue
        if kind in ("slide", "subslide") or not slides:
            heading = re.match(r"#+ (.*)", cell.source) if cell.cell_type == "markdown" else None
            slides.append(Slide(heading[1] if heading else "Untitled"))
        if kind == "notes":
            slides[-1].minutes += sum(map(float, _MINUTES.findall(cell.source)))
            slides[-1].notes += _MINUTES.sub("", cell.source) + "\n\n"
        else:
            slides[-1].cells.append(cell)
    return slides


def write(deck: Path, folder: Path, few_frames: bool = False) -> list[Path]:
    """Run the deck, and write `slides.html` and `notes.html` into `folder`."""
    unrun = split(rebuild.read(deck))
    if not unrun:
        raise ValueError(f"{deck} has no slides. Add a cell that starts with a heading.")
    notes = _notes_page(unrun)
    folder.mkdir(parents=True, exist_ok=True)
    module = f"__import__('importlib').import_module({__name__!r})"
    prelude = f"{module}._show_frames(get_ipython(), {few_frames})"
    slides = _slides_page(split(rebuild.execute(deck, prelude)))
    pages = {folder / "slides.html": slides, folder / "notes.html": notes}
    for path, page in pages.items():
        path.write_text(page, encoding="utf-8")
    return list(pages)


def _show_frames(shell: Any, few_frames: bool) -> None:
    """In the kernel: show each explorer as controls and frames that are all in the page."""
    from course_tools.frames.draw import draw
    from course_tools.frames.page import explorer_html
    from course_tools.frames.plan import plan
    from course_utils.explorers._panel import Panel

    def address(webp: bytes) -> str:
        return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"

    def frames(panel: Panel) -> dict[str, str]:
        explorer = panel._explorer
        with redirect_stderr(io.StringIO()):  # a progress bar would end up on the slide
            drawn = draw(explorer, plan(explorer, panel.settings, panel._shown, few_frames))
        return {"text/html": explorer_html(explorer, drawn, address, _LIVE, panel._shown)}

    shell.display_formatter.mimebundle_formatter.for_type(Panel, frames)


def slide_type(cell: NotebookNode) -> str | None:
    return cell.metadata.get("slideshow", {}).get("slide_type")


def _slides_page(slides: list[Slide]) -> str:
    sections = [
        f'<section class="slide blbf-text">{"".join(map(_cell, slide.cells))}</section>'
        for slide in slides
    ]
    footer = (
        '<nav id="blbf-footer"><button title="Back" onclick="go(position - 1)">‹</button>'
        '<span></span><button title="Forward" onclick="go(position + 1)">›</button></nav>'
        '<div id="blbf-curtain" onclick="this.hidden = true" hidden></div>'
    )
    script = f"<script>{asset('../frames/frames.js', 'export.js')}</script>"
    return _page(slides[0].title, "\n".join([*sections, footer, script]))


def _notes_page(slides: list[Slide]) -> str:
    rows, clock = [], 0.0
    for number, slide in enumerate(slides, start=1):
        minutes, seconds = divmod(round(60 * clock), 60)
        text = _text(f"**{slide.title}**\n\n{slide.notes}")
        cells = [number, f"{minutes}:{seconds:02}", f"{slide.minutes:g}", text]
        rows.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>")
        clock += slide.minutes
    title = f"Speaker notes: {slides[0].title}"
    return _page(
        title,
        f'<main class="notes"><h1>{html.escape(title)}</h1>'
        f"<p>{len(slides)} slides, {clock:g} minutes.</p><table><thead><tr><th>Slide</th>"
        f"<th>Start</th><th>Minutes</th><th>Notes</th></tr></thead>{''.join(rows)}</table></main>",
    )


def _page(title: str, body: str) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{html.escape(title)}</title>"
        f"<style>{asset('slide.css', '../frames/frames.css', 'export.css')}</style>"
        f"<body>{body}<script>{_maths.script()}</script></body></html>\n"
    )


def asset(*names: str) -> str:
    """These style sheets or scripts, as one text."""
    return "".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in names)


def _cell(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        content = _text(cell.source)
        for name, data in cell.get("attachments", {}).items():  # pictures pasted into the cell
            mime, encoded = next(iter(data.items()))
            content = content.replace(f"attachment:{name}", f"data:{mime};base64,{encoded}")
    else:
        content = "".join(map(_output, cell.get("outputs", [])))
    return f'<div class="{"step" * (slide_type(cell) == "fragment")}">{content}</div>'


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    if "image/png" in data:
        alt = html.escape(output.metadata.get("image/png", {}).get("alt", ""))
        return f'<figure><img src="data:image/png;base64,{data["image/png"]}" alt="{alt}"></figure>'
    if "text/markdown" in data:
        return _text(data["text/markdown"])
    if output.output_type == "error":  # of drawing an explorer's frames, which fails no cell
        raise ValueError(f"An explorer could not be exported. {output.evalue}")
    return f"<pre>{html.escape(output.get('text') or data.get('text/plain', ''))}</pre>"


def _text(source: str) -> str:
    """Markdown as HTML. Formulas are set aside first, since Markdown would misread _ and |."""
    formulas: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if not match[1]:  # a dollar sign inside code
            return match[0]
        formulas.append(_maths.formula(match[2], display=match[1] == "$$"))
        return f"⟦{len(formulas) - 1}⟧"

    page = str(_markdown(_MATHS.sub(set_aside, source)))
    return re.sub(r"⟦(\d+)⟧", lambda match: formulas[int(match[1])], page)

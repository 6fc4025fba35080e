"""A lesson or a handout as a page: live explorers, light pictures, and ways to take it away."""

import base64
import hashlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from PIL import Image

from course_tools.frames.draw import draw
from course_tools.frames.page import explorer_html, picture_html
from course_tools.frames.plan import plan
from course_tools.homework._bundle import zipped
from course_tools.rebuild import read
from course_tools.site.colab import run_links
from course_tools.site.explorers import explorers_of, is_explorer

_LIVE = 'For every setting, <a href="{}docs/install.html">run the lesson</a>.'
_LITTER = re.compile(r"/(\.|__)")  # hidden files, and Python's caches
# The lessons' words for `yours_or_solution`, which on a page can only be the solution.
_YOURS = re.compile(r"your \w+, or (from )?the solution until yours is right")
_SOLVED = "This is the solution at work. To try your own code, "


@dataclass(frozen=True)
class Pages:
    """Writes pages into Sphinx's `source`, and files to publish unchanged into its `extra`."""

    source: Path
    few_frames: bool
    repository: str | None  # OWNER/NAME on GitHub

    def lesson(self, path: Path) -> None:
        notebook, cells, live = read(path), [], {}
        name = "/".join(path.parts[-3 if path.parent.name == "further" else -2 :])
        up = "../" * name.count("/")

        def store(webp: bytes) -> str:
            return up + self._store(webp)

        for cell, panel, code in explorers_of(notebook):
            explorer, only = panel._explorer, panel._shown
            frames = draw(explorer, plan(explorer, panel.settings, only, self.few_frames), code)
            note = _LIVE.replace("For every setting, ", _SOLVED) if explorer._own_names else _LIVE
            live[cell.id] = explorer_html(explorer, frames, store, note.format(up), only)
        for cell in notebook.cells:
            outputs, shown = cell.get("outputs", []), []
            for output in outputs:
                if is_explorer(output):
                    shown.append(live[cell.id])
                elif "image/png" in output.get("data", {}):
                    shown.append(_picture(output, store))
            if cell.cell_type == "code":
                cell.outputs = [out for out in outputs if "image/png" not in out.get("data", {})]
            else:
                cell.source = _YOURS.sub("the solution", cell.source)
            cells += [cell, *(new_markdown_cell(f"<div>{each}</div>") for each in shown)]
        notebook.cells = cells
        self._save(f"extra/{name}", path.read_bytes())
        self._write(notebook, name, f'<a href="{path.name}" download>Download this lesson</a>')

    def handout(self, path: Path) -> None:
        names = (file.relative_to(path.parents[1]).as_posix() for file in path.parent.rglob("*.*"))
        files = {n: (path.parents[1] / n).read_bytes() for n in names if not _LITTER.search(n)}
        folder = f"notebooks/homework/{path.stem}"
        self._save(f"extra/{folder}/{path.stem}.zip", zipped(files))
        link = f'<a href="{path.stem}.zip" download>Download this handout, with its checks</a>'
        self._write(read(path), f"{folder}/{path.name}", link)

    def _write(self, notebook: NotebookNode, name: str, links: str) -> None:
        if self.repository:
            links += f" · {run_links(self.repository, name)}"
        title, _, rest = notebook.cells[0].source.partition("\n")
        notebook.cells[0].source = f'{title}\n\n<p class="take-away">{links}</p>\n\n{rest}'
        self._save(name, nbformat.writes(notebook).encode())

    def _store(self, webp: bytes) -> str:
        name = f"frames/{hashlib.sha256(webp).hexdigest()[:16]}.webp"
        self._save(f"extra/{name}", webp)
        return name

    def _save(self, name: str, content: bytes) -> None:
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_bytes(content)


def _picture(output: NotebookNode, store: Callable[[bytes], str]) -> str:
    picture = Image.open(io.BytesIO(base64.b64decode(output.data["image/png"])))
    buffer = io.BytesIO()
    picture.save(buffer, "webp", quality=85)
    webp, about = buffer.getvalue(), output.metadata.get("image/png", {})
    return picture_html(webp, store(webp), about.get("alt", ""), about.get("stack", ""))

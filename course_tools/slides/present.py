"""Open a deck in jupyterlab-slideshow, set up for a lecture hall."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from course_tools import lab, rebuild
from course_tools.slides.export import asset

_SETTINGS = {
    "jupyterlab-slideshow/plugin": {"active": True},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
    "@jupyterlab/notebook-extension/tracker": {
        "windowingMode": "none",  # every slide is drawn before class, not when it is reached
        "showHiddenCellsButton": False,
        "autoStartDefaultKernel": True,  # for a deck that names none
    },
}


def serve(root: Path, deck: Path, args: argparse.Namespace) -> None:
    """Serve the deck until stopped. The user's own JupyterLab settings are not read or changed."""
    from jupyterlab.commands import get_app_dir  # slow to import, and not needed for --help

    rebuild.read(deck)  # refuse a wrong file here, and not in front of the class
    with tempfile.TemporaryDirectory(prefix="blbf-slides-") as name:
        private = Path(name)
        for plugin, settings in _SETTINGS.items():
            file = private / "settings" / f"{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True)
            file.write_text(json.dumps(settings), encoding="utf-8")

        # JupyterLab has an option for extra style but none for a script, so both go in its page.
        templates = private / "templates"
        templates.mkdir()
        for template in Path(get_app_dir(), "static").glob("*.html"):
            shutil.copyfile(template, templates / template.name)
        page = (templates / "index.html").read_text(encoding="utf-8")
        style, script = asset("slide.css", "present.css"), asset("present.js")
        extra = f'<style>{style}</style><script type="module">{script}</script>'
        page = page.replace("</body>", "{% raw %}" + extra + "{% endraw %}</body>")
        (templates / "index.html").write_text(page, encoding="utf-8")

        options = [
            f"--LabApp.user_settings_dir={private / 'settings'}",
            f"--LabApp.workspaces_dir={private / 'workspaces'}",
            f"--LabApp.templates_dir={templates}",
            "--LabApp.expose_app_in_browser=True",
        ]
        lab.launch(root, deck.relative_to(root).as_posix(), args, options)

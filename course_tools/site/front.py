"""The front page: front.md, with the patients for static/front.js and the digits of lesson 07."""

import json
from pathlib import Path

from course_tools.outline import Outline, short_name
from course_tools.relink import relinked_text
from course_utils.datasets import load_dataset
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

OTHERS, SEED = 47, 2  # the first seed whose log is typical
HER = {"severity": 0.87, "action": 0, "loss": 0, "propensity": 0.02}

# Lesson 07's six rarest lucky rows, as a table that a phone can show. A test holds them to it.
PICTURES = [710, 735, 555, 1148, 1159, 40]
ANSWERS = {
    "True digit": [9, 7, 3, 9, 3, 4],
    "Lucky guess": [5, 8, 7, 8, 2, 5],
    "IPS says": [5, 8, 7, 8, 2, 4],
    "POEM says": [9, 7, 3, 9, 3, 4],
}

_SUMMARY = "One lucky patient can fool a learner. Drag her, and see how one penalty calms it."
_SETTINGS = {
    "html_theme.sidebar_secondary.remove": True,
    "myst": {"html_meta": {"description": _SUMMARY, "property=og:description": _SUMMARY}},
}
_FILES = """
<link rel="stylesheet" href="_static/front.css">
<script defer src="_static/front-maths.js"></script>
<script defer src="_static/front.js"></script>
"""


def figure_data() -> dict[str, object]:
    """The patients, and each rule's action in the 20 bands of severity, with its true risk."""
    clinic, rules = Clinic(), ThresholdPolicies()
    log = clinic.sample(OTHERS, SEED)
    columns = log.contexts[:, 0], log.actions, log.losses, log.propensities
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {
        "her": HER,
        "others": [dict(zip(HER, row, strict=True)) for row in rows],
        "rules": ["".join(map(str, rule)) for rule in rules.table],
        "risks": clinic.risks(rules).round(4).tolist(),
    }


def _digits() -> str:
    pictures = ""
    for picture in load_dataset("digits").X_train[PICTURES]:
        pixels = "".join(
            f'<path d="M{i % 8} {i // 8}h1v1h-1z" opacity="{ink:.2f}"/>'
            for i, ink in enumerate(picture)
            if ink
        )
        pictures += f'<td><svg viewBox="0 0 8 8" role="img" aria-label="A digit">{pixels}</svg>'
    rows = f"<tr><td>{pictures}"
    for name, answers in ANSWERS.items():
        rows += f'<tr><th scope="row">{name}'
        for answer, truth in zip(answers, ANSWERS["True digit"], strict=True):
            rows += f"<td>{answer}" if answer == truth else f"<td><mark>{answer}</mark>"
    return f'<table class="front-digits">{rows}</table>'


def front_page(outline: Outline) -> str:
    """The page's Markdown, with the course's title and no link to a lesson that was dropped."""
    text = Path(__file__).with_name("front.md").read_text(encoding="utf-8")
    start = next((name for name in outline.lessons if short_name(name) == "01"), outline.lessons[0])
    text = text.replace("{{digits}}", _digits()).replace("{{start}}", start)
    title, _, body = relinked_text(outline, "README.md", text).partition("\n")
    data = f'<script type="application/json" id="front-data">{json.dumps(figure_data())}</script>'
    return f"---\n{json.dumps(_SETTINGS)}\n---\n{title}\n{_FILES}{body}\n{data}\n"

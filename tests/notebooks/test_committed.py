"""The notebooks as they are committed: complete, readable without a kernel, and fit for nbval."""

import re
from urllib.parse import unquote

import lesson_code
import nbformat
import pytest
from lesson_code import FURTHER, NOTEBOOKS, OUTLINE, ROOT, every_notebook, whole_course

from course_tools.relink import stale_files
from course_utils.explorers._catalogue import all_explorers

LESSONS = list(lesson_code.LESSONS.values())
every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
LECTURE = [path for number, path in lesson_code.LESSONS.items() if "01" <= number <= "09"]
LISTED = [ROOT / name for name in OUTLINE.notebooks]
every_one_listed = pytest.mark.parametrize("path", LISTED, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def outputs(path):
    return [output for cell in cells(path, "code") for output in cell.outputs]


def text_of(output):
    data = output.get("data", {})
    return output.get("text", "") + data.get("text/plain", "") + data.get("text/html", "")


def exempt(cell):
    marks = " ".join([*cell.metadata.get("tags", []), *re.findall(r"#.*", cell.source)])
    return bool(re.search(r"nbval[-_](ignore|skip)|raises[-_]exception", marks, re.IGNORECASE))


def test_the_title_the_lists_and_the_links_agree_with_the_outline():
    assert not list(stale_files(OUTLINE)), "run `blbf relink`"


def words(path):
    return sum(len(cell.source.split()) for cell in cells(path, "markdown"))


@every_notebook
def test_it_is_short_and_has_one_path(path):
    most = 800 if path.name.startswith("00_") else 1300 if path.stem in FURTHER else 2200
    assert words(path) <= most, "move a topic to notebooks/further"
    assert len(cells(path, "markdown") + cells(path, "code")) <= 36
    assert not [cell for cell in cells(path, "markdown") if "optional" in cell.source.lower()]


def test_the_lecture_is_short():
    assert sum(map(words, LECTURE)) <= 17_000


@every_notebook
def test_it_reads_well_without_being_run(path):
    pictures = [
        out.data["image/png"] for out in outputs(path) if "image/png" in out.get("data", {})
    ]
    assert len(set(pictures)) == len(pictures), "a picture is shown twice"
    assert not [o for o in outputs(path) if re.search("returns nothing|Run it again", text_of(o))]


@every_lesson
def test_the_full_panel_comes_once_and_a_question_has_few_controls(path):
    shown = [c.source for c in cells(path, "code") if "<Explorer " in str(c.outputs)]
    lists = [re.search(r"controls=\[(.*?)\]", source, re.DOTALL) for source in shown]
    assert lists.count(None) == 1
    assert all(1 <= found[1].count('"') // 2 <= 3 for found in lists if found)


@every_one_listed
def test_it_was_run_from_top_to_bottom_without_complaint(path):
    nbformat.validate(nbformat.read(path, as_version=4))
    counts = [cell.execution_count for cell in cells(path, "code")]
    assert counts == list(range(1, len(counts) + 1)), "run `blbf rebuild`"
    assert not [o for o in outputs(path) if o.output_type == "error" or o.get("name") == "stderr"]


@every_notebook
def test_it_has_described_stills_and_no_dead_widgets(path):
    assert "vnd.jupyter.widget" not in path.read_text(encoding="utf-8"), "run `blbf rebuild`"
    explorers = [output for output in outputs(path) if text_of(output).startswith("<Explorer ")]
    assert all("image/png" in output.data for output in explorers)
    for output in outputs(path):
        if "image/png" in output.get("data", {}):
            assert output.metadata.get("image/png", {}).get("alt"), "draw it with @still"


@every_notebook
def test_it_shows_nothing_of_the_machine_that_ran_it(path):
    texts = [*map(text_of, outputs(path)), *(cell.source for cell in cells(path, "code"))]
    private = r"(?<![\w.~])/(home|Users|root|tmp|work|var|opt|usr)/|\b[A-Z]:\\| at 0x[0-9a-f]+"
    assert not [text for text in texts if re.search(private, text)]


@every_notebook
def test_a_cell_exempt_from_comparison_has_a_comment_and_checks_itself(path):
    for cell in filter(exempt, cells(path, "code")):
        tags = cell.metadata.get("tags", [])
        assert "nbval-skip" not in tags, cell.source
        assert "real-data" in tags or re.search(r"# (?!NBVAL)", cell.source), cell.source
        assert re.search(r"^\s*assert\b", cell.source, re.MULTILINE), cell.source


@every_notebook
def test_folded_answers_will_render(path):
    prose = "\n".join(cell.source for cell in cells(path, "markdown"))
    summaries = re.findall(r"<summary>(.*?)</summary>(\n\n)?", prose, re.DOTALL)
    assert prose.count("<details>") == prose.count("</details>") == len(summaries)
    assert not [summary for summary, blank_line in summaries if "$" in summary or not blank_line]


@every_one_listed
def test_links_resolve_and_lead_to_its_neighbours(path):
    prose = "\n".join(cell.source for cell in cells(path, "markdown"))
    prose = re.sub(r"```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$", "", prose, flags=re.DOTALL)
    links = {unquote(link) for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)}
    assert not [link for link in links if not (path.parent / link).exists()]
    lessons = [ROOT / name for name in OUTLINE.lessons]
    if path not in lessons:
        assert f"({path.name})" in path.with_name("README.md").read_text(encoding="utf-8")
        return
    position = lessons.index(path)
    neighbours = lessons[max(position - 1, 0) : position] + lessons[position + 1 : position + 2]
    assert {neighbour.name for neighbour in neighbours} <= links


@pytest.mark.parametrize("path", FURTHER.values(), ids=lambda path: path.stem)
def test_the_lesson_that_a_further_notebook_follows_links_to_it(path):
    follows = re.search(r"This follows .*?lesson (\d+)", cells(path, "markdown")[0].source)[1]
    assert f"(further/{path.name})" in NOTEBOOKS[follows.zfill(2)].read_text(encoding="utf-8")


@pytest.mark.parametrize("path", LECTURE, ids=lambda path: path.stem)
def test_a_lesson_of_the_lecture_links_to_a_homework(path):
    prose = "\n".join(cell.source for cell in cells(path, "markdown"))
    assert re.search(r"\]\(homework/(hw\d)/\1\.ipynb\)", prose)


@whole_course
def test_every_explorer_is_in_a_lesson_and_its_still_is_of_this_version():
    shown = {text_of(output) for path in NOTEBOOKS.values() for output in outputs(path)}
    assert not [e.name for e in all_explorers() if f"<Explorer {e.name}: {e.alt}>" not in shown]


@whole_course
@pytest.mark.parametrize(
    "name",
    [
        *("BanditLog", "read_log", "make_log", "train_logger", "generalization_bound"),
        *("bernstein_bound", "direct_method", "ips", "clipped_ips", "snips", "doubly_robust"),
        *("ModelTheWorld", "ERM", "CRM", "IPSLearner", "POEM", "BanditNet", "select"),
        *("smoothed_ips", "logarithmic_bound", "cross_fit", "close_the_loop"),
    ],
)
def test_every_public_algorithm_is_called_in_a_cell_whose_printed_output_is_compared(name):
    compared = [
        cell.source
        for path in NOTEBOOKS.values()
        for cell in cells(path, "code")
        if not exempt(cell)
        and any(text_of(out) and "image/png" not in out.get("data", {}) for out in cell.outputs)
    ]
    assert any(re.search(rf"\b{name}\(", source) for source in compared)

"""The site's exercises, in real Pyodide, on a site that is served under a sub-path."""

import re

import pytest
from hints import verdict
from lesson_code import NOTEBOOKS, exercises, in_course, solved
from mutants import mutants

from course_tools.rebuild import read
from course_tools.site.exercises import exercises_of

from .driver import QuietHandler, serve_folder

pytestmark = pytest.mark.slow
NAME = "by_recoveries"


class AnyFolder(QuietHandler):
    def translate_path(self, path):
        return super().translate_path(re.sub(r"^/[^/]+", "", path))


@pytest.fixture(scope="module")
def lesson(built):
    """The address of lesson 01, in a course of any name."""
    with serve_folder(built, AnyFolder) as host:
        yield lambda course="my course": f"{host}/{course}/{html_of('01')}"


def html_of(lesson):
    return in_course(lesson).replace(".ipynb", ".html")


class Editor:
    def __init__(self, page, address=None, name=NAME):
        if address:
            page.goto(address)
        self.root = page.locator(f'.blbf-exercise[data-name="{name}"]')
        self.area = self.root.get_by_role("textbox")

    def part(self, name):
        return self.root.locator(f".blbf-{name}")

    def press(self, label):
        self.root.get_by_role("button", name=label, exact=True).click()

    def check(self, code=None):
        if code:
            self.area.fill(code)
        self.press("Check")
        return self.verdict()

    def verdict(self):
        self.part("stop").wait_for(state="hidden")
        return self.part("verdict").inner_text()


def test_every_solution_passes_and_wrong_answers_get_the_notebooks_hints(page, lesson):
    """To start Python only once, one worker gets what the editors of every page would send."""
    cases, expected = [], []
    for number, path in NOTEBOOKS.items():
        for each in (each for each in exercises_of(read(path)) if not each.lacks()):
            html = page.request.get(lesson().replace(html_of("01"), html_of(number))).text()
            shipped = page.evaluate(
                """([html, name]) => new DOMParser().parseFromString(html, "text/html")
                    .querySelector(`[data-name=${name}]`).dataset""",
                [html, each.name],
            )
            for code in [
                each.solution,
                *(code for _, code in mutants(each.solution, each.name)[:2]),
            ]:
                cases.append(shipped | {"code": code})
                expected.append(verdict(solved(number, each.name, (each.solution, code))).strip())
    page.goto(lesson())
    said = page.evaluate(
        """async (cases) => {
            const worker = new Worker("../_static/runtime.js", { type: "module" }), said = [];
            const folder = new URL(`../${EXERCISES.folder}/`, location).href;
            for (const each of cases) said.push(await new Promise((resolve, reject) => {
                worker.onmessage = ({ data }) =>
                    data.failed ? reject(data.failed) : data.result && resolve(data.result.verdict);
                worker.postMessage({ ...each, folder });
            }));
            return said;
        }""",
        cases,
    )
    # Two versions of Python or NumPy may word an error differently.
    assert [s.split("Error:")[0] for s in said] == [s.split("Error:")[0] for s in expected]
    assert sum(each.endswith(": right.") for each in said) >= len(cases) / 3 > 0


def test_a_student_errs_gets_it_right_and_comes_back(page, lesson):
    (stub, solution), asked = exercises("01")[NAME], []
    page.on("request", lambda request: asked.append(request.url))
    editor, tick = Editor(page, lesson()), page.locator("nav a.current .blbf-tick")
    assert editor.area.input_value() == stub and not tick.is_visible()
    assert not page.workers and not [url for url in asked if "pyodide" in url]
    editor.press("Check")
    editor.root.get_by_role("progressbar").wait_for()
    assert editor.verdict().endswith("in place of ..., and press Check again.")

    assert "raised NameError" in editor.check(solution.replace("* rho", "* ro"))
    assert editor.part("traceback").inner_text().startswith(f"Line 3, in {NAME}")
    editor.check("print('<b>δ</b>', len(log), end='')\n1 / 0")
    assert re.fullmatch(r"<b>δ</b> \d+", editor.part("printed").inner_text())
    assert "rate of recovery" in editor.check(solution.replace("1 - np", "np"))
    assert editor.check(solution) == f"{NAME}: right." and tick.inner_text() == "1/2"
    other = Editor(page, name="dice_doctor")
    other.area.fill(exercises("01")["dice_doctor"][1])
    other.area.press("Shift+Enter")
    assert other.verdict() == "dice_doctor: right." and tick.inner_text() == "✓"
    assert "solution" in page.locator(".blbf-exercise ~ div .blbf-note").all_inner_texts()[0]

    editor.area.press("#")
    assert editor.verdict() == "" and not editor.part("passed").is_visible()
    page.reload()
    assert editor.area.input_value().replace("#", "") == solution != editor.area.input_value()
    assert other.part("passed").is_visible()
    page.goto(lesson().replace(html_of("01"), "index.html"))
    assert page.locator(".blbf-tick:visible").all_inner_texts() == ["1/2"]


def test_a_failed_load_and_an_endless_loop_can_both_be_retried(page, lesson):
    editor, solution = Editor(page, lesson()), exercises("01")[NAME][1]
    for file in "runtime.js", "pyodide.asm.mjs", "pyodide.asm.wasm":
        page.context.route(f"**/{file}", lambda route: route.fulfill(status=404), times=1)
        assert "could not be loaded. Check your connection" in editor.check(solution), file
    editor.area.fill("while True: print('again')")
    editor.press("Check")
    editor.part("printed").get_by_text("The rest is not shown").wait_for()
    editor.press("Stop")
    assert (
        editor.verdict().startswith("Stopped") and len(editor.part("printed").inner_text()) < 5000
    )
    assert editor.check(solution) == f"{NAME}: right."


def test_no_answer_is_lost_to_another_tab_another_course_or_starting_again(page, lesson):
    tab = page.context.new_page()
    first, second, stub = Editor(page, lesson()), Editor(tab, lesson()), exercises("01")[NAME][0]
    first.area.fill("one")
    tab.wait_for_function("document.querySelector('textarea').value === 'one'")
    assert Editor(tab, lesson("another")).area.input_value() == stub
    second.area.fill("of another course")
    first.press("Start again")
    first.area.fill("two")
    first.press("Start again")
    page.reload()
    seen = []
    for _ in range(3):
        seen.append(first.area.input_value())
        first.press("Bring back my answer")
    assert seen == [stub, "two", "one"]


def test_answers_that_version_1_saved_are_read(page, lesson):
    page.add_init_script(f"""for (const part of ["code", "passed"])
        localStorage.setItem(`blbf-answers:1:/course/:{NAME}:${{part}}`, "mine")""")
    editor = Editor(page, lesson("course"))
    assert editor.area.input_value() == "mine" and editor.part("passed").is_visible()


def test_when_storage_is_refused_she_is_warned(page, lesson):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    editor = Editor(page, lesson())
    editor.area.click()
    editor.area.fill("mine")
    assert "Copy it before you leave" in editor.root.get_by_role("alert").inner_text()
    editor.press("Start again")
    editor.press("Bring back my answer")
    assert editor.area.input_value() == "mine"
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    asked.value.accept()


def test_the_keyboard_indents_and_is_never_trapped(page, lesson):
    editor, keys = Editor(page, lesson()), page.keyboard
    editor.area.fill("")
    keys.type("if a:\nif b:  # why\nc\n")
    keys.press("Backspace")
    keys.type("d")
    assert editor.area.input_value() == "if a:\n    if b:  # why\n        c\n    d"
    for key in "ControlOrMeta+a", "Shift+Tab", "Tab", "Tab", "ControlOrMeta+z":
        keys.press(key)
    assert editor.area.input_value() == "    if a:\n    if b:  # why\n        c\n    d"
    for key in "Escape", "Tab", "Shift+Tab", "Tab":
        keys.press(key)
    assert page.evaluate("document.activeElement.textContent") == "Check"


def test_opened_from_a_file_it_says_how_to_serve_the_site(page, built):
    assert "python -m http.server" in Editor(page, (built / html_of("01")).as_uri()).check()

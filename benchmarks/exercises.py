"""The time from a press of Check to its verdict, for each exercise of a built site.

    python benchmarks/exercises.py DIR

DIR is what `blbf site` wrote. Each lesson is opened with an empty cache, over loopback.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from no_install import chromium, new_page, serve_folder

from course_tools.lab import course_folder
from course_tools.outline import read_outline
from course_tools.rebuild import read
from course_tools.site.exercises import exercises_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    site = parser.parse_args().folder
    first, later = [], []
    with serve_folder(site) as host, chromium() as browser:
        for name in read_outline(course_folder()).notebooks:
            found = [
                each for each in exercises_of(read(course_folder() / name)) if not each.lacks()
            ]
            with new_page(browser) as page:
                page.goto(f"{host}/{name.replace('.ipynb', '.html')}")
                for i, exercise in enumerate(found[:1] + found):
                    editor = page.locator(f".blbf-exercise[data-name={exercise.name}]")
                    editor.locator("textarea").fill(exercise.solution)
                    began = time.perf_counter()
                    editor.locator("textarea").press("Shift+Enter")
                    stop = editor.locator(".blbf-stop").element_handle()
                    page.wait_for_function("(stop) => stop.hidden", arg=stop)
                    (later if i else first).append(time.perf_counter() - began)
                    if not editor.locator(".blbf-passed").is_visible():
                        sys.exit(f"The solution of {exercise.name} did not pass.")
    for what, times in ("A page's first verdict", first), ("A later one", later):
        print(f"{what}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()

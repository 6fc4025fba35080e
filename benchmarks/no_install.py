"""The site and the exported deck: time to build, size, a lesson's first load, and a slider's move.

    python benchmarks/no_install.py DIR

It builds into DIR from an empty cache, which takes minutes, and needs the site and browser extras.
"""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

from course_tools.cli import main as blbf

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.browser.driver import chromium, new_page, serve_folder  # noqa: E402

LOADED = """() => [...performance.getEntriesByType("navigation"),
    ...performance.getEntriesByType("resource")].reduce((sum, e) => sum + e.decodedBodySize, 0)"""
# Milliseconds from a slider's move to the first screen refresh after its picture is in place.
MOVE = """(root) => new Promise((resolve) => {
    const [input, image] = ["input", "img"].map((part) => root.querySelector(part));
    const began = performance.now();
    new MutationObserver(() => requestAnimationFrame(() => resolve(performance.now() - began)))
        .observe(image, { attributeFilter: ["src"] });
    input.value = Number(input.value) + (input.value === input.max ? -1 : 1);
    input.dispatchEvent(new Event("input"));
})"""


def timed(what: str, *command: str) -> None:
    began = time.perf_counter()
    if blbf(list(command)):
        sys.exit(f"{what} failed.")
    print(f"{what}: {time.perf_counter() - began:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True)
    os.environ["BLBF_CACHE"], site = str(folder / "cache"), folder / "site"
    timed("The site", "site", str(site), "--strict")
    timed("The site again", "site", str(site))
    timed("The deck, after the site", "slides", "--export", str(folder / "deck"))
    files = [path for path in site.rglob("*") if path.is_file()]
    print(f"Site: {sum(path.stat().st_size for path in files) / 1e6:.0f} MB, ", end="")
    print(f"{sum(path.suffix == '.webp' for path in files):,} pictures")
    print(f"Deck: {(folder / 'deck/slides.html').stat().st_size / 1e6:.1f} MB")

    loads, moves = [], []
    with serve_folder(site) as host, chromium() as browser:
        for lesson in sorted(site.glob("notebooks/[0-9]*.html")):
            with new_page(browser) as page:
                page.goto(f"{host}/notebooks/{lesson.name}", wait_until="networkidle")
                loads.append(page.evaluate(LOADED) / 1e6)
                for explorer in page.locator(".blbf-frames:has(input)").all():
                    explorer.hover()
                    page.wait_for_timeout(500)
                    moves.append(explorer.evaluate(MOVE))
    print(f"A lesson's first load, uncompressed: {min(loads):.1f} to {max(loads):.1f} MB")
    print(f"A move: median {statistics.median(moves):.0f} ms, slowest {max(moves):.0f} ms")


if __name__ == "__main__":
    main()

"""Time from a slider's move to the new picture, for every explorer and for plain `interact`.

    python benchmarks/explorers.py              # CPU time in the kernel
    python benchmarks/explorers.py --browser    # key press to picture, in Chromium
    python benchmarks/explorers.py --leaks      # what 500 moves leave behind

Names after the options choose explorers. The baseline has the same computation, plot, style, size
and resolution, under `ipywidgets.interact`: a new pyplot figure on each move, shown inline.
"""

import argparse
import gc
import io
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import ipywidgets as widgets
import matplotlib.pyplot as plt
import nbformat
import psutil
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from course_utils.explorers._catalogue import all_explorers
from course_utils.explorers.shell import Explorer
from course_utils.plots.style import styled

ROOT = Path(__file__).resolve().parents[1]
EXPLORERS = {explorer.name: explorer for explorer in all_explorers()}
_Times = tuple[list[float], list[float]]

# Resolves with the milliseconds from the next key press to the frame that shows a new picture.
STOPWATCH = """(cell) => { window.stopwatch = new Promise((resolve) => {
    let pressed;
    const once = { once: true, capture: true };
    window.addEventListener("keydown", (event) => (pressed = event.timeStamp), once);
    const shown = () => requestAnimationFrame(() => resolve(performance.now() - pressed));
    cell.addEventListener("load", shown, once);
}) }"""


def baseline(explorer: Explorer) -> widgets.interactive:
    """The explorer as one would first write it."""

    def show(**labels: str) -> None:
        data = explorer.data(**{name: values[name][label] for name, label in labels.items()})
        with styled():
            figure = plt.figure(figsize=explorer.size, layout="constrained")
            explorer.plot(figure).update(data)
            display(figure)
            plt.close(figure)

    values, inputs = {}, {}
    for control in explorer.controls:
        kind = widgets.SelectionSlider if control.kind == "slider" else widgets.Dropdown
        values[control.name] = {str(stop): stop for stop in control.stops([control.default])}
        default = str(explorer.settings()[control.name])
        inputs[control.name] = kind(options=list(values[control.name]), value=default)
    return widgets.interactive(show, **inputs)


def parts(widget: widgets.Widget) -> Iterator[widgets.Widget]:
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def sliders(widget: widgets.Widget) -> list[widgets.SelectionSlider]:
    return [part for part in parts(widget) if isinstance(part, widgets.SelectionSlider)]


def walk(widget: widgets.Widget, sweeps: int = 1) -> Iterator[float]:
    """Move each slider in turn by one stop, and later back, giving the CPU time of each move."""
    starts = {slider: slider.index for slider in sliders(widget)}
    for _ in range(sweeps):
        for away in (True, False):
            for slider, start in starts.items():
                began = time.process_time()
                slider.index = start + away * (1 if start + 1 < len(slider.options) else -1)
                yield 1000 * (time.process_time() - began)


def in_kernel(explorers: list[Explorer]) -> Iterator[_Times]:
    from matplotlib_inline.backend_inline import set_matplotlib_formats

    plt.switch_backend("agg")
    InteractiveShell.instance()
    set_matplotlib_formats("png")  # as in a notebook
    for explorer in explorers:
        with redirect_stdout(io.StringIO()):
            ours, plain = explorer().widget, baseline(explorer)
            # Ours goes first, so that it pays for whatever a computation caches.
            times = list(walk(ours)), list(walk(plain))
        yield times


def in_browser(explorers: list[Explorer]) -> Iterator[_Times]:
    sys.path.insert(0, str(ROOT))
    from tests.browser.driver import Lab, chromium, new_page, serve

    def walk_with_keys(index: int) -> list[float]:
        cell, times = lab.cell(index), []
        cell.locator("img").wait_for()
        handles = cell.locator(".noUi-handle").all()
        tops = [
            h.get_attribute("aria-valuenow") == h.get_attribute("aria-valuemax") for h in handles
        ]
        for away in (True, False):
            for handle, top in zip(handles, tops, strict=True):
                handle.focus()
                page.wait_for_timeout(300)  # let the last move's messages drain
                cell.evaluate(STOPWATCH)
                page.keyboard.press("ArrowLeft" if top == away else "ArrowRight")
                # A move that changes no pixel sends no picture, and is left out.
                taken = page.evaluate(
                    "Promise.race([stopwatch, new Promise((r) => setTimeout(r, 5000, null))])"
                )
                times += [taken] if taken else []
        return times

    sources = [f"import sys\nsys.path.append({str(ROOT / 'benchmarks')!r})\nimport explorers as b"]
    for explorer in explorers:
        sources += [
            f"b.EXPLORERS[{explorer.name!r}]()",
            f"b.baseline(b.EXPLORERS[{explorer.name!r}])",
        ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), home / "all.ipynb")
        with chromium() as browser, serve(home, "lab", home) as address, new_page(browser) as page:
            lab = Lab(page, address)
            lab.run("all.ipynb")
            for i in range(len(explorers)):
                yield walk_with_keys(2 * i + 1), walk_with_keys(2 * i + 2)


def census() -> list[float]:
    gc.collect()
    kinds = [type(thing) for thing in gc.get_objects()]
    counts = [sum(issubclass(k, kind) for k in kinds) for kind in (Figure, Artist, widgets.Widget)]
    return [*counts, psutil.Process().memory_info().rss / 1e6]


def leaks(explorer: Explorer, moves: int) -> list[float]:
    """The growth in figures, artists, widgets and megabytes, after a warm-up."""
    widget = explorer().widget
    list(walk(widget, sweeps=2))
    before = census()
    list(walk(widget, sweeps=-(-moves // (2 * len(sliders(widget))))))
    return [after - earlier for after, earlier in zip(census(), before, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="EXPLORER")
    parser.add_argument("--browser", action="store_true")
    parser.add_argument("--leaks", type=int, nargs="?", const=500, metavar="MOVES")
    args = parser.parse_args()
    if unknown := set(args.names) - set(EXPLORERS):
        parser.error(f"no explorer {sorted(unknown)}; choose from {list(EXPLORERS)}")
    chosen = [EXPLORERS[name] for name in args.names or EXPLORERS]

    if args.leaks:
        print("| Explorer | Figures | Artists | Widgets | Memory, MB |\n" + "| --- " * 5 + "|")
        for explorer in chosen:
            *counts, memory = leaks(explorer, args.leaks)
            row = " | ".join(f"{count:+}" for count in counts)
            print(f"| `{explorer.name}` | {row} | {memory:+.1f} |", flush=True)
        return
    print("| Explorer | Trains | Median, ms | Slowest, ms | `interact`, ms | Speed-up |")
    print("| --- " * 6 + "|")
    measured = (in_browser if args.browser else in_kernel)(chosen)
    for explorer, (ours, plain) in zip(chosen, measured, strict=True):
        median, other = statistics.median(ours), statistics.median(plain)
        print(
            f"| `{explorer.name}` | {'yes' if explorer.trains else 'no'} | {median:.0f} "
            f"| {max(ours):.0f} | {other:.0f} | {other / median:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

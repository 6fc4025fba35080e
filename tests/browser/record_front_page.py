"""Record the README's animation from a built site.

Run `blbf site --frames few`, and then `python tests/browser/record_front_page.py site`.
"""

import io
import sys
from pathlib import Path

import numpy as np
from driver import chromium, new_page
from PIL import Image
from playwright.sync_api import Page

ANIMATION = Path(__file__).parents[2] / "docs/images/front-page.gif"
FRAME, PAUSE = 50, 900  # milliseconds


def record(page: Page) -> list[tuple[Image.Image, int]]:
    """Drag her about, and then raise λ1. Gives each frame with its duration."""
    figure = page.locator("figure.front").last
    figure.locator("figcaption").evaluate("(caption) => caption.remove()")
    figure.evaluate("(figure) => figure.style.padding = '12px'")
    figure.evaluate("(figure) => figure.scrollIntoView({ block: 'center', behavior: 'instant' })")
    frames: list[tuple[Image.Image, int]] = []

    def shoot(duration: int) -> None:
        frames.append((Image.open(io.BytesIO(figure.screenshot())).convert("RGB"), duration))

    def drag(selector: str, *stops: tuple[float, float]) -> None:
        """The stops are shares of the element's width and height."""
        box = figure.locator(selector).bounding_box()
        points = np.array(stops) * (box["width"], box["height"]) + (box["x"], box["y"])
        page.mouse.move(*points[0])
        page.mouse.down()
        for start, end in zip(points, points[1:], strict=False):
            for eased in (1 - np.cos(np.linspace(0, np.pi, 18)[1:])) / 2:
                page.mouse.move(*(start + eased * (end - start)))
                shoot(FRAME)
            shoot(PAUSE)
        page.mouse.up()

    home, away = (0.87, 5 / 6), [(0.38, 1 / 6), (0.12, 1 / 6), (0.12, 1 / 2)]
    shoot(PAUSE)
    drag(".front-plot", home, *away, home)
    drag("[name=penalty]", (0.01, 0.5), (0.21, 0.5))
    drag(".front-plot", home, away[0], home)
    return frames


if __name__ == "__main__":
    with chromium() as browser, new_page(browser) as page:
        page.emulate_media(reduced_motion="reduce")  # so that no frame catches a rule in mid-air
        page.goto(Path(sys.argv[1], "index.html").resolve().as_uri())
        pictures, durations = zip(*record(page), strict=True)
    # With one palette for all, a frame stores only what has changed.
    palette = pictures[-1].quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(ANIMATION, save_all=True, append_images=rest, duration=durations, loop=0)
    print(f"{ANIMATION}: {ANIMATION.stat().st_size // 1000} KB")

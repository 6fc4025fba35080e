"""Pictures from a run of `blbf reproduce banditnet`.

A run stores no pixels. It names a picture by its label and a few average brightnesses, which
find it again in any copy of the dataset, whatever its order or compression.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_utils.plots.style import COLOURS, still


@still(
    "Sixteen logged pictures. Under each are the logger's action, its loss of 0 or 1 and its "
    "propensity. Where the loss is 1, the right answer is not in the log.",
    size=(9.6, 4.3),
)
def plot_logged_pictures(figure: Figure, run: dict[str, Any], data: Any) -> None:
    """The first rows of its log. `data` is from `load_dataset`; without it, words stand in."""
    rows = run["pictures"]["logged"]
    panels = _show(figure, _look_up(rows, "train", run, data), 2)
    for axes, y, loss, p in zip(
        panels, rows["action"], rows["loss"], rows["propensity"], strict=False
    ):
        caption = f"{run['labels'][y]}\nδ = {loss:g}\np = {p:.2f}"
        axes.set_xlabel(caption, color=COLOURS["ips"] if loss else "black", fontsize=12)
    figure.suptitle("The first rows of the stored run's log: action y, loss δ, propensity p")


@still(
    "Test pictures on which the two policies disagree, each with both answers. In the upper row "
    "the logger is wrong and BanditNet is right; in the lower row it is the other way round.",
    size=(9.6, 4.1),
)
def plot_changed_answers(figure: Figure, run: dict[str, Any], data: Any) -> None:
    """The first test pictures that only BanditNet gets right, and that only the logger does."""
    titles = {"fixed": "Logger wrong, BanditNet right", "broken": "Logger right, BanditNet wrong"}
    parts: Any = figure.subfigures(2)
    for part, (kind, title) in zip(parts, titles.items(), strict=True):
        rows = run["pictures"][kind]
        pictures = _look_up(rows, "test", run, data)
        for i, axes in enumerate(_show(part, pictures, 1)):
            logger, net = (run["labels"][rows[policy][i]] for policy in ("logger", "banditnet"))
            axes.set_xlabel(f"{logger}\n→ {net}", fontsize=11)
        part.suptitle(f"{title}: {rows['count']:,} of {run['test_size']:,} test pictures")


def signatures(pictures: np.ndarray) -> np.ndarray:
    """Twelve or sixteen block averages a picture, from 0 to 255."""
    n, channels, height, width = pictures.shape
    k = 4 if channels == 1 else 2
    means = pictures.reshape(n, channels, k, height // k, k, width // k).mean(axis=(3, 5))
    return means.reshape(n, channels * k * k) * (1 if pictures.dtype == np.uint8 else 255)


def as_pictures(X: np.ndarray) -> np.ndarray:
    """(n, channels, height, width), which the digits are not to begin with."""
    return X if X.ndim == 4 else X.reshape(-1, 1, 8, 8)


def _look_up(rows: dict[str, Any], part: str, run: dict[str, Any], data: Any) -> list[Any]:
    """Each row's picture. A wrong one under the right caption would mislead, so that is refused."""
    if data is None:
        return [run["labels"][label] for label in rows["label"]]
    X, y, found = as_pictures(getattr(data, f"X_{part}")), getattr(data, f"y_{part}"), []
    known = {label: signatures(X[y == label]) for label in set(rows["label"])}
    for label, text in zip(rows["label"], rows["signature"], strict=True):
        wanted, gaps = np.frombuffer(bytes.fromhex(text), np.uint8), np.array([np.inf])
        if known[label].size and known[label].shape[1] == len(wanted):
            gaps = np.abs(known[label] - wanted).mean(axis=1)
        if gaps.min() > 2.5:  # harsh JPEG moves a picture by under 2, and its neighbour is 7 away
            raise ValueError(
                f"This run shows pictures of {run['data']} that are not in {data.source}. "
                f"Pass load_dataset({run['dataset']!r}) as the data."
            )
        found.append(X[np.flatnonzero(y == label)[gaps.argmin()]])
    return found


def _show(figure: Any, pictures: list[Any], rows: int) -> list[Axes]:
    """As many pictures as fit in rows of eight, and the panels that they took."""
    panels = figure.subplots(rows, 8, squeeze=False).ravel().tolist()
    for axes, picture in zip(panels, pictures, strict=False):
        if isinstance(picture, str):
            axes.imshow([[0.1]], cmap="gray_r", vmin=0, vmax=1)
            axes.text(0, 0, f"shows:\n{picture}", ha="center", va="center", size=11)
        else:
            axes.imshow(picture.transpose(1, 2, 0), cmap="gray_r", interpolation="nearest")
        axes.set(xticks=[], yticks=[])
        # A grey picture has a white ground, and so needs a frame.
        axes.spines[:].set_visible(np.shape(picture)[:1] == (1,))
    for axes in panels[len(pictures) :]:
        axes.set_axis_off()
    return panels[: len(pictures)]

"""An explorer as HTML: native controls, a picture, and the table of frames that joins them."""

import html
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from course_tools.frames.draw import Frame
from course_tools.frames.plan import Settings
from course_utils.explorers.controls import Control, text
from course_utils.explorers.shell import Explorer

ASSETS = [Path(__file__).with_name(name) for name in ("frames.css", "frames.js")]


def explorer_html(
    explorer: Explorer,
    frames: Sequence[Frame],
    address: Callable[[bytes], str],
    live: str,
    shown: Sequence[str] | None = None,
) -> str:
    """`address` stores a picture and says where it is. `live` is HTML: how to get the real thing.

    The table lists the frames log by log, with the last control's stops changing fastest.
    """
    opening, (offered, presets) = frames[0].settings, explorer._offered(shown)
    used = {name: {frame.settings[name] for frame in frames} for name in opening}
    controls = [control for control in offered if len(used[control.name]) > 1]
    stops = {c.name: [v for v in c.stops(used[c.name]) if v in used[c.name]] for c in controls}
    logs = len(used.get("seed", [0]))

    def places(settings: Settings) -> list[int]:
        return [each.index(settings[name]) for name, each in stops.items()]

    addresses = {frame.webp: address(frame.webp) for frame in frames}  # a move may change nothing
    numbers = {webp: number for number, webp in enumerate(addresses)}
    first, *others = addresses.values()
    stacks = list(dict.fromkeys(frame.stack for frame in frames))
    table = {
        "labels": [control.label for control in controls],
        "stops": [list(map(text, each)) for each in stops.values()],
        "logs": logs,
        "files": [None, *others],  # the first is the <img>'s own
        "stacks": stacks,
        "frames": [
            {"file": numbers[each.webp], "stack": stacks.index(each.stack), "titles": each.titles}
            for each in sorted(frames, key=lambda f: (f.settings.get("seed"), places(f.settings)))
        ],
    }
    first_log = [frame.settings for frame in frames[: len(frames) // logs]]
    buttons = [
        _button(name, f'data-preset="{places(settings)}" class="blbf-preset"')
        for name in presets
        if (settings := explorer.settings(name)) in first_log  # or it would set a hidden control
    ]
    buttons += [_button("▶ Play", f'data-play="{i}"') for i, c in enumerate(controls) if c.plays]
    if logs > 1:
        buttons += [f'<span role="status">Log 1 of {logs}</span>', _button("New log", "data-log")]
    inputs = map(_input, controls, stops.values(), places(opening))
    fixed = ", ".join(f"{c.label} = {text(opening[c.name])}" for c in offered if c not in controls)
    note = f"The notebook has more controls. Here, {html.escape(fixed)}. " if fixed else ""
    data = json.dumps(table, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<div class="blbf-frames" role="group" aria-label="Explorer: {explorer.name}">'
        f'<div class="blbf-inputs">{"".join(inputs)}</div><div class="blbf-actions">'
        f"{''.join(buttons)}{_button('Reset', 'data-reset')}</div>"
        f"{picture_html(frames[0].webp, first, explorer.alt, frames[0].stack)}"
        f'<p class="blbf-note"><b role="alert"></b> {note}{live}</p>'
        f'<script type="application/json">{data}</script></div>'
    )


def picture_html(webp: bytes, address: str, alt: str, stack: str) -> str:
    width, height = Image.open(io.BytesIO(webp)).size
    stacked = f' data-stack="{html.escape(stack)}"' if stack else ""
    return (
        f'<div class="blbf-picture"><img src="{address}" width="{width}" height="{height}" '
        f'loading="lazy" alt="{html.escape(alt)}"{stacked}></div>'
    )


def _button(label: str, attributes: str) -> str:
    return f'<button type="button" {attributes} disabled>{html.escape(label)}</button>'


def _input(control: Control, stops: list[Any], place: int) -> str:
    """Disabled until the script runs, so that without it no control belies the picture."""
    texts, common = [html.escape(text(stop)) for stop in stops], 'autocomplete="off" disabled'
    if control.kind == "slider":
        field = f'<input type="range" max="{len(stops) - 1}" value="{place}" {common}>'
        field += f'<span aria-hidden="true">{texts[place]}</span>'
    else:
        options = (f"<option{' selected' * (i == place)}>{t}</option>" for i, t in enumerate(texts))
        field = f"<select {common}>{''.join(options)}</select>"
    return f"<label><span>{html.escape(control.label)}</span>{field}</label>"

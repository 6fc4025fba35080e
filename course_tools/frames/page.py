"""An explorer as HTML: native controls, a picture, and the table of frames that joins them."""

import html
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from course_tools.frames.draw import Frame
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

    A frame's `state` gives each control's position among its stops, and then the log's number.
    """
    drawn, (controls, presets) = [frame.settings for frame in frames], explorer._offered(shown)
    used = [{settings[control.name] for settings in drawn} for control in controls]
    stops = [[v for v in c.stops(u) if v in u] for c, u in zip(controls, used, strict=True)]

    def state(settings: dict[str, Any]) -> list[int]:
        places = [each.index(settings[c.name]) for c, each in zip(controls, stops, strict=True)]
        return [*places, settings.get("seed", 0) - drawn[0].get("seed", 0)]

    addresses = [address(frame.webp) for frame in frames]
    files = list(dict.fromkeys(addresses))  # a move may change nothing
    table = {
        "labels": [control.label for control in controls],
        "stops": [list(map(text, each)) for each in stops],
        "files": [None, *files[1:]],  # the first is the <img>'s own
        "frames": [
            {"state": state(frame.settings), "file": files.index(file), "titles": frame.titles}
            for frame, file in zip(frames, addresses, strict=True)
        ],
    }
    buttons = [
        _button(name, f'data-frame="{drawn.index(explorer.settings(name))}" class="blbf-preset"')
        for name in presets
    ]
    buttons += [_button("▶ Play", f'data-play="{i}"') for i, c in enumerate(controls) if c.plays]
    buttons += [_button("New log", "data-new-log")] * any(state(each)[-1] for each in drawn)
    inputs = map(_input, controls, stops, state(drawn[0]))
    note = "A greyed control is fixed here. " if any(len(each) == 1 for each in stops) else ""
    width, height = Image.open(io.BytesIO(frames[0].webp)).size
    data = json.dumps(table, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<div class="blbf-frames" role="group" aria-label="Explorer: {explorer.name}">'
        f'<div class="blbf-inputs">{"".join(inputs)}</div><div class="blbf-actions">'
        f"{''.join(buttons)}{_button('Reset', 'data-frame=0')}</div>"
        f'<div class="blbf-picture"><img src="{files[0]}" width="{width}" height="{height}" '
        f'loading="lazy" alt="{html.escape(explorer.alt)}"></div>'
        f'<p class="blbf-note"><span role="status"></span> <span>{note}{live}</span></p>'
        f'<script type="application/json">{data}</script></div>'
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

"""The widgets around an explorer's picture."""

import html
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from course_utils.explorers import _code, controls
from course_utils.explorers._own_function import OwnCodeError
from course_utils.plots._live import LiveFigure
from course_utils.plots.style import SIZE, Still

if TYPE_CHECKING:
    from course_utils.explorers.shell import Explorer

_CSS, _SCRIPT = (
    files("course_utils.explorers").joinpath(name).read_text(encoding="utf-8")
    for name in ("_panel.css", "_panel.js")
)
_STYLE = f'<style onload="{html.escape(_SCRIPT)}">{_CSS}</style>'  # a <script> would not be run
_LISTING = '<pre class="blbf-code" tabindex="0" title="Ctrl+C or ⌘C copies this">{}</pre>'
_PROBLEM = '<pre class="blbf-problem">{}</pre>'
# In Colab's ipywidgets 7.7, a widget cannot give its own bundle, and two traits have other names.
_VIEW = "application/vnd.jupyter.widget-view+json"
_TOOLTIP = "tooltip" if widgets.Dropdown.class_traits().get("tooltip") else "description_tooltip"
_PLAYING = "playing" if "playing" in widgets.Play.class_traits() else "_playing"
_Settings = Mapping[str, Any]


class Panel:
    """One showing of an explorer. It owns its figure and settings, and shares nothing."""

    def __init__(
        self,
        explorer: "Explorer",
        settings: _Settings,
        shown: list[str] | None,
        stand_in: Callable[[], Still],
    ) -> None:
        """`stand_in` makes the picture to show if code of the user's fails from the start."""
        self._explorer, self._settings, self._shown = explorer, dict(settings), shown
        self._live = LiveFigure(explorer.plot, explorer.size)
        self._syncing = self._showing_code = False
        self._stand_in: Still | None = None
        self._image = widgets.Image(layout={"max_width": f"{explorer.size[0] / SIZE[0]:.0%}"})
        self._message = _classed(widgets.HTML(layout={"display": "none"}), "blbf-message")
        self._listing = _classed(widgets.HTML(layout={"display": "none"}), "blbf-message")

        offered, names = explorer._offered(shown)
        presets = {name: explorer.settings(name) for name in names}
        wanted = [settings, *presets.values()]
        self._stops = {c.name: c.stops(s[c.name] for s in wanted) for c in offered}
        self._inputs = {control.name: self._input(control) for control in offered}
        buttons = [
            _classed(_button(name, "Try this preset", partial(self._set, preset)), "blbf-preset")
            for name, preset in presets.items()
        ]
        self._players = [_player(self._inputs[c.name]) for c in offered if c.plays]
        buttons += self._players
        if "seed" in settings:
            buttons.append(_button("New log", "Draw other random numbers", self._next_seed))
        buttons.append(_button("Reset", "Go back to the start", partial(self._set, settings)))
        buttons.append(_button("As code", "Show these settings as code", self._toggle_code))
        # An Image widget has no alt text, so a hidden paragraph speaks for it.
        unseen = f"{_STYLE}<p>{html.escape(explorer.alt)}</p>"
        parts = [
            _classed(widgets.HTML(unseen), "blbf-unseen"),
            _classed(widgets.Box(list(self._inputs.values())), "blbf-controls"),
            _classed(widgets.HBox(buttons), "blbf-buttons"),
            self._listing,  # beside its button: under the picture it could be off the screen
            self._image,
            self._message,
        ]
        self.widget = _classed(widgets.VBox(parts), "blbf-explorer")
        if explorer._own_names:
            self._redraw()
        else:  # outside `_redraw`, so that a fault in the first picture is an ordinary traceback
            self._draw()
        if not self._image.value:
            self._stand_in = stand_in()
            self._image.value = self._stand_in.png

    @property
    def settings(self) -> dict[str, Any]:
        """The settings now on screen."""
        return dict(self._settings)

    @property
    def code(self) -> str:
        """A call that shows the explorer as it is now."""
        shown = {} if self._shown is None else {"controls": self._shown}
        return _code.call(self._explorer.name, self._settings | shown, self._explorer._own_names)

    @property
    def script(self) -> str:
        """The same call under its import, so that it works in a new kernel."""
        lines = [_code.import_line(self._explorer.name, self._explorer.compute), self.code]
        if own := self._explorer._own_names:
            lines.insert(0, f"# This needs your own {' and '.join(own)}.")
        return "\n".join(filter(None, lines))

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        still = self._stand_in or Still(self._live.figure, self._explorer.alt)
        data, metadata = still._repr_mimebundle_()
        text = f"<Explorer {self._explorer.name}: {self._explorer.alt}>"
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        return {_VIEW: view, **data, "text/plain": text}, metadata

    def _input(self, control: controls.Control) -> widgets.Widget:
        stops, label = self._stops[control.name], control.label
        # A widget holds a position among the stops: it would take None for "nothing chosen".
        options = [(controls.text(stop), position) for position, stop in enumerate(stops)]
        start = stops.index(self._settings[control.name])
        common = {"value": start, "description": label, _TOOLTIP: label}
        if control.kind == "choice":
            widget = widgets.Dropdown(options=options, **common)
        else:
            live = control.plays or not self._explorer.trains
            widget = widgets.SelectionSlider(options=options, continuous_update=live, **common)
        widget.observe(lambda change: self._moved(control.name, stops[change.new]), "value")
        return widget

    def _moved(self, name: str, value: Any) -> None:
        if not self._syncing:
            self._settings[name] = value
            self._redraw()

    def _set(self, settings: _Settings) -> None:
        """Move several controls, and draw once."""
        self._settings.update(settings)
        for player in self._players:  # or it would move its slider on at once
            player.set_trait(_PLAYING, False)
        self._syncing = True
        try:
            for name, widget in self._inputs.items():
                widget.value = self._stops[name].index(self._settings[name])
        finally:
            self._syncing = False
        self._redraw()

    def _next_seed(self) -> None:
        self._set({"seed": self._settings["seed"] + 1})

    def _toggle_code(self) -> None:
        self._showing_code = not self._showing_code
        self._list_code()

    def _list_code(self) -> None:
        _show(self._listing, _LISTING, [self.script] if self._showing_code else [])

    def _draw(self) -> None:
        self._image.value = self._live.draw(self._explorer._data(self._settings))

    def _redraw(self) -> None:
        """Draw at once: the browser merges a slider's moves while the kernel is busy."""
        self.widget.add_class("blbf-busy")
        # ipywidgets would send errors and warnings to a console that nobody has open.
        try:
            with warnings.catch_warnings(record=True) as caught:
                self._draw()
            problems = list(dict.fromkeys(f"Warning: {w.message}" for w in caught))
            self.widget.remove_class("blbf-failed")
            self._stand_in = None
        except Exception as error:
            name, own = self._explorer.name, self._explorer._own_names
            call = _code.call(f"{name}.data" if own else name, self._settings, own)
            kind = "" if isinstance(error, OwnCodeError) else f"{type(error).__name__}: "
            advice = f"The faded picture is out of date. For the full traceback, run {call}"
            problems = [f"{kind}{error}", advice]
            self.widget.add_class("blbf-failed")
        finally:
            self.widget.remove_class("blbf-busy")
        _show(self._message, _PROBLEM, problems)
        self._list_code()


def _show(widget: widgets.HTML, template: str, texts: list[str]) -> None:
    widget.value = "".join(template.format(html.escape(text)) for text in texts)
    widget.layout.display = None if texts else "none"


def _button(label: str, tooltip: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=label, tooltip=tooltip)
    button.on_click(lambda _: action())
    return button


def _player(slider: widgets.SelectionSlider) -> widgets.Play:
    play = widgets.Play(max=len(slider.options) - 1, interval=500, show_repeat=False)
    widgets.link((slider, "index"), (play, "value"))
    return play


def _classed(widget: widgets.DOMWidget, name: str) -> Any:
    widget.add_class(name)
    return widget

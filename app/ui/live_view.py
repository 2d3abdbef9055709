"""The experimenter's window on the running session. It only reads the database."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from pygame import FRect, Surface

from app.analysis.following import Following
from app.common.errors import Refusal
from app.common.strings import Strings, clock_text
from app.store.database import Database
from app.store.live import current_activity
from app.store.reader import snapshot
from app.ui.imagery.cache import ImageCache
from app.ui.panels.base import Panel, Presentation, UiContext
from app.ui.panels.layout import Layout
from app.ui.panels.map import MapPanel
from app.ui.panels.mission_panels import inference_panel
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.sketch import Colour, shade
from app.ui.toolkit.window import Window

_LAYOUT = Layout(1, "inference")
_REFRESH_S = 0.25
_MUCH_GAZE_LOST = 0.25
_ALERTS_SHOWN, _SIGNALS_SHOWN = 4, 12
_GOOD = 0, 130, 90

Line = tuple[str, str, Colour | None]  # a title, a text, and a colour if it is a matter of health


def watch(path: Path, monitor: int) -> None:
    """Run until it is closed. It yields the processor, and opens without taking the keyboard."""
    with suppress(psutil.Error):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
        else:
            psutil.Process().nice(19)
    os.environ["SDL_WINDOW_NO_ACTIVATION_WHEN_SHOWN"] = "1"
    with Window(None, False, monitor) as window:
        window.keep_out_of_focus()
        view = LiveView(path)
        try:
            while not any(given.kind == "close" for given in window.inputs):
                window.inputs.clear()
                view.update()
                view.draw(window.surface)
                window.show(crosshair=False)
                time.sleep(_REFRESH_S)
                window.listen()
        finally:
            view.close()


class LiveView:
    def __init__(self, path: Path) -> None:
        self._path, self._strings = path, Strings()
        self._painter, self._size_px = Painter((1, 1), _LAYOUT.size), (1, 1)
        self._activity: dict[str, Any] = {}
        self._trouble = ""
        self.trial: Following | None = None
        self._ui: UiContext | None = None
        self._panels: list[Panel] = []

    def update(self) -> None:
        """The file is opened afresh each time, so that the station's own close can tidy it."""
        try:
            with Database(self._path) as database:
                self._activity, self._trouble = current_activity(database), ""
                if not (latest := self._activity["trial"]):
                    self.close()
                    return
                with snapshot(database) as reader:
                    if not self.trial or self.trial.stored.trial_id != latest["trial_id"]:
                        self._follow(Following(reader, latest["trial_id"]))
                    assert self.trial
                    for timed in self.trial.catch_up(reader, round(1000 * latest["time_s"])):
                        for panel in self._panels:
                            panel.notice(timed)
        except Refusal as refusal:
            self._activity, self._trouble = {}, str(refusal)

    def _follow(self, trial: Following) -> None:
        self.close()
        images = ImageCache(trial.world, trial.config.seed)
        self._ui = UiContext(trial, Presentation(self._strings), images, _LAYOUT, self._painter)
        inference = inference_panel(self._ui)
        inference.can_be_hidden = False
        self.trial, self._panels = trial, [MapPanel(self._ui), inference]

    def close(self) -> None:
        if self._ui:
            self._ui.images.close()
        self.trial, self._ui, self._panels = None, None, []

    def draw(self, surface: Surface) -> None:
        if surface.size != self._size_px:
            self._painter, self._size_px = Painter(surface.size, _LAYOUT.size), surface.size
        painter, top = self._painter, 14.0
        painter.surface = surface
        surface.fill(theme.BACKGROUND)
        if self._ui and self.trial and self.trial.view.vehicles:
            self._ui.painter, self._ui.marks_outlook = painter, bool(self.trial.estimates)
            for panel in self._panels[: 2 if self.trial.estimates else 1]:
                with painter.within(panel.rect):
                    panel.draw(self.trial.view)
        else:
            painter.text(
                self._words("no_trial"), _LAYOUT.panels["map"], 28, theme.SOFT_INK, "centre"
            )
        for title, text, colour in self.lines():
            height = painter.text_height(text, 290, 19) + 12
            row = FRect(12, top, 430, height)
            if colour:
                painter.fill(row.inflate(0, -4), shade(colour, 0.78), 4)
            painter.paragraph(
                title, row.move(8, 7).move_to(width=124), 17, theme.SOFT_INK, bold=True
            )
            painter.paragraph(text, row.move(134, 5).move_to(width=290), 19)
            top += height

    def _words(self, key: str, **values: object) -> str:
        return self._strings(f"live.{key}", **values)

    def lines(self) -> Iterator[Line]:
        words, session, trial = (
            self._words,
            self._activity.get("session"),
            self._activity.get("trial"),
        )
        if self._trouble:
            yield words("waiting"), self._trouble, theme.RISK
        if session:
            yield words("session"), "{participant}: {status}".format(**session), None
            yield words("step"), "{step} / {steps}: {step_type}".format(**session), None
        if not trial:
            return
        clock_s = trial["time_s"] if trial["time_left_s"] is None else trial["time_left_s"]
        clock = words(
            "played" if trial["time_left_s"] is None else "left",
            time=clock_text(round(1000 * clock_s)),
        )
        yield words("trial"), f"{trial['status']}, {clock}", None
        yield (
            words("score"),
            words("with_damage", score=trial["score"], damage=f"{trial['damage']:.1f}"),
            None,
        )
        is_sound = trial["logging"] in ("ok", "closed")
        yield words("logging"), trial["logging"], _GOOD if is_sound else theme.ALARM
        yield from ((words("fault"), part, theme.ALARM) for part in trial["faults"])
        yield from ((name, cause, theme.ALARM) for name, cause in trial["devices_lost"].items())
        if (loss := trial["signals"].get("gaze_loss")) is not None:
            colour = theme.ALARM if loss > _MUCH_GAZE_LOST else _GOOD
            yield words("gaze"), words("gaze_lost", percent=round(100 * loss)), colour
        if trial["automation"]:
            yield words("automation"), trial["automation"], None
        for alert in (trial["alerts"] or [])[-_ALERTS_SHOWN:]:
            text = self._strings(f"alert.{alert['sign']}", seconds=round(alert["level"]))
            yield words("alert", time=clock_text(round(1000 * alert["time_s"]))), text, theme.RISK
        signals = [
            f"{name}  {value:.3g}" for name, value in trial["signals"].items() if ":" not in name
        ]
        if signals:
            yield words("signals"), "\n".join(signals[:_SIGNALS_SHOWN]), None

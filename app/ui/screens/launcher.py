"""The first screen: choose what to run, so that nobody needs a flag.

It imports nothing heavy, so that it is on screen at once.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pygame import FRect, Rect, Surface

from app.common.catalogue import DEFAULT_SCENARIO
from app.common.errors import Refusal
from app.common.files.reading import path_from
from app.common.strings import Strings
from app.ui.toolkit import theme
from app.ui.toolkit.guard import GuardTiming, PressGuard
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import Screen
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button, button_for
from sim.core.geometry import Point

if TYPE_CHECKING:
    from app.trial.modes import Mode

_SIZE = 1100, 850
_LEFT, _WIDTH, _CONTROL_HEIGHT = 300, 720, 38
_ROWS = {
    "scenario": 150,
    "participant": 290,
    "assistant": 350,
    "inference": 410,
    "database": 470,
    "study": 680,
}
_MODES: tuple["Mode", ...] = ("tutorial", "practice", "mission", "demo")
Choice = Literal["browse", "run", "pilot"]
_STUDY_BUTTONS: dict[Choice, tuple[int, int]] = {
    "browse": (630, 90),
    "run": (806, 124),
    "pilot": (936, 84),
}


class LauncherScreen(Screen):
    def __init__(
        self,
        strings: Strings,
        scenarios: Mapping[str, str],
        assistants: Sequence[str],
        database: str,
    ) -> None:
        """Set the defaults. `scenarios` maps each bundled name to its description."""
        self._strings, self._scenarios, self._assistants = strings, scenarios, assistants
        self._pointer = Point(-1, -1)
        self._chosen: dict[str, object] = {
            "scenario": DEFAULT_SCENARIO,
            "assistant": None,
            "inference": "shown",
        }
        self.fields = {
            "own_scenario": TextField(1000),
            "participant": TextField(64),
            "database": TextField(1000, database),
            "study": TextField(1000),
            "station": TextField(3),
        }
        self.mode: Mode | Choice | None = None  # None if the window was closed
        self.message, self.message_is_error = "", False
        self._guard: PressGuard | None = None
        self._new_paths: dict[str, bool] = {}

    @property
    def takes_text(self) -> bool:
        return True

    @property
    def caret_px(self) -> Rect | None:
        return self.painter.caret_px

    def follow(self, press: Input | None) -> None:
        """Keep a participant's last click from starting something here."""
        self._new_paths.clear()
        self._guard = (
            PressGuard(GuardTiming(settle_s=0)) if press and not self.message_is_error else None
        )
        if self._guard:
            self._guard.follow(press)

    def shown(self, work_ns: int, shown_ns: int) -> None:
        if self._guard:
            self._guard.shown(shown_ns)

    @property
    def scenario(self) -> str:
        return self.typed("own_scenario") or str(self._chosen["scenario"])

    @property
    def assistant(self) -> str | None:
        chosen = self._chosen["assistant"]
        return str(chosen) if chosen else None

    @property
    def inference(self) -> str:
        """How that panel is to be: shown, large or hidden."""
        return str(self._chosen["inference"])

    def typed(self, field: str) -> str:
        return self.fields[field].text.strip()

    def resize(self, window_px: tuple[int, int]) -> None:
        self.painter = Painter(window_px, _SIZE, self._strings.fonts)

    def buttons(self) -> list[Button]:
        """List the buttons. With a study named, free play is off, as it would skip consent."""
        strings, has_study = self._strings, bool(self.typed("study"))
        sizes = "shown", "large", "hidden"
        options: dict[str, dict[object, str]] = {
            "scenario": {name: name for name in self._scenarios},
            "assistant": {None: strings("launcher.none"), **{n: n for n in self._assistants}},
            "inference": {size: strings(f"launcher.{size}") for size in sizes},
        }
        buttons = []
        for setting, labels in options.items():
            step = min(140, (_WIDTH + 6) / len(labels))
            for index, (value, label) in enumerate(labels.items()):
                area = FRect(_LEFT + index * step, _ROWS[setting], step - 6, _CONTROL_HEIGHT)
                is_on = value == (self.scenario if setting == "scenario" else self._chosen[setting])
                choose = partial(self._choose, setting, value)
                button = Button(f"{setting}:{value}", area, label, choose, not has_study, size=16)
                buttons.append(button._replace(look="main") if is_on else button)
        for name in self.fields:
            buttons.append(
                Button(name, self._field_area(name), "", partial(self._focus, name), look="bare")
            )
        for index, mode in enumerate(_MODES):
            area, is_main = FRect(80 + index * 239, 550, 223, 66), mode == "mission"
            label, start = strings(f"launcher.{mode}"), partial(self._start, mode)
            button = Button(mode, area, label, start, not has_study, size=22)
            if is_main and has_study:
                button = button._replace(
                    label=strings("launcher.run"), act=partial(self._start, "run")
                )
            buttons.append(
                button._replace(enabled=True, look="main", keys=ENTER) if is_main else button
            )
        for choice, (left, width) in _STUDY_BUTTONS.items():
            area = FRect(left, _ROWS["study"], width, _CONTROL_HEIGHT)
            start = partial(self._start, choice)
            label = strings(f"launcher.{choice}")
            buttons.append(
                Button(choice, area, label, start, has_study or choice == "browse", size=16)
            )
        return buttons

    def handle(self, given: Input) -> None:
        self._pointer = self.painter.from_px(given.pixel)
        focused = next((name for name, field in self.fields.items() if field.focused), None)
        if given.is_press and self._guard and not self._guard.admits(given):
            return
        for field in self.fields.values():
            field.point(given, self._pointer)
        if given.kind == "mouse_down":
            self._focus(None)
        if given.kind == "close" or (given.is_key("escape") and not focused):
            self.mode, self.done = None, True
        elif given.kind == "file":
            self.fields["study"].text = given.key or ""
        elif given.is_key("tab"):
            self._focus("database" if focused == "participant" else "participant")
        elif focused and given.is_key("escape", *ENTER):
            self._focus(None)
        elif button := button_for(self.buttons(), given, self._pointer):
            button.press()
        elif focused:
            self.fields[focused].edit(given)

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter, strings = self.painter, self._strings
        painter.surface = surface
        surface.fill(theme.BACKGROUND)
        painter.text("RESCHU", FRect(80, 36, 940, 54), 44, theme.ACCENT, bold=True)
        painter.text(strings("launcher.subtitle"), FRect(82, 90, 940, 28), 19, theme.SOFT_INK)
        for name, top in _ROWS.items():
            painter.text(
                strings(f"launcher.{name}"), FRect(82, top, 206, _CONTROL_HEIGHT), 17, bold=True
            )
        about = self._scenarios.get(self.scenario, "")
        painter.text(about, FRect(_LEFT, _ROWS["scenario"] + 42, _WIDTH, 28), 16, theme.SOFT_INK)
        hints = {
            "own_scenario": "launcher.own_scenario",
            "participant": "launcher.participant_hint",
            "study": "launcher.study_hint",
            "station": "launcher.station",
        }
        for name, field in self.fields.items():
            field.draw(
                painter, self._field_area(name), 16, strings(hints[name]) if name in hints else ""
            )
        for button in self.buttons():
            button.draw(painter, self._pointer)
            if button.name in _MODES:
                caption = button.rect.move(0, 72).move_to(height=42)
                about = strings(f"launcher.about_{button.name}")
                if self.typed("study"):
                    about = strings(
                        "launcher.about_run" if button.enabled else "launcher.about_off"
                    )
                painter.paragraph(about, caption, 14, theme.SOFT_INK, "centre")
        if self._is_new(self.typed("database")):
            under = self._field_area("database").move(0, 40).move_to(height=24)
            painter.text(strings("launcher.new_database"), under, 15, theme.SOFT_INK)
        ink = theme.ALARM if self.message_is_error else theme.INK
        painter.paragraph(self.message, FRect(80, 736, 940, 104), 17, ink)

    def _is_new(self, typed: str) -> bool:
        """Whether no such file exists. It asks once, since a network drive can be slow."""
        if typed not in self._new_paths:
            with suppress(Refusal, OSError):
                self._new_paths[typed] = False
                self._new_paths[typed] = not path_from(Path(), typed).exists()
        return self._new_paths[typed]

    def _field_area(self, name: str) -> FRect:
        if name in ("study", "station"):
            left, width = (_LEFT, 324) if name == "study" else (726, 74)
            return FRect(left, _ROWS["study"], width, _CONTROL_HEIGHT)
        return FRect(_LEFT, _ROWS.get(name, _ROWS["scenario"] + 76), _WIDTH, _CONTROL_HEIGHT)

    def _choose(self, setting: str, value: object) -> None:
        self._chosen[setting] = value
        if setting == "scenario":
            self.fields["own_scenario"].text = ""

    def _focus(self, name: str | None) -> None:
        for its_name, field in self.fields.items():
            field.focused = its_name == name

    def _start(self, mode: "Mode | Choice") -> None:
        self.mode, self.done = mode, True

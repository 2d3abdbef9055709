"""The pictures of a page: a study's own, and the two that are drawn from its mission."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pygame
from pygame import FRect, Surface

from app.common.files.pictures import as_viewed
from app.common.strings import Strings
from app.models.operator_model import load_model
from app.scenarios.loading import load_scenario
from app.study.pages import SCREEN, SYMBOLS
from app.study.plan import Plan, PlannedStep
from app.trial.config import TrialConfig
from app.trial.runner import Trial
from app.ui.panels.base import Presentation
from app.ui.panels.layout import HEIGHT
from app.ui.panels.legend import draw_legend_entry, legend_for
from app.ui.screens.document import Illustration
from app.ui.screens.mission import MissionScreen
from app.ui.screens.pages import COLUMN
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from sim.core.events import TimedEvent
from sim.core.scenario import Scenario

_SEED = 2  # so that the picture gives no mission's world away
_SHOWN_AT_MS = 8000
_LABELLED = ("camera", "board", "sidebar", "timeline", "map")
_LEGEND_PITCH = 88


def illustration_for(
    source: str, step: PlannedStep, plan: Plan, materials: Mapping[str, bytes], strings: Strings
) -> Illustration:
    if source not in (SCREEN, SYMBOLS):
        name = step.pictures[source]
        return _OwnPicture(materials[name], name)
    # A page that is of no one condition shows the first trial's screen.
    missions = [own for own in plan.steps if own.scenario and own.type != "tutorial"]
    missions.sort(key=lambda own: (own.type != "trial", own.conditions != step.conditions))
    shown = missions[0] if missions else None
    scenario = (shown and shown.scenario) or load_scenario("mit-4")
    if source == SYMBOLS:
        return _Symbols(scenario, strings)
    return _Screenshot(scenario, Presentation(strings, bool(shown and shown.show_inference)))


class Unpainted(NamedTuple):
    size: tuple[float, float]

    def draw(self, painter: Painter, area: FRect) -> None:
        """Leave its place empty."""


class _Scaled:
    """A picture that is made once for each size at which it is shown."""

    _image: Surface | None = None

    def draw(self, painter: Painter, area: FRect) -> None:
        place = painter.rect_px(area)
        if self._image is None or self._image.size != place.size:
            self._image = self.paint(place.size)
        painter.surface.blit(self._image, place)

    def paint(self, size_px: tuple[int, int]) -> Surface:
        raise NotImplementedError


class _OwnPicture(_Scaled):
    def __init__(self, content: bytes, name: str) -> None:
        self._picture = as_viewed(content, Path(name))
        self.size = self._picture.size

    def paint(self, size_px: tuple[int, int]) -> Surface:
        return pygame.image.frombytes(self._picture.resize(size_px).tobytes(), size_px, "RGB")


class _SilentScreen(MissionScreen):
    def open_audio(self) -> None:
        """Leave it closed."""

    def notice(self, index: int, timed: TimedEvent) -> None:
        for panel in self.panels:
            panel.notice(timed)


class _Screenshot(_Scaled):
    def __init__(self, scenario: Scenario, presentation: Presentation) -> None:
        self._scenario, self._presentation = scenario, presentation
        self.size = 1620 if presentation.show_inference else 1280, HEIGHT

    def paint(self, size_px: tuple[int, int]) -> Surface:
        scenario = self._scenario.model_copy(
            update={"script": (), "duration_s": max(60, self._scenario.duration_s)}
        )
        trial = Trial(TrialConfig(scenario, _SEED, load_model()))
        screen = _SilentScreen(trial, self._presentation, 0)
        # Small text is sharper when it is drawn large and scaled down.
        large = Surface(max(size_px, self.size), depth=32)
        try:
            screen.resize(large.size)
            screen.ui.images.keep([])
            screen.ui.time_of_day = lambda mission_ms: "12:00:00"
            screen.ui.images.wait()
            screen.start()
            screen.update(_SHOWN_AT_MS * 10**6)
            screen.draw(large, lambda: None)
        finally:
            screen.close()
        painter, strings = screen.ui.painter, self._presentation.strings
        for name in _LABELLED:
            area, label = screen.ui.layout.panels[name], strings(f"picture.{name}")
            width = min(area.width - 20, painter.text_width(label, 32, bold=True) + 36)
            plate = FRect(0, 0, width, 54).move_to(center=area.center)
            painter.frame(area.inflate(-2, -2), theme.ADVICE, 4, 4)
            painter.box(plate, theme.ADVICE, theme.INK, 8)
            painter.text(label, plate.inflate(-16, 0), 32, theme.BLACK, "centre", bold=True)
        return pygame.transform.smoothscale(large, size_px)


class _Symbols(_Scaled):
    def __init__(self, scenario: Scenario, strings: Strings) -> None:
        self._entries, self._strings = legend_for(scenario), strings
        self.size = COLUMN.width, _LEGEND_PITCH * -(-len(self._entries) // 2)

    def paint(self, size_px: tuple[int, int]) -> Surface:
        painter = Painter(size_px, self.size, self._strings.fonts)
        painter.surface = Surface(size_px, depth=32)
        painter.surface.fill(theme.PAPER)
        for index, name in enumerate(self._entries):
            row, column = divmod(index, 2)
            area = FRect(
                column * COLUMN.width / 2, row * _LEGEND_PITCH + 6, COLUMN.width / 2 - 16, 78
            )
            draw_legend_entry(painter, self._strings, name, area, 17)
        return painter.surface

"""Draws a trial's panels into a picture, without a window."""

import numpy as np
import pygame

from app.common.strings import Strings, clock_text
from app.trial.runner import Trial
from app.ui.imagery.cache import ImageCache
from app.ui.panels.base import Presentation, UiContext
from app.ui.panels.layout import UNITS_PER_CELL, Layout
from app.ui.panels.mission_panels import MissionPanels
from app.ui.panels.repaint import Repainter
from app.ui.toolkit.painter import Painter

SIZE_PX = 960, 735


class Offscreen:
    def __init__(self, trial: Trial) -> None:
        pygame.font.init()
        self._trial, self._events_read = trial, 0
        layout = Layout(len(trial.view.vehicles), None)
        images, painter = (
            ImageCache(trial.simulator.world, trial.config.seed),
            Painter(SIZE_PX, layout.size),
        )
        painter.surface = pygame.Surface(SIZE_PX, depth=32)
        self._ui = UiContext(
            trial, Presentation(Strings(), show_inference=False), images, layout, painter
        )
        self._ui.time_of_day = clock_text
        self._panels, self._repainter = MissionPanels(self._ui).all, Repainter(self._ui)
        images.terrain(painter.scale * UNITS_PER_CELL)

    def picture(self) -> np.ndarray:
        """Give (height, width, RGB). It waits for the map's and the camera's pictures."""
        for timed in self._trial.events[self._events_read :]:
            for panel in self._panels:
                panel.notice(timed)
        view, images, self._events_read = self._trial.view, self._ui.images, len(self._trial.events)
        images.keep([view.search.camera.scene] if view.search else [])
        images.wait()
        self._repainter.forget()
        self._repainter.paint(self._panels, view, [], lambda: None)
        return pygame.surfarray.array3d(self._ui.painter.surface).swapaxes(0, 1)

    def close(self) -> None:
        self._ui.images.close()

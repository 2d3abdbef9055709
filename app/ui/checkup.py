"""The doctor's checks that need a window: it runs a few seconds of the heaviest mission."""

from time import perf_counter_ns

import pygame

from app import doctor
from app.models import load_model
from app.scenarios import load_scenario
from app.trial import Setup, Trial
from app.ui import loop, sounds
from app.ui.panels.base import Presentation
from app.ui.screens.demo import DemoScreen
from app.ui.window import Window
from app.words import Words

# Vehicle 1 starts at its target, so that the check includes a visual task.
_SETTINGS = {
    "duration_s": 10,
    "fleet": {"places": [[99, 99]]},
    "targets": {"land_places": [[99, 99]]},
}


class _Brief(DemoScreen):
    def handle(self, given: object) -> None:
        """A check is not to be played, or cut short."""

    def update(self, clock_ns: int) -> None:
        super().update(clock_ns)
        self.done = self.phase == "end"


def check_window(window: Window) -> list[doctor.Finding]:
    scenario = load_scenario("duke-6", _SETTINGS)
    setup = Setup(scenario, 1, load_model(), operator="expert (paced)")
    presentation = Presentation(Words(), skip_ready=True)
    screen = _Brief(Trial(setup), presentation, perf_counter_ns())
    try:
        if chime := sounds.sounds().get("right"):
            chime.play()
        loop.run(window, screen)
    finally:
        screen.close()
    width, height = window.desktop_px
    return [
        doctor.judge_display(width, height, pygame.display.get_num_displays()),
        doctor.judge_frames(screen.log.frames.summary()),
        doctor.judge_audio(chime is not None),
    ]

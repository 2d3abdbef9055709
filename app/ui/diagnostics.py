"""The check of a PC. It runs a few seconds of the heaviest mission."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from time import perf_counter_ns

import pygame

from app.common.errors import Refusal
from app.common.strings import Strings
from app.devices import pc_check
from app.devices.device_check import check_devices
from app.models.operator_model import load_model
from app.scenarios.loading import load_scenario
from app.store.disk_check import check_storage
from app.trial.config import TrialConfig
from app.trial.instruments import Instruments
from app.trial.runner import Trial
from app.trial.viewing import Viewing
from app.ui.demo.screen import DemoScreen
from app.ui.panels.base import Presentation
from app.ui.toolkit import loop, sounds
from app.ui.toolkit.window import Window

# Vehicle 1 starts at its target, so that the check includes a visual task.
_SETTINGS = {
    "duration_s": 10,
    "fleet": {"places": [[99, 99]]},
    "targets": {"land_places": [[99, 99]]},
}


class _Brief(DemoScreen):
    def handle(self, given: object) -> None:
        """Ignore input, since a check is not to be played or cut short."""

    def update(self, clock_ns: int) -> None:
        super().update(clock_ns)
        self.done = self.phase == "end"


def check_pc(
    open_window: Callable[[], AbstractContextManager[Window]],
    database: Path,
    instruments: Instruments,
) -> list[pc_check.Finding]:
    monitor_px = 1920, 1080  # if no window opens
    try:
        with open_window() as window:
            findings, monitor_px = check_window(window), window.desktop_px
    except Refusal as refusal:
        findings = [pc_check.Finding("display", "problem", str(refusal))]
    viewing = Viewing.of(instruments, monitor_px, (0, 0))
    return [*findings, *check_storage(database), *check_devices(instruments, viewing)]


def check_window(window: Window) -> list[pc_check.Finding]:
    scenario = load_scenario("duke-6", _SETTINGS)
    config = TrialConfig(scenario, 1, load_model(), operator="expert (paced)")
    presentation = Presentation(Strings(), skip_ready=True)
    screen = _Brief(Trial(config), presentation, perf_counter_ns())
    try:
        if chime := sounds.sounds().get("right"):
            chime.play()
        loop.run(window, screen)
    finally:
        screen.close()
    width, height = window.desktop_px
    return [
        pc_check.judge_display(width, height, pygame.display.get_num_displays()),
        pc_check.judge_frames(screen.log.frames.summary()),
        pc_check.judge_audio(chime is not None),
    ]

"""Regenerates the manual's pictures, the launcher's and the icon: `python -m tests.screenshot`.

The synthetic operator plays until the assistant and the outlook have something to show.
"""

import os
from pathlib import Path

import pygame
from PIL import Image, ImageDraw

from app.common.paths import ASSETS
from app.common.strings import Strings
from app.ui.demo.demo_driver import DemoDriver
from app.ui.desk.home import HomePage
from app.ui.desk.page import SIZE
from app.ui.toolkit.window import Window
from tests.app.ui.driver import Driver, Mission
from tests.helpers import config_of


def play_until(mission, is_time):
    driver = DemoDriver(mission.screen, mission.send)
    while mission.trial.running and not is_time(mission.trial):
        driver.tick(mission.clock_ns)
        mission.frame(80, draw=bool(mission.view.search))
    mission.await_pictures()
    for _ in range(6):
        mission.frame(0)
    return mission.window.surface


def worth_showing(trial):
    shown, outlook = trial.view.suggestion, trial.estimate.outlook
    is_busy = outlook.waits and max(outlook.risk.values(), default=0) > 0.3
    return trial.now_ms > 150_000 and is_busy and shown and not trial.view.search


def icon():
    """A vehicle in the forecast's ring, on its way to a target."""
    picture = Image.new("RGBA", (1024, 1024))
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((16, 16, 1008, 1008), 200, (26, 78, 142))
    draw.line((400, 620, 770, 250), "white", 36)
    draw.regular_polygon((770, 250, 160), 4, 45, (240, 80, 70))
    draw.circle((400, 620), 270, (26, 78, 142), "white", 56)
    draw.pieslice((260, 440, 540, 1040), 180, 360, (128, 224, 255))
    return picture.resize((256, 256), Image.Resampling.LANCZOS)


def main():
    icon().save(ASSETS / "icon.png")
    os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
    docs = Path(__file__).parents[1] / "docs"
    with Mission(config_of("duke-6", seed=3, assistant="expert")) as mission:
        mission.screen.ui.marks_outlook = True
        pygame.image.save(busy := play_until(mission, worth_showing), docs / "mission.jpg")
        pygame.image.save(busy.subsurface(472, 34, 780, 909), ASSETS / "launcher.jpg")
        searching = play_until(mission, lambda trial: trial.view.search and trial.view.search.mark)
        pygame.image.save(searching.subsurface(0, 0, 452, 780), docs / "visual-task.jpg")
    with Window(SIZE) as window:
        Driver(window, HomePage(Strings(), None)).frame()
        pygame.image.save(window.surface, docs / "launcher.jpg")


if __name__ == "__main__":
    main()

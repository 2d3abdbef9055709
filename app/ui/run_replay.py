"""Shows a stored trial in a window."""

from contextlib import nullcontext
from itertools import cycle
from pathlib import Path

from app.analysis.recording import Recording
from app.models.loading import open_model
from app.store.reader import open_reader
from app.ui.screens.replay import ReplayScreen
from app.ui.toolkit import loop
from app.ui.toolkit.window import Window


def recording_of(database: Path, trial_id: int, model: str | None = None) -> Recording:
    with open_reader(database) as reader:
        return Recording(reader, trial_id, open_model(model) if model else None)


def replay(window: Window, recording: Recording, speed: float = 1, lecture: bool = False) -> None:
    screen = ReplayScreen(recording, speed, lecture)
    try:
        for fills in cycle((False, True)):
            screen.done = screen.wants_other_size = False
            with window.filling_its_monitor() if fills else nullcontext():
                loop.run(window, screen)
            if not screen.wants_other_size:
                return
    finally:
        screen.ui.images.close()

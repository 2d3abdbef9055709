"""The command that plays a stored trial back."""

from typing import Annotated

from typer import Argument, Option

from app.cli import options as opt
from app.cli.play import Fullscreen, Monitor, WindowSize, open_window


def replay(
    trial: Annotated[int, Argument(metavar="TRIAL", help="Its number, from `reschu trials`.")],
    model_file: Annotated[
        str | None,
        Option("--model", metavar="NAME|FILE", help="Show this model's estimates instead."),
    ] = None,
    speed: Annotated[float, Option(min=0.25, max=16, metavar="X", help="To begin with.")] = 1,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    db: opt.Db = None,
) -> None:
    """Watch a stored trial. Space pauses, the arrow keys step and change speed, Esc leaves."""
    from app.analysis.recording import Recording
    from app.models.loading import open_model
    from app.store.reader import open_reader
    from app.ui.screens.replay import ReplayScreen
    from app.ui.toolkit import loop

    with open_reader(opt.database_path(db)) as reader:
        recording = Recording(reader, trial, open_model(model_file) if model_file else None)
    with open_window(size, fullscreen, monitor) as window:
        screen = ReplayScreen(recording, speed)
        try:
            loop.run(window, screen)
        finally:
            screen.ui.images.close()

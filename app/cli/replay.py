"""The command that plays a stored trial back."""

from typing import Annotated

from typer import Argument, Option

from app.cli import options as opt
from app.cli.play import Fullscreen, Lecture, Monitor, WindowSize, open_window
from app.common.progress import progress


def replay(
    trial: Annotated[int, Argument(metavar="TRIAL", help="Its number, from `reschu trials`.")],
    model_file: Annotated[
        str | None,
        Option("--model", metavar="NAME|FILE", help="Show this model's estimates instead."),
    ] = None,
    speed: Annotated[float, Option(min=0.25, max=16, metavar="X", help="To begin with.")] = 1,
    lecture: Lecture = False,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    db: opt.Db = None,
) -> None:
    """Watch a stored trial. Space pauses, the arrow keys step and change speed, Esc leaves."""
    from app.ui import run_replay

    with progress("Reading the trial", None, brief=True):
        recording = run_replay.recording_of(opt.database_path(db), trial, model_file)
    with open_window(size, fullscreen, monitor) as window:
        run_replay.replay(window, recording, speed, lecture)

"""Commands that open the window."""

import re
from contextlib import nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Exit, Option

from app.cli import options as opt
from app.cli.output import remark
from app.common.errors import Refusal
from app.common.limits import seed_or_random

if TYPE_CHECKING:
    from app.trial.config import TrialConfig
    from app.trial.modes import Mode
    from app.ui.panels.base import Presentation
    from app.ui.run_trial import TrialResult
    from app.ui.toolkit.window import Window

WindowSize = Annotated[
    str | None,
    Option("--window", metavar="WxH", help="Window size; by default it fits the screen."),
]
Fullscreen = Annotated[bool, Option("--fullscreen", help="Fill the monitor.")]
Monitor = Annotated[int, Option(min=1, metavar="N", help="Which monitor, from 1.")]
Lecture = Annotated[bool, Option("--lecture", help="A large state panel, for a projector.")]
TextFile = Annotated[
    Path | None, Option("--text", metavar="FILE", help="Your own or translated screen text.")
]


class PlayMode(StrEnum):
    mission = "mission"
    practice = "practice"
    tutorial = "tutorial"


def launcher(
    context: Context,
    db: opt.Db = None,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    text: TextFile = None,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Supervise a team of unmanned vehicles. Without a command, this opens the launcher."""
    if version:
        from app.common.version import code_version

        print(f"reschu {code_version()}")
        raise Exit
    if command := context.invoked_subcommand:
        if db or size or fullscreen or text or monitor != 1:
            raise Refusal(f"options go after the command, as in: reschu {command} --db FILE")
        return
    from app.common.strings import load_strings
    from app.ui.launch import launch

    strings = load_strings(text)
    with open_window(size, fullscreen, monitor) as window:
        launch(window, strings, db)


def play(
    scenario_name: opt.ScenarioName = opt.DEFAULT_SCENARIO,
    participant: Annotated[
        str | None, Option(metavar="ID", help="A code, not a name. Without it, this is practice.")
    ] = None,
    mode: Annotated[
        PlayMode, Option(help="Practice and the tutorial have no time limit.")
    ] = PlayMode.mission,
    seed: opt.Seed = None,
    duration: opt.Duration = None,
    assistant: opt.AssistantName = None,
    policy: opt.PolicyName = None,
    model_file: opt.ModelFile = None,
    inference: Annotated[bool, Option(help="Show the operator-state panel. F2 toggles it.")] = True,
    lecture: Lecture = False,
    gaze: opt.Gaze = None,
    triggers: opt.Triggers = None,
    instruments: opt.InstrumentsFile = None,
    start: Annotated[bool, Option("--start", help="Skip the ready screen.")] = False,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    text: TextFile = None,
    db: opt.Db = None,
) -> None:
    """Play one trial."""
    from app.common.strings import load_strings
    from app.trial.instruments import load_instruments
    from app.ui.panels.base import Presentation

    if duration and mode != PlayMode.mission:
        raise Refusal(f"--duration: a {mode.value} trial has no time limit")
    config = opt.config(
        scenario_name,
        duration,
        seed_or_random(seed),
        model_file,
        participant,
        assistant,
        policy,
        db,
        load_instruments(instruments, gaze, triggers),
    )
    if config.policy:
        config.policy.check_is_sensed(config.instruments)
    presentation = Presentation(load_strings(text), inference, start, lecture=lecture)
    with open_window(size, fullscreen, monitor) as window:
        _run(window, mode.value, config, presentation, opt.database_path(db))


def demo(
    scenario_name: opt.ScenarioName = opt.DEFAULT_SCENARIO,
    seed: opt.Seed = None,
    duration: opt.Duration = None,
    operator: opt.OperatorName = "expert",
    assistant: opt.AssistantName = None,
    policy: opt.PolicyName = None,
    model_file: opt.ModelFile = None,
    lecture: Lecture = False,
    speed: Annotated[
        float, Option(min=0.25, max=16, metavar="X", help="Run this much faster.")
    ] = 1,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    text: TextFile = None,
    db: opt.OptionalDb = None,
) -> None:
    """Watch a synthetic operator play, with live inference."""
    from app.common.strings import load_strings
    from app.models.user_models import load_player
    from app.ui.panels.base import Presentation

    config = opt.config(
        scenario_name, duration, seed_or_random(seed), model_file, None, assistant, policy, db
    )
    config = replace(config, player=load_player(operator))
    presentation = Presentation(load_strings(text), speed=speed, lecture=lecture)
    with open_window(size, fullscreen, monitor) as window:
        _run(window, "demo", config, presentation, db)


def open_window(size: str | None, fullscreen: bool, monitor: int) -> "Window":
    from app.ui.toolkit.window import LARGEST, SMALLEST, Window

    if size is None:
        return Window(None, fullscreen, monitor)
    found = re.fullmatch(r"(\d{1,5})\s*[x×]\s*(\d{1,5})", size.strip().lower())
    width, height = map(int, found.groups()) if found else (0, 0)
    if not (SMALLEST[0] <= width <= LARGEST[0] and SMALLEST[1] <= height <= LARGEST[1]):
        limits = "{}x{} to {}x{}".format(*SMALLEST, *LARGEST)
        raise Refusal(f'--window: "{size}" is not a size from {limits}')
    return Window((width, height), fullscreen, monitor)


def _run(
    window: "Window",
    mode: "Mode",
    config: "TrialConfig",
    presentation: "Presentation",
    db: Path | None,
) -> None:
    from app.store.database import Database
    from app.ui import run_trial

    def report(played: "TrialResult") -> None:
        if played.trial_id:
            outcome = played.outcome
            print(
                f"Trial {played.trial_id}: {outcome.status}, score {outcome.score}. Stored in {db}"
            )
        elif db:
            print("The trial never started, so nothing was stored.")

    with Database(opt.database_to_fill(db), create=True) if db else nullcontext() as database:
        if db:
            remark(f"Recording to {db}")
        run_trial.play(window, mode, config, presentation, database, report)

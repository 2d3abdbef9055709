"""Runs trials in the window and records them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from time import perf_counter_ns
from typing import NamedTuple

from app.fresh_pictures import avoiding
from app.modes import Mode, trials_for
from app.records import Outcome
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import FREE_PLAY, Writer
from app.trial import Setup, Trial
from app.ui import loop
from app.ui.screens.demo import DemoScreen
from app.ui.screens.mission import MissionScreen, Presentation
from app.ui.screens.tutorial import TutorialScreen
from app.ui.window import Window


class Played(NamedTuple):
    trial_id: int | None  # None if it never started, or was not to be stored
    outcome: Outcome
    window_closed: bool


def play(
    window: Window,
    mode: Mode,
    setup: Setup,
    presentation: Presentation,
    database: Database | None,
    on_played: Callable[[Played], None],
) -> None:
    if mode == "demo":
        presentation = replace(presentation, skip_ready=True)
    for trial_setup in trials_for(mode, setup):
        played = play_trial(window, trial_setup, presentation, database)
        on_played(played)
        if played.window_closed or played.outcome.status != "complete":
            return


def play_trial(
    window: Window, setup: Setup, presentation: Presentation, database: Database | None
) -> Played:
    if database and setup.participant:
        with snapshot(database) as reader:
            setup = avoiding(reader.scenes_seen(FREE_PLAY, setup.participant), setup)
    kind = TutorialScreen if setup.rehearsal == "tutorial" else MissionScreen
    with ExitStack() as stack:
        writer = stack.enter_context(Writer(database, setup)) if database else None
        trial = Trial(setup, writer)
        screen = (DemoScreen if setup.operator else kind)(
            trial, presentation, perf_counter_ns(), lambda: writer.trouble if writer else None
        )
        stack.callback(screen.close)
        screen.log.note("display", **window.describe(), own_words=presentation.words.own)
        loop.run(window, screen)
    return Played(writer.trial_id if writer else None, trial.outcome, screen.window_closed)

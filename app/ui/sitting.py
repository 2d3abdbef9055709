"""Runs trials in the window and records them."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from time import perf_counter_ns
from typing import TYPE_CHECKING, NamedTuple

from app.errors import Refusal
from app.fresh_pictures import avoiding
from app.modes import Mode, trials_for
from app.records import Note, Outcome, Record
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial import Setup, Trial
from app.ui import loop
from app.ui.panels.base import Presentation
from app.ui.screens.demo import DemoScreen
from app.ui.screens.mission import MissionScreen
from app.ui.screens.tutorial import TutorialScreen
from app.ui.window import Window

if TYPE_CHECKING:
    from app.lsl import Streams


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
    window: Window,
    setup: Setup,
    presentation: Presentation,
    database: Database | None,
    streams: "Streams | None" = None,
) -> Played:
    if database and setup.participant:
        with snapshot(database) as reader:
            is_pilot = bool(setup.in_study and setup.in_study.pilot)
            setup = avoiding(reader.scenes_seen(setup.dataset, setup.participant, is_pilot), setup)
    kind = TutorialScreen if setup.rehearsal == "tutorial" else MissionScreen
    with ExitStack() as stack:
        writer = stack.enter_context(Writer(database, setup)) if database else None
        trial = Trial(setup, writer)
        trial.listeners.append(_print_faults)
        screen = (DemoScreen if setup.operator else kind)(
            trial, presentation, perf_counter_ns(), writer
        )
        stack.callback(screen.close)
        if streams:
            trial.listeners.append(
                streams.for_trial(setup, lambda: screen.clock.exact_ms(perf_counter_ns()))
            )
        screen.log.note("display", **window.describe())
        with trial.surviving("window"):
            loop.run(window, screen)
        missing = screen.desk.studio.trouble
    if "window" in trial.faults:
        cause = f"{missing}. That" if missing else "a fault"
        raise Refusal(f"{cause} stopped the trial. Everything up to then is stored")
    if writer:
        writer.check_in_place()
    return Played(
        writer.trial_id if writer else None, trial.outcome, screen.interruptions.leaving_program
    )


def _print_faults(record: Record) -> None:
    if isinstance(record, Note) and record.kind == "error":
        print("A fault in {part}:\n{traceback}".format(**record.data), file=sys.stderr)

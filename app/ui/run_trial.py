"""Runs trials in the window and records them."""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from time import perf_counter_ns
from typing import NamedTuple

from app.common.errors import Refusal
from app.devices.rig import Rig
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.config import TrialConfig
from app.trial.instruments import Instruments
from app.trial.modes import Mode, trials_for
from app.trial.records import Note, Outcome, Record
from app.trial.runner import Trial
from app.trial.unseen_pictures import avoiding
from app.ui.demo.screen import DemoScreen
from app.ui.panels.base import Presentation
from app.ui.screens.instrument_log import InstrumentLog
from app.ui.screens.mission import MissionScreen
from app.ui.screens.tutorial import TutorialScreen
from app.ui.toolkit import loop
from app.ui.toolkit.window import Window

_trials_played = count()


class TrialResult(NamedTuple):
    trial_id: int | None  # None if it never started, or was not to be stored
    outcome: Outcome
    window_closed: bool


def play(
    window: Window,
    mode: Mode,
    config: TrialConfig,
    presentation: Presentation,
    database: Database | None,
    on_played: Callable[[TrialResult], None],
) -> None:
    if mode == "demo":
        presentation = replace(presentation, skip_ready=True)
    with Rig(config.instruments) as rig:
        for trial_config in trials_for(mode, config):
            played = play_trial(window, trial_config, presentation, database, rig)
            on_played(played)
            if played.window_closed or played.outcome.status != "complete":
                return


def play_trial(
    window: Window,
    config: TrialConfig,
    presentation: Presentation,
    database: Database | None,
    rig: Rig | None = None,
) -> TrialResult:
    _free_last_trial()
    if database and config.participant:
        with snapshot(database) as reader:
            is_pilot = bool(config.in_study and config.in_study.pilot)
            config = avoiding(
                reader.scenes_seen(config.dataset, config.participant, is_pilot), config
            )
    kind = TutorialScreen if config.rehearsal == "tutorial" else MissionScreen
    with ExitStack() as stack:
        writer = stack.enter_context(Writer(database, config)) if database else None
        trial = Trial(config, writer)
        trial.listeners.append(_print_faults)
        screen = (DemoScreen if config.operator else kind)(
            trial, presentation, perf_counter_ns(), writer
        )
        stack.callback(screen.close)
        if rig and rig.instruments != Instruments():
            stack.callback(InstrumentLog(rig, window, screen).close)
        if streams := rig and rig.streams:
            trial.listeners.append(
                streams.for_trial(config, lambda: screen.clock.exact_ms(perf_counter_ns()))
            )
        screen.log.note("display", **window.describe())
        with trial.surviving("window"):
            loop.run(window, screen)
        missing = screen.ui.images.trouble
    if "window" in trial.faults:
        cause = f"{missing}. That" if missing else "a fault"
        raise Refusal(f"{cause} stopped the trial. Everything up to then is stored")
    if writer:
        writer.check_in_place()
    return TrialResult(
        writer.trial_id if writer else None, trial.outcome, screen.interruptions.leaving_program
    )


def _free_last_trial() -> None:
    """Collect its pictures, which are held in cycles. Before the first trial there are none."""
    if next(_trials_played):
        gc.collect()


def _print_faults(record: Record) -> None:
    if isinstance(record, Note) and record.kind == "error":
        print("A fault in {part}:\n{traceback}".format(**record.data), file=sys.stderr)
    elif isinstance(record, Note) and record.kind == "device":
        cause = record.data["trouble"] or "it is back"
        print(f"{record.data['device']}: {cause}", file=sys.stderr)

"""Checks a stored trial against itself."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from math import isclose
from typing import NamedTuple

from app.analysis.each_trial import each_trial
from app.analysis.trial_data import TrialData
from app.common.errors import Refusal
from app.common.progress import Track
from app.store.database import Damaged
from app.store.integrity import file_problems, row_problems
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.trial.records import Outcome
from sim.core.events import TimedEvent
from sim.core.rules import RULES_VERSION
from sim.core.scenario import Scenario
from sim.core.simulator import Simulator
from sim.core.world import fold


class TrialCheck(NamedTuple):
    trial_id: int
    problems: list[str]
    run_again: bool  # False for an imported trial, or one under other rules


def verify_all(
    reader: Reader, trials: Sequence[StoredTrial], track: Track = iter
) -> tuple[list[str], list[TrialCheck]]:
    """Give the problems of the file as a whole, and each trial's check."""
    with ThreadPoolExecutor(1) as thread:  # SQLite works outside Python's lock
        of_the_file = thread.submit(file_problems, reader.database)
        checks = list(each_trial(reader, trials, _verify, track, each_ms=30))
        return of_the_file.result(), checks


def _verify(data: TrialData) -> TrialCheck:
    return verify(data.reader, data.trial)


def verify(reader: Reader, trial: StoredTrial) -> TrialCheck:
    problems: list[str] = []
    can_run = trial.rules_version == RULES_VERSION
    try:
        if damaged := reader.damaged_tables(trial.trial_id):
            raise Damaged(f"{', '.join(sorted(damaged))}: some rows cannot be read")
        problems += row_problems(reader, trial.trial_id)
        events, scenario = reader.events(trial.trial_id), reader.scenario(trial.trial_id)
        problems += _outcome_problems(trial, scenario, events)
        if can_run and scenario:
            problems += _rerun_problems(reader, trial, scenario, events)
    except Refusal as refusal:
        problems.append(str(refusal))
    except (LookupError, ValueError, AssertionError):
        problems.append("events: they contradict each other, so no world can be built from them")
    return TrialCheck(trial.trial_id, problems, can_run)


def _outcome_problems(
    trial: StoredTrial, scenario: Scenario | None, events: list[TimedEvent]
) -> Iterator[str]:
    outcome = Outcome()
    for timed in events:
        outcome.read(timed)
    if scenario:
        world = fold(scenario, events)
        outcome.score, outcome.damage = world.score, world.damage_at(trial.length_ms or 0)
    if outcome.status != trial.status.replace("running", "interrupted"):
        yield f"status: stored as {trial.status}, but the events give {outcome.status}"
    for name, stored, folded in (
        ("score", trial.score, outcome.score),
        ("damage", trial.damage, outcome.damage),
    ):
        if stored != folded and (
            stored is None or folded is None or not isclose(stored, folded, abs_tol=1e-6)
        ):
            yield f"{name}: stored as {stored}, but the events give {folded}"


def _rerun_problems(
    reader: Reader, trial: StoredTrial, scenario: Scenario, events: list[TimedEvent]
) -> Iterator[str]:
    assert trial.seed is not None
    simulator = Simulator(scenario, trial.seed)
    simulator.start()
    for time_ms, actor, command in reader.commands(trial.trial_id):
        simulator.advance(time_ms)
        simulator.submit(command, actor)
    simulator.advance(trial.length_ms or 0)
    # A crash can fall between a command and its events.
    again = (
        simulator.events
        if trial.status in ("complete", "aborted")
        else simulator.events[: len(events)]
    )
    for index, (stored, rerun) in enumerate(zip_longest(events, again)):
        if stored != rerun:
            yield f"event {index}: running the commands again gives another event here"
            return

from itertools import count

import pytest

from app.common.catalogue import bundled_scenarios
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import Trial, run_headless
from sim.core import events as ev
from sim.core.world import fold
from sim.operators.expert import Expert
from tests.helpers import config_of, of_type


def run_in_frames(config, commands, frames_per_s):
    """As the window does: time moves on at each frame, and to the instant of each command."""
    trial, pending = Trial(config), [c for c in reversed(commands) if c.actor == "operator"]
    trial.start()
    for frame in count(1):
        frame_ms = frame * 1000 // frames_per_s
        while pending and pending[-1].time_ms <= frame_ms:
            trial.advance(pending[-1].time_ms)
            trial.submit(pending.pop().command)
        trial.advance(frame_ms)
        if not trial.running:
            break
    return trial


def without_advice(events):
    """In the window the assistant is asked on a beat; without one, when the operator looks."""
    return [timed for timed in events if not timed.event.NAME.startswith("suggestion")]


@pytest.mark.parametrize("scenario", bundled_scenarios())
def test_a_stored_trial_folds_and_runs_again_at_any_frame_rate(scenario, database):
    config = config_of(scenario, seed=7, operator="expert", assistant="expert")
    with Writer(database, config) as writer:
        live = run_headless(config, Expert(), writer)
    with snapshot(database) as reader:
        (row,) = reader.trials()
        events, commands = reader.events(row.trial_id), reader.commands(row.trial_id)
        stored_scenario = reader.scenario(row.trial_id)

    assert (row.status, row.score) == ("complete", live.view.score) and row.score > 10
    assert not of_type(events, ev.CommandRefused)
    assert events == live.events
    assert fold(stored_scenario, events) == live.simulator.world
    again = config_of(stored_scenario, row.seed, assistant=row.assistant)
    slow, *others = (run_in_frames(again, commands, rate).events for rate in (7, 60, 240))
    assert others == [slow, slow] and of_type(slow, ev.SuggestionShown)
    assert without_advice(slow) == without_advice(events)


def test_another_seed_gives_another_world():
    one, other = (run_headless(config_of("pickett", seed), Expert()) for seed in (1, 2))
    assert one.view.hazards != other.view.hazards

import sqlite3
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from random import Random

import pytest

from app.analysis.recording import Recording
from app.analysis.verify import verify
from app.common.catalogue import bundled_scenarios
from app.importers.java_logs import import_logs
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import Trial
from hmm.learn.baum_welch import random_start
from sim.operators.expert import Expert
from tests.app.cli.test_command_line import record
from tests.app.importers.java_logs import write_log
from tests.helpers import config_of, model, reschu


@pytest.mark.parametrize("scenario", bundled_scenarios())
def test_replay_equals_the_live_world_at_random_instants(scenario, database):
    config, random, live = config_of(scenario, 11, assistant="expert"), Random(scenario), {}
    with Writer(database, config) as writer:
        trial = Trial(config, writer)
        trial.start()
        for time_ms in sorted(random.sample(range(config.scenario.duration_ms), 100)):
            trial.advance(time_ms)
            for command in Expert(search_ms=1000).act(trial.view).commands:
                trial.submit(command)
            world = deepcopy(trial.simulator.world, {id(config.scenario): config.scenario})
            live[time_ms] = world, trial.estimate
        trial.advance(config.scenario.duration_ms)
    with snapshot(database) as reader:
        recording = Recording(reader, 1)
        assert verify(reader, reader.trials()[0]) == (1, [], True)
    assert trial.view.score
    for time_ms in random.sample(list(live), 100):
        recording.seek(time_ms)
        assert (recording.world, recording.estimate) == live[time_ms]


def test_another_model_gives_its_own_estimates(database):
    record(database)
    other = replace(model(), parameters=random_start(2, 19, 0, 0), state_names=("a", "b"))
    with snapshot(database) as reader:
        as_shown, again = Recording(reader, 1), Recording(reader, 1, other)
    for recording in (as_shown, again):
        recording.seek(60_000)
    assert (len(as_shown.estimate.probabilities), len(again.estimate.probabilities)) == (4, 2)
    shown, own = (
        [e.time_ms for e in r.estimates if e.cause == "action"] for r in (as_shown, again)
    )
    assert shown and shown == own and again.estimate.outlook is None


@pytest.mark.parametrize(
    ("tampering", "found"),
    [
        (
            "DELETE FROM events WHERE trial_id = 1 AND seq = 20",
            "trial 1: events: row 20 is missing",
        ),
        (
            "DELETE FROM events WHERE trial_id = 1 AND type = 'mission_ended'",
            "the events give interrupted",
        ),
        (
            "UPDATE events SET data = replace(data, 'true', 'false') WHERE type LIKE '%answered'",
            "score: stored as",
        ),
        (
            "UPDATE events SET time_ms = time_ms + 1 WHERE trial_id = 2 AND seq = 9",
            "trial 2: events: they are not",
        ),
        ("UPDATE events SET data = '[]' WHERE trial_id = 1 AND seq = 3", "event 3"),
        ("DELETE FROM events WHERE trial_id = 1 AND seq = 0", "contradict each other"),
        (
            "UPDATE commands SET time_ms = time_ms + 1 WHERE seq = 0",
            "running the commands again gives another",
        ),
        ("UPDATE trials SET damage = 3 WHERE id = 1", "damage: stored as 3.0"),
    ],
)
def test_verify_catches_tampering(database, tmp_path, tampering, found):
    record(database)
    import_logs([write_log(tmp_path / "1.1.txt")], database.path)
    with closing(sqlite3.connect(database.path)) as connection, connection:
        assert connection.execute(tampering).rowcount
    assert found in reschu("verify", "--db", database.path, fails=True).stdout

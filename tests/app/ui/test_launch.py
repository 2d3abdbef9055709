"""The demo and the doctor's check, in the real frame loop."""

from dataclasses import replace

import pygame
import pytest

from app.api import read_table
from app.common.strings import Strings
from app.simulation.batches import simulate
from app.store.reader import snapshot
from app.ui import diagnostics, run_trial
from app.ui.panels.base import Presentation
from tests.app.users.test_models import user
from tests.helpers import config_of, small


def post(kind, **attributes):
    pygame.event.post(pygame.Event(kind, attributes))


def test_a_user_model_plays_the_demo_as_it_plays_without_a_window(bench, database):
    config = replace(config_of(small(duration_s=70)), player=user())

    def close_at_the_end():
        if read_table(database.path, "trials")["status"].to_list() == ["complete"]:
            post(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0)
        bench.agenda.append((bench.now_s + 2, close_at_the_end))

    bench.agenda.append((5, close_at_the_end))
    results, fast = [], Presentation(Strings(), speed=16)
    run_trial.play(bench.window, "demo", config, fast, database, results.append)
    with snapshot(database) as reader:
        assert reader.trial(1).operator == "rich model of u" and results[0].outcome.score
        assert reader.events(1) == simulate(config, user()).events


@pytest.mark.parametrize(("frame_s", "verdict"), [(0.004, "ok"), (0.05, "problem")])
def test_the_doctor_judges_the_frames_of_its_own_mission(bench, monkeypatch, frame_s, verdict):
    monkeypatch.setattr(diagnostics, "perf_counter_ns", bench.clock_ns)
    monkeypatch.setitem(diagnostics._SETTINGS, "duration_s", 2)
    bench.step_s = frame_s
    findings = {finding.check: finding for finding in diagnostics.check_window(bench.window)}
    assert list(findings) == ["display", "frames", "audio"]
    assert findings["frames"].verdict == verdict

"""The launcher, the demo and the doctor's check, in the real frame loop."""

from dataclasses import replace

import pygame
import pytest

from app.api import read_table
from app.common.strings import Strings
from app.simulation.batches import simulate
from app.store.reader import snapshot
from app.ui import diagnostics, launch, run_trial
from app.ui.panels.base import Presentation
from app.ui.screens.launcher import LauncherScreen
from app.ui.toolkit.file_dialog import choose_file
from tests.app.study.studies import write_study
from tests.app.ui.bench import NEXT, Over
from tests.app.users.test_models import user
from tests.helpers import config_of, small

STUDY = """name = "s"
steps = [
    { type = "consent", text = "Will you?" },
    { type = "trial", scenario = "pickett", duration_s = 2 },
]"""


def post(kind, **attributes):
    pygame.event.post(pygame.Event(kind, attributes))


def test_a_study_is_run_from_the_launcher(bench, tmp_path, monkeypatch):
    write_study(tmp_path, STUDY)
    launchers, db = [], tmp_path / "a.db"

    def made(*arguments):
        launchers.append(LauncherScreen(*arguments))
        return launchers[0]

    def fill_in():
        post(pygame.DROPFILE, file=str(tmp_path))
        post(pygame.KEYDOWN, key=pygame.K_TAB, mod=0)
        post(pygame.TEXTINPUT, text="007")
        for _ in range(2):  # the first leaves the field
            post(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0)

    def press_enter_until_back():
        if launchers[0].message:
            raise Over
        post(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0)
        bench.agenda.append((bench.now_s + 1.2, press_enter_until_back))

    monkeypatch.setattr(launch, "LauncherScreen", made)
    bench.agenda.append((0.1, fill_in))
    bench.click(NEXT, 3)
    bench.agenda.append((4, press_enter_until_back))
    with pytest.raises(Over):
        launch.launch(bench.window, Strings(), db)
    assert launchers[0].message == "The session of 007 is finished."
    assert launchers[0].typed("participant") == ""  # so the next person cannot inherit it
    trials = read_table(db, "trials").select("dataset", "participant", "status", "source")
    assert trials.rows() == [("s", "007", "complete", "human")]


def test_the_file_dialog_gives_the_file_that_is_picked_or_none(bench, tmp_path, monkeypatch):
    import pygame_gui

    (study := tmp_path / "study.toml").write_text("")
    show, frames = bench.window.show, []

    def press_ok(crosshair):
        show(crosshair)
        if not frames:
            manager = pygame_gui.core.utility.get_default_manager()
            frames.extend(manager.get_window_stack().get_full_stack())
            post(pygame_gui.UI_BUTTON_PRESSED, ui_element=frames[0].ok_button, ui_object_id="")

    pygame_gui.core.utility.set_default_manager(None)
    with monkeypatch.context() as pressing:
        pressing.setattr(bench.window, "show", press_ok)
        assert choose_file(bench.window, "Study", study, ".toml") == str(study)
    assert not frames[0].delete_button.alive()
    post(pygame.QUIT)
    assert choose_file(bench.window, "Study", tmp_path, ".toml") is None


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

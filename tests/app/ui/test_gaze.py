import os
from contextlib import contextmanager
from dataclasses import replace
from math import log2
from statistics import fmean

import pygame
import pytest

from app import api
from app.analysis.gaze import transition_entropy
from app.analysis.recording import Recording
from app.analysis.trial_data import TrialData
from app.analysis.verify import verify
from app.common.errors import Refusal
from app.models.operator_model import load_model
from app.models.user_models import UserModel
from app.store import writer as writer_module
from app.store.database import Database
from app.store.merge import merge
from app.store.reader import snapshot
from app.store.withdrawal import candidates, erase
from app.store.writer import Writer
from app.trial.instruments import Baseline, ChannelSettings, Instruments
from app.trial.policy import Policy, Rule, load_policy
from app.trial.records import Fixation, Samples, Trigger
from app.ui.panels.camera import crop, in_viewport
from app.ui.panels.layout import STATUS_STRIP
from app.ui.screens.replay import ReplayScreen
from hmm.moments import LOOKED
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.operators.users.profiles import RichProfile
from tests.app.store.test_store import eventually
from tests.app.ui.driver import Driver
from tests.app.ui.scripted_eye import TRACKED, Watched, follow_things
from tests.helpers import config_of, of_type, reschu, small

BOARD = 200, 420
# Beside the route of vehicle 1, from 20, 100 to A at 120, 100.
THREAT = {"count": 1, "move_every_s": 0, "places": [[120, 150]]}


def board():
    return BOARD


def threatened(**more):
    config = config_of(small(duration_s=20, hazards=THREAT), instruments=TRACKED, participant="p")
    return replace(config, **more)


@contextmanager
def stored(database, config, **more):
    with Writer(database, config) as writer, Watched(config, **more) as mission:
        for earlier in mission.tape:
            writer.add(earlier)
        mission.trial.listeners.append(writer.add)
        mission.writer = writer
        yield mission
        mission.log.close()
        assert not mission.trial.faults


def aim_at_the_hazard(mission):
    mission.screen.submit(cmd.SetGoal(1, Point(220, 200)))
    assert mission.view.vehicles[1].threatened


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080), (3840, 2160)])
def test_an_eye_that_follows_things_is_given_them(blank_scenes, size):
    found = follow_things(size, 120, 0.5, looks=100)
    assert len(found) > 90 and fmean(own.looked_at == meant for own, meant in found) >= 0.9


def test_a_poor_accuracy_makes_it_ambiguous():
    rivals = []
    for accuracy_deg in (0.3, 2):
        with Watched(threatened(baseline=Baseline(accuracy_deg))) as mission:
            aim_at_the_hazard(mission)
            mission.look(lambda: mission.at(120, 150), 300)
            mission.log.close()
            rivals += [
                (own.looked_at, own.or_at, own.vehicles) for own in mission.tape.of(Fixation)
            ]
    assert rivals == [("hazard:0", None, [1]), ("hazard:0", "target:A", [1])]


def test_the_wanted_object_a_suggestion_and_a_pause_are_named(blank_scenes):
    world = small(fleet={"places": [[119, 100], [260, 200], [20, 300]]})
    with Watched(config_of(world, assistant="expert", instruments=TRACKED)) as mission:
        mission.look("gone", 2000)
        mission.look(lambda: STATUS_STRIP.center, 300)
        mission.screen.submit(cmd.Engage(1))
        mission.await_pictures()
        camera = mission.view.search.camera
        mission.screen.submit(cmd.Pan(camera.scene.answer.place))
        mission.look("gone", 4000, draw=True)
        shown = crop(mission.view.search.camera, mission.view.now_ms)
        mission.look(lambda: in_viewport(camera.scene.answer.place, shown), 300, draw=True)
        mission.key(pygame.K_p, pygame.KMOD_CTRL | pygame.KMOD_SHIFT)
        mission.look(board, 1000)
        mission.log.close()
        seen = [(own.panel, own.looked_at) for own in mission.tape.of(Fixation)]
    assert seen == [("map", "suggestion"), ("camera", "object")]


def test_the_measures_of_a_hand_worked_trial(database):
    with stored(database, threatened(baseline=Baseline(0.4, 3.5))) as mission:
        mission.look(board, 2000)
        aim_at_the_hazard(mission)
        mission.look(board, 3000)
        mission.look(lambda: mission.vehicle(1), 5000, pupil=5)
        mission.look(None, 2000)
        mission.key(pygame.K_p, pygame.KMOD_CTRL | pygame.KMOD_SHIFT)
        mission.look(board, 3000, pupil=9)
        mission.press("resume")
        mission.look(board, 4000)
        mission.look("gone", 4200)
    tables = api.read_tables(database.path, "trials", "gaze", "fixations", "layout", "signals")
    row, gaze = tables["trials"].row(0, named=True), tables["gaze"]
    assert row["gaze_loss"] == pytest.approx(6 / 20, abs=0.005)
    assert (row["dwell_map"], row["dwell_board"]) == pytest.approx((5 / 14, 9 / 14), abs=0.01)
    assert row["look_at_threat_s"] == pytest.approx(3, abs=0.03) and row["threats_unseen"] == 0
    assert row["pupil_change"] == pytest.approx((5 * 5 + 9 * 4) / 14 - 3.5, abs=0.01)
    assert (row["fixations"], row["gaze"], row["gaze_accuracy_deg"]) == (3, "eye", 0.4)
    assert abs(gaze.height - 19 * 250) <= 2 and gaze["x"].null_count() in (499, 500, 501)
    assert gaze.filter(pupil=9)["time_s"].to_list() == pytest.approx([12] * 750, abs=0.006)
    area = tables["layout"].filter(area="board").row(0, named=True)
    assert (
        0 < gaze["x"][0] - area["x"] < area["width"]
        and 0 < gaze["y"][0] - area["y"] < area["height"]
    )
    unseen = dict(tables["signals"].filter(signal="unseen_threat_s")["time_s", "value"].iter_rows())
    assert (unseen[4], unseen[7]) == (2, 0) and 18 not in unseen and 19 not in unseen


def test_transition_entropy_is_of_the_next_panel_given_the_last():
    panels = ["map", "map", "board", "map", None, "camera", "map", "board"]
    assert transition_entropy(panels) == pytest.approx((2 * log2(3 / 2) + log2(3)) / 5)
    assert transition_entropy(["map"]) is None


def test_a_trial_driven_by_gaze_cues_the_unseen_and_needs_no_device_afterwards(database, tmp_path):
    with stored(database, threatened(policy=load_policy("unseen-cues"))) as mission:
        mission.look(board, 1000)
        aim_at_the_hazard(mission)
        mission.look(board, 6000)
        mission.look(lambda: mission.vehicle(1), 1000)
        mission.look(board, 6000)
        mission.rig.inlets["gaze"].trouble = "its stream is lost"
        mission.look("gone", 6200)
        events = mission.trial.events
    assert [t.time_ms for t in of_type(events, ev.VehicleCued)] == pytest.approx(
        [6000, 13250], abs=260
    )
    # It ends at the look, and again when gaze goes stale.
    assert [t.time_ms for t in of_type(events, ev.VehicleUncued)] == pytest.approx(
        [7200, 15250], abs=260
    )
    with snapshot(database) as reader:
        assert verify(reader, reader.trial(1)).problems == []
        screen = ReplayScreen(Recording(reader, 1))
    with type(mission.window)((1620, 1056)) as window:
        driver, screen.playing = Driver(window, screen), False
        screen.seek(7600)
        driver.frame()
        assert screen.their_gaze()[1] == "vehicle 1"
        screen.ui.images.close()
    reschu("report", "--db", database.path, "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "A device was lost for a time (gaze) in trial 1" in page and "Time in fixations" in page


def test_a_channel_is_averaged_and_missing_once_it_is_stale(database):
    heart = ChannelSettings(signal="heart", stream="a", window_s=2)
    policy = Policy(label="a", rules=[Rule(signal="Heart", on_at=90, off_at=70, vehicles=1)])
    config = threatened(
        instruments=TRACKED.model_copy(update={"channels": (heart,)}), policy=policy
    )
    with stored(database, config) as mission:
        for second, beats in enumerate((60, 80, 110, 110)):
            mission.rig.inlets["heart"].rows.append((second + 0.02, beats))
            mission.look(board, 1000)
        mission.look(board, 4000)
    tables = api.read_tables(database.path, "signals", "switches", "channels")
    assert tables["signals"].filter(signal="heart")["value"].to_list() == [60, 70, 95, 110, 110]
    assert tables["switches"]["time_s", "on"].rows() == [(2.5, 1), (5.5, 0)]
    assert tables["channels"]["value"].to_list() == [60, 80, 110, 110]


def test_a_person_needs_a_tracker_for_a_rule_on_gaze_and_a_synthetic_operator_does_not():
    with pytest.raises(Refusal, match="needs an eye tracker"):
        load_policy("unseen-cues").check_is_sensed(Instruments())
    user = UserModel(participant="a", profile=RichProfile())
    assert api.simulate("duke-6", user, policy="unseen-cues", duration_s=240)["cues"][0] > 0


def test_a_model_that_reads_gaze_gives_the_same_live_and_from_the_store(database):
    plain = load_model()
    choice = plain.parameters.networks["choice"]
    vehicle = choice.vehicle.copy()
    vehicle[LOOKED, -1] = 2
    networks = plain.parameters.networks | {"choice": choice._replace(vehicle=vehicle)}
    model = replace(plain, parameters=replace(plain.parameters, networks=networks))
    with stored(database, threatened(model=model)) as mission:
        mission.look(lambda: mission.vehicle(3), 1500)
        mission.look(lambda: mission.vehicle(2), 19000)
        live = [own.outlook.next for own in mission.trial.estimates]
    with snapshot(database) as reader:
        data = TrialData(reader, reader.trial(1))
        chances = [
            [e.outlook.next for e in data.inferred_by(own).estimates] for own in (model, plain)
        ]
    assert chances[0] == live and live[1][3] > 0.8 > chances[1][1][3]


@pytest.mark.parametrize("is_readable", [True, False])
def test_samples_outlive_a_failing_disk_a_merge_and_not_a_withdrawal(
    database, tmp_path, monkeypatch, is_readable
):
    monkeypatch.setattr(writer_module, "rescue_folders", lambda: [tmp_path])

    def fail(*arguments):
        raise Refusal("the disk has gone")

    with stored(database, threatened()) as mission:
        mission.look(board, 5000)
        eventually(
            lambda: (
                not any(
                    isinstance(r, Samples)
                    for r in (*mission.writer._records, *mission.writer._queue)
                )
            )
        )
        with monkeypatch.context() as broken:
            for method in ("writing", "reading")[: 1 if is_readable else 2]:
                broken.setattr(database, method, fail)
            mission.look(board, 5000)
            eventually(lambda: mission.writer.trouble)
            mission.writer.save_elsewhere()
            eventually(lambda: mission.writer.rescued_to and not mission.writer.trouble)
        mission.look(board, 11_000)
    sent = sum(len(own.data) for own in mission.tape.of(Samples)) // 29
    with Database(mission.writer.rescued_to) as rescued:
        for number, sources in enumerate(([database, rescued], [rescued, database])):
            with Database(tmp_path / f"{number}.db", create=True) as whole:
                merge(whole, sources)
                times_s = api.read_table(whole.path, "gaze")["time_s"]
                assert len(times_s) == sent and times_s.is_sorted()
                with snapshot(whole) as reader:
                    assert verify(reader, reader.trial(1)).problems == []
                erase(whole, *candidates(whole, "p"))
            assert mission.tape.of(Samples)[9].data not in whole.path.read_bytes()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_triggers_go_out_in_order_and_a_lost_port_costs_nothing_else(database, tmp_path):
    box, port = os.openpty()
    (link := tmp_path / "port").symlink_to(os.ttyname(port))
    settings = {"port": str(link), "pulse_ms": 1, "codes": {"vehicle_selected": 77, "key": 0}}
    instruments = Instruments(**TRACKED.model_dump() | {"triggers": settings, "photodiode": True})
    script = [{"type": "detection", "at_s": 1}, {"type": "rating", "at_s": 5}]
    config = config_of(small(duration_s=8, script=script), instruments=instruments, participant="p")
    with stored(database, config) as mission:
        corner = mission.window.surface.width - 1, 0
        mission.click(mission.vehicle(1))
        mission.key(pygame.K_b)
        assert mission.window.surface.get_at(corner)[:3] == (0, 0, 0)
        mission.look(board, 1100, draw=True)
        assert mission.window.surface.get_at(corner)[:3] == (255, 255, 255)
        mission.rig.port._waiting.join()
        assert list(os.read(box, 99)) == [0, 1, 0, 77, 0, 20, 0]
        os.close(box), os.close(port), link.unlink()
        eventually(lambda: mission.rig.troubles())
        mission.click(mission.vehicle(2))
        mission.rig.port._waiting.join()
        box, port = os.openpty()
        link.symlink_to(os.ttyname(port))
        eventually(lambda: not mission.rig.troubles())
        mission.look(board, 7000, draw=True)
        mission.rig.port._waiting.join()
        assert list(os.read(box, 99)) == [0, 22, 0, 41, 0]
    mission.rig.port.close(), os.close(box), os.close(port)
    tables = api.read_tables(database.path, "triggers", "trials", "presentations")
    assert tables["triggers"]["code"].to_list() == [1, 77, 20, 22, 41]
    assert tables["trials"]["devices_lost", "triggers_unsent", "status"].row(0) == (
        "triggers",
        2,
        "complete",
    )
    assert tables["presentations"]["what", "patch"].rows() == [("light", 1), ("rating", 0)]
    assert len(mission.tape.of(Trigger)) == 7

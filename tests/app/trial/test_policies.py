"""Policies, against an independent reading of the events, with and without a window."""

from random import Random

import pytest

from app import api
from app.analysis.verify import verify
from app.common.errors import Refusal
from app.models.user_models import operator_for
from app.scenarios.loading import load_scenario
from app.simulation.batches import simulate
from app.store.database import Database
from app.store.reader import open_reader
from app.store.writer import Writer
from app.trial.policy import Policy, Rule, load_policy
from app.trial.runner import Trial
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.world import World
from sim.operators.users.follower import Trust
from tests.app.ui.driver import Mission
from tests.app.users.test_models import user
from tests.helpers import config_of, of_type, reschu, small
from tests.sim.core.test_probes import EVERYTHING
from tests.sim.operators.test_expert import BLOCKED

OFF = "expert level=off"
ON = {"automation": "exception"}
WAITING = 'rules = [{ signal = "waiting", on_at = 2, off_at = 0, automation = "exception" }]'


def policy(*rules):
    return Policy(label="test", rules=[Rule(**rule) for rule in rules])


def switches(events):
    return [(t.time_ms, t.event.on) for t in of_type(events, ev.RuleSwitched)]


def by_sampling(trial, read, on_at, off_at, hold_ms):
    """Follow a rule on the folded world, looking every 10 ms."""
    world, events, found, is_on = World(trial.config.scenario), list(trial.events), [], False
    for now_ms in range(0, trial.now_ms, 10):
        while events[0].time_ms <= now_ms:
            timed = events.pop(0)
            world.apply(timed.time_ms, timed.event)
        value = read(world.vehicles.values(), now_ms)
        if (value <= off_at if is_on else value >= on_at) and (
            not found or now_ms >= found[-1][0] + hold_ms
        ):
            found.append((now_ms, is_on := not is_on))
    return found


def waits_s(fleet, now_ms):
    return [(now_ms - v.route[-1].at_ms) / 1000 for v in fleet if v.status == "waiting"]


@pytest.mark.parametrize(
    ("signal", "read", "on_at", "off_at", "hold_s"),
    [
        ("waiting", lambda *at: len(waits_s(*at)), 2, 1, 0),
        ("waiting", lambda *at: len(waits_s(*at)), 1, 0, 10),
        ("threatened", lambda fleet, _: sum(v.threatened for v in fleet), 1, 0, 0),
        ("longest_wait_s", lambda *at: max(waits_s(*at), default=0), 6, 2, 0),
    ],
)
def test_switches_come_when_the_events_say(signal, read, on_at, off_at, hold_s):
    rule = {"signal": signal, "on_at": on_at, "off_at": off_at, "hold_s": hold_s} | ON
    trial = simulate(config_of("duke-5", 4, OFF, policy=policy(rule)), user(), Trust(0.8))
    expected = by_sampling(trial, read, on_at, off_at, 1000 * hold_s)
    assert len(expected) > 3
    for (time_ms, on), (true_ms, truly_on) in zip(switches(trial.events), expected, strict=True):
        assert on == truly_on and abs(time_ms - true_ms) <= (500 if "_s" in signal else 40)


@pytest.mark.parametrize("kind", ["rich", "outlook"])
def test_everything_at_once_is_the_same_in_the_window_and_verifies(kind, tmp_path, blank_scenes):
    phases = [{"name": "a", "from_s": 0, "vehicles": 4}, {"name": "b", "from_s": 40}]
    scenario = load_scenario("duke-5", {"duration_s": 200, "script": EVERYTHING, "phases": phases})
    rules = policy(
        {"signal": "state:monitoring", "on_at": 0.5, "hold_s": 7} | ON,
        {"signal": "risk", "on_at": 0.1, "off_at": 0.05, "cue": True, "sound": True},
        {"signal": "utilisation", "on_at": 0.3, "off_at": 0.2, "vehicles": 5},
        {"during_s": [20.25, 33], "automation": "consent"},
        {"key": "f5", "automation": "manual"},
    )
    config = config_of(scenario, 3, f"{OFF} false_advice=0.2", policy=rules, operator="test")
    random, trust = Random(kind), Trust(0.7)
    with Database(tmp_path / "a.db", create=True) as database, Writer(database, config) as writer:
        headless = simulate(config, user(kind=kind), trust, writer)
    with Mission(config, (640, 400)) as mission:
        mission.trial.attach_operator(operator_for(user(kind=kind), config.seed, trust))
        mission.frame(0)
        while mission.trial.running:
            mission.frame(random.choice([7, 16.7, 33, 140, 900]), draw=random.random() < 0.03)
    assert not mission.trial.faults and mission.trial.events == headless.events
    assert {t.event.rule for t in of_type(headless.events, ev.RuleSwitched)} >= {1, 2, 3, 4}
    with open_reader(tmp_path / "a.db") as reader:
        assert verify(reader, reader.trial(1)).problems == []

    exported = api.read_table(tmp_path / "a.db", "signals").partition_by("time_s", as_dict=True)
    busy_ms = {timed.time_ms for timed in headless.events}
    live = [note for note in mission.tape.notes("signals") if note.time_ms not in busy_ms]
    assert len(live) > 120
    for note in live:
        known = {k: v for k, v in note.data.items() if not k.startswith("unseen_")}  # nobody looked
        assert dict(exported[note.time_ms / 1000,].select("signal", "value").rows()) == known


def begun(*rules, assistant=OFF, **changes):
    trial = Trial(config_of(small(**BLOCKED | changes), assistant=assistant, policy=policy(*rules)))
    trial.start()
    return trial


def test_it_is_silent_while_off_and_drops_pending_advice_when_switched_off():
    trial = begun({"during_s": [2, 4.321]} | ON)
    trial.advance(20_000)
    (shown,), (dropped,) = (
        of_type(trial.events, k) for k in (ev.SuggestionShown, ev.SuggestionDropped)
    )
    assert (shown.time_ms, dropped.time_ms) == (2000, 4321)
    assert not of_type(trial.events, ev.SuggestionTaken)


def test_low_values_switch_a_rule_on_if_off_at_is_higher():
    rule = Rule(signal="waiting", on_at=1, off_at=3, cue=True)
    assert [rule.wants_on(value, False) for value in range(5)] == [True, True, False, False, False]
    assert [rule.wants_on(value, True) for value in range(5)] == [True, True, True, False, False]


def test_a_cue_marks_the_threatened_vehicle_until_the_person_fixes_it():
    trial = begun({"signal": "threatened", "on_at": 1, "cue": True}, assistant=None)
    trial.advance(3000)
    assert [v.cued for v in trial.view.vehicles.values()] == [True, False, False]
    trial.submit(cmd.AddWaypoint(1, Point(70, 160)))
    trial.advance(3001)
    assert not trial.view.vehicles[1].cued and switches(trial.events) == [(0, True), (3001, False)]


def test_a_rating_or_a_key_can_drive_a_rule():
    rules = {"signal": "rating", "on_at": 4, "vehicles": 1}, {"key": "a", "hold_s": 5} | ON
    trial = begun(*rules, script=[{"type": "rating", "at_s": 1}])
    trial.advance(2000)
    for command in (cmd.Rate(5), cmd.RequestSwitch("a")):
        trial.submit(command)
    trial.advance(3000)
    assert trial.view.automation == "exception" and trial.view.vehicles[2].stands_by
    trial.submit(cmd.RequestSwitch("a"))
    trial.advance(9000)
    assert switches(trial.events) == [(2001, True), (2001, True), (7001, False)]


OWN = """
class Busy:
    def decide(self, view, signals, state):
        if view.now_ms > 60_000:
            raise RuntimeError("oh dear")
        return {"automation": "consent", "vehicles": 2} if signals["waiting"] else None
"""


def test_a_users_class_decides_and_is_undone_if_it_fails(tmp_path):
    (tmp_path / "busy.py").write_text(OWN)
    config = config_of(small(), assistant=OFF, policy=load_policy(f"{tmp_path}/busy.py:Busy"))
    trial = Trial(config, headless=True)
    trial.start()
    trial.advance(55_000)
    assert trial.view.automation == "consent" and trial.view.vehicles[3].stands_by
    trial.advance(70_000)
    assert trial.view.automation == "off" and not trial.view.vehicles[3].stands_by
    assert "oh dear" in trial.faults["policy"] and switches(trial.events)[-1] == (60_500, False)


def test_a_yoked_trial_switches_at_the_times_of_the_stored_one(tmp_path):
    db, own, twin = tmp_path / "a.db", tmp_path / "own.toml", tmp_path / "twin.toml"
    own.write_text(WAITING)
    twin.write_text('rules = [{ yoked_to = 1, automation = "exception" }]')
    for seed, file in enumerate((own, twin)):
        api.simulate("duke-6", user(), 1, seed, OFF, db=db, duration_s=300, policy=file)
    tables = api.read_tables(db, "switches", "trials")
    first, second = tables["switches"].partition_by("trial_id")
    assert len(first) and second.select("time_s", "on").equals(first.select("time_s", "on"))
    trials = tables["trials"]
    assert trials["yoked_to"].to_list() == [None, trials["uid"][0]]
    assert 0 < trials["automated_share"][0] == trials["automated_share"][1] < 1


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (WAITING.replace("waiting", "wating"), 'there is no "wating"; did you mean "waiting"'),
        (WAITING.replace("waiting", "risk"), "runs from 0 to 1"),
        (WAITING.replace("on_at = 2, ", ""), "a signal needs on_at"),
        (WAITING.replace(', automation = "exception"', ""), "needs automation, cue or vehicles"),
        (WAITING.replace("on_at", 'key = "a", on_at'), "needs one of signal"),
        (WAITING.replace("on_at", "sound = true, on_at"), "sound has no effect"),
        ("rules = [{ during_s = [[9, 20], [15, 30]], cue = true }]", "in rising order"),
    ],
)
def test_check_names_a_rules_fault(tmp_path, written, message):
    (tmp_path / "p.toml").write_text(written)
    said = reschu("check", tmp_path / "p.toml", fails=True).stderr
    assert "p.toml: rules, item 1" in said and message in " ".join(said.split())


def test_a_policy_that_could_not_work_in_this_trial_is_refused():
    for rule, message in [
        ({"signal": "waiting", "on_at": 1} | ON, "needs an assistant"),
        ({"signal": "rating", "on_at": 4, "cue": True}, "asks for no rating"),
        ({"key": "a", "vehicles": 5}, "the fleet has only 3"),
    ]:
        with pytest.raises(Refusal, match=message):
            config_of(small(), policy=policy(rule))
    with pytest.raises(Refusal, match="risk needs an outlook model"):
        api.simulate(policy="risk-cues", model="context")

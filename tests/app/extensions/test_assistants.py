import time
from importlib import import_module

import pytest

from app import api
from app.analysis.event_tables import suggestions
from app.analysis.measures import TrialMeasures
from app.common.errors import Refusal
from app.extensions.assistants import AssistantConfig, parse_assistant
from app.extensions.host import check_starts
from app.simulation.batches import figures, simulate
from app.trial.runner import Trial
from app.users.sweep import design, sweep
from hmm.grammar.actions import actions
from sim.core import commands as cmd
from sim.core import events as ev
from sim.operators.assistants.state_aware import StateAwareAssistant
from sim.operators.interfaces import OperatorState
from sim.operators.users.follower import Trust
from tests.app.users.test_models import user
from tests.helpers import config_of, of_type, small, started
from tests.sim.operators.test_expert import BLOCKED


def advised(assistant, until_ms=600):
    trial = Trial(config_of(small(**BLOCKED), assistant=assistant))
    trial.start()
    trial.advance(until_ms)
    return trial


def outcomes(trial):
    return [row.get("outcome") for row in suggestions(trial.events, {})]


def test_names_are_read_as_people_type_them():
    typed = AssistantConfig.parse(" Planner, Level = By Exception; false-advice=.2 ")
    assert (str(typed), typed) == (
        "planner level=exception false_advice=0.2",
        AssistantConfig.parse(str(typed)),
    )
    assert AssistantConfig.parse(r"C:\My Work\a.py:B misses=1").label == "a.py:B misses=1.0"
    for text, message in [
        ("planer", 'did you mean "planner"'),
        ("expert miss=0.1", 'did you mean "misses"'),
        ("expert misses=20", "less than or equal to 1"),
    ]:
        with pytest.raises(Refusal, match=message):
            AssistantConfig.parse(text)


def test_manual_advice_cannot_be_accepted_and_a_model_follows_it_by_hand():
    assert not advised("expert level=manual").submit(cmd.AcceptSuggestion(1))
    config = config_of(small(**BLOCKED, duration_s=15), assistant="expert level=manual")
    careless = user(diligence={"detours": 0, "goal_changes": 0, "idle_clicks_per_min": 0})
    followed, ignored = (actions(simulate(config, careless, Trust(p)).events) for p in (1, 0))
    assert "male.waypoint_add_delete" in [a.symbol for a in followed if not a.assisted]
    assert ignored == []


def test_by_exception_it_acts_on_time_unless_it_is_stopped():
    trial = advised("expert level=exception veto_s=3", 3499)
    assert trial.view.vehicles[1].threatened
    trial.advance(3500)
    (added,) = of_type(trial.events, ev.WaypointAdded)
    assert (added.time_ms, added.actor, actions(trial.events)) == (3500, "assistant", [])
    assert outcomes(trial) == ["automatic"]
    measures = TrialMeasures(trial.events, trial.now_ms, has_assistant=True).in_all()
    assert (measures["suggestions_taken"], measures["suggestions_automatic"]) == (0, 1)

    trial = advised("expert level=exception veto_s=3")
    trial.submit(cmd.DropSuggestion(1, "dismissed"))
    trial.advance(15_000)
    assert outcomes(trial) == ["dismissed"] and not of_type(trial.events, ev.WaypointAdded)


def test_random_misses_and_false_advice_come_at_their_own_rates_and_are_logged():
    assert outcomes(advised("expert misses=1", 10_000)) == ["missed"]
    rows = []
    for seed in range(8):
        named = "expert misses=0.25 false_advice=0.4 errors=random"
        trial = simulate(config_of("pickett", seed, named), user(), Trust(0.5, 0))
        rows += suggestions(trial.events, {})
        assert len(of_type(trial.events, ev.CommandRefused)) <= 2
    missed, false = (
        sum(r.get("outcome") == "missed" for r in rows),
        sum(r["is_false"] for r in rows),
    )
    genuine = len(rows) - missed - false
    assert missed / (missed + genuine) == pytest.approx(0.25, abs=0.06)
    assert false / genuine == pytest.approx(0.4, abs=0.08)


def test_the_state_aware_assistant_speaks_only_of_what_the_outlook_expects_to_be_neglected():
    simulator = started(small(**BLOCKED))

    def said(attention, **outlook):
        state = OperatorState({}, dict.fromkeys((1, 2, 3), attention), 0, None, **outlook)
        return [advice.rule for advice in StateAwareAssistant().advise(simulator.view, state)]

    assert (said(0.05, risk={1: 0.1}), said(0.9, risk={1: 0.6})) == ([], ["detour"])
    assert (said(0.9), said(0.05)) == ([], ["detour"])  # a model without an outlook
    simulator.advance(52_000)
    waiting = [number for number, v in simulator.view.vehicles.items() if v.status == "waiting"]
    assert "engage" not in said(0.9, wait_s=dict.fromkeys(waiting, 2))
    assert "engage" in said(0.9, wait_s=dict.fromkeys(waiting, 40))


def test_it_says_far_less_than_the_expert_and_still_helps():
    def totals(assistant):
        rows = [
            figures(simulate(config_of("pickett", s, assistant), user(), Trust(0.5)))
            for s in range(5)
        ]
        return sum(row["score"] for row in rows), sum(row.get("suggestions", 0) for row in rows)

    (alone, _), (_, experts), (score, ours) = map(totals, (None, "expert", "state-aware"))
    assert score > 1.15 * alone and ours < 0.6 * experts


OWN = """
import os, time
from sim.core.commands import *

class Good:
    def advise(self, view, state):
        print("chatter")
        assert sum(state.attention.values()) > 0.9
        return [Advice("Go round, please", 1, None, [AddWaypoint(1, [70, 140], 0)])]

class Raises(Good):
    def advise(self, view, state):
        return super().advise(view, state) if view.now_ms < 1000 else 1 / 0

class Hangs:
    def advise(self, view, state):
        while True: pass

class Dies:
    def advise(self, view, state):
        os._exit(3)

class Quits:
    def advise(self, view, state):
        yield Advice("bye", 1, None, (EndMission("aborted"),))

class Commaless:
    def advise(self, view, state):
        return Advice("engage", 1, None, (Engage(1)))

class Lettered:
    def advise(self, view, state):
        yield Advice("reassign", 1, "A", (SetGoal(1, "A"),))

class Hasty:
    def advise(self, view, state):
        yield Advice("engage", 1, None, (Engage(1),))

class Strays:
    def advise(self, view, state):
        yield Advice("engage", 9, None, (Engage(9),))
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    path = tmp_path_factory.mktemp("my assistants") / "own.py"
    path.write_text(OWN)
    return path


def in_real_time(assistant, until):
    """As in the window. Return the trial, and how many frames passed while it was waited for."""
    trial, frames, deadline = advised(assistant, 0), 0, time.monotonic() + 20
    while not until(trial) and time.monotonic() < deadline:
        trial.advance(trial.now_ms + 500)
        frames += 1
        time.sleep(0.02)
    return trial, frames


def test_a_users_own_advice_is_shown_and_can_be_accepted(own):
    trial, _ = in_real_time(f"{own}:Good", lambda trial: trial.view.suggestion)
    assert trial.view.suggestion.advice.rule == "Go round, please"
    assert trial.submit(cmd.AcceptSuggestion(1)) and not trial.view.vehicles[1].threatened


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("Raises", 'own.py", line 13, in advise'),
        ("Quits", "advice needs 1 to 30 commands"),
        ("Strays", "there is no vehicle 9"),
        ("Commaless", "needs a comma"),
        ("Lettered", "a place is (x, y)"),
        ("Dies", "its process ended"),
        ("Hangs", "longer than 1 s"),
    ],
)
def test_a_faulty_one_is_reported_and_play_goes_on(own, name, report):
    trial, frames = in_real_time(f"{own}:{name}", lambda trial: trial.faults)
    assert report in trial.faults["assistant"]
    assert trial.running and trial.view.suggestion is None
    assert name != "Hangs" or frames > 3


def test_impossible_advice_is_counted_and_a_silent_assistant_changes_nothing(own):
    with pytest.warns(UserWarning, match="the rules refused .* mostly as: not at target"):
        (hasty,) = api.simulate(
            "pickett", user(), assistant=f"{own}:Hasty", acceptance=1
        ).to_dicts()
    assert hasty["followed"] < hasty["refused"] <= 10  # once in 30 s, at the most
    with pytest.warns(UserWarning, match="failed in 3 of 3 trials"):
        silent = api.simulate("pickett", user(), 3, assistant=f"{own}:Strays", acceptance=1)
    alone = api.simulate("pickett", user(), 3)
    assert silent.select(alone.columns).equals(alone)


def test_one_that_cannot_start_is_refused_at_once(own, tmp_path):
    (tmp_path / "typo.py").write_text("class A(:")
    (tmp_path / "script.py").write_text(
        f"from app import api\napi.simulate(assistant=r'{own}:Good')"
    )
    for name, message in [
        (f"{own}:Absent", "has no class Absent with `advise`; it has: Good, Raises"),
        (f"{tmp_path}/typo.py:A", "SyntaxError"),
        (f"{tmp_path}/none.py:A", "cannot be read"),
        (f"{tmp_path}/script.py:A", "__main__"),
    ]:
        with pytest.raises(Refusal, match=message):
            check_starts(parse_assistant(name))


TUNABLE = """
import knobs
from sim.operators.expert import expert_advice

class Tunable:
    LIMIT_MS = knobs.LIMIT_MS

    def __init__(self, from_s=0):
        self.from_ms = 1000 * from_s

    def advise(self, view, state):
        return expert_advice(view) if self.from_ms <= view.now_ms < self.LIMIT_MS else []
"""


@pytest.fixture
def tunable(tmp_path):
    (tmp_path / "knobs.py").write_text("LIMIT_MS = 999_999")
    (tmp_path / "tunable.py").write_text(TUNABLE)
    return f"{tmp_path}/tunable.py:Tunable"


def test_settings_reach_the_constructor_and_a_mistyped_one_is_named(tunable):
    names = [tunable, f"{tunable} from_s=61.5"]
    rows = api.sweep(user(), names, p=1, trials=1, duration_s=60).filter(p=1)
    assert rows["assistant"].to_list() == ["tunable.py:Tunable", "tunable.py:Tunable from_s=61.5"]
    assert rows["suggestions"][0] > rows["suggestions"][1] == 0
    with pytest.raises(Refusal, match="unexpected keyword argument 'mises'"):
        check_starts(parse_assistant(f"{tunable} mises=0.1"))


def test_a_changed_helper_module_is_loaded_anew_and_never_resumed(tunable, tmp_path):
    def swept():
        return sweep(design([user()], [tunable], [1], 1, duration_s=60), tmp_path / "journal")

    assert swept()[0]["suggestions"][0] > 0 and swept()[1] == 2
    (tmp_path / "knobs.py").write_text("LIMIT_MS = 0")
    rows, resumed = swept()
    assert (rows["suggestions"][0], resumed) == (0, 0)


def test_a_class_that_was_changed_in_memory_is_refused(tunable, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    kind = import_module("tunable").Tunable
    assert api.simulate("pickett", user(), assistant=kind)["suggestions"][0] > 0
    kind.LIMIT_MS = 5
    with pytest.raises(Refusal, match="LIMIT_MS is 999999 and not 5"):
        api.simulate("pickett", user(), assistant=kind)
    with pytest.raises(Refusal, match="a class or object with `advise`"):
        api.sweep(user(), object())
    (silent := kind()).LIMIT_MS = 0
    assert api.simulate("pickett", user(), assistant=silent)["suggestions"][0] == 0

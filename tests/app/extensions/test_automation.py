"""Automation during a search, within its jobs, and at an exact reliability."""

import pytest

from app.analysis.event_tables import suggestions
from app.common.errors import Refusal
from app.extensions.assistants import AssistantConfig
from app.simulation.batches import simulate
from app.trial.runner import Trial
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.operators.users.follower import Trust
from tests.app.users.test_models import user
from tests.helpers import config_of, of_type, small

# Vehicle 1 arrives at once. At 10 s a hazard comes to lie on the long route of vehicle 2.
AMBUSH = {
    "fleet": {"vehicles": ["male", "male"], "places": [[119, 100], [20, 440]]},
    "targets": {"land": 2, "shore": 0, "land_places": [[120, 100], [180, 250]], "grey": []},
    "script": [{"type": "hazard", "at_s": 10, "vehicle": 2, "lasts_s": 100}],
}
OLD_STYLE = """
from sim.operators.expert import expert_advice
class Old:
    def advise(self, view, state):
        return expert_advice(view)
"""


def searching(assistant):
    trial = Trial(config_of(small(**AMBUSH), assistant=assistant), headless=True)
    trial.start()
    trial.advance(1000)
    assert trial.submit(cmd.Engage(1))
    trial.advance(11_000)
    return trial


@pytest.mark.parametrize("name", ["expert", "planner", "state-aware"])
def test_by_exception_it_reroutes_while_the_map_is_locked_unless_vetoed(name):
    allowed, vetoed = searching(f"{name} level=exception"), searching(f"{name} level=exception")
    assert not vetoed.submit(cmd.AddWaypoint(2, Point(50, 50)))
    assert vetoed.submit(cmd.DropSuggestion(vetoed.view.suggestion.number, "dismissed"))
    for trial in (allowed, vetoed):
        trial.advance(17_000)
        assert trial.view.search and trial.view.selected == 1
    assert not allowed.view.vehicles[2].threatened and vetoed.view.vehicles[2].threatened


def test_by_consent_and_with_a_class_of_the_first_release_a_search_stays_quiet(tmp_path):
    (tmp_path / "old.py").write_text(OLD_STYLE)
    old = f"{tmp_path}/old.py:Old level=exception"
    assert not searching("expert").view.suggestion and not searching(old).view.suggestion
    assert searching(f"{old} during_search=true").view.suggestion


@pytest.mark.parametrize(
    ("jobs", "kinds"),
    [
        ("routes", {ev.WaypointAdded}),
        ("assignment", {ev.GoalSet}),
        ("engagement", {ev.SearchStarted, ev.TargetDesignated}),
        ("routes+assignment", {ev.WaypointAdded, ev.GoalSet}),
    ],
)
def test_it_keeps_to_its_jobs(jobs, kinds):
    false = 0 if jobs == "engagement" else 0.3
    named = f"expert level=exception veto_s=1 jobs={jobs} false_advice={false}"
    slow = user(pauses={"reaction": [9, 10, 11]})
    events = simulate(config_of("duke-4", 1, named), slow, Trust(1)).events
    operations = of_type(events, (*ev.ROUTE_CHANGES, *ev.ENGAGEMENTS))
    done = {type(timed.event) for timed in operations if timed.actor == "assistant"}
    assert done - ({ev.WaypointDeleted} if "assignment" in jobs else set()) == kinds


@pytest.mark.parametrize(("misses", "false"), [(0, 0.05), (0.05, 0), (0.1, 0.3)])
def test_every_trial_has_its_share_of_errors_to_within_one(misses, false):
    for seed in range(6):
        named = f"expert misses={misses} false_advice={false}"
        rows = suggestions(
            simulate(config_of("pickett", seed, named), user(), Trust(0.5)).events, {}
        )
        missed = sum(row.get("outcome") == "missed" for row in rows)
        assert len(rows) > 30 and abs(missed - misses * len(rows)) <= 1
        assert abs(sum(row["is_false"] for row in rows) - false * len(rows)) <= 1 + bool(misses)


def test_placed_errors_fall_on_the_first_advice_from_their_times():
    named = "expert misses_at_s=100 false_advice_at_s=30+200"
    rows = suggestions(simulate(config_of("pickett", 1, named), user(), Trust(0.5)).events, {})
    firsts = [next(row for row in rows if row["time_s"] >= at_s) for at_s in (30, 100, 200)]
    assert [row for row in rows if row["is_false"] or row.get("outcome") == "missed"] == firsts
    assert AssistantConfig.parse(str(AssistantConfig.parse(named))).false_advice_at_s == (30, 200)
    with pytest.raises(Refusal, match="needs one of those jobs"):
        AssistantConfig.parse("expert jobs=engagement false_advice=0.1")

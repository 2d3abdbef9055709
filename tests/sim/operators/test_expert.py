from statistics import mean

from app.trial.runner import Trial, run_headless
from hmm.grammar.actions import actions
from sim.core import commands as cmd
from sim.core import events as ev
from sim.operators.expert import Expert, expert_advice
from tests.helpers import config_of, of_type, small, started

CROSSED = {
    "fleet": {"vehicles": ["male", "male"], "places": [[70, 290], [110, 90]]},
    "targets": {"land": 2, "shore": 0, "grey": []},
}
BLOCKED = {"hazards": {"count": 1, "places": [[70, 100]]}}


def test_the_rules_apply_in_the_papers_order():
    simulator = started(
        small(
            fleet={"places": [[100, 220], [260, 200], [58, 300]]},
            hazards={"count": 1, "places": [[230, 200]]},
        )
    )
    simulator.advance(1000)
    assert [(a.rule, a.vehicle) for a in expert_advice(simulator.view)] == [
        ("designate", 3),
        ("reassign", 1),
        ("detour", 2),
    ]


def test_two_vehicles_swap_targets_without_a_refusal():
    simulator = started(small(**CROSSED))
    assert all(map(simulator.submit, next(expert_advice(simulator.view)).commands))
    assert [vehicle.target for vehicle in simulator.view.vehicles.values()] == ["B", "A"]
    assert not list(expert_advice(simulator.view))


def test_the_expert_steers_round_a_hazard():
    trial = run_headless(config_of(small(duration_s=58, **BLOCKED)), Expert())
    assert trial.outcome.damage == 0
    assert of_type(trial.events, ev.SearchStarted)[0].time_ms < 55_000


def test_pickett_is_calibrated_to_about_the_papers_score():
    scores = [
        run_headless(config_of("pickett", seed), Expert()).outcome.score for seed in range(20)
    ]
    assert 25.5 < mean(scores) < 29


def advised():
    trial = Trial(config_of(small(**BLOCKED), assistant="expert"))
    trial.start()
    trial.advance(600)
    return trial


def test_an_accepted_suggestion_is_the_operators_action_marked_as_assisted():
    trial = advised()
    assert actions(trial.events) == []
    trial.submit(cmd.AcceptSuggestion(trial.view.suggestion.number))
    assert actions(trial.events) == [(600, "male.waypoint_add_delete", 1, True)]
    assert of_type(trial.events, ev.SuggestionShown)[0].actor == "assistant"
    assert not trial.view.vehicles[1].threatened


def test_dismissed_advice_stays_away_and_cannot_be_accepted():
    trial = advised()
    trial.submit(cmd.DropSuggestion(1, "dismissed"))
    assert not trial.submit(cmd.AcceptSuggestion(1))
    trial.advance(19_000)
    assert len(of_type(trial.events, ev.SuggestionShown)) == 1


def test_every_suggestion_shown_is_taken_or_dropped():
    trial = Trial(config_of("mit-4", assistant="expert"))
    trial.start()
    trial.advance(600_000)
    shown = [t.event.number for t in of_type(trial.events, ev.SuggestionShown)]
    assert len(shown) > 3
    assert shown == [t.event.number for t in of_type(trial.events, ev.SuggestionDropped)]

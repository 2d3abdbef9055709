import pytest

from app.trial.runner import run_headless
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.world import fold
from sim.operators.expert import Expert
from tests.app.trial.test_trial import run_in_frames, without_advice
from tests.helpers import config_of, of_type, small, started

TOPICS = [
    "waiting",
    "threatened",
    "free_targets",
    "most_damaged",
    "next_arrival",
    "target_of",
    "position_of",
]
HAZARDS = {"count": 1, "places": [[70, 100]]}


def closed(simulator):
    return [timed.event for timed in of_type(simulator.events, ev.QuestionClosed)]


def test_a_freeze_stops_time_and_scores_a_hand_worked_situation():
    """At 30 s vehicle 3 waits at B. Vehicle 1, bound for A, is at (80, 100) inside the hazard."""
    freeze = {"type": "freeze", "at_s": 30, "ask": TOPICS, "vehicle": 1}
    simulator = started(small(hazards=HAZARDS, script=[freeze]))
    simulator.advance(45_000)
    assert simulator.now_ms == 30_000 and not simulator.submit(cmd.Engage(3))
    truths = [question.truth for question in simulator.view.questions]
    assert truths == [("1",), ("1",), ("3",), ("1",), ("1",), ("A",), ("80.0,100.0",)]
    for answer in ("1", "0", "3", "none", "1", "C", "104,132"):  # the last is exactly 40 cells off
        simulator.submit(cmd.Answer(simulator.view.freeze.number, answer, 900))
    assert [event.correct for event in closed(simulator)] == [
        True,
        False,
        True,
        False,
        True,
        False,
        True,
    ]
    simulator.advance(45_000)
    assert simulator.now_ms == 45_000


@pytest.mark.parametrize(
    ("cue", "reply", "correct"),
    [
        ({"ask": "waiting"}, "None", True),  # true when asked
        ({"ask": "waiting"}, "just one.", True),  # true when answered
        ({"ask": "waiting"}, "0 or 1 or 2", False),
        ({"ask": "target_of", "vehicle": 2}, "it's target e", True),
        ({"ask": "next_arrival"}, "vehicle 2", False),
        ({"text": "Colour of a hazard?", "answers": ["yellow", "gelb"]}, " Gelb! ", True),
    ],
)
def test_chat_questions_are_timed_and_marked(cue, reply, correct):
    simulator = started(small(script=[{"type": "chat", "at_s": 18, **cue}]))
    simulator.advance(22_500)
    simulator.submit(cmd.SendMessage(reply))
    assert closed(simulator) == [ev.QuestionClosed(1, reply, correct, 4500)]


def test_an_unanswered_chat_question_lapses():
    simulator = started(
        small(script=[{"type": "chat", "at_s": 5, "ask": "waiting", "lasts_s": 10}])
    )
    simulator.advance(16_000)
    simulator.submit(cmd.SendMessage("0"))
    assert closed(simulator) == [ev.QuestionClosed(1, None, False, None)]


def test_a_staged_hazard_lies_ahead_and_later_vanishes():
    cues = [{"type": "hazard", "at_s": 5, "vehicle": number, "lasts_s": 6} for number in (1, 3)]
    simulator = started(small(script=cues))
    simulator.advance(5000)
    assert (
        list(simulator.view.hazards.values()) == [(70, 100)]
        and simulator.view.vehicles[1].threatened
    )
    assert [t.event.staged for t in of_type(simulator.events, ev.CueReached)] == [True, False]
    simulator.advance(11_000)
    assert not simulator.view.hazards and not simulator.view.vehicles[1].threatened


def test_a_burst_of_targets_is_not_replaced():
    simulator = started(
        small(engagement="instant", script=[{"type": "targets", "at_s": 1, "count": 2}])
    )
    simulator.advance(1000)
    assert len(simulator.view.targets) == 8
    simulator.submit(cmd.SetGoal(1, simulator.view.targets["G"].place))
    simulator.advance(300_000)
    simulator.submit(cmd.Engage(1))
    simulator.advance(310_000)
    assert len(simulator.view.targets) == 7


def test_a_vehicle_in_a_visual_task_fails_once_it_has_answered():
    simulator = started(small(script=[{"type": "failure", "at_s": 55, "vehicle": 1}]))
    simulator.advance(50_000)
    simulator.submit(cmd.Engage(1))
    simulator.advance(56_000)
    simulator.submit(cmd.Mark(Point(1, 1)))
    assert simulator.submit(cmd.SubmitMark())
    assert (simulator.view.vehicles[1].status, simulator.view.vehicles[1].target) == (
        "disabled",
        None,
    )


def test_a_scripted_trial_at_seeded_times_is_as_reproducible_as_any():
    script = [{"type": kind, "at_s": [20, 180]} for kind in ("hazard", "targets", "failure")]
    script += [
        {"type": "freeze", "at_s": [20, 180], "ask": TOPICS},
        {"type": "chat", "at_s": [20, 100], "ask": "waiting"},
    ]
    configs = [
        config_of(small(duration_s=200, script=script), seed, assistant="expert") for seed in (1, 2)
    ]
    one, other = (run_headless(config, Expert()) for config in configs)
    assert [event.correct for event in closed(one)] == [True] * 8
    assert (
        of_type(one.events, ev.CueReached)[0].time_ms
        != of_type(other.events, ev.CueReached)[0].time_ms
    )
    in_frames = run_in_frames(configs[0], one.commands, 7)
    assert without_advice(in_frames.events) == without_advice(one.events)
    assert fold(configs[0].scenario, one.events) == one.simulator.world

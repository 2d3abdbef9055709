from itertools import pairwise

import pytest
from pydantic import ValidationError

from app.simulation.batches import simulate
from sim.core import commands as cmd
from sim.core import events as ev
from sim.operators.users.follower import Trust
from tests.app.users.test_models import user
from tests.helpers import config_of, of_type, small, started

EVERYTHING = [
    {"type": "detection", "every_s": [3, 5]},
    {"type": "rating", "every_s": 31},
    {"type": "interruption", "every_s": [40, 60], "lasts_s": 8},
    {"type": "chat", "every_s": 62, "ask": "waiting", "lasts_s": 12},
    {"type": "freeze", "every_s": 93, "text": "Tired?", "choices": ["yes", "no"]},
]


def run(script, until_ms):
    simulator = started(small(script=script))
    simulator.advance(until_ms)
    return simulator


def test_entries_repeat_at_fixed_or_drawn_intervals():
    fixed = run([{"type": "targets", "at_s": 5, "every_s": 10, "until_s": 35, "count": 1}], 99_000)
    assert [t.time_ms for t in of_type(fixed.events, ev.CueReached)] == [
        5000,
        15_000,
        25_000,
        35_000,
    ]
    shown = of_type(run([EVERYTHING[0]], 600_000).events, ev.StimulusShown)
    gaps = [b.time_ms - a.time_ms for a, b in pairwise(shown)]
    assert 3000 <= min(gaps) < 3100 and 4900 < max(gaps) <= 5000
    assert 592_500 < shown[-1].time_ms < 597_500  # none that the end would cut short


def test_repeated_targets_stop_when_the_letters_run_out():
    simulator = run([{"type": "targets", "every_s": 1, "count": 7}], 10_000)
    staged = [t.event.staged for t in of_type(simulator.events, ev.CueReached)]
    assert len(simulator.view.targets) == 26 and staged == [True] * 3 + [False] * 7


@pytest.mark.parametrize("heeding", [0, 0.9])
def test_no_probe_comes_while_another_waits_for_its_answer(heeding):
    scenario = config_of("mit-4").scenario.model_copy(
        update={"script": small(script=EVERYTHING).script}
    )
    events = simulate(config_of(scenario, 2), user(), Trust(0, heeding=heeding)).events
    spans, opened = [], {}
    for time_ms, _, event, _ in events:
        kind = event.NAME.partition("_")[0]
        if isinstance(event, ev.StimulusShown):
            spans.append((time_ms, time_ms + 2500, kind))
        elif isinstance(event, ev.RatingAsked | ev.InterruptionStarted | ev.QuestionAsked):
            opened[kind] = time_ms
        elif isinstance(event, ev.RatingClosed | ev.InterruptionEnded | ev.QuestionClosed):
            spans.append((opened.pop(kind, time_ms), time_ms, kind))
    counts = {kind: sum(own[2] == kind for own in spans) for *_, kind in spans}
    assert counts["rating"] == 19 and counts["interruption"] >= 10 and counts["stimulus"] > 60
    # Only a stimulus may come during a chat, since its key types nothing.
    clashes = [
        (a, b) for a in spans for b in spans
        if a < b and b[0] < a[1] and not (a[2] == "question" and b[2] in ("stimulus", "question"))
    ]  # fmt: skip
    assert clashes == [] and not of_type(events, ev.CommandRefused)[2:]


def test_a_rating_can_be_given_during_a_search_and_once_only():
    simulator = run([{"type": "rating", "at_s": 100, "points": 7}], 99_000)
    simulator.submit(cmd.Engage(1))
    assert simulator.view.search and not simulator.submit(cmd.Rate(3))
    simulator.advance(101_000)
    assert [simulator.submit(cmd.Rate(point)) for point in (8, 7, 7)] == [False, True, False]


def test_an_interruption_locks_the_operator_out_while_the_mission_runs():
    simulator = run([{"type": "interruption", "at_s": 45, "lasts_s": 10}], 46_000)
    assert not simulator.submit(cmd.Select(1, "tab"))
    terms = simulator.view.interruption.terms
    simulator.submit(cmd.AnswerSum(sum(terms)))
    assert simulator.view.interruption.terms != terms and simulator.events[-2].event.correct
    simulator.advance(55_000)
    assert simulator.view.vehicles[1].status == "waiting" and simulator.submit(cmd.Engage(1))


def test_a_freeze_asks_the_labs_own_question_after_the_bundled_ones():
    own = {"text": "Which is busiest?", "choices": ["North", "South"], "answers": "South"}
    simulator = run([{"type": "freeze", "at_s": 5, "ask": "waiting"} | own], 9000)
    simulator.submit(cmd.Answer(1, "0", 10))
    assert simulator.view.freeze.choices == ("North", "South")
    simulator.submit(cmd.Answer(2, "South", 10))
    assert simulator.events[-1].event.correct and simulator.time_flows


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"type": "rating"}, "needs at_s, or every_s"),
        ({"type": "detection", "every_s": 2}, "3 s or more"),
        ({"type": "detection", "every_s": 4, "key": "space"}, "should be tab, a letter"),
        ({"type": "detection", "every_s": 4, "key": "d"}, "typed into a chat answer"),
        ({"type": "rating", "at_s": 9, "until_s": 20}, "until_s ends the repeats"),
        ({"type": "freeze", "at_s": 9, "text": "Well?"}, "two or more choices"),
        (
            {"type": "freeze", "at_s": 9, "text": "?", "choices": ["a", "b"], "answers": "c"},
            "not among",
        ),
    ],
)
def test_entries_that_could_not_work_are_refused(entry, message):
    with pytest.raises(ValidationError, match=message):
        small(script=[entry, EVERYTHING[3]])

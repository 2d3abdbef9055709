"""Probes against hand-worked cases, and phases against the whole trial."""

import polars as pl
import pytest

from app import api
from app.analysis.measures import WHOLE_TRIAL, TrialMeasures
from app.analysis.probes import Probes
from sim.core import commands as cmd
from sim.core import events as ev
from tests.app.users.test_models import user
from tests.helpers import small, started


def played(script, *timed_commands, until_ms=60_000, **changes):
    simulator = started(small(script=script, **changes))
    for time_ms, command in timed_commands:
        simulator.advance(time_ms)
        simulator.submit(command)
    simulator.advance(until_ms)
    return simulator.events


def index_of(events, kind, number=0):
    return [index for index, timed in enumerate(events) if isinstance(timed.event, kind)][number]


def test_detection_is_timed_from_presentation_and_every_other_press_is_false():
    # Stimuli at 10 to 50 s: a hit; early, then a hit, then again; late; paused; shown late.
    presses = [10_400, 20_050, 20_900, 21_000, 32_501, 42_000, 52_600]
    script = [{"type": "detection", "every_s": 10, "until_s": 50}]
    events = played(script, *((at, cmd.ReportStimulus()) for at in presses))
    shown_s = {index_of(events, ev.StimulusShown, n): s for n, s in ((0, 10.016), (4, 50.2))}
    probes = Probes(events, 60_000, shown_s, held_ms=[41_000])
    assert [(row["outcome"], row.get("response_s")) for row in probes.rows] == [
        ("hit", 0.384), ("hit", 0.9), ("missed", None), ("cut_off", None), ("hit", 2.4),
    ]  # fmt: skip
    assert probes.measures(WHOLE_TRIAL) == {
        "detection_hit_share": 0.75,
        "detection_response_s": pytest.approx(3.684 / 3),
        "detection_misses": 1,
        "detection_false_presses": 3,
    }


def test_a_rating_that_the_end_cuts_off_is_not_missed():
    answers = (11_500, cmd.Rate(2)), (42_500, cmd.Rate(5))
    events = played([{"type": "rating", "at_s": 10, "every_s": 15}], *answers)
    probes = Probes(events, 60_000, {}, [])
    assert [row["outcome"] for row in probes.rows] == ["answered", "missed", "answered", "cut_off"]
    assert probes.measures(WHOLE_TRIAL) == {
        "rating": 3.5,
        "rating_response_s": 2,
        "ratings_missed": 1,
    }


def test_resumption_lag_runs_from_the_displays_return_and_allows_for_none():
    script = [{"type": "interruption", "at_s": 10, "every_s": 30, "lasts_s": 5}]
    events = played(script, (12_000, cmd.Select(1, "tab")), (17_000, cmd.Select(1, "tab")))
    probes = Probes(events, 60_000, {index_of(events, ev.InterruptionEnded): 15.02}, [])
    assert [row.get("response_s") for row in probes.rows] == [1.98, None]
    assert probes.measures(WHOLE_TRIAL)["resumption_lag_s"] == pytest.approx((1.98 + 15) / 2)


def test_a_vehicle_that_is_away_is_not_neglected_and_its_wait_ends():
    # Vehicle 1 arrives at 50 s, fails from 60 to 160 s, and then sets out again.
    script = [{"type": "failure", "at_s": 60, "vehicle": 1, "lasts_s": 100}]
    row = TrialMeasures(played(script, until_ms=170_000), 170_000, False).of_vehicle(1)
    assert (row["waiting_s"], row["arrivals_unserved"], row["neglect_time_s"]) == (10, 1, 50)


def test_phases_add_up_to_the_trial_and_the_high_one_is_busier(tmp_path):
    api.simulate(
        "surge", user(), 3, 1, "planner level=off", db=tmp_path / "a.db", policy="overload"
    )
    tables = api.read_tables(tmp_path / "a.db", "trials", "phases")
    trials, phases = tables["trials"], tables["phases"]
    assert phases.columns[:4] == ["trial_id", "phase", "from_s", "to_s"]
    totals = (
        "score", "actions", "damage", "time_in_hazards_s", "distance_cells", "idle_s", "arrivals",
        "arrivals_unserved", "waiting_s", "threats", "interactions", "suggestions_shown",
        "switches",
    )  # fmt: skip
    by_trial = phases.group_by("trial_id", maintain_order=True)
    summed = by_trial.agg(pl.col(totals).sum(), pl.col("utilisation", "automated_share").mean())
    for name in summed.columns:
        assert summed[name].to_list() == pytest.approx(trials[name].to_list()), name
    rates = dict(phases.group_by("phase").agg(pl.col("arrivals_per_min").mean()).rows())
    assert rates["high"] >= 1.5 * max(rates["low"], rates["low again"])

import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

from app.analysis.intervals import summarise
from app.analysis.measures import TrialMeasures
from app.api import read_tables
from app.common import codebook
from app.store.database import Database
from app.store.reader import snapshot
from app.trial.runner import Trial
from sim.core import commands as cmd
from sim.core.geometry import Point
from sim.episodes import episodes_of
from tests.app.cli.test_command_line import record
from tests.helpers import config_of, read_csv, reschu, small


@pytest.fixture(scope="module")
def measured():
    """100 s, worked by hand below.

    Vehicle 1 flies from (20, 100) towards A at (120, 100), with a hazard at (70, 100) in its way.
    Vehicle 2 reaches E at 60 s, and vehicle 3 reaches B at 20 s.
    """
    trial = Trial(config_of(small(duration_s=100, hazards={"count": 1, "places": [[70, 100]]})))
    trial.start()
    for time_s, command in [
        (5, cmd.Select(2, "tab")),  # only looking
        (18, cmd.Select(1, "right_click")),
        (19, cmd.BeginEdit(1, "place_goal")),
        (25, cmd.SetGoal(1, Point(70, 160))),  # from the hazard's middle; it stops there at 55 s
        (30, cmd.Select(3, "right_click")),
        (31, cmd.Engage(3)),  # and on to D, 134.5 cells away, which it reaches at 98.3 s
        (64, cmd.Select(2, "right_click")),
        (66, cmd.Engage(2)),
        (79, cmd.Mark(Point(1, 1))),
        (80, cmd.SubmitMark()),  # wrong; on to F
    ]:
        trial.advance(time_s * 1000)
        assert trial.submit(command)
    trial.advance(100_000)
    return TrialMeasures(trial.events, 100_000, has_assistant=False)


def test_one_vehicles_measures_match_the_hand_worked_trace(measured):
    expected = {
        "damage": 5 * 0.1 + 10 * 0.5 / 3,
        "time_in_hazards_s": 15,
        "distance_cells": 50 + 60,
        "idle_s": 45,
        "threats": 1,
        "threat_reaction_s": 25,
        "actions": 2,
        "utilisation": 0.07,
        # It waits 18 s. A second wait ends by itself after 7.5 s, of which 1 s was in the queue.
        "wait_unnoticed_s": 18 * (1 - 1 / 25.5),
        "accuracy": None,
    }
    assert {name: measured.of_vehicle(1)[name] for name in expected} == pytest.approx(expected)


def test_the_trials_measures_match_the_hand_worked_trace(measured):
    # Interactions: 18 to 25, 30 to 31, 64 to 80. Vehicle 3 waits from 20, queued for 5 s.
    # Neglect: vehicle 1 needs the operator at once, twice; 2 after 60 s and then not within 20 s;
    # 3 after 20 and 67.269 s. The Kaplan-Meier curve falls to 4/6, 1/2, 1/4 and 0.
    neglect_s, interaction_s = 20 * 4 / 6 + 40 / 2 + 7.269 / 4, 8
    # Waits: 4, 10 and 18 s, and two cut short at 1.731 and 7.5 s. Of all that, 6 s were queued.
    waited_s = 4 + 6 * 3 / 4 + 8 * 3 / 8
    queued_s = waited_s * 6 / 41.231
    expected = {
        "score": 0,
        "wrong_answers": 1,
        "accuracy": 0,
        "actions": 7,
        "distance_cells": 110 + (60 + 20) + (40 + 18_100**0.5),
        "arrival_to_engage_s": (11 + 6) / 2,
        "visual_task_s": 14,
        "interactions": 3,
        "utilisation": 0.24,
        "interaction_time_s": interaction_s,
        "neglect_time_s": neglect_s,
        "wait_queued_s": queued_s,
        "wait_unnoticed_s": waited_s - queued_s,
        "arrivals": 3,
        "arrivals_unserved": 1,
        "waiting_s": 11 + 6 + 1.731,
        "wait_time_s": waited_s + interaction_s,
        "fan_out": neglect_s / interaction_s + 1,
        "fan_out_with_waits": neglect_s / (interaction_s + waited_s) + 1,
    }
    row = measured.in_all()
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert "suggestions_shown" not in row


@pytest.mark.slow
def test_the_duke_logs_give_the_reference_times_and_invent_nothing(duke_db):
    tables = read_tables(duke_db, "trials", "visual_tasks", "state_shares")
    trials = tables["trials"]
    for name in (
        "distance_cells",
        "idle_s",
        "time_in_hazards_s",
        "stalls",
        "suggestions_shown",
        "seed",
    ):
        assert trials[name].null_count() == 115
    shares = tables["state_shares"].group_by("trial_id").agg(pl.col("share").sum())["share"]
    assert shares.to_list() == pytest.approx([1] * 114)

    with Database(duke_db) as database, snapshot(database) as reader:
        for scenario, (searches, waits) in {
            "duke-4": ((6.8, 14.9, 35.7), (1.7, 9.5, 51.2)),
            # With five waits that end in a search whose first line the log lacks.
            "duke-6": ((5.9, 13.0, 30.1), (4.7, 33.5, 156.8)),
        }.items():
            ids = trials.filter(scenario=scenario)["trial_id"].to_list()
            cut = [episodes_of(reader.events(id), 480_000) for id in ids]
            for expected, episodes in (
                (searches, [search for own in cut for search in own.searches]),
                (waits, [wait for own in cut for wait in own.waits]),
            ):
                served_s = [e.length_s for e in episodes if e.ending == "served"]
                assert np.percentile(served_s, [10, 50, 90]) == pytest.approx(expected, abs=0.051)


def test_csv_parquet_the_codebook_and_python_agree(database, tmp_path):
    record(database, participant="-007", assistant="expert")
    reschu("export", "--db", database.path, "--out", tmp_path / "o[1]")
    frames = read_tables(database.path, *codebook.table_names())
    book = read_csv(tmp_path / "o[1]" / "codebook.csv")
    for name, frame in frames.items():
        assert pl.read_parquet(tmp_path / "o[1]" / f"{name}.parquet", glob=False).equals(frame)
        assert len(read_csv(tmp_path / "o[1]" / f"{name}.csv")) == frame.height
        assert [r["column"] for r in book if r["table"] == name and r["column"]] == frame.columns
    assert frames["trials"]["participant"][0] == "-007"
    for name in ("vehicles", "visual_tasks", "suggestions", "estimates", "state_shares"):
        assert frames[name].height
    for name in ("score", "damage", "distance_cells", "suggestions_shown"):
        assert frames["vehicles"][name].sum() == pytest.approx(frames["trials"][name][0])


def test_a_within_interval_for_two_conditions_is_the_paired_one_over_root_two():
    a, b = [1, 12, 23, 34, 41], [3, 13, 27, 36, 46]
    cells = {person: {"a": a[person], "b": b[person]} for person in range(5)}
    cells[0]["stray"] = 99
    low, high = stats.ttest_rel(b, a).confidence_interval()
    assert summarise(cells, "a") == (
        "a",
        5,
        22.2,
        pytest.approx(16.177144),
        pytest.approx((high - low) / 2 / 2**0.5),
        True,
        5,
    )
    partly = summarise(cells | {7: {"a": 3}}, "a")
    assert (partly.people, partly.people_in_interval) == (6, 5)
    low, high = stats.ttest_1samp(a, 0).confidence_interval()
    between = summarise({person: {"a": a[person]} for person in range(5)} | {9: {"b": 1}}, "a")
    assert (between.half_width, between.is_within) == (pytest.approx((high - low) / 2), False)


def test_the_report_keeps_text_as_text_and_fetches_nothing(database, tmp_path):
    for participant in ("<script>alert(1)</script>", "b"):
        record(database, participant=participant)
    record(database, operator="expert")
    assert (
        "left out 1 simulated"
        in reschu("report", "--db", database.path, "--out", tmp_path / "r.html").stdout
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and page.count('<details class="trial">') == 2
    assert not re.search(r'<script|src=|href="(?!#)|url\((?!#)', page)
    assert page.index("Data quality") < page.index("Measures by condition")

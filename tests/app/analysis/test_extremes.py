"""Every measure orders extreme operators as its definition says, at each level of automation."""

from functools import cache
from statistics import fmean

import polars as pl
import pytest
from scipy import stats

from app.analysis.measures import TrialMeasures
from app.api import read_table
from app.common.files.reading import read_toml
from app.common.paths import ASSETS
from app.models.inferring import infer
from app.scenarios.loading import load_scenario
from app.trial.runner import run_headless
from sim.core import events as ev
from sim.core.simulator import Simulator
from tests.app.analysis.extreme_operators import OPERATORS, SEARCH_MS, Accepts, Halfway
from tests.helpers import config_of, model, of_type

LEVELS = [None, "manual", "consent", "exception"]
SCENARIO = load_scenario("mit-1", {"hazards": {"count": 25}})
SEEDS = range(3)

HIGHER_WITH_WORK = "score", "actions", "arrivals", "distance_cells", "interactions", "utilisation"
LOWER_WITH_WORK = (
    "arrivals_unserved", "waiting_s", "arrival_to_engage_s", "wait_unnoticed_s", "wait_time_s",
)  # fmt: skip
OF_WORK_DONE = "accuracy", "visual_task_s", "interaction_time_s", "fan_out", "fan_out_with_waits"
OF_DANGER = "damage", "time_in_hazards_s", "threat_reaction_s"
SAMPLED = "waiting_s", "idle_s", "threats", "time_in_hazards_s"
OTHERS = "wrong_answers", "neglect_time_s", "wait_queued_s"
OF_ADVICE = tuple(f"suggestions_{what}" for what in ("shown", "taken", "automatic", "dismissed"))


@cache
def played(operator, level, seed):
    config = config_of(SCENARIO, seed, level and f"expert level={level} during_search=false")
    return run_headless(config, OPERATORS[operator]())


@cache
def measured(operator, level):
    """Means over the seeds that have the measure."""
    rows = [
        TrialMeasures(played(operator, level, seed).events, 600_000, bool(level)).in_all()
        for seed in SEEDS
    ]
    columns = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    return {name: fmean(own) if own else None for name, own in columns.items()}


def of_world(row):
    return {name: value for name, value in row.items() if name not in OF_ADVICE}


def test_these_tests_leave_out_no_measure():
    groups = HIGHER_WITH_WORK, LOWER_WITH_WORK, OF_WORK_DONE, OF_DANGER, SAMPLED, OTHERS, OF_ADVICE
    in_codebook = read_toml(ASSETS / "codebook.toml")["shared"]["measures"]
    assert {name for group in groups for name in group} == set(in_codebook)


@pytest.mark.parametrize("level", LEVELS)
def test_more_work_shows_as_more_done_and_less_waiting(level):
    # By exception the assistant works on for whoever stops, so only vetoes stop everything.
    idle = measured("vetoes" if level == "exception" else "nothing", level)
    half, busy = measured("halfway", level), measured("everything", level)
    for name in HIGHER_WITH_WORK:
        assert idle[name] < half[name] < busy[name], name
    for name in LOWER_WITH_WORK:
        assert idle[name] >= half[name] >= busy[name] and idle[name] > busy[name], name
        assert idle[name] > half[name] > busy[name] or name == "arrivals_unserved", name
    assert idle["threat_reaction_s"] > busy["threat_reaction_s"]
    for name in ("damage", "time_in_hazards_s"):
        per_cell = [row[name] / row["distance_cells"] for row in (idle, half, busy)]
        assert per_cell[0] > per_cell[2] < per_cell[1], name
    assert half["fan_out_with_waits"] < busy["fan_out_with_waits"] < busy["fan_out"]
    assert [idle[name] for name in OF_WORK_DONE] == [None] * 5
    assert idle["utilisation"] == idle["wait_queued_s"] == 0 < busy["wait_queued_s"]
    assert idle["arrivals_unserved"] == idle["arrivals"] == 5
    for row in (half, busy):
        assert (row["accuracy"], row["wrong_answers"]) == (1, 0)
        assert row["visual_task_s"] == pytest.approx(SEARCH_MS / 1000)
        assert row["interaction_time_s"] * row["interactions"] == pytest.approx(
            600 * row["utilisation"], rel=0.05
        )
        assert 10 < row["neglect_time_s"] < 100


@pytest.mark.parametrize("level", LEVELS[1:])
def test_advice_that_is_not_followed_changes_no_measure_of_the_world(level):
    assert of_world(measured("vetoes", level)) == measured("nothing", None)
    assert of_world(measured("everything", level)) == measured("everything", None)
    shown, taken, automatic, dismissed = (measured("vetoes", level)[name] for name in OF_ADVICE)
    assert shown == dismissed > 20 and taken == automatic == 0


def test_accepting_is_work_and_so_is_a_search_that_the_assistant_opens():
    manual, consent, exception = (measured("accepts", level) for level in LEVELS[1:])
    assert of_world(manual) == measured("nothing", None)
    assert consent["suggestions_taken"] > 50 and consent["suggestions_automatic"] == 0
    assert exception["suggestions_automatic"] > 30 and exception["suggestions_taken"] == 0
    assert exception["actions"] == 0 < consent["actions"]
    assert exception["arrival_to_engage_s"] > 5 > consent["arrival_to_engage_s"]
    assert exception["threat_reaction_s"] > consent["threat_reaction_s"]
    assert exception["utilisation"] == pytest.approx(exception["score"] * 6 / 600, abs=0.01)
    assert consent["utilisation"] > consent["score"] * 6 / 600


def test_a_search_that_is_never_finished_lasts_to_the_end():
    for seed in SEEDS:
        events = played("nothing", "exception", seed).events
        (opened,) = of_type(events, ev.SearchStarted)
        row, left_s = TrialMeasures(events, 600_000, True).in_all(), 600 - opened.time_ms / 1000
        assert (row["visual_task_s"], row["utilisation"]) == pytest.approx((left_s, left_s / 600))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("operator", OPERATORS)
def test_sums_of_time_agree_with_looking_at_the_screen_ten_times_a_second(operator, level):
    trial, again = played(operator, level, 0), Simulator(SCENARIO, 0)
    again.start()
    commands, seen, before = list(trial.commands), dict.fromkeys(SAMPLED, 0), {}
    for now_ms in range(50, 600_000, 100):
        while commands and commands[0].time_ms <= now_ms:
            time_ms, actor, command = commands.pop(0)
            again.advance(time_ms)
            again.submit(command, actor)
        again.advance(now_ms)
        view = again.view
        for number, vehicle in view.vehicles.items():
            is_searching = view.search and view.search.vehicle == number
            was_threatened, damage = before.get(number, (False, 0))
            before[number] = vehicle.threatened, vehicle.damage_at(now_ms)
            seen["waiting_s"] += 0.1 * (vehicle.status == "waiting" and not is_searching)
            seen["idle_s"] += 0.1 * (vehicle.status == "idle")
            seen["time_in_hazards_s"] += 0.1 * (vehicle.damage_at(now_ms) > damage)
            seen["threats"] += vehicle.threatened and not was_threatened
    row = TrialMeasures(trial.events, 600_000, bool(level)).in_all()
    assert row["threats"] >= seen.pop("threats")  # some are dealt with between two looks
    assert {name: row[name] for name in seen} == pytest.approx(seen, abs=1.5)


def test_the_mean_wait_is_the_area_under_scipys_kaplan_meier_curve():
    events = run_headless(config_of("duke-6"), Halfway()).events
    since, served, cut_short = {}, [], []
    for time_ms, _, event, _ in events:
        if isinstance(event, ev.VehicleArrived) and event.target:
            since[event.vehicle] = time_ms
        elif isinstance(event, ev.ENGAGEMENTS):
            served.append((time_ms - since.pop(event.vehicle)) / 1000)
    cut_short = [480 - time_ms / 1000 for time_ms in since.values()]
    curve = stats.ecdf(stats.CensoredData(served, right=cut_short)).sf
    times, heights = [0, *curve.quantiles], [1, *curve.probabilities]
    area = sum((times[n + 1] - times[n]) * heights[n] for n in range(len(times) - 1))
    row = TrialMeasures(events, 480_000, False).in_all()
    assert row["arrival_to_engage_s"] == pytest.approx(area) and area > 3 * fmean(served)
    assert row["arrivals_unserved"] == len(cut_short) > 5


def test_the_duke_participant_who_left_every_vehicle_waiting_is_among_the_worst(duke_db):
    trials = read_table(duke_db, "trials").filter(scenario="duke-4", status="complete")
    for name in ("arrival_to_engage_s", "wait_time_s"):
        worst = trials.sort(name, descending=True)["source_file"].to_list()
        assert "12.3.txt" in worst[:5], name
    (row,) = trials.filter(pl.col("source_file") == "12.3.txt").to_dicts()
    assert row["arrivals_unserved"] == 5 and row["waiting_s"] > 5 * 187


@pytest.mark.parametrize("name", ["context", "hsmm", "boussemart"])
def test_the_state_in_a_search_is_the_same_whoever_opened_it(name):
    def states_in_searches(level):
        events = run_headless(config_of("mit-1", 1, f"expert level={level}"), Accepts()).events
        estimates = infer(model(name), events).estimates
        middles = (timed.time_ms + 3000 for timed in of_type(events, ev.SearchStarted))
        return [[e.state for e in estimates if e.time_ms <= at_ms][-1] for at_ms in middles]

    by_hand, by_exception = states_in_searches("consent"), states_in_searches("exception")
    usual = max(by_hand, key=by_hand.count)
    assert by_exception.count(usual) > len(by_exception) / 2

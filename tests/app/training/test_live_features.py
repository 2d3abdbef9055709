"""Synthetic operators with planted habits that only a live trial can show."""

from dataclasses import replace
from random import Random

import pytest

from app import api
from app.models.inferring import NOTHING_MORE
from app.models.operator_model import OperatorModel
from app.scenarios.loading import load_scenario
from app.store.writer import Writer
from app.training import learners
from app.training.corpus import CorpusTrial, read_corpus
from app.training.forecasting import figures_by_fleet
from app.training.learners import TrainingOptions
from app.training.splits import Split
from app.trial.records import Note, PointerMove
from app.trial.runner import Trial
from hmm.moments import VEHICLE
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.scenario import MAP_HEIGHT, MAP_WIDTH
from tests.helpers import config_of, model

LEFT, TOP, PX_PER_CELL = 400, 30, 2
SCENARIO = load_scenario(
    "pickett", {"duration_s": 300, "hazards": {"count": 30, "move_every_s": 3}}
)


def hovers_first(trial, random):
    """Rests the pointer on a vehicle drawn at random, and clicks it some seconds later."""
    vehicle = random.choice(list(trial.view.vehicles))
    x, y = trial.view.position(trial.view.vehicles[vehicle])
    trial.record(PointerMove(trial.now_ms, int(LEFT + PX_PER_CELL * x), int(TOP + PX_PER_CELL * y)))
    trial.advance(trial.now_ms + random.randrange(4000, 9000))
    trial.submit(cmd.Select(vehicle, "left_click"))


def fixes_at_the_last_moment(trial, random):
    """Changes a threatened route only when the hazard is under 10 s away."""
    trial.advance(trial.now_ms + random.randrange(1000, 3000))
    for number, threat in trial.estimate.outlook.threats.items():
        if threat.hazard_s < 10:
            trial.submit(cmd.SetGoal(number, Point(random.randrange(200), random.randrange(400))))
    for vehicle in trial.view.vehicles.values():
        if vehicle.status == "waiting":
            trial.submit(cmd.Engage(vehicle.number))


def as_a_java_log_knows_it(trial):
    events = [t for t in trial.events if not isinstance(t.event, ev.RoutePlanned)]
    return CorpusTrial(trial.stored, events, NOTHING_MORE)


def held_out(database, habit, trials=10):
    for seed in range(trials):
        config = config_of(SCENARIO, seed, participant=f"p{seed % 3}")
        with Writer(database, config) as writer:
            trial, random = Trial(config, writer, headless=True), Random(seed)
            area = [LEFT, TOP, PX_PER_CELL * MAP_WIDTH, PX_PER_CELL * MAP_HEIGHT]
            trial.record(Note(0, "layout", {"window": [1620, 980], "map_area": area}))
            trial.start()
            while trial.running:
                habit(trial, random)
    live = read_corpus(database.path, with_pointer=True).trials
    for own in (live, list(map(as_a_java_log_knows_it, live))):
        split = Split(own[::2], own[1::2])
        fitted = learners.outlook(split.seen, TrainingOptions([1], 1, 0, None))
        named = OperatorModel("own", fitted.model, fitted.names, {})
        yield named, figures_by_fleet(split.outlook_scores(named))


@pytest.mark.slow
def test_the_pointer_is_used_where_traces_have_it(database):
    (own, with_it), (blind, without) = held_out(database, hovers_first)
    assert with_it["next_vehicle_bits"] < 0.5 * with_it["uniform_bits"]
    assert without["next_vehicle_bits"] == pytest.approx(without["uniform_bits"], abs=0.25)
    assert own.reads_pointer and not blind.reads_pointer

    # It is read live as it was in training.
    config = replace(config_of(SCENARIO, 99, participant="new"), model=own)
    with Writer(database, config) as writer:
        trial, random = Trial(config, writer), Random(99)
        trial.record(
            Note(
                0,
                "layout",
                {"window": [1620, 980], "map_area": [LEFT, TOP, PX_PER_CELL * MAP_WIDTH, 0]},
            )
        )
        trial.start()
        while trial.running:
            hovers_first(trial, random)
    named, turns, by_chance = trial.estimate.outlook.tally
    assert named > 0.7 * turns > 2 * by_chance
    again = api.outlook(database.path, own).filter(trial_id=11, time_s=150)["next"]
    shown = [estimate for estimate in trial.estimates if estimate.time_ms == 150_000][-1]
    assert again.to_list() == pytest.approx(list(shown.outlook.next.values()), abs=1e-6)


@pytest.mark.slow
def test_the_time_to_a_hazard_is_used_where_traces_have_it(database):
    (_, with_it), (_, without) = held_out(database, fixes_at_the_last_moment, trials=14)
    assert with_it["threats"] > 40
    assert with_it["fix_auc"] > 0.8 and with_it["fix_auc"] > without["fix_auc"] + 0.1


def test_the_shipped_model_gives_no_weight_to_what_java_logs_lack():
    weights = dict(zip(VEHICLE.features, model().parameters.joined[0].vehicle, strict=True))
    unmet = [name for name in weights if "pointer" in name or "until hazard" in name]
    assert len(unmet) == 5 and not any(weights[name].any() for name in unmet)

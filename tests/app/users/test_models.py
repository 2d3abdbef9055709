import json
from itertools import pairwise

import numpy as np
import pytest

from app.common.catalogue import bundled_scenarios
from app.common.errors import Refusal
from app.models.user_models import UserModel, load_player, load_user_models, save_user_model
from app.scenarios.loading import load_scenario
from app.simulation.batches import simulate
from app.users.fitting import fit, play
from app.users.paper_features import GOAL_CHANGES, HAZARD_DISTANCE, IDLE
from app.users.traces import trace_of
from sim.core import commands as cmd
from sim.core import events as ev
from sim.operators.users.follower import Trust
from tests.helpers import config_of, of_type


def user(participant="u", kind="rich", **profile):
    return UserModel(participant=participant, profile={"kind": kind, **profile})


PAPER_USER = user(kind="paper", hazard_cells=40, goal_changes_per_min=2, idle_s=6)
both_kinds = pytest.mark.parametrize("model", [user(), PAPER_USER], ids=["rich", "paper"])


def world(trial):
    """What happened on the map, whoever did it and however they clicked."""
    on_screen_only = (
        ev.VehicleSelected,
        ev.SuggestionShown,
        ev.SuggestionTaken,
        ev.SuggestionDropped,
        ev.AutomationSet,
    )
    return [(t.time_ms, t.event) for t in trial.events if not isinstance(t.event, on_screen_only)]


def trials_of(model, scenario, count):
    return play(model, [trace_of("", load_scenario(scenario), [])], count, "test")


@both_kinds
@pytest.mark.parametrize(
    "assistant", ["expert", "planner level=exception", "state-aware level=manual"]
)
def test_at_p_0_the_world_unfolds_as_it_does_unassisted(model, assistant):
    for scenario in ("pickett", "duke-4"):
        assisted = simulate(config_of(scenario, 3, assistant), model, Trust(0))
        assert of_type(assisted.events, ev.SuggestionShown)
        assert world(assisted) == world(simulate(config_of(scenario, 3), model))


@both_kinds
def test_at_p_1_it_scores_about_what_the_expert_does(model):
    def mean_score(player, assistant=None):
        configs = (config_of("pickett", seed, assistant) for seed in range(8))
        return np.mean([simulate(config, player, Trust(1, 0)).outcome.score for config in configs])

    expert, assisted = mean_score("expert"), mean_score(model, "expert")
    assert assisted == pytest.approx(expert, rel=0.07) and assisted > mean_score(model) + 3


def test_p_is_the_share_of_suggestions_that_are_followed():
    events = [
        t
        for s in range(6)
        for t in simulate(config_of("pickett", s, "expert"), user(), Trust(0.3, 0)).events
    ]
    shown, taken = (len(of_type(events, kind)) for kind in (ev.SuggestionShown, ev.SuggestionTaken))
    assert shown > 300 and taken / shown == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("scenario", bundled_scenarios())
def test_a_rich_model_plays_every_scenario_one_click_at_a_time(scenario):
    trial = simulate(config_of(scenario), user())
    assert trial.outcome.status == "complete" and trial.outcome.score > 2
    clicks = [t.time_ms for t in trial.commands if not isinstance(t.command, cmd.SubmitMark)]
    assert all(earlier < later for earlier, later in pairwise(clicks))
    assert len(of_type(trial.events, ev.CommandRefused)) <= 2
    assert simulate(config_of(scenario), user()).events == trial.events


def test_without_constraints_the_papers_model_is_the_expert_and_with_them_it_keeps_to_them():
    config = config_of("pickett")
    assert simulate(config, user(kind="paper")).events == simulate(config, "expert").events
    played = trials_of(PAPER_USER, "pickett", 6)
    idle_s, changes, cells = (
        np.nanmean([t.paper[f] for t in played]) for f in (IDLE, GOAL_CHANGES, HAZARD_DISTANCE)
    )
    assert 6 <= idle_s < 6.3 and 8 <= changes <= 12 and 30 < cells < 45


def test_the_papers_constraints_are_recovered():
    found = fit(trials_of(PAPER_USER, "pickett", 10), "paper").profile
    assert found.idle_s == pytest.approx(6, abs=0.2)
    assert found.goal_changes_per_min == pytest.approx(2, abs=0.3)
    assert found.hazard_cells == pytest.approx(40, abs=6)


def test_a_planted_manner_is_recovered():
    pauses = {
        "menu_to_engage": (0.8, 1.2, 1.6), "search": (4, 6, 12), "place_goal": (1.5, 2.5, 4),
        "look_to_menu": (0.6, 0.9, 1.2), "after_search": (0.5, 0.8, 1.5), "reaction": (2, 3, 4),
    }  # fmt: skip
    choices = {"look_first": 0.7, "drag_goal": 0.1, "answer_right": 0.6, "abandon_edit": 0.05}
    diligence = {"goal_changes": 0.12, "detours": 0.7, "idle_clicks_per_min": 1.5}
    planted = user(pauses=pauses, choices=choices, diligence=diligence)
    found = fit(trials_of(planted, "mit-1", 12), "rich").profile
    for name, points in pauses.items():
        assert getattr(found.pauses, name) == pytest.approx(points, rel=0.25), name
    for name, share in choices.items():
        assert getattr(found.choices, name) == pytest.approx(share, abs=0.07), name
    for name, value in diligence.items():
        assert getattr(found.diligence, name) == pytest.approx(value, rel=0.3), name


def test_a_model_survives_its_file_and_bad_ones_are_named(tmp_path):
    path = tmp_path / "m.json"
    save_user_model(PAPER_USER, path)
    assert load_player(path) == PAPER_USER
    path.write_text('{"Participant": 7, "Profile": {"Kind": " Paper", "IDLE_S": 2}}', "utf-16")
    assert load_player(path) == user("7", "paper", idle_s=2)
    for profile, message in [
        ({"kind": "rich", "pauses": {"search": [9, 2, 3]}}, "pauses.search: should be the 10, 50"),
        ({"kind": "rich", "choices": {"look_frist": 1}}, 'did you mean "look_first"'),
        ({"kind": "paper", "idle_s": -1}, "idle_s: should be greater"),
        ({"kind": "poor"}, "profile: its kind should be 'paper', 'rich' or 'outlook'"),
    ]:
        path.write_text(json.dumps({"participant": "x", "profile": profile}))
        with pytest.raises(Refusal, match=f"m.json: .*{message}"):
            load_player(path)
    with pytest.raises(Refusal, match="is a second rich model of u"):
        load_user_models([user(), user(choices={"lapse": 0.5})])

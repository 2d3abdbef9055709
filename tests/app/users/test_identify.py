from functools import cache

import numpy as np
import pytest

from app import api
from app.common.errors import Refusal
from app.scenarios.loading import load_scenario
from app.users.classifiers import SUITE
from app.users.fitting import play
from app.users.identify import _groups, fit_judge, identifiable, named_rightly
from app.users.traces import Table, table, trace_of
from app.users.turing import halves, turing
from tests.app.users.test_models import user


def made_up(signal, people=6, trials=4, features=8, seed=0):
    random, who = np.random.default_rng(seed), np.repeat(np.arange(people), trials)
    values = signal * random.normal(size=(people, features))[who] + random.normal(
        size=(len(who), features)
    )
    names = list("abcdefgh"[:features])
    return Table(
        names, values, np.full(values.shape, 50.0), who.astype(str), np.full(len(who), "s")
    )


@pytest.mark.parametrize("name", SUITE)
def test_each_classifier_names_people_who_differ(name):
    whole = made_up(signal=4)
    tested = np.arange(24) % 4 == 0
    assert (
        np.mean(SUITE[name](whole.rows(~tested))(whole.rows(tested)) == whole.people[tested]) > 0.8
    )


def test_nothing_leaks_from_the_trial_that_is_left_out():
    assert named_rightly(made_up(signal=4)).mean() > 0.9
    assert np.mean([named_rightly(made_up(signal=0, seed=seed)).mean() for seed in range(2)]) < 0.3


def test_many_trials_are_left_out_in_groups_that_never_hold_two_of_one_person():
    many = made_up(signal=0, people=100)
    groups = _groups(many)
    assert len(groups) == 50 and sorted(np.concatenate(groups)) == list(range(400))
    assert all(len(set(many.people[group])) == len(group) for group in groups)
    assert len(_groups(made_up(signal=0, people=35))) == 140


def test_a_scenarios_pace_and_missing_values_do_not_mislead():
    whole = made_up(signal=4)
    is_other = np.arange(24) % 2 == 1
    whole = whole._replace(scenarios=np.where(is_other, "slow", "s"))
    whole.values[is_other] += 6
    whole.values[::3, 0], whole.counts[::3, 0] = np.nan, 0
    whole.values[:, 1], whole.counts[:, 1] = np.nan, 0
    tested = np.arange(24) % 4 == 1
    assert (
        np.mean(
            fit_judge(whole.rows(~tested)).name_people(whole.rows(tested)) == whole.people[tested]
        )
        > 0.8
    )


@cache
def three_users():
    like = [trace_of("", load_scenario("pickett"), [])]
    models = (
        user("a", pauses={"menu_to_engage": (0.3, 0.35, 0.4)}),
        user("b", choices={"look_first": 0.95}),
        user("c", pauses={"menu_to_engage": (1.5, 2, 2.5)}, diligence={"goal_changes": 0.02}),
    )
    return models, [trace for model in models for trace in play(model, like, 4, "test")]


def test_the_right_models_pass_the_turing_test_and_swapped_ones_fail():
    models, traces = three_users()
    swapped = [m.model_copy(update={"participant": p}) for m, p in zip(models, "bca", strict=True)]
    right, wrong = (
        turing(traces, 3, given=own)["everyone"]["ours"]["papers_way"] for own in (models, swapped)
    )
    assert right["classifier"] > 0.8 and right["rich"] > 0.8 and wrong["rich"] < 0.2


def test_the_stricter_test_shares_no_trial_and_gives_both_sides_each_scenario():
    _, traces = three_users()
    own = [
        t._replace(scenario=load_scenario(s))
        for t, s in zip(traces, ["mit-1"] * 2 + ["mit-2"] * 2, strict=False)
    ]
    for_model, for_judge = halves(own)
    assert sorted(map(id, for_model + for_judge)) == sorted(map(id, own))
    assert [table(half, "ours").scenarios.tolist() for half in (for_model, for_judge)] == [
        ["mit-1", "mit-2"]
    ] * 2


def test_too_few_people_are_refused():
    with pytest.raises(Refusal, match="2 participants with 2 trials each, not 1"):
        identifiable(three_users()[1][:5])


@pytest.mark.slow
def test_the_duke_participants_are_named_until_their_names_are_shuffled(duke_db):
    result = api.identify(duke_db)
    assert result["accuracy"] > 0.5 > result["paper"]["accuracy"] > result["chance"]
    assert np.trace(result["ours"]["confusion"]) == round(result["accuracy"] * result["trials"])
    assert len(result["dropped_features"]) == 2
    assert api.identify(duke_db, shuffle=True)["accuracy"] < 0.1

from itertools import product

import numpy as np
import polars as pl
import pytest

from app import api
from app.common.errors import Refusal
from app.models.operator_model import load_model
from app.models.user_models import UserModel
from app.training.corpus import read_corpus
from hmm.inference import hindsight
from hmm.inference.context import ContextFilter
from hmm.inference.gaps import density, survival
from hmm.inference.hsmm import FIRST_GAP_S
from hmm.inference.slow_states import SlowFilter
from hmm.learn.groups import permuted
from tests.helpers import reschu, reschu_json

SIMULATED = {"include": ["simulated"]}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Twelve synthetic people, of whom the odd ones use the tabs."""
    path = tmp_path_factory.mktemp("people") / "a.db"
    for number, scenario in product(range(12), ("duke-4", "pickett")):
        choices = {"use_tab": 0.5 * (number % 2), "look_first": 0.8}
        user = UserModel(participant=f"0{number}", profile={"choices": choices})
        api.simulate(scenario, user, seed=number, db=path, duration_s=150)
    return path


def test_trials_are_chosen_alike_everywhere(db):
    which = {"participants": ["03", "04"], "conditions": {"Scenario": "PICKETT"}}
    assert api.read_table(db, "trials", **which)["trial_id"].to_list() == [8, 10]
    for read in (api.features, api.estimates, api.hindsight, api.outlook):
        assert set(read(db, **which, **SIMULATED)["trial_id"]) == {8, 10}
    options = (
        "--db",
        db,
        "--participant",
        "03",
        "--participant",
        "04",
        "--condition",
        "scenario=pickett",
    )
    for command in ("trials", "verify"):
        assert [own["trial_id"] for own in reschu_json(command, *options)["trials"]] == [8, 10]
    assert reschu_json("evaluate", *options, "--trial", 8, "--include", "simulated")["trials"] == 1
    for wrong, cause in (
        ({"participants": 3}, 'has no participant "3"'),
        ({"trials": [99]}, 'has no trial "99"'),
        ({"conditions": "fleet=big"}, 'has no factor "fleet"'),
        ({"conditions": "big"}, "FACTOR=LEVEL"),
        ({"participants": []}, "has no trials to use"),
    ):
        with pytest.raises(Refusal, match=cause):
            api.features(db, **wrong, **SIMULATED)


@pytest.mark.parametrize("by", ["action", "second"])
def test_no_feature_changes_when_the_future_is_cut_off(db, by):
    past = read_corpus(db, trials=1, **SIMULATED).trials[0].past
    whole, columns = past.features(by), api.feature_columns()
    early = past._replace(events=[own for own in past.events if own.time_ms <= 90_000]).features(by)
    kept = columns.filter(pl.col("role") != "outcome")["column"].to_list()
    assert early.height > 30 and whole.select(kept).head(early.height).equals(early.select(kept))
    assert set(whole.columns) <= set(columns["column"]) and columns["column"].is_unique().all()


def test_the_outcomes_are_what_happened_next_and_folds_keep_people_whole(db):
    table, actions = api.features(db, folds=3, **SIMULATED), api.read_table(db, "actions", trials=1)
    turned_to = table.filter(trial_id=1, y_next=1)
    assert turned_to["vehicle", "y_action"].rows() == actions["vehicle", "symbol"].rows()
    assert (turned_to["time_s"] + turned_to["y_gap_s"]).to_list() == pytest.approx(
        actions["time_s"].to_list()
    )
    folds = table["participant", "fold"].unique()
    assert folds.height == 12 and folds["fold"].value_counts()["count"].to_list() == [4, 4, 4]
    assert set(api.folds(db, 3, **SIMULATED)["participant", "fold"].rows()) == set(folds.rows())
    seconds = api.features(db, "second", trials=1, **SIMULATED).filter(pl.col("time_s") < 150)
    assert seconds["y_wait_s"].is_not_null().equals(seconds["waiting"] > 0, check_names=False)


def marginals(weights, states):
    """From the weight of every path of states."""
    table = np.array(list(weights.values())).reshape([states] * len(next(iter(weights))))
    axes = set(range(table.ndim))
    return np.array([table.sum(axis=tuple(axes - {at})) for at in sorted(axes)]) / table.sum()


@pytest.fixture(scope="module")
def trace(db):
    return read_corpus(db, trials=1, **SIMULATED).trials[0].trace[:4]


def test_the_context_models_hindsight_is_that_of_every_path(trace):
    model = load_model("context").parameters

    def weight(path):
        online, total = ContextFilter(model), 1.0
        for step, state in zip(trace, path, strict=True):
            forecast = online.forecast(step.before)
            own = state + model.states * (not step.turns)
            timing = (
                density(np.log(step.paced_s), *(part[own] for part in forecast.wait[1:]))
                if step.paced_s
                else 1
            )
            total *= online._joint[step.row, step.gesture, state] * online._scale[state] * timing
            online.observe(step)
            online._belief = np.eye(model.states)[state]
        return total

    known = marginals({p: weight(p) for p in product(range(model.states), repeat=4)}, model.states)
    assert hindsight.by_action(model, trace) == pytest.approx(known, abs=1e-9)


def test_the_semi_markov_models_hindsight_is_that_of_every_path(trace):
    model, trace = load_model("hsmm").parameters, trace[:3]
    chain = model.chain

    def weight(path, ends):
        total, age_s, lasted = chain.initial[path[0]], 0, 1
        for at, (step, state) in enumerate(zip(trace, path, strict=True)):
            total *= chain.emission[state, step.symbol]
            total *= density(np.log(step.paced_s), *model.gaps[:, state]) if step.paced_s else 1
            age_s += step.gap_s or FIRST_GAP_S
            before, lasted = lasted, survival(np.log(age_s), *model.durations[:, state])
            if at < len(ends) and ends[at]:
                total *= (1 - lasted / before) * chain.transition[state, path[at + 1]]
                age_s, lasted = 0, 1
            elif at < len(ends):
                total *= lasted / before * (path[at + 1] == state)
        return total

    paths = product(range(model.states), repeat=3)
    weights = {p: sum(weight(p, ends) for ends in product((0, 1), repeat=2)) for p in paths}
    assert hindsight.by_action(model, trace) == pytest.approx(
        marginals(weights, model.states), abs=1e-9
    )


def test_the_slow_states_hindsight_is_that_of_every_path(db):
    model = load_model().parameters.slow
    moments = np.array([0, 30, 200, 260.0]), np.array([5, 1, 3, 0]), np.full((4, 5), 0.02)
    (online := SlowFilter(model)).follow(*moments)
    weights = {
        path: online.moves[0][:, path[0]].sum()
        * np.prod([online.moves[t][path[t - 1], path[t]] for t in (1, 2, 3)])
        for path in product(range(4), repeat=4)
    }
    assert hindsight.by_moment(model, *moments) == pytest.approx(marginals(weights, 4))
    for name in ("outlook", "context", "hsmm", "boussemart"):
        table = api.hindsight(db, 1, name)
        chances = table.drop(
            "time_s", "symbol", "likeliest", "trial_id", "participant", strict=False
        )
        assert chances.sum_horizontal().to_numpy() == pytest.approx(1)


@pytest.mark.slow
def test_groups_that_differ_are_found_and_others_are_not(db, tmp_path):
    rows = "".join(f"0{number};{'Tabs' if number % 2 else 'map'}\r\n" for number in range(12))
    (table := tmp_path / "groups.csv").write_text(f"\ufeffParticipant;Group\r\n{rows}", "utf-8")
    options = (
        "--db",
        db,
        "--include",
        "simulated",
        "--states",
        2,
        "--restarts",
        4,
        "--permutations",
        39,
    )
    planted = reschu_json("compare", "--groups", table, "--out", tmp_path / "g.html", *options)
    assert planted["p"] <= 0.05 and planted["divergence_bits"] > planted["by_chance_95"]
    assert "The groups work differently" in (tmp_path / "g.html").read_text("utf-8")
    halves = {f"0{number}": number < 6 for number in range(12)}
    assert api.compare(db, 2, 4, groups=halves, permutations=39, **SIMULATED)["p"] > 0.05
    assert (
        "within"
        in reschu(
            "compare", "--groups", "scenario", "--json", "--out", tmp_path / "s.html", *options
        ).stdout
    )
    with pytest.raises(Refusal, match="each needs five people"):
        api.compare(db, 2, groups={f"0{n}": n < 3 for n in range(12)}, **SIMULATED)


def test_a_permutation_keeps_people_whole_or_stays_within_them():
    people = np.array([0, 0, 1, 1, 1, 2])
    for dealt in permuted(np.array([0, 0, 1, 1, 1, 1]), people, 20, 0):
        assert len(set(zip(people, dealt, strict=True))) == 3 and dealt[[0, 2, 5]].sum() == 2
    for dealt in permuted(np.array([0, 1, 0, 1, 1, 0]), people, 20, 0):
        assert dealt[0] != dealt[1] and dealt[2] != dealt[3] == dealt[4] and dealt[5] == 0

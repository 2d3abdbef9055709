"""Fitting and the Turing test from Python, on two synthetic people who are far apart."""

import pytest

from app import api
from app.models.user_models import load_user_models
from app.users import turing
from tests.app.users.test_models import user
from tests.helpers import reschu_json

SIMULATED = {"include": ["simulated"]}
PACES = {"quick": (0.3, 0.4, 0.5), "slow": (2.5, 3, 3.5)}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("people") / "a.db"
    for seed, (name, pace) in enumerate(PACES.items()):
        person = user(name, pauses={"menu_to_engage": pace, "menu_to_goal": pace})
        api.simulate("pickett", person, trials=6, seed=10 * seed, db=path, duration_s=150)
    return path


@pytest.mark.slow
def test_fit_users_recovers_each_pace_and_agrees_with_the_command(db, tmp_path):
    models = api.fit_users(db, **SIMULATED)
    medians = {model.participant: model.profile.pauses.menu_to_engage[1] for model in models}
    assert medians == pytest.approx({"quick": 0.4, "slow": 3}, rel=0.2)
    written = reschu_json("users", "fit", "--db", db, "--include", "simulated", "--out", tmp_path)
    assert load_user_models(written["models"]) == models


def test_a_model_passes_as_its_own_person_and_not_as_the_other(db):
    def pass_rate(paces):
        named = zip(PACES, paces, strict=True)
        models = [user(n, pauses={"menu_to_engage": p, "menu_to_goal": p}) for n, p in named]
        return api.turing(db, models, trials=4, **SIMULATED)["everyone"]["ours"]["papers_way"][
            "rich"
        ]

    assert (pass_rate(PACES.values()), pass_rate(reversed(PACES.values()))) == (1, 0)


def test_the_stricter_test_fits_model_and_judge_to_different_halves(db, monkeypatch):
    splits, halves = [], turing.halves
    monkeypatch.setattr(turing, "halves", lambda t: splits.append(halves(t)) or splits[-1])
    rates = api.turing(db, trials=4, **SIMULATED)["everyone"]
    for for_model, for_judge in splits:
        assert len(for_model) == len(for_judge) > 0
        assert not set(map(id, for_model)) & set(map(id, for_judge))
    assert splits and rates["ours"]["stricter"]["rich"] == 1 and rates["chance"] == 0.5

"""`app.api` has the commands' defaults, limits and refusals."""

import pytest

from app import api
from tests.app.users.test_models import user
from tests.helpers import reschu_json

SIMULATED = {"include": ["simulated"]}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    api.simulate("pickett", trials=2, db=(path := tmp_path_factory.mktemp("api") / "a.db"))
    return path


def test_a_sweep_always_has_its_baseline():
    assert api.sweep(user(), p=[0.5], trials=1, duration_s=20)["p"].to_list() == [0, 0.5]


def test_a_database_is_imported_as_the_command_does(db, tmp_path):
    api.import_logs(tmp_path / "b.db", db)
    assert api.read_table(tmp_path / "b.db", "trials").equals(api.read_table(db, "trials"))


def test_one_dataset_or_kind_may_be_named_without_a_list(db):
    figures = api.evaluate(db, datasets="free play", include="simulated")
    printed = reschu_json("evaluate", "--db", db, "--include", "simulated")
    assert figures["bits_per_action"] == printed["bits_per_action"]


@pytest.mark.parametrize(("states", "sizes"), [(3, {3}), ("2-3", {2, 3}), ([2], {2})])
def test_states_are_given_as_in_the_command(db, states, sizes):
    assert len(api.train(db, states=states, restarts=2, **SIMULATED).state_names) in sizes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db: api.evaluate(db, include=["pilto", "simulated"]), 'did you mean "pilot"'),
        (lambda db: api.evaluate(db, dataset="free play"), 'did you mean "datasets"'),
        (lambda db: api.train(db, states=2.5, **SIMULATED), "is not a size"),
        (lambda db: api.train(db, folds=0, **SIMULATED), "folds: should be from 2"),
        (lambda db: api.identify(db, panels=-1), "panels: should be from 0"),
        (lambda db: api.simulate(trials=1.5), "trials: should be a whole number"),
    ],
)
def test_what_a_command_refuses_is_refused(db, call, message):
    with pytest.raises(api.Refusal, match=message):
        call(db)

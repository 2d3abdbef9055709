"""Each extension that the architecture page lists really takes only the place that it names."""

import numpy as np
import pytest

from app import api
from app.analysis.measures import TrialMeasures
from app.common import catalogue, codebook
from app.extensions.host import UserProcess
from app.extensions.naming import NamedClass
from app.store.writer import Writer
from app.study.questionnaire import load_questionnaire
from app.training import learners, request
from app.training.learners import FitResult
from app.trial import modes
from app.trial.records import PointerMove
from app.trial.runner import Trial
from app.ui.screens.tutorial import TutorialScreen
from hmm.model import Hmm
from sim.core import kinds
from sim.core.script import Script
from sim.core.script_entries import ENTRY_KEYS
from sim.operators.expert import engagements
from tests.app.ui.driver import Mission
from tests.helpers import config_of, small, started


def test_a_new_kind_of_vehicle(monkeypatch, tmp_path, blank_scenes):
    monkeypatch.setitem(kinds.KINDS, "glider", kinds.Kind("uuv", pace=2))
    config = config_of(small(fleet={"vehicles": ["male", "Glider", "hale"]}))
    with Mission(config) as mission:
        mission.click(mission.vehicle(2))
        mission.frame(30_001)  # 60 cells, at twice the UUVs' one a second
        assert (mission.view.vehicles[2].status, mission.symbols) == ("waiting", ["uuv.select_map"])
    with Mission(modes.tutorial(config), kind=TutorialScreen) as tutorial:
        tutorial.frame()
        assert not (mission.trial.faults or tutorial.trial.faults)

    (tmp_path / "s.toml").write_text('[fleet]\nvehicles = ["glider", "male"]')
    api.simulate(str(tmp_path / "s.toml"), "planner", db=tmp_path / "a.db")
    assert api.read_table(tmp_path / "a.db", "vehicles")["kind"].to_list() == ["glider", "male"]


def uniform(trials, options):
    return FitResult(Hmm(np.ones(1), np.ones((1, 1)), np.full((1, 19), 1 / 19)), ("any",), {})


class Engager:
    def advise(self, view, state):
        return engagements(view)


def test_a_new_learner_and_a_new_assistant(monkeypatch, tmp_path):
    monkeypatch.setattr(learners, "uniform", uniform, raising=False)
    monkeypatch.setattr(request, "METHODS", [*request.METHODS, "uniform"])
    monkeypatch.setitem(catalogue.ASSISTANTS, "engager", f"{__name__}:Engager")
    db = tmp_path / "a.db"
    assert api.simulate("pickett", trials=2, assistant="engager", db=db)["followed"].min() > 0
    model = api.train(db, "uniform", folds=2, include=["simulated"])
    assert np.isclose(model.provenance["held_out"]["bits_per_action"], np.log2(19))


def test_a_new_questionnaire_item(tmp_path):
    (tmp_path / "q.toml").write_text('[[items]]\nid = "a"\ntype = "likert"\npoints = 5\ntext = "?"')
    (item,) = load_questionnaire(str(tmp_path / "q.toml")).items
    assert item.picked(4).number == 5


def test_a_measure_that_the_codebook_lacks_is_an_error(monkeypatch, tmp_path):
    api.simulate("pickett", db=tmp_path / "a.db")
    summary = TrialMeasures._summary
    monkeypatch.setattr(TrialMeasures, "_summary", lambda *of: summary(*of) | {"luck": 1})
    with pytest.raises(KeyError, match="trials: the codebook lacks luck"):
        api.read_table(tmp_path / "a.db", "trials")


def test_a_stored_table_is_exported_by_the_names_of_its_columns(monkeypatch, database):
    config = config_of(small())
    with Writer(database, config) as writer:
        Trial(config, writer).start()
        writer.add(PointerMove(1500, x=10, y=20))
    entry = codebook._book()["tables"]["pointer"]
    monkeypatch.setitem(entry, "columns", dict(reversed(entry["columns"].items())))
    assert api.read_table(database.path, "pointer").to_dicts() == [
        {"trial_id": 1, "index": 0, "time_s": 1.5, "y": 20, "x": 10}
    ]


def test_every_type_of_script_entry_has_a_player():
    assert Script(started().world, 1).players.keys() == ENTRY_KEYS.keys()


class Oracle(NamedClass):
    KIND, METHOD, BUNDLED = "oracle", "foretell", {}

    @staticmethod
    def call(instance, scenario, /, *arguments):
        return [float(instance.foretell(scenario.duration_s, *arguments))]


def test_a_new_kind_of_users_class(tmp_path):
    code = "class A:\n def __init__(s, k): s.k = k\n def foretell(s, a, b): return s.k * a + b"
    (tmp_path / "a.py").write_text(code)
    process = UserProcess.for_trial(Oracle.parse("a.py:A k=2").seen_from(tmp_path), small())
    assert process.call((7,), None) == [1207]
    with pytest.raises(api.Refusal, match=r"oracle a.py:B: .*has no class B with `foretell`"):
        UserProcess.for_trial(Oracle.parse("a.py:B").seen_from(tmp_path), small())

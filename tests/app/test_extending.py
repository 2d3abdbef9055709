"""Each extension that the architecture page lists really takes only the place that it names."""

import numpy as np

from app import api
from app.common import catalogue
from app.study.questionnaire import load_questionnaire
from app.training import learners, request
from app.training.learners import FitResult
from app.trial import modes
from app.ui.screens.tutorial import TutorialScreen
from hmm.model import Hmm
from sim.core import kinds
from sim.operators.expert import engagements
from tests.app.ui.driver import Mission
from tests.helpers import config_of, small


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

"""Participants who leave, and trials that the experimenter ends."""

import pytest

from app.api import read_table, read_tables
from app.store.writer import Writer
from app.study.presenter import Rehearsal, Stopped
from app.trial.runner import Trial
from sim.core.commands import EndMission
from tests.app.study.studies import rehearse, write_study
from tests.helpers import reschu

STUDY = """
name = "s"
[[factors]]
name = "f"
varies = "within"
levels = [{ name = "a" }, { name = "b" }, { name = "c" }, { name = "d" }]
[[steps]]
type = "trial"
per_condition = true
scenario = "pickett"
duration_s = 1
[[steps]]
type = "questionnaire"
per_condition = true
questionnaire = "workload"
"""


class Scripted(Rehearsal):
    """Gives these answers to the experimenter's questions, and ends these attempts early."""

    def __init__(self, database, answers=(), ends=(), stops=False):
        super().__init__(database, "x")
        self.answers, self.asked, self._ends, self._stops = list(answers), [], ends, stops
        self._attempts = 0

    def ask(self, query, details, options):
        self.asked.append(details)
        return self.answers.pop(0)

    def mission(self, step, config):
        self._attempts += 1
        if self._stops:
            raise Stopped
        if self._attempts not in self._ends:
            return super().mission(step, config)
        with Writer(self._database, config) as writer:
            trial = Trial(config, writer)
            trial.start()
            return trial.submit(EndMission("aborted"))


@pytest.fixture
def study(tmp_path, database):
    """The first participant has finished, and the second has left."""
    study = write_study(tmp_path, STUDY)
    rehearse(study, database, "1")
    rehearse(study, database, "2", Scripted(database, stops=True))
    return study


def orders(database):
    return read_table(database.path, "sessions")["order"].to_list()


@pytest.mark.slow
def test_a_dropouts_order_goes_to_the_next_person(study, database, tmp_path):
    rehearse(study, database, "3", presenter := Scripted(database, ["may_return"]))
    assert presenter.asked == ['"2" has not finished, and has order 2.']
    rehearse(study, database, "4", Scripted(database, ["has_left"]))
    report = "report", "--db", database.path, "--include", "simulated", "--force", "--out"
    reschu(*report, tmp_path / "r.html")
    assert "The design is not balanced" in (tmp_path / "r.html").read_text("utf-8")
    rehearse(study, database, "5", Scripted(database))  # nobody is asked about again
    assert orders(database) == [1, 2, 3, 2, 4]
    assert read_table(database.path, "sessions")["dropped_out"].to_list() == [0, 1, 0, 0, 0]
    reschu(*report, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Equally many people have finished each order" in page
    assert '2<td>b, c, a, d<td class="n">1<td class="n">0<td class="n">1' in page


def test_someone_who_returns_keeps_their_order_and_the_next_cycle_makes_up_for_it(study, database):
    assert "Order 2 goes to the next" in reschu("dropout", "2", "--db", database.path).stdout
    for participant in "3245678":
        rehearse(study, database, participant)
    assert orders(database) == [1, 2, 2, 3, 4, 1, 3, 4]
    assert "has finished" in reschu("dropout", "2", "--db", database.path, fails=True).stderr


def test_yes_and_undo_keep_the_order_for_its_owner(study, database):
    reschu("dropout", "2", "--db", database.path)
    reschu("dropout", "2", "--db", database.path, "--undo")
    rehearse(study, database, "3", Scripted(database), confirmed=True)
    assert orders(database) == [1, 2, 3]


def test_a_trial_that_is_ended_is_repeated_or_skipped_with_its_questionnaire(tmp_path, database):
    presenter = Scripted(database, ["repeat", "skip"], ends=(1, 3))
    rehearse(write_study(tmp_path, STUDY), database, "1", presenter)
    tables = read_tables(database.path)
    assert tables["trials"].select("factor_f", "attempt", "status").rows()[:3] == [
        ("a", 1, "aborted"),
        ("a", 2, "complete"),
        ("b", 1, "aborted"),
    ]
    for name in ("answers", "scores"):
        assert tables[name].select("factor_f", "trial_id").rows() == [("a", 2), ("d", 4), ("c", 5)]
    assert tables["sessions"].select("steps_done", "steps_skipped").rows() == [(6, 2)]


@pytest.mark.parametrize(("choice", "answers"), [("ask_it", 1), ("skip", 0)])
def test_a_questionnaire_that_may_be_about_something_else_is_asked_about(
    tmp_path, database, choice, answers
):
    text = STUDY[STUDY.index("[[steps]]") :].replace("per_condition = true", "")
    presenter = Scripted(database, ["skip", choice], ends=(1,))
    rehearse(write_study(tmp_path, text), database, "1", presenter)
    assert read_table(database.path, "answers").height == answers and not presenter.answers

from app.api import read_table
from app.ui.live_view import LiveView
from tests.app.study.studies import SHORT, rehearse, write_study


def test_it_waits_for_a_database_and_then_shows_each_latest_trial(bench, database, tmp_path):
    absent = LiveView(tmp_path / "none.db")
    absent.update()
    absent.draw(bench.window.surface)
    assert "none.db" in next(absent.lines())[1] and not (tmp_path / "none.db").exists()

    view, study = LiveView(database.path), write_study(tmp_path, SHORT.replace("= 5", "= 120"))
    for number, person in enumerate("ab"):
        rehearse(study, database, person)
        view.update()
        view.draw(bench.window.surface)
        stored = read_table(database.path, "trials").row(number, named=True)
        assert (view.trial.stored.trial_id, view.trial.view.score) == (number + 1, stored["score"])
        assert f"{person}: finished" in [text for _, text, _ in view.lines()]
    view.close()

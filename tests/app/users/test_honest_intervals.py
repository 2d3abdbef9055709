import numpy as np
import pytest
from scipy import stats

from app import api
from app.analysis.intervals import summarise
from app.scenarios.loading import load_scenario
from app.users import hypotheses
from app.users.fitting import play
from app.users.traces import trace_of
from tests.app.users.test_models import user
from tests.helpers import reschu


def test_three_people_are_too_few_to_judge_the_classifier():
    models = [user(f"p{n}", "paper", idle_s=idle_s) for n, idle_s in enumerate((0, 8, 30))]
    worlds = [trace_of("", load_scenario("pickett", {"duration_s": 150}), [])]
    traces = [
        trace._replace(person=model.participant)
        for model in models
        for trace in play(model, worlds, 3, "test")
    ]
    for verdict in hypotheses.about_the_models(traces, models):
        assert verdict["verdict"] == "undecided" and "too few" in verdict["evidence"]


def test_people_who_are_all_named_rightly_get_wilsons_interval():
    low, high = stats.binomtest(6, 6).proportion_ci(method="wilson")
    expected = [100 * (share - 1 / 6) for share in (1, low, high)]
    assert hypotheses.points_more(np.ones(6), 1 / 6) == pytest.approx(expected, abs=0.01)


def test_two_shares_get_newcombes_interval():
    """The example 10/10 against 0/10 of Newcombe (1998), table II, method 10."""
    ends = hypotheses.points_more(np.ones(10), np.zeros(10))
    assert ends == pytest.approx([100, 60.75, 100], abs=0.01)


def test_values_that_are_all_alike_get_no_interval_of_zero_width():
    assert hypotheses.interval(np.full(5, 2.0)) == [2, None, None]
    assert summarise({person: {"a": 1} for person in range(3)}, "a").half_width is None


@pytest.mark.slow
def test_each_claim_of_a_comparison_stands_beside_its_baselines(tmp_path):
    db, out = tmp_path / "a.db", tmp_path / "comparison.html"
    for name in "abc":
        api.simulate("mit-4", user(name), trials=2, db=db)
    quick = "--states", "2", "--restarts", 2, "--folds", 2, "--include", "simulated"
    assert "under 5 people" in reschu("compare", "--db", db, "--out", out, *quick).stdout
    page = out.read_text("utf-8")
    assert "The same model without hidden states gets" in page
    assert page.count("without hidden states, frequencies take") == 3
    assert page.count("too few people for an interval") == 3

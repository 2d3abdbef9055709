from math import log2, pi, sqrt
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.training.fitting import train
from app.training.request import TrainingRequest
from app.training.splits import by_participant
from hmm.inference.forecast import Forecast
from hmm.inference.gaps import GapDistribution
from hmm.inference.tracking import follow
from hmm.learn.evaluation import figures_of, sums_of
from tests.helpers import model as shipped
from tests.hmm.synthetic import step_of


def test_figures_match_a_hand_worked_case():
    on_first, wait = (
        SimpleNamespace(current=0),
        GapDistribution(np.ones(1), np.zeros(1), np.array([0.25])),
    )
    steps = (
        step_of(1, None, 1, 0, on_first),
        step_of(0, 1, 0, 0, on_first),
        step_of(0, np.e, 2, 0, on_first),
    )
    tables = np.array([[0.75, 0.25], [0.125, 0.875], [0.5, 0.5]])
    forecasts = [Forecast(None, table, wait) for table in tables]
    sums = sums_of(zip(steps, forecasts, strict=True), NormalDist(0, 1))
    ours = log2(1 * 4 * np.exp(-4) / (1 + np.exp(-4)) ** 2)  # at the median, and four spreads above
    pooled = log2(np.exp(-0.5) / sqrt(2 * pi) ** 2)
    assert figures_of(sums[None]) == pytest.approx(
        {
            "bits_per_action": (2 + 3 + 1) / 3,
            "top_guess": 1 / 3,
            "bits_per_decision": (2 + 1) / 2,
            "timing_gain_bits": (ours - pooled) / 2,
            "interval_coverage": 1 / 2,
        }
    )


def test_folds_test_everyone_once_and_never_on_a_model_that_saw_them():
    trials = [SimpleNamespace(person=person, number=n) for n, person in enumerate("aabbbcdde")]
    splits = by_participant(trials, 3, seed=0)
    assert sorted(trial.number for split in splits for trial in split.unseen) == list(range(9))
    for seen, unseen in splits:
        assert len(seen) + len(unseen) == 9
        assert not {trial.person for trial in seen} & {trial.person for trial in unseen}


def test_seven_states_reach_the_reference_score_on_unseen_people(duke):
    request = TrainingRequest(7, 8, 5, 0, None, "baum-welch", false_alarms=0.001)
    trained = train(duke, request, "seven", None)
    assert trained.model.provenance["held_out"]["bits_per_action"] <= 2.08
    assert trained.model.alerts is None  # too few trials to promise so low a rate


@pytest.mark.slow
@pytest.mark.parametrize(("name", "sizes"), [("boussemart", [4]), ("hsmm", [7]), ("context", [4])])
def test_a_shipped_model_is_what_its_provenance_rebuilds(duke, name, sizes):
    about = shipped(name).provenance
    request = TrainingRequest(
        sizes, about.get("restarts", 1), None, about["seed"], None, about["method"]
    )
    rebuilt = train(duke, request, name, None).model
    assert rebuilt.state_names == shipped(name).state_names
    ours, theirs = (
        [forecast.symbols for forecast, _ in follow(model.parameters, duke.trials[0].trace)]
        for model in (rebuilt, shipped(name))
    )
    # Another processor rounds differently, and the optimiser stops a little elsewhere.
    assert_allclose(ours, theirs, atol=0.05)


def test_the_timing_baseline_is_fitted_to_the_gaps_that_are_scored(duke):
    scored = [step.paced_s for trial in duke.trials for step in trial.trace if step.paced_s]
    assert [gap for trial in duke.trials for gap in trial.gaps_s] == scored

"""Verdicts on the paper's claims, from made-up results whose answers are plain."""

import numpy as np
import pytest

from app.training.claims import claims
from hmm.alphabet import SYMBOLS
from hmm.learn.evaluation import Sums
from hmm.model import Hmm

AS_IN_THE_PAPER = {"supervised": 3.0, "smooth": 2.6, "baum-welch": 2.0}


def emitting(*symbols):
    emission = np.array([[float(symbol == own) for symbol in SYMBOLS] for own in symbols])
    return Hmm(np.ones(len(symbols)), np.eye(len(symbols)), emission)


def judged(bits=AS_IN_THE_PAPER, size=4, people=12, iterations=(1, 40, 9), own="uuv.goal"):
    random, nothing = np.random.default_rng(0), dict.fromkeys(Sums._fields, 0)
    sums = {
        name: np.array(
            [
                Sums(**nothing | {"actions": 100, "bits": 100 * (mean + random.normal(0, 0.1))})
                for _ in range(people)
            ]
        )
        for name, mean in bits.items()
    }
    all_bits = bits | {"frequencies": 3.0, "previous action": 2.2}
    learners = {name: {"bits_per_action": [mean]} for name, mean in all_bits.items()}
    for name, count in zip(bits, iterations, strict=True):
        learners[name]["iterations"] = count
    figures = {"states_by_bic": size, "bic": dict.fromkeys(range(2, 9)), "learners": learners}
    models = dict.fromkeys(bits, emitting("male.goal")) | {"baum-welch": emitting("male.goal", own)}
    return claims(figures, sums, models)


@pytest.mark.parametrize(
    ("changes", "others"),
    [
        ({}, {}),
        ({"size": 7}, {0: "does not hold"}),
        ({"bits": AS_IN_THE_PAPER | {"smooth": 3.5}}, {3: "does not hold"}),
        ({"bits": AS_IN_THE_PAPER | {"smooth": 2.0}}, {2: "undecided"}),
        ({"people": 4}, dict.fromkeys((1, 2, 3), "undecided")),
        ({"iterations": (1, 5, 9)}, {4: "does not hold"}),
        ({"own": "male.engage"}, {5: "does not hold"}),
    ],
)
def test_each_verdict_turns_with_its_own_evidence(changes, others):
    verdicts = [row["verdict"] for row in judged(**changes)]
    assert verdicts == [others.get(number, "holds") for number in range(6)]


def test_a_win_over_a_learner_that_is_no_better_than_frequencies_says_so():
    classic, smooth, between = (row["evidence"] for row in judged()[1:4])
    assert "no better than frequencies" in classic and "no better" not in smooth
    assert "Neither beats the previous action" in between and "Neither" not in classic

from random import Random

import pytest

from app.common.errors import Refusal
from app.study.items import Item, Response
from app.study.questionnaire import load_questionnaire

OWN = """
items = [
    { id = "calm", type = "likert", text = "?", points = 5, reverse = true },
    { id = "tense", type = "likert", text = "?", options = ["no", "a bit", "yes"] },
    { id = "sure", type = "slider", text = "?", min = -10, max = 30, reverse = true },
    { id = "why", type = "text", text = "?", optional = true },
]
scales = [
    { name = "stress", items = ["calm", "tense"], method = "sum" },
    { name = "doubt", items = ["sure"] },
]
"""


def test_nasa_tlx_matches_a_hand_worked_case():
    tlx = load_questionnaire("nasa-tlx")
    ratings = {
        "mental": 80,
        "temporal": 70,
        "effort": 60,
        "frustration": 45,
        "performance": 30,
        "physical": 15,
    }
    answers = {name: Response(rating) for name, rating in ratings.items()}
    pairs = tlx.as_asked(Random(1), Random(2))[6:]
    assert len({frozenset(pair.among) for pair in pairs}) == len(pairs) == 15
    subscales = {f"tlx_{name}": rating for name, rating in ratings.items()}
    assert tlx.scores(answers) == {"tlx_raw": 50, "tlx_weighted": None, **subscales}
    for pair in pairs:  # the higher rating wins, so the weights are 5, 4, 3, 2, 1 and 0
        answers[pair.id] = pair.picked(int(ratings[pair.among[1]] > ratings[pair.among[0]]))
    assert tlx.scores(answers)["tlx_weighted"] == pytest.approx((400 + 280 + 180 + 90 + 30) / 15)
    assert {tlx.items[0].on_slider(n / 777).number for n in range(778)} == set(range(0, 101, 5))


def test_reverse_scoring_and_subscales(tmp_path):
    (tmp_path / "own.toml").write_text(OWN)
    own = load_questionnaire("own.toml", tmp_path)
    answers = {"calm": Response(2), "tense": own.items[1].picked(2), "sure": Response(25)}
    assert own.scores(answers) == {"stress": 4 + 3, "doubt": -5}
    assert own.scores(answers | {"calm": Response()})["stress"] is None


@pytest.mark.parametrize(
    ("typed", "number"),
    [(" 42 ", 42), ("4,5", 4.5), ("0.125", 0.125), ("1,000", None), ("5001", None), ("nan", None)],
)
def test_a_typed_number_is_never_guessed_at(typed, number):
    answer = Item(id="n", type="number", text="?", min=0, max=5000).typed(typed)
    assert (answer and answer.number) == number


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"tense"], m', '"why"], m', 'scales, item 1: "why" is not an item with a number'),
        ('id = "sure"', 'id = "calm"', 'the id "calm" is used again'),
        ("points = 5", "min = 1", "min does not apply to a likert item"),
        ("max = 30", "max = -30", "min must be less than max"),
    ],
)
def test_a_bad_questionnaire_is_refused(tmp_path, old, new, problem):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new))
    with pytest.raises(Refusal, match=problem):
        load_questionnaire("own.toml", tmp_path)

from collections import Counter
from itertools import pairwise

import pytest

from app.api import read_table
from app.common.errors import Refusal
from app.study.orders import balanced_square, names, order_for
from app.study.study import Study
from tests.app.study.studies import SHORT, TWO_BY_THREE, rehearse, write_study


def assert_balanced(rows):
    size = len(rows[0])
    places = Counter((place, item) for row in rows for place, item in enumerate(row))
    followers = Counter(pair for row in rows for pair in pairwise(row))
    assert len(places) == size**2 and len(set(places.values())) == 1
    assert len(followers) == size * (size - 1) and len(set(followers.values())) == 1


@pytest.mark.parametrize("size", range(2, 10))
def test_squares_are_balanced_for_odd_and_even_sizes(size):
    assert_balanced(balanced_square(size))


def test_24_simulated_participants_of_a_2_by_3_design_are_balanced(tmp_path, database):
    study = write_study(tmp_path, TWO_BY_THREE)
    for number in range(24):
        rehearse(study, database, f"s{number}")
    trials = read_table(database.path, "trials").sort("position")
    people = trials.partition_by("participant")
    assert len(people) == 24
    assert_balanced([own.select("factor_advice", "factor_hazards").rows() for own in people])
    assert set(trials.select("factor_advice", "assistant").rows()) == {
        ("off", None),
        ("on", "expert"),
    }
    assert len(set(trials.select("position", "seed").rows())) == trials["seed"].n_unique() == 6


def test_two_stations_share_a_mixed_design_without_tying_a_group_to_either(tmp_path):
    mixed = "stations = 2\n" + TWO_BY_THREE.replace('"within"', '"between"', 1)
    protocol = write_study(tmp_path, mixed).protocol
    orders = {
        station: [order_for(protocol, slot, station) for slot in range(6)] for station in (1, 2)
    }
    assert sorted(order.number for own in orders.values() for order in own) == list(range(1, 13))
    for own in orders.values():
        assert Counter(order.between["advice"].name for order in own) == {"off": 3, "on": 3}
    on = [order for own in orders.values() for order in own if order.between["advice"].name == "on"]
    assert_balanced([[each["hazards"].name for each in order.within] for order in on])


def test_shuffles_and_own_seeds_differ_but_are_reproducible(tmp_path):
    text = f'order = "shuffled"\nseeds = "per_participant"\n{TWO_BY_THREE}'

    def drawn(study, slot, participant):
        order = order_for(study.protocol, slot)
        return [names(c) for c in order.within], [
            s.seed for s in study.plan(order, participant).steps
        ]

    first, again = write_study(tmp_path, text), write_study(tmp_path, text)
    assert drawn(first, 0, "a") == drawn(again, 0, "a")
    assert all(a != b for a, b in zip(drawn(first, 0, "a"), drawn(first, 1, "b"), strict=True))


def test_levels_set_only_their_own_trials(tmp_path):
    study = write_study(
        tmp_path, f'order = "fixed"\n{TWO_BY_THREE}\n[[steps]]\ntype = "trial"\nscenario = "mit-1"'
    )
    steps = study.plan(order_for(study.protocol, 0), "a").steps
    assert [step.scenario.hazards.count for step in steps] == [2, 6, 12, 2, 6, 12, 14]
    assert [step.show_inference for step in steps] == [False] * 3 + [True] * 3 + [False]


def test_the_papers_protocols():
    def missions(name):
        study = Study(name)
        steps = study.plan(order_for(study.protocol, 0), "a").steps
        return [s.type if s.type != "trial" else s.scenario.duration_s for s in steps if s.scenario]

    assert missions("boussemart") == ["tutorial", "practice", 600]
    assert missions("pickett") == ["practice", *[300] * 10]


def test_every_problem_is_reported_at_once(tmp_path):
    (tmp_path / "q.toml").write_text('[[items]]\nid = "a"\ntype = "likert"\ntext = "?"\npionts = 5')
    text = (
        SHORT.replace('"mit-1"', '"mit-9"')
        .replace('"nasa-tlx"', '"q.toml"')
        .replace("duration_s", "duraton_s")
    )
    with pytest.raises(Refusal) as refused:
        write_study(tmp_path, f'order = "latn"\n{text}')
    for problem in (
        "study.toml: order: should be",
        'steps, item 3.duraton_s: unknown key; did you mean "duration_s"?',
        "steps, item 3.scenario: mit-9: is neither a file nor a bundled scenario",
        'q.toml: items, item 1.pionts: unknown key; did you mean "points"?',
    ):
        assert problem in str(refused.value)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            TWO_BY_THREE.replace("count = 12", "cuont = 12"),
            r'hazards = many\): .*did you mean "count"',
        ),
        (
            TWO_BY_THREE.replace('"expert"', '"expret"'),
            'levels, item 2.assistant: .*did you mean "expert"',
        ),
        (TWO_BY_THREE.replace("per_condition = true", ""), "needs a trial with per_condition"),
        (TWO_BY_THREE.replace("show_inference = true", "settings.hazards.count = 1"), "both set"),
        (TWO_BY_THREE + "repeat = 200", "is too large"),
        (
            SHORT.replace('"information"\ntext = "Hello."', '"tutorial"\nscenario = "mit-1"'),
            "before consent",
        ),
        (SHORT.replace('text = "Hello."', 'file = "gone.txt"'), "item 1.file: .*cannot be read"),
        (SHORT + "until_score = 2", "until_score does not apply to a questionnaire step"),
    ],
)
def test_faults_of_design_are_named(tmp_path, text, problem):
    with pytest.raises(Refusal, match=problem):
        write_study(tmp_path, text)

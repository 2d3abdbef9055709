import json

import numpy as np
import pygame
import pytest

from app.common.catalogue import bundled_scenarios
from app.common.errors import Refusal
from app.common.strings import Strings, load_strings
from app.models.operator_model import load_model
from app.scenarios.loading import load_scenario
from app.trial.unseen_pictures import avoiding
from hmm.alphabet import SYMBOLS
from sim.core.scene import lay_out
from sim.core.scene_kinds import GROUPS, zones
from tests.helpers import config_of, model

OWN = """based_on = "mit-4"
description = "Café"
duration_s = 90
[fleet]
vehicles = ["male", "uuv", "hale"]
"""


def refusal_of(load, path, text):
    path.write_text(text, encoding="utf-8")
    with pytest.raises(Refusal) as refused:
        load(path)
    assert str(refused.value).startswith(str(path))
    return str(refused.value)


def test_the_bundled_scenarios_have_the_published_sizes():
    sizes = {
        name: (
            len(s.fleet.vehicles),
            s.targets.land + s.targets.shore,
            s.hazards.count,
            s.duration_s,
        )
        for name in bundled_scenarios()
        if (s := load_scenario(name))
    }
    assert sizes == {
        **{f"mit-{n}": (5, 7, 14, 600) for n in range(1, 5)},
        **{f"duke-{n}": (fleet, 12, 14, 480) for n, fleet in ((3, 5), (4, 5), (5, 6), (6, 12))},
        "pickett": (5, 7, 12, 300),
        "surge": (9, 5, 14, 540),
    }


@pytest.mark.parametrize(
    "saved",
    [
        OWN.encode(),
        OWN.replace("\n", "\r\n").encode("utf-8-sig"),
        OWN.encode("utf-16"),
        OWN.replace("[fleet]", "[Fleet]").replace('"male"', '"MALE"').encode(),
    ],
)
def test_an_own_scenario_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "mine.toml").write_bytes(saved)
    scenario = load_scenario(tmp_path / "mine.toml")
    assert (scenario.name, scenario.description, scenario.duration_s) == ("mine", "Café", 90)
    assert scenario.fleet.vehicles == ("male", "uuv", "hale") and scenario.targets.grey == (2, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("duration_s = = 3", "line 2"),
        ("duraton_s = 3", 'duraton_s: unknown key; did you mean "duration_s"?'),
        ("duration_s = nan", "duration_s: should be"),
        ("duration_s = true", "duration_s: should be a number"),
        ("[hazards]\ncount = 101", "hazards.count: should be less than or equal to 100"),
        ("[search]\ndistractors = 21", "search.distractors: should be less than or equal to 20"),
        (
            '[fleet]\nvehicles = ["male", "tank"]',
            "fleet.vehicles, item 2: should be one of male, hale, uuv",
        ),
        ("[fleet]\nvehicles = []", "fleet.vehicles: should have at least 1"),
        (
            '[fleet]\nvehicles = ["uuv", "hale"]',
            "fleet.places, item 1: [195, 16] puts a UUV on land",
        ),
        ('[fleet]\nvehicles = ["male"]', "grey targets need a HALE"),
        (
            "[targets]\nland_places = [[300, 10]]",
            "targets.land_places, item 1: [300, 10] is at sea",
        ),
        ("[targets]\nland_places = [[3]]", "item 1: a place is two numbers"),
        ("[map]\nshore = [[200, 0], [200, 20]]", "map.shore: the shore must run"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_bad_scenario_is_refused_with_file_field_and_cause(tmp_path, text, message):
    assert message in refusal_of(
        load_scenario, tmp_path / "bad.toml", f'based_on = "mit-4"\n{text}'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 2**21, "larger than the limit of 1 MiB"),
        ("\na" + ".a" * 100_000 + " = 1", "line 2: a key is nested more than 32 deep"),
        ("a = " + "[" * 9999, "nested too deeply"),
        ("".join(f"k{n} = 1\n" for n in range(5000)), "and 4981 more problems"),
    ],
    ids=["size", "dots", "brackets", "keys"],
)
def test_a_file_beyond_the_limits_is_refused(tmp_path, text, message):
    assert message in refusal_of(load_scenario, tmp_path / "big.toml", text)


def test_a_circle_of_bases_and_a_misspelt_name_are_explained(tmp_path):
    assert "circle" in refusal_of(load_scenario, tmp_path / "me.toml", 'based_on = "me.toml"')
    with pytest.raises(Refusal, match='did you mean "pickett"'):
        load_scenario("picket")


def test_a_model_file_can_be_renamed_reordered_and_minimal(tmp_path):
    data = json.loads(model("boussemart").json)
    data["state_names"][0] = "Überwachen"
    data["symbols"].reverse()
    data["emission"] = [row[::-1] for row in data["emission"]]
    (tmp_path / "m.json").write_text(json.dumps(data), encoding="utf-8-sig")
    edited = load_model(tmp_path / "m.json")
    assert edited.state_names[0] == "Überwachen"
    assert np.allclose(edited.parameters.emission, model("boussemart").parameters.emission)

    least = {"symbols": SYMBOLS, "initial": [1], "transition": [[1]], "emission": [[1] + [0] * 18]}
    (tmp_path / "m.json").write_text(json.dumps(least))
    assert load_model(tmp_path / "m.json").parameters.emission.min() > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "format: 2 is that of a newer reschu"),
        ({"initial": [0.5] * 4}, "initial: adds up to 2, not 1"),
        ({"initial": [float("nan")] * 4}, "initial, item 1"),
        ({"transition": [[1]]}, "transition: has 1 rows, not 4"),
        ({"symbols": SYMBOLS[1:]}, "symbols: lacks all.select_sidebar"),
        ({"state_names": ["a"] * 4}, "state_names: needs 4 different names"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, changes, message):
    text = json.dumps(json.loads(model("boussemart").json) | changes)
    assert message in refusal_of(load_model, tmp_path / "m.json", text)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("hsmm", {"gaps": {"median_s": [1], "spread": [1]}}, "gaps.median_s: has 1 numbers, not 7"),
        ("hsmm", {"kind": "markov"}, "kind: should be one of hmm, hsmm, context"),
        ("context", {"habits": {"mood": [0] * 12}}, "habits.mood: is not a fact"),
        ("context", {"timing": [[[0]] * 4] * 6}, "timing, row 1, row 1: has 1 numbers, not 4"),
    ],
)
def test_a_bad_timed_model_is_refused(tmp_path, name, changes, message):
    text = json.dumps(json.loads(model(name).json) | changes)
    assert message in refusal_of(load_model, tmp_path / "m.json", text)


def test_own_text_overrides_and_is_checked(tmp_path):
    path = tmp_path / "de.toml"
    path.write_text('[board]\narrived = "Fahrzeug {vehicle} ist da."', encoding="utf-16")
    words = load_strings(path)
    assert (words("board.arrived", vehicle=2), words("board.send")) == (
        "Fahrzeug 2 ist da.",
        "SEND",
    )
    bad = '[board]\narived = "x"\nright = "{vehicle.real}"\nwrong = "{"\nsend = 3'
    problems = refusal_of(load_strings, path, bad).splitlines()
    for problem, cause in zip(
        problems, ("board.arrived", "no placeholder", "lone {", "text in quotes"), strict=True
    ):
        assert cause in problem


def test_every_kind_of_object_has_a_prompt():
    assert all(f"prompt.{kind}" in Strings() for setting in GROUPS for kind in zones(setting))


@pytest.fixture
def album(tmp_path):
    for name, size in {"a.png": (900, 800), "b.jpg": (1000, 900), "tiny.png": (300, 300)}.items():
        pygame.image.save(pygame.Surface(size), tmp_path / name)
    (tmp_path / "s.toml").write_text('based_on = "mit-1"\n[search]\nphotos = "list.csv"')
    return tmp_path


def test_own_photographs_are_shown_in_order_and_unseen_ones_first(album):
    table = "Our pictures\n\nFile;Vehicle;Prompt;X;Y;Tolerance\n"
    table += "a.png;MALE;Find the café, left;100;200,5;40\n;;;;;\nb.jpg;male;Find b;500;600;7"
    (album / "list.csv").write_text(table, encoding="utf-8-sig")
    scenario = load_scenario(album / "s.toml")
    first, second, third = (lay_out(scenario.search, 1, "inland", number) for number in range(3))
    assert (Strings().prompt(first), first.answer.place, first.tolerance_px) == (
        "Find the café, left",
        (100, 200),
        40,
    )
    assert (second.width, third.photo) == (1000, first.photo)
    assert avoiding([first], config_of(scenario)).scenario.search.photos[0] == second.photo


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gone.png,male,Find,100,100,40", "line 2: .*no such picture"),
        ("s.toml,male,Find,100,100,40", "line 2: .*cannot be read as a picture"),
        ("tiny.png,male,Find,100,100,40", "line 2: tiny.png is 300 × 300"),
        ("a.png,male,Find,890,100,40", "line 2: x, y: .* out of the camera's reach"),
        ("a.png,male,Find,1.250,100,40", "line 2: x: should be a number of pixels"),
        ("a.png,male,Find it, quick,100,100,40", "line 2: has more cells"),
        ("a.png,hale,Find,100,100,40", "line 2: vehicle"),
        ("a.png,uuv,Find,100,100,40", "needs at least one picture"),
    ],
)
def test_photographs_are_checked_before_the_trial(album, row, message):
    (album / "list.csv").write_text(f"file,vehicle,prompt,x,y,tolerance\n{row}\n")
    with pytest.raises(Refusal, match=message):
        load_scenario(album / "s.toml")


def test_a_few_chinese_words_among_many_numbers_are_read_as_utf_8(tmp_path):
    name, model = "慈良拘节" * 5, load_model("boussemart")
    (tmp_path / "m.json").write_text(model.json.replace(model.state_names[0], name), "utf-8")
    assert load_model(tmp_path / "m.json").state_names[0] == name

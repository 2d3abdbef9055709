from itertools import combinations

import pytest

from sim.core.scenario import SearchSettings
from sim.core.scene import lay_out
from sim.core.scene_kinds import GROUPS, NEAREST_COLOUR, look_alikes, zones

HARDEST = SearchSettings(distractors=20, other_objects=24, similarity=1, object_px=90)


def shared(item, answer):
    return (item.kind == answer.kind) + (item.colour == answer.colour)


@pytest.mark.parametrize("setting", GROUPS)
def test_exactly_one_object_fits_the_prompt_over_thousands_of_seeds(setting):
    wanted = set()
    for seed in range(2000):
        settings = HARDEST if seed % 4 == 0 else SearchSettings()
        scene = lay_out(settings, seed, setting, seed % 7)
        matches = [shared(item, scene.answer) for item in scene.objects]
        assert matches.count(2) == 1 and scene.answer in scene.objects
        assert settings.distractors * 0.8 <= matches.count(1) <= settings.distractors
        wanted.add(scene.answer.kind)
    assert wanted == set(zones(setting))


@pytest.mark.parametrize("setting", GROUPS)
def test_objects_are_in_reach_and_further_apart_than_any_tolerance(setting):
    for seed in range(150):
        scene = lay_out(HARDEST, seed, setting, 0)
        for a, b in combinations((item.place for item in scene.objects), 2):
            assert max(abs(a.x - b.x), abs(a.y - b.y)) > 100
        for x, y in (item.place for item in scene.objects):
            assert 70 <= x <= scene.width - 70 and 70 <= y <= scene.height - 70


def test_there_are_at_least_twenty_kinds():
    assert len({kind for setting in GROUPS for kind in zones(setting)}) >= 20


def test_difficulty_settings_shape_the_scene():
    easy = lay_out(SearchSettings(distractors=2, other_objects=1, object_px=90), 1, "inland", 0)
    assert len(easy.objects) == 4 and min(item.size_px for item in easy.objects) >= 81
    hard = lay_out(SearchSettings(similarity=1), 1, "inland", 0)
    kind, colour = hard.answer.kind, hard.answer.colour
    close = {(kind, NEAREST_COLOUR[colour]), *((k, colour) for k in look_alikes("inland", kind))}
    assert {
        (item.kind, item.colour) for item in hard.objects if shared(item, hard.answer) == 1
    } <= close


def test_a_sequence_gives_everyone_the_same_scenes_without_repeats():
    same = SearchSettings(sequence=5)
    scenes = [lay_out(same, 1, "harbour", number) for number in range(50)]
    assert scenes == [lay_out(same, 2, "harbour", number) for number in range(50)]
    assert len({scene.objects for scene in scenes}) == 50
    assert lay_out(SearchSettings(), 1, "harbour", 0) != lay_out(SearchSettings(), 2, "harbour", 0)

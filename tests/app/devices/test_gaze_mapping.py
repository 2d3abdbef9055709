from math import nan

import numpy as np
import pytest

from app.common.errors import Refusal
from app.devices.gaze_mapping import GazeMapping
from app.devices.inlets import Channel
from app.trial.gaze_check import POINT_S, judge
from app.trial.instruments import GazeSettings, load_instruments
from app.trial.records import GAZE_SAMPLE
from app.trial.viewing import Viewing

# 40 pixels to the centimetre. The window is at 100, 50.
VIEWING = Viewing((2000, 1000), (100, 50), (50, 25), 60)


def labelled(labels):
    return [Channel(label) for label in labels.split()]


XDF = [
    Channel("c", "confidence"),
    *(
        Channel("a", f"screen{k}", "normalized", eye)
        for eye in ("both", "right", "left")
        for k in "yx"
    ),
    Channel("d", "diameter", "mm", "left"),
]
TOBII = labelled("left_x left_y left_pupil right_x right_y right_pupil")
EYELINK = labelled("lefteyex lefteyey righteyex righteyey leftpupilarea rightpupilarea")
OWN = {"x": 2, "y": "V", "unit": "pixels", "origin": "bottom left", "lost": -1}


@pytest.mark.parametrize(
    ("channels", "settings", "sent", "meant"),
    [
        (TOBII, {}, [0.2, 0.4, 3, 0.3, 0.6, 5], (400, 450, 4, 2)),
        (TOBII, {}, [nan, nan, 9, 0.3, 0.6, 5], (500, 550, 5, 1)),
        (EYELINK, {}, [0, 0, 600, 300, 0, 900], (500, 250, 900, 1)),
        (EYELINK, {}, [0, 0, 0, 0, 0, 0], (nan, nan, nan, 0)),
        (XDF, {}, [1, 9, 9, 0.4, 0.2, 0.6, 0.3, 3], (400, 450, 3, 2)),
        (XDF, {}, [0.1, 9, 9, 0.4, 0.2, 0.6, 0.3, 3], (nan, nan, nan, 0)),
        (labelled("v u"), OWN, [200, 700], (600, 750, nan, 1)),
        (labelled("v u"), OWN, [-1, -1], (nan, nan, nan, 0)),
        (labelled("x y"), {"unit": "pixels", "origin": "centre"}, [10, 20], (910, 430, nan, 1)),
    ],
)
def test_a_stream_becomes_window_pixels(channels, settings, sent, meant):
    mapping = GazeMapping(GazeSettings(stream="s", **settings), channels)
    (sample,) = mapping.samples(np.array([sent], dtype=float), VIEWING).tolist()
    assert sample[2:] == pytest.approx(meant, nan_ok=True)


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        ("confidence norm_pos_x norm_pos_y", {}, "scene camera"),
        (
            "confidence norm_pos_x norm_pos_y",
            {"x": 2, "y": 3, "unit": "normalized"},
            "scene camera",
        ),
        ("a b", {}, "name its x and y.*a, b"),
        ("x y", {}, "whether it has unit"),
        ("a b", {"x": "a", "y": 3}, 'no one channel "3"; by number, it has: 1 a, 2 b'),
    ],
)
def test_a_mapping_is_never_guessed(labels, settings, cause):
    with pytest.raises(Refusal, match=cause):
        GazeMapping(GazeSettings(stream="s", **settings), labelled(labels))


def test_degrees_are_from_the_monitors_middle():
    assert VIEWING.in_degrees((900 + 2400, 450)) == pytest.approx([45, 0])
    assert VIEWING.in_pixels((0, -45)) == pytest.approx([900, 450 - 2400])
    assert VIEWING.px_per_deg == pytest.approx(41.89, abs=0.01)


POINTS = [(x, y) for x in (180, 900, 1620) for y in (90, 450, 810)]


def checked(distort=lambda x, y: (x, y), kept=1.0, offset_deg=0.0, noise_deg=0.0):
    samples, random = np.zeros(round(500 * 9 * POINT_S), GAZE_SAMPLE), np.random.default_rng(0)
    samples["time_s"] = time_s = np.arange(len(samples)) / 500
    late = np.array(POINTS)[((time_s - 0.3).clip(0) / POINT_S).astype(int)]
    noise = random.normal(0, noise_deg, late.shape)
    x, y = distort(*VIEWING.in_pixels(VIEWING.in_degrees(late) + noise + [offset_deg, 0]).T)
    samples["eyes"] = is_kept = np.arange(len(samples)) % 50 < round(50 * kept)
    samples["x"], samples["y"] = np.where(is_kept, x, nan), np.where(is_kept, y, nan)
    return judge(samples, POINTS, VIEWING, 1.5, 0.2)


def test_a_gaze_check_recovers_what_was_planted():
    found = checked(kept=0.9, offset_deg=0.8, noise_deg=0.1)
    assert found[:3] == pytest.approx((0.8, 0.2, 0.1), abs=0.015) and not found.problem


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"distort": lambda x, y: (x, 900 - y)}, "flipped top to bottom"),
        ({"distort": lambda x, y: (1800 - x, y)}, "flipped left to right"),
        ({"distort": lambda x, y: (y, x)}, "swapped"),
        ({"distort": lambda x, y: (900 + (x - 900) / 2, y)}, "0.51 times"),
        ({"distort": lambda x, y: (x / 2000, y / 1000)}, "did not follow"),
        ({"offset_deg": 2}, "worse than 1.5°"),
        ({"kept": 0.7}, "More than 20% was lost"),
        ({"kept": 0}, "only 0 of the points"),
    ],
)
def test_a_gaze_check_names_the_fault(fault, said):
    assert said in checked(**fault).problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('triggers = { port = "a", codes = { clik = 5 } }', 'did you mean "click"'),
        ('triggers = { port = "a", codes = { cue = 1 } }', "also the default code of click"),
        ('triggers = { port = "a", codes = { cue = 256 } }', "255"),
        ('channels = [{ signal = "Waiting", stream = "a" }]', "is taken"),
        ('gaze = { stream = "a", x = 1 }', "one channel for each eye"),
        ("screen_cm = [0.53, 0.3]", "screen_cm, item 1"),
    ],
)
def test_mistakes_in_the_settings_are_named(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(Refusal, match=f"a.toml: .*{cause}"):
        load_instruments(tmp_path / "a.toml", None, None)

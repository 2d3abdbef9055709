import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app import api
from app.common.errors import Refusal
from app.trial.fixations import DELAY_S, FixationDetector
from tests import gaze_recordings

PLACES = np.array([(0, 0), (8, 2), (5, -6), (-7, -1), (-4, 6)])


def eye(rate_hz, noise_deg, seed=0):
    """Five fixations of 0.46 s, with a saccade of 0.04 s between each two."""
    time_s = np.arange(0, 2.46, 1 / rate_hz)
    corners_s = np.repeat(np.arange(5) * 0.5, 2) + [0, 0.46] * 5
    x, y = (np.interp(time_s, corners_s, np.repeat(own, 2)) for own in PLACES.T)
    noise = np.random.default_rng(seed).normal(0, noise_deg, (2, len(time_s)))
    return time_s, x + noise[0], y + noise[1]


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg"), [(30, 0.05), (60, 0.1), (500, 0.03), (1200, 0.5)]
)
def test_it_finds_made_up_fixations_at_any_rate(rate_hz, noise_deg):
    found = api.fixations(*eye(rate_hz, noise_deg))
    assert found["time_s"].to_list() == pytest.approx(np.arange(5) * 0.5, abs=0.02 + 1 / rate_hz)
    assert found["duration_s"].to_list() == pytest.approx([0.46] * 5, abs=0.03 + 2 / rate_hz)
    assert found.select("x_deg", "y_deg").to_numpy() == pytest.approx(PLACES, abs=0.25)


def test_a_blink_ends_a_fixation_and_a_dropped_sample_does_not():
    time_s, x, y = eye(500, 0.02)
    x[50], x[(time_s > 0.7) & (time_s < 0.78)] = np.nan, np.nan
    starts_s = api.fixations(time_s, x, y)["time_s"].to_list()
    assert starts_s == pytest.approx([0, 0.5, 0.9, 1, 1.5, 2], abs=0.02)
    assert api.fixations(time_s, x * np.nan, y).is_empty() and api.fixations([], [], []).is_empty()


@given(st.lists(st.integers(0, 2950), max_size=30), st.integers(0, 9))
def test_it_uses_only_the_past_however_the_samples_come(cuts, seed):
    samples, whole, pieces = np.array(eye(1200, 0.3, seed)), FixationDetector(), FixationDetector()
    found = [
        look for part in np.split(samples, sorted(cuts), axis=1) for look in pieces.feed(*part)
    ]
    assert found == whole.feed(*samples)


def test_a_fixation_is_announced_after_the_stated_delay():
    detector, delays_s = FixationDetector(), []
    for sample in zip(*eye(250, 0.02), strict=True):
        looks = detector.feed(*([own] for own in sample))
        delays_s += [sample[0] - look.time_s for look in looks if look.duration_s is None]
    assert delays_s == pytest.approx([DELAY_S] * 5, abs=0.01)


def test_milliseconds_and_unlike_lengths_are_refused():
    time_s, x, y = eye(500, 0.02)
    for columns, cause in (
        ((1000 * time_s, x, y), "in seconds"),
        ((time_s, x[1:], y), "same length"),
    ):
        with pytest.raises(Refusal, match=cause):
            api.fixations(*columns)


def test_it_agrees_with_a_person_better_than_a_plain_speed_threshold_does():
    """These thresholds were fitted here. The benchmark has the held-out figures."""
    if not (recordings := gaze_recordings.recordings()):
        pytest.skip("RESCHU_REFERENCE_GAZE does not name a folder of labelled gaze")
    for stride, by_ivt in ((1, 0.69), (8, 0.67)):
        counts = sum(gaze_recordings.confusion(own, stride) for own in recordings)
        assert gaze_recordings.kappa(counts) > by_ivt + 0.02

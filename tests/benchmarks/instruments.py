"""Figures of gaze and triggers."""

import os
from statistics import fmean

from tests import gaze_recordings
from tests.app.ui.scripted_eye import follow_things
from tests.benchmarks.measuring import report
from tests.end_to_end.namespaces import run_isolated


def tracker(folder):
    print(run_isolated("tests.benchmarks.with_tracker", folder, timeout=900), end="")


def fixations(folder):
    os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
    if recordings := gaze_recordings.recordings():
        kappas, chosen = gaze_recordings.held_out(recordings)
        report("Kappa, held out: 500 Hz; every eighth sample", "{:.3f}; {:.3f}".format(*kappas))
        report("  chosen on all", chosen)
    for size in ((1280, 720), (1920, 1080), (3840, 2160)):
        for noise_deg, bias_deg in ((0.5, 0), (0.1, 0.5)):
            found = [
                pair
                for seed in (11, 12, 13)
                for pair in follow_things(size, 120, noise_deg, bias_deg, seed=seed)
            ]
            right = fmean(own.looked_at == meant for own, meant in found)
            either = fmean(meant in (own.looked_at, own.or_at) for own, meant in found)
            name = f"{size}, noise {noise_deg}°, offset {bias_deg}°: right; or its rival"
            report(name, f"{right:.1%}; {either:.1%} of {len(found)}")

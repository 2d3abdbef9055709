"""Which of a stream's channels are gaze, and how they become window pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.common.errors import Refusal
from app.devices.inlets import Channel, channel_named
from app.trial.instruments import GazeSettings
from app.trial.records import GAZE_SAMPLE
from app.trial.viewing import Viewing

_LEAST_CONFIDENCE = 0.5
_PARTS = {"x": "screenx", "y": "screeny", "pupil": "diameter", "confidence": "confidence"}  # in XDF
_ORIGINS = {"top left": (0, 0, 1), "bottom left": (0, 1, -1), "centre": (0.5, 0.5, -1)}


class Preset(NamedTuple):
    labels: dict[str, tuple[str, ...]]
    unit: str
    lost: float | None = None


_PRESETS = {
    "tobii": Preset({k: (f"left_{k}", f"right_{k}") for k in ("x", "y", "pupil")}, "normalized"),
    "eyelink": Preset(
        {"x": ("lefteyex", "righteyex"), "y": ("lefteyey", "righteyey")}
        | {"pupil": ("leftpupilarea", "rightpupilarea")},
        "pixels",
        lost=0,
    ),
}


class GazeMapping:
    def __init__(self, settings: GazeSettings, channels: Sequence[Channel]) -> None:
        place, labels = f'gaze, from "{settings.stream}"', {channel.label for channel in channels}
        recognised = (name for name, own in _PRESETS.items() if own.labels["x"][0] in labels)
        self.preset: str = settings.preset or next(recognised, "xdf")
        preset = _PRESETS.get(self.preset)
        self._columns = {
            part: [channel_named(name, channels, f"{place}: {part}") for name in named]
            if (named := getattr(settings, part))
            else _by_convention(part, preset, channels)
            for part in _PARTS
        }
        xs, ys = self._columns["x"], self._columns["y"]
        if "norm_pos_x" in labels and not (xs and channels[xs[0]].label != "norm_pos_x"):
            raise Refusal(
                f"{place}: Pupil Capture's norm_pos is a place in its scene camera, not on the "
                "screen; send gaze that is mapped to the screen"
            )
        if not xs or len(xs) != len(ys):
            listed = ", ".join(channel.label or "(no label)" for channel in channels[:40])
            raise Refusal(
                f"{place}: name its x and y channels, by label or number. It has: {listed}"
            )
        stated = channels[xs[0]].unit.replace("normalised", "normalized")
        self.unit = settings.unit or (preset.unit if preset else stated)
        if self.unit not in ("normalized", "pixels"):
            raise Refusal(
                f'{place}: say whether it has unit = "normalized" (0 to 1) or "pixels", '
                'as in gaze = { stream = "NAME", unit = "normalized" }'
            )
        self._lost = settings.lost if settings.lost is not None else preset and preset.lost
        self._origin = _ORIGINS[settings.origin]

    def as_note(self) -> dict[str, object]:
        channels = {part: [n + 1 for n in own] for part, own in self._columns.items()}
        return {"preset": self.preset, "unit": self.unit, "channels": channels}

    def samples(self, values: np.ndarray, viewing: Viewing) -> np.ndarray:
        """Average the eyes that are not lost. The times are left for the caller."""
        x, y, pupil, confidence = (values[:, self._columns[part]] for part in _PARTS)
        is_seen = np.isfinite(x) & np.isfinite(y)
        if self._lost is not None:
            is_seen &= (x != self._lost) | (y != self._lost)
        if confidence.size:
            is_seen &= _by_eye(confidence >= _LEAST_CONFIDENCE, x.shape[1])
        (width, height), (left, top, way) = viewing.monitor_px, self._origin
        across, down = (width, height) if self.unit == "normalized" else (1, 1)
        samples = np.zeros(len(values), GAZE_SAMPLE)
        samples["x"] = _mean(x, is_seen) * across + left * width - viewing.window_at_px[0]
        samples["y"] = _mean(y, is_seen) * down * way + top * height - viewing.window_at_px[1]
        samples["pupil"] = _mean(pupil, (pupil > 0) & _by_eye(is_seen, pupil.shape[1]))
        samples["eyes"] = is_seen.sum(axis=1)
        return samples


def _by_convention(part: str, preset: Preset | None, channels: Sequence[Channel]) -> list[int]:
    if preset:
        return [n for n, own in enumerate(channels) if own.label in preset.labels.get(part, ())]
    typed = [n for n, own in enumerate(channels) if own.type == _PARTS[part]]
    typed = typed or [n for n, own in enumerate(channels) if own.label == part]
    # Each eye's own channel comes before one that combines both.
    apart = [n for n in typed if channels[n].eye in ("left", "right")]
    return sorted(apart or typed[:1], key=lambda n: channels[n].eye)


def _by_eye(holds: np.ndarray, eyes: int) -> np.ndarray:
    return holds if holds.shape[1] == eyes else np.asarray(holds.any(axis=1, keepdims=True))


def _mean(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    eyes = counts.sum(axis=1)
    return np.asarray(np.where(counts, values, 0).sum(axis=1) / np.where(eyes, eyes, np.nan))

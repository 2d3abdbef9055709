"""The measures of gaze in one trial, or in a span of it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import log2
from statistics import fmean
from typing import Any

import numpy as np

from app.analysis.durations import Duration, restricted_mean
from app.common.codebook import Row
from app.trial.records import Fixation
from app.trial.senses import seen_s, sees_threat
from sim.core import events as ev
from sim.episodes import Episode, Episodes
from sim.spells import time_within

PANELS = ("map", "camera", "board", "sidebar", "timeline", "inference")
_LEAST_SEEN = 0.5  # of an episode; with less gaze than this, a look may have been missed

Test = Callable[[Fixation], bool]


class GazeMeasures:
    def __init__(
        self,
        samples: np.ndarray,
        fixations: Sequence[Fixation],
        about: dict[str, Any],
        length_ms: int,
    ) -> None:
        """`about` is the trial's note on its gaze."""
        self._fixations, self._about, self._length_ms = fixations, about, length_ms
        self._ends_ms = [own.time_ms + (own.duration_ms or 0) for own in fixations]
        self._times_s = np.maximum.accumulate(samples["time_s"])
        self._weights_s, self._pupil = seen_s(samples, 0), samples["pupil"]

    def within(self, span: range, episodes: Episodes, events: Sequence[ev.TimedEvent]) -> Row:
        from_ms, until_ms = span.start, min(span.stop, self._length_ms)
        if until_ms <= from_ms:
            return {}
        begun = [own for own in self._fixations if own.time_ms in span]
        row: Row = {"gaze_loss": round(1 - self._seen_share(from_ms, until_ms), 6)}
        row |= self._of_the_pupil(from_ms, until_ms)
        if not self._fixations:
            return row
        row |= {"fixations": len(begun), **self._dwell(from_ms, until_ms)}
        if begun:
            row["fixation_s"] = fmean(own.duration_ms or 0 for own in begun) / 1000
            row["ambiguous_share"] = fmean(own.or_at is not None for own in begun)
            row["transition_entropy_bits"] = transition_entropy([own.panel for own in begun])
        threats = list(self._first_looks(episodes.threats, span, sees_threat))
        return row | {
            "look_at_arrival_s": restricted_mean(self._first_looks(episodes.waits, span)),
            "look_at_threat_s": restricted_mean(threats),
            "threats_unseen": sum(own.is_cut_short for own in threats),
            "look_at_suggestion_s": restricted_mean(
                self._first_looks(_suggestions(events, self._length_ms), span, sees_threat)
            ),
        }

    def _samples_in(self, from_ms: int, until_ms: int) -> slice:
        return slice(*self._times_s.searchsorted((from_ms / 1000, until_ms / 1000), "right"))

    def _seen_share(self, from_ms: int, until_ms: int) -> float:
        seen_ms = 1000 * float(self._weights_s[self._samples_in(from_ms, until_ms)].sum())
        return min(1, seen_ms / max(1, until_ms - from_ms))

    def _of_the_pupil(self, from_ms: int, until_ms: int) -> Row:
        own = self._samples_in(from_ms, until_ms)
        weights = self._weights_s[own] * np.isfinite(self._pupil[own])
        if not weights.any():
            return {}
        mean, baseline = (
            float(np.average(np.nan_to_num(self._pupil[own]), weights=weights)),
            self._about["pupil"],
        )
        return {"pupil": mean, "pupil_change": None if baseline is None else mean - baseline}

    def _dwell(self, from_ms: int, until_ms: int) -> Row:
        spells: dict[str | None, list[tuple[int, int]]] = {panel: [] for panel in PANELS}
        for fixation, end_ms in zip(self._fixations, self._ends_ms, strict=True):
            spells.setdefault(fixation.panel, []).append((fixation.time_ms, end_ms))
        times_ms = {panel: time_within(own, from_ms, until_ms) for panel, own in spells.items()}
        total_ms = sum(times_ms.values())
        return {f"dwell_{panel}": times_ms[panel] / total_ms for panel in PANELS if total_ms}

    def _first_looks(
        self, needs: Iterable[Episode], span: range, counts: Test = lambda fixation: True
    ) -> Iterator[Duration]:
        """Time each need until its vehicle is looked at. A look that is under way takes no time."""
        for need in (need for need in needs if need.from_ms in span):
            until_ms, is_seen = need.until_ms, False
            for fixation in self._fixations[bisect_left(self._ends_ms, need.from_ms) :]:
                if fixation.time_ms > need.until_ms:
                    break
                if is_seen := need.vehicle in fixation.vehicles and counts(fixation):
                    until_ms = max(need.from_ms, fixation.time_ms)
                    break
            # A blink or a gap between two samples must not drop a quick look.
            if self._seen_share(max(0, need.from_ms - 500), until_ms) >= _LEAST_SEEN:
                yield Duration((until_ms - need.from_ms) / 1000, not is_seen)


def transition_entropy(panels: Sequence[str | None]) -> float | None:
    """Give the uncertainty of the next panel, given the one that the eye leaves."""
    moves = Counter((a, b) for a, b in pairwise(filter(PANELS.__contains__, panels)) if a != b)
    leaving = Counter(a for a, _ in moves.elements())
    bits = sum(count * log2(leaving[a] / count) for (a, _), count in moves.items())
    return bits / moves.total() if moves else None


def _suggestions(events: Sequence[ev.TimedEvent], end_ms: int) -> list[Episode]:
    shown: dict[int, Episode] = {}
    for index, (time_ms, _, event, _) in enumerate(events):
        if isinstance(event, ev.SuggestionShown):
            shown[event.number] = Episode(event.vehicle, index, time_ms, end_ms)
        elif isinstance(event, ev.SuggestionTaken | ev.SuggestionDropped):
            shown[event.number].until_ms = time_ms
    return list(shown.values())

"""A trial's probes, as rows and as measures: questions, ratings, stimuli and interruptions."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from statistics import fmean
from typing import Any

from app.analysis.durations import Duration, restricted_mean
from app.common.codebook import Row
from sim.core import events as ev
from sim.core.script_entries import LONGEST_RESPONSE_MS, SHORTEST_RESPONSE_MS

# Going back to work. A cancelled edit is not: the interruption itself does that.
_RESUMING = (
    ev.VehicleSelected, ev.SelectionCleared, ev.EditStarted, *ev.ROUTE_CHANGES, *ev.ENGAGEMENTS,
    ev.CameraPanned, ev.CameraZoomed, ev.MarkChanged, ev.SearchAnswered, ev.SuggestionTaken,
)  # fmt: skip


class Probes:
    def __init__(
        self,
        events: Sequence[ev.TimedEvent],
        end_ms: int,
        shown_s: Mapping[int, float],
        held_ms: Sequence[int],
    ) -> None:
        """Read them. `shown_s` is when events were presented, and `held_ms` when the clock held."""
        self._events, self._end_ms = events, end_ms
        self._shown_s, self._held_ms = shown_s, held_ms
        self._false_presses_ms = [
            timed.time_ms for timed in events if isinstance(timed.event, ev.StimulusReported)
        ]
        self._lags: list[tuple[int, Duration]] = []
        found = [*self._questions(), *self._ratings(), *self._stimuli(), *self._interruptions()]
        self.rows = [
            row | {"index": place, "time_s": events[index].time_ms / 1000}
            for place, (index, row) in enumerate(sorted(found, key=itemgetter(0)))
        ]

    def measures(self, span: range) -> Row:
        """Sum up the probes that came within a span. A kind that the trial lacks is left out."""
        row: Row = {}
        kinds = {str(own["type"]) for own in self.rows}

        def given(kind: str, column: str) -> list[Any]:
            own = (r for r in self.rows if r["type"] == kind and round(1000 * r["time_s"]) in span)
            return [r[column] for r in own if r.get(column) is not None]

        for kind in kinds & {"freeze", "chat"}:
            row[f"{kind}_accuracy"] = _mean(given(kind, "correct"))
        if "rating" in kinds:
            row["rating"] = _mean(given("rating", "value"))
            row["rating_response_s"] = _mean(given("rating", "response_s"))
            row["ratings_missed"] = given("rating", "outcome").count("missed")
        if "detection" in kinds:
            row["detection_hit_share"] = _mean(given("detection", "correct"))
            row["detection_response_s"] = _mean(given("detection", "response_s"))
            row["detection_misses"] = given("detection", "correct").count(0)
            row["detection_false_presses"] = sum(at in span for at in self._false_presses_ms)
        if "interruption" in kinds:
            row["resumption_lag_s"] = restricted_mean(lag for at, lag in self._lags if at in span)
            row["sums_right"] = int(sum(given("interruption", "value")))
        return row

    def _indexes(self, kind: type[ev.Event]) -> list[int]:
        return [index for index, timed in enumerate(self._events) if isinstance(timed.event, kind)]

    def _onset_ms(self, index: int) -> float:
        """When an event reached the screen; without a window, when it happened."""
        shown_s = self._shown_s.get(index)
        return self._events[index].time_ms if shown_s is None else 1000 * shown_s

    def _questions(self) -> Iterable[tuple[int, Row]]:
        rows: dict[int, tuple[int, Row]] = {}
        for index, timed in enumerate(self._events):
            match timed.event:
                case ev.QuestionAsked(question):
                    asked: Row = {
                        "type": "chat" if question.until_ms else "freeze",
                        "question": question.topic or question.text,
                        "vehicle": question.vehicle,
                        "truth": "|".join(question.truth) or None,
                        "shown_s": self._shown_s.get(index),
                    }
                    rows[question.number] = index, asked | {"outcome": "cut_off"}
                case ev.QuestionClosed(number, answer, correct, took_ms):
                    row = rows[number][1]
                    row |= {"answer": answer, "outcome": "missed" if answer is None else "answered"}
                    row["correct"] = int(correct) if row["truth"] else None
                    row["response_s"] = None if took_ms is None else took_ms / 1000
        return rows.values()

    def _ratings(self) -> Iterator[tuple[int, Row]]:
        closings = iter(self._indexes(ev.RatingClosed))
        for index in self._indexes(ev.RatingAsked):
            asked, closing = self._events[index].event, next(closings, None)
            assert isinstance(asked, ev.RatingAsked)
            row: Row = {"type": "rating", "question": asked.rating.text or "workload"}
            row |= {"shown_s": self._shown_s.get(index), "outcome": "cut_off"}
            if closing is not None:
                time_ms, _, closed, _ = self._events[closing]
                assert isinstance(closed, ev.RatingClosed)
                row["outcome"] = "answered" if closed.rating else "missed"
                if closed.rating:
                    row |= {"answer": str(closed.rating), "value": closed.rating}
                    row["response_s"] = _seconds(time_ms - self._onset_ms(index))
            yield index, row

    def _stimuli(self) -> Iterator[tuple[int, Row]]:
        """Pair each stimulus with the first press in its window. The presses left are false."""
        presses_ms = self._false_presses_ms
        for index in self._indexes(ev.StimulusShown):
            shown, onset_ms = self._events[index].event, self._onset_ms(index)
            assert isinstance(shown, ev.StimulusShown)
            first = bisect_left(presses_ms, onset_ms + SHORTEST_RESPONSE_MS)
            is_hit = first < len(presses_ms) and presses_ms[first] <= onset_ms + LONGEST_RESPONSE_MS
            until_ms = presses_ms.pop(first) if is_hit else onset_ms + LONGEST_RESPONSE_MS
            row: Row = {"type": "detection", "question": shown.stimulus, "outcome": "cut_off"}
            row["shown_s"] = self._shown_s.get(index)
            from_ms = self._events[index].time_ms
            if until_ms <= self._end_ms and not any(
                from_ms <= at < until_ms for at in self._held_ms
            ):
                row |= {"outcome": "hit" if is_hit else "missed", "correct": int(is_hit)}
                row["response_s"] = _seconds(until_ms - onset_ms) if is_hit else None
            yield index, row

    def _interruptions(self) -> Iterator[tuple[int, Row]]:
        starts = self._indexes(ev.InterruptionStarted)
        for index, following in zip(starts, [*starts[1:], len(self._events)], strict=False):
            row: Row = {
                "type": "interruption",
                "question": "sums",
                "outcome": "cut_off",
                "value": 0,
            }
            row["shown_s"], back_ms = self._shown_s.get(index), None
            until_ms = self._events[following].time_ms if following in starts else self._end_ms
            for later, (time_ms, actor, event, _) in enumerate(
                self._events[index:following], index
            ):
                if isinstance(event, ev.SumAnswered):
                    row["value"] += event.correct
                elif isinstance(event, ev.InterruptionEnded):
                    back_ms = self._onset_ms(later)
                elif back_ms is not None and actor == "operator" and isinstance(event, _RESUMING):
                    row |= {"outcome": "resumed", "response_s": _seconds(time_ms - back_ms)}
                    until_ms = time_ms
                    break
            if back_ms is not None:
                lag = Duration(_seconds(until_ms - back_ms), row["outcome"] != "resumed")
                self._lags.append((self._events[index].time_ms, lag))
            yield index, row


def _seconds(time_ms: float) -> float:
    return round(max(0, time_ms) / 1000, 5)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None

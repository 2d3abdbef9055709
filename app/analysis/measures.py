"""A trial's measures, for each vehicle and in all. `assets/codebook.toml` defines them in words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import dist

from app.analysis.durations import mean_reaction, mean_until_served
from app.analysis.workload import workload, workload_of
from app.common.codebook import Row
from hmm.grammar.actions import actions
from sim.core import events as ev
from sim.core.exposure import NEVER_MS
from sim.core.geometry import Point
from sim.core.route import Route, position
from sim.episodes import episodes_of
from sim.spells import time_within

WHOLE_TRIAL = range(NEVER_MS)


@dataclass
class VehicleTotals:
    """What one vehicle did."""

    kind: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    track: list[Point] = field(default_factory=list)
    damage: float = 0
    hazard_ms: int = 0
    idle_ms: int = 0


class TrialMeasures:
    """The measures of a whole trial, or of a span of it.

    Time is counted where it passed. A duration belongs to the span in which it began, however long
    it went on.
    """

    def __init__(
        self,
        events: Sequence[ev.TimedEvent],
        length_ms: int,
        has_assistant: bool,
        span: range = WHOLE_TRIAL,
    ) -> None:
        self.episodes, self._has_assistant = episodes_of(events, length_ms), has_assistant
        self._span, self._until_ms = span, min(span.stop, length_ms)
        self._has_positions = any(isinstance(timed.event, ev.RoutePlanned) for timed in events)
        by_vehicle: defaultdict[int, list[ev.TimedEvent]] = defaultdict(list)
        for timed in events:
            if (vehicle := getattr(timed.event, "vehicle", None)) and timed.time_ms < span.stop:
                by_vehicle[vehicle].append(timed)
        done = [action for action in actions(events) if action.time_ms in span]
        self.vehicles: dict[int, VehicleTotals] = {}
        for number, own in sorted(by_vehicle.items()):
            if all(isinstance(timed.event, ev.CommandRefused) for timed in own):
                continue  # there was no such vehicle
            totals = self.vehicles[number] = _totals_of(own, span.start, self._until_ms)
            totals.counts["actions"] = sum(action.vehicle == number for action in done)
        self._actions = len(done)

    def of_vehicle(self, number: int) -> Row:
        return self._summary([number])

    def in_all(self) -> Row:
        """Give the whole fleet's measures. A log that is only a header has none."""
        if not self.vehicles:
            return {}
        return self._summary(list(self.vehicles)) | {"actions": self._actions}

    def _summary(self, numbers: list[int]) -> Row:
        """Compute every measure for these vehicles. A new one goes here, and in the codebook."""
        all_totals, episodes = [self.vehicles[number] for number in numbers], self.episodes
        from_ms, until_ms = self._span.start, self._until_ms
        waits, threats, searches = (
            [own for own in kind if own.vehicle in numbers and own.from_ms in self._span]
            for kind in (episodes.waits, episodes.threats, episodes.searches)
        )
        waiting = [(w.from_ms, w.until_ms) for w in episodes.waits if w.vehicle in numbers]
        counts = sum((totals.counts for totals in all_totals), Counter[str]())
        answered = counts["right"] + counts["wrong"]
        row: Row = {
            "score": counts["score"],
            "wrong_answers": counts["wrong"],
            "accuracy": counts["right"] / answered if answered else None,
            "actions": counts["actions"] if all(totals.kind for totals in all_totals) else None,
            "arrivals": len(waits),
            "arrivals_unserved": sum(wait.ending != "served" for wait in waits),
            "waiting_s": time_within(waiting, from_ms, until_ms) / 1000,
            "arrival_to_engage_s": mean_until_served(waits),
            "visual_task_s": mean_until_served(searches),
            "threats": len(threats),
            "threat_reaction_s": mean_reaction(threats),
        }
        if self._has_positions:
            row["damage"] = sum(totals.damage for totals in all_totals)
            row["time_in_hazards_s"] = sum(totals.hazard_ms for totals in all_totals) / 1000
            row["distance_cells"] = sum(dist(*leg) for t in all_totals for leg in pairwise(t.track))
            row["idle_s"] = sum(totals.idle_ms for totals in all_totals) / 1000
        if self._has_assistant:
            row |= {
                f"suggestions_{what}": counts[what]
                for what in ("shown", "taken", "automatic", "dismissed")
            }
        shares = [workload_of(episodes, number) for number in numbers]
        return row | workload(shares, self._span, until_ms - from_ms)


def _totals_of(own: Sequence[ev.TimedEvent], from_ms: int, end_ms: int) -> VehicleTotals:
    totals, route = VehicleTotals(), Route()
    last_ms, damage_per_s, is_idle = 0, 0.0, True
    for time_ms, actor, event, _ in [*own, ev.TimedEvent(end_ms, "system", ev.RoutePlanned(0, ()))]:
        passed_ms, last_ms = max(0, time_ms - max(last_ms, from_ms)), time_ms
        counts = totals.counts if time_ms >= from_ms else Counter()
        totals.damage += damage_per_s * passed_ms / 1000
        totals.hazard_ms += passed_ms if damage_per_s else 0
        totals.idle_ms += passed_ms if is_idle else 0
        counts["score"] += ev.points(event)
        match event:
            case ev.VehicleAdded(_, kind):
                totals.kind = kind
            case ev.RoutePlanned(_, planned):
                if route and time_ms >= from_ms:
                    totals.track += [position(route, from_ms)] if route[0].at_ms < from_ms else []
                    totals.track += [s.place for s in route if from_ms <= s.at_ms < time_ms]
                    totals.track.append(position(route, time_ms))
                route = planned
            case ev.ExposureChanged(damage_per_s=rate):
                damage_per_s = rate
            case ev.GoalSet() | ev.VehicleDisabled():
                is_idle = False
            case ev.VehicleArrived(_, target):
                is_idle = target is None
            case ev.SearchAnswered(_, correct):
                is_idle = True
                counts["right" if correct else "wrong"] += 1
            case ev.TargetAcquired() | ev.TargetDesignated() | ev.VehicleReturned():
                is_idle = True
            case ev.SuggestionTaken() if actor == "assistant":
                counts["automatic"] += 1
            case ev.SuggestionShown() | ev.SuggestionTaken() | ev.SuggestionDropped():
                counts[getattr(event, "cause", event.NAME.removeprefix("suggestion_"))] += 1
    return totals

"""A trial's measures, for each vehicle and in all. `assets/codebook.toml` defines them in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import dist
from statistics import fmean

from app.analysis.episodes import Row, visual_tasks
from app.analysis.workload import Attention, attention, interactions
from hmm.grammar.actions import actions
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.route import Route, position


@dataclass
class Tally:
    """What one vehicle did."""

    kind: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    track: list[Point] = field(default_factory=list)
    damage: float = 0
    hazard_ms: int = 0
    idle_ms: int = 0
    engage_waits_ms: list[int] = field(default_factory=list)
    searches_ms: list[float] = field(default_factory=list)
    reactions_ms: list[int] = field(default_factory=list)
    attention: Attention = field(default_factory=Attention)


class Measured:
    def __init__(
        self, events: Sequence[ev.TimedEvent], length_ms: int, has_assistant: bool
    ) -> None:
        self._length_ms, self._has_assistant = length_ms, has_assistant
        self._has_positions = any(isinstance(timed.event, ev.RoutePlanned) for timed in events)
        by_vehicle: defaultdict[int, list[ev.TimedEvent]] = defaultdict(list)
        for timed in events:
            if vehicle := getattr(timed.event, "vehicle", None):
                by_vehicle[vehicle].append(timed)
        busy, done = interactions(events, length_ms), actions(events)
        self.vehicles: dict[int, Tally] = {}
        for number, own in sorted(by_vehicle.items()):
            if all(isinstance(timed.event, ev.CommandRefused) for timed in own):
                continue  # there was no such vehicle
            tally = self.vehicles[number] = _tally(own, length_ms)
            tally.attention = attention(own, busy, number)
            tally.counts["actions"] = sum(action.vehicle == number for action in done)
        for task in visual_tasks(events, {}):
            if "duration_s" in task:
                self.vehicles[task["vehicle"]].searches_ms.append(task["duration_s"] * 1000)
        self._actions = len(done)

    def of_vehicle(self, number: int) -> Row:
        return self._summary([self.vehicles[number]])

    def in_all(self) -> Row:
        """Without any event, as in a log that is only a header, nothing is known."""
        return (
            self._summary(list(self.vehicles.values())) | {"actions": self._actions}
            if self.vehicles
            else {}
        )

    def _summary(self, tallies: list[Tally]) -> Row:
        counts = sum((tally.counts for tally in tallies), Counter[str]())
        answered = counts["right"] + counts["wrong"]
        row: Row = {
            "score": counts["right"] + counts["acquired"],
            "wrong_answers": counts["wrong"],
            "accuracy": counts["right"] / answered if answered else None,
            "actions": counts["actions"] if all(tally.kind for tally in tallies) else None,
            "arrival_to_engage_s": _mean_s(ms for t in tallies for ms in t.engage_waits_ms),
            "visual_task_s": _mean_s(ms for t in tallies for ms in t.searches_ms),
            "threats": counts["threats"],
            "threat_reaction_s": _mean_s(ms for t in tallies for ms in t.reactions_ms),
        }
        if self._has_positions:
            row["damage"] = sum(tally.damage for tally in tallies)
            row["time_in_hazards_s"] = sum(tally.hazard_ms for tally in tallies) / 1000
            row["distance_cells"] = sum(dist(*leg) for t in tallies for leg in pairwise(t.track))
            row["idle_s"] = sum(tally.idle_ms for tally in tallies) / 1000
        if self._has_assistant:
            row |= {
                f"suggestions_{what}": counts[what]
                for what in ("shown", "taken", "automatic", "dismissed")
            }
        return row | self._workload([tally.attention for tally in tallies])

    def _workload(self, shares: list[Attention]) -> Row:
        lengths_ms = [ms for share in shares for ms in share.interactions_ms]
        waits = [wait for share in shares for wait in share.waits]
        interaction_s = _mean_s(lengths_ms)
        neglect_s = _mean_s(ms for share in shares for ms in share.neglects_ms)
        before_s = _mean_s(wait.queued_ms + wait.unnoticed_ms for wait in waits)

        def fan_out(waited_s: float | None) -> float | None:
            if neglect_s is None or interaction_s is None or waited_s is None:
                return None
            return neglect_s / (interaction_s + waited_s) + 1 if interaction_s + waited_s else None

        return {
            "interactions": len(lengths_ms),
            "utilisation": sum(lengths_ms) / self._length_ms if self._length_ms else None,
            "interaction_time_s": interaction_s,
            "neglect_time_s": neglect_s,
            "wait_queued_s": _mean_s(wait.queued_ms for wait in waits),
            "wait_unnoticed_s": _mean_s(wait.unnoticed_ms for wait in waits),
            "wait_time_s": _mean_s(map(sum, waits)),
            "fan_out": fan_out(0),
            "fan_out_with_waits": fan_out(before_s),
        }


def _mean_s(values_ms: Iterable[float]) -> float | None:
    values = list(values_ms)
    return fmean(values) / 1000 if values else None


def _tally(own: Sequence[ev.TimedEvent], end_ms: int) -> Tally:
    tally, route = Tally(), Route()
    last_ms, damage_per_s, is_idle = 0, 0.0, True
    arrived_ms: int | None = None
    threatened_ms: int | None = None
    for time_ms, actor, event, _ in [*own, ev.TimedEvent(end_ms, "system", ev.RoutePlanned(0, ()))]:
        passed_ms, last_ms = time_ms - last_ms, time_ms
        tally.damage += damage_per_s * passed_ms / 1000
        tally.hazard_ms += passed_ms * (damage_per_s > 0)
        tally.idle_ms += passed_ms * is_idle
        if isinstance(event, ev.ENGAGEMENTS) and arrived_ms is not None:
            tally.engage_waits_ms.append(time_ms - arrived_ms)
            arrived_ms = None
        if (
            isinstance(event, ev.ROUTE_CHANGES)
            and actor == "operator"
            and threatened_ms is not None
        ):
            tally.reactions_ms.append(time_ms - threatened_ms)
            threatened_ms = None
        match event:
            case ev.VehicleAdded(_, kind):
                tally.kind = kind
            case ev.RoutePlanned(_, planned):
                if route:
                    tally.track += [stop.place for stop in route if stop.at_ms < time_ms]
                    tally.track.append(position(route, time_ms))
                route = planned
            case ev.ExposureChanged(damage_per_s=rate):
                damage_per_s = rate
            case ev.GoalSet() | ev.VehicleDisabled():
                is_idle = False
            case ev.VehicleArrived(_, target):
                is_idle, arrived_ms = target is None, time_ms if target else None
            case ev.SearchAnswered(_, correct):
                is_idle = True
                tally.counts["right" if correct else "wrong"] += 1
            case ev.TargetAcquired() | ev.TargetDesignated():
                is_idle = True
                tally.counts["acquired"] += isinstance(event, ev.TargetAcquired)
            case ev.RouteThreatened():
                threatened_ms = time_ms
                tally.counts["threats"] += 1
            case ev.RouteCleared():
                threatened_ms = None
            case ev.SuggestionTaken() if actor == "assistant":
                tally.counts["automatic"] += 1
            case ev.SuggestionShown() | ev.SuggestionTaken() | ev.SuggestionDropped():
                tally.counts[getattr(event, "cause", event.NAME.removeprefix("suggestion_"))] += 1
    return tally

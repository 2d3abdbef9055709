"""Where the vehicles and targets are, as far as the events say.

A live trial logs every route and hazard. A Java log has only goals and waypoints, so there a route
is reckoned at the original's speeds, from when the vehicle first reaches a target.
"""

from dataclasses import dataclass, field
from math import ceil, dist, inf

from hmm.grammar.fleet import CELLS_PER_MS
from sim.core import events as ev
from sim.core.exposure import Span, spans
from sim.core.geometry import Point
from sim.core.kinds import family
from sim.core.route import Route, Stop, position
from sim.core.scenario import HazardSettings


@dataclass(slots=True)
class Track:
    """One vehicle's way across the map."""

    family: str
    route: Route = ()  # empty while its place is unknown
    goal: Point | None = None
    target: str | None = None
    threat: Point | None = None  # the hazard that was reported on its route
    landmark: Point | None = None  # a waypoint, which stands in for an unknown place
    in_hazards: list[Span] = field(default_factory=list)

    def place(self, now_ms: int) -> Point | None:
        if not self.route:
            return self.landmark or self.threat
        return position(self.route, now_ms) if self.goal else self.route[-1].place

    @property
    def due_ms(self) -> float:
        return self.route[-1].at_ms if self.route and self.target and self.goal else inf

    def hazard_ms(self, now_ms: int) -> float:
        """When it enters the next hazard, or entered the one that it is in."""
        return min(
            [span.from_ms for span in self.in_hazards if span.until_ms > now_ms], default=inf
        )


@dataclass(slots=True)
class KnownTarget:
    place: Point
    grey: bool
    inland: bool = False


class Chart:
    def __init__(self, hazards: HazardSettings | None) -> None:
        """Start empty. Without the hazards' settings, no time to a hazard is known."""
        self.tracks: dict[int, Track] = {}
        self.is_exact = False  # routes are logged
        self._targets: dict[str, KnownTarget] = {}
        self._hazards: dict[int, Point] = {}
        self._settings = hazards

    def free_targets(self) -> dict[str, list[Point]]:
        """List the places of the free targets that each family of vehicles could take."""
        taken = {track.target for track in self.tracks.values()}
        free = [target for letter, target in self._targets.items() if letter not in taken]
        return {
            "hale": [target.place for target in free if target.grey],
            "male": [target.place for target in free if not target.grey],
            "uuv": [target.place for target in free if not (target.grey or target.inland)],
        }

    def read(self, timed: ev.TimedEvent) -> None:
        event = timed.event
        if track := self.tracks.get(getattr(event, "vehicle", 0)):
            self._follow(track, event)
            if not self.is_exact:
                self._reckon(track, event, timed.time_ms)
            return
        match event:
            case ev.HazardPlaced(hazard, place):
                self._move_hazard(hazard, place)
            case ev.HazardRemoved(hazard):
                self._move_hazard(hazard, None)
            case ev.TargetCreated(letter, place, grey, on_shore):
                self._targets[letter] = KnownTarget(place, grey, on_shore is False)
            case ev.TargetLocated(letter, place):
                self._targets[letter] = KnownTarget(place, grey=False)
            case ev.TargetTurnedRed(letter) if letter in self._targets:
                self._targets[letter].grey = False
            case ev.TargetRemoved(letter):
                self._targets.pop(letter, None)
            case ev.VehicleAdded(vehicle, kind):
                self.tracks[vehicle] = Track(family(kind))

    def _follow(self, track: Track, event: ev.Event) -> None:
        match event:
            case ev.RoutePlanned(_, route):
                self.is_exact, track.route = True, route
                track.in_hazards = [
                    span for hazard in self._hazards for span in self._spans(route, hazard)
                ]
            case ev.GoalSet(_, place, letter):
                track.goal, track.target = place, letter
                if letter and letter not in self._targets:
                    self._targets[letter] = KnownTarget(place, track.family == "hale")
            case ev.VehicleArrived(_, letter):
                track.goal, track.target = None, letter
            case ev.RouteThreatened(_, place):
                track.threat = place
            case ev.RouteCleared():
                track.threat = None
            case ev.SearchAnswered() | ev.TargetAcquired():
                self._targets.pop(track.target or "", None)
                track.target = None
            case ev.TargetDesignated() | ev.VehicleDisabled():
                track.goal = track.target = None

    def _reckon(self, track: Track, event: ev.Event, now_ms: int) -> None:
        if isinstance(event, ev.VehicleArrived):
            target = self._targets.get(event.target or "")
            track.route = (Stop(target.place, now_ms, "start"),) if target else ()
            track.landmark = None
        if not isinstance(event, ev.ROUTE_CHANGES):
            return
        if not track.route:
            track.landmark = track.landmark if isinstance(event, ev.GoalSet) else event.place
            return
        waypoints = [s.place for s in track.route if s.kind == "waypoint" and s.at_ms > now_ms]
        if waypoints and isinstance(event, ev.WaypointMoved | ev.WaypointDeleted):
            waypoints.remove(min(waypoints, key=lambda place: dist(place, event.place)))
        if isinstance(event, ev.WaypointAdded | ev.WaypointMoved):
            waypoints.append(event.place)
        stops = [Stop(position(track.route, now_ms), now_ms, "start")]
        if goal := track.goal:
            for place in (*sorted(waypoints, key=lambda place: -dist(place, goal)), goal):
                leg_ms = ceil(dist(stops[-1].place, place) / CELLS_PER_MS[track.family]) + 1
                kind = "goal" if place is goal else "waypoint"
                stops.append(Stop(place, stops[-1].at_ms + leg_ms, kind))  # type: ignore[arg-type]
        track.route = tuple(stops)

    def _move_hazard(self, hazard: int, place: Point | None) -> None:
        self._hazards.pop(hazard, None)
        self._hazards |= {hazard: place} if place else {}
        for track in self.tracks.values():
            kept = [span for span in track.in_hazards if span.hazard != hazard]
            track.in_hazards = kept + (self._spans(track.route, hazard) if place else [])

    def _spans(self, route: Route, hazard: int) -> list[Span]:
        if not (route and self._settings):
            return []
        return list(spans(route, hazard, self._hazards[hazard], self._settings))

"""Cuts a trial's events into waits, threats, searches and interactions, as the events come.

It reads only facts that Java logs have too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sim.core import events as ev
from sim.core.messages import Actor

# Somebody dealt with it; it went by itself; or the trial ended first.
EpisodeEnding = Literal["served", "gone", "cut_off"]

_GAP_MS, _EDITING_GAP_MS = 3000, 10_000  # a longer silence ends an interaction
_SAME_INSTANT_MS = 100  # a Java log stamps the lines of one click apart
_OPERATIONS = (*ev.ROUTE_CHANGES, *ev.ENGAGEMENTS, ev.SearchAnswered)
_STEPS = (ev.VehicleSelected, ev.EditStarted, ev.EditCancelled)


@dataclass(eq=False)
class Episode:
    vehicle: int
    index: int  # of the event that began it
    from_ms: int
    until_ms: int
    ending: EpisodeEnding | None = None  # None while it lasts
    served_by: Actor | None = None
    end_index: int | None = None  # of the event that ended it

    @property
    def length_s(self) -> float:
        return (self.until_ms - self.from_ms) / 1000


@dataclass(eq=False)
class Threat(Episode):
    """A route's threat. Its first change serves it, whether or not that clears the route."""

    cleared_ms: int | None = None


class Episodes:
    """A trial's episodes: lists in order of beginning, and by vehicle what is going on."""

    def __init__(self) -> None:
        self.waits: list[Episode] = []  # from reaching a target to engaging it
        self.threats: list[Threat] = []  # from a route crossing a hazard to its first change
        self.searches: list[Episode] = []  # from Engage to the answer
        self.interactions: list[Episode] = []  # the person's runs of work on one vehicle
        self.automated: list[Episode] = []  # the assistant's operations, which take no time
        self.absences: list[Episode] = []  # while a vehicle is disabled or stands by
        self.absent: dict[int, Episode] = {}
        self.waiting: dict[int, Episode] = {}
        self.threatened: dict[int, Threat] = {}
        self.searching: dict[int, Episode] = {}
        self.end_ms = 0
        self.index = -1  # of the last event read
        self._run: Episode | None = None  # an interaction, once it changes something
        self._editing: int | None = None
        self._cleared_by_edit: Threat | None = None
        self._cancelled_ms: int | None = None

    def read(self, timed: ev.TimedEvent) -> None:
        self.index += 1
        time_ms, actor, event, _ = timed
        self.end_ms = time_ms
        match event:
            case ev.VehicleArrived(vehicle, str()):
                self.waiting[vehicle] = self._begin(self.waits, vehicle)
            case ev.RouteThreatened(vehicle):
                self._threaten(vehicle)
            case ev.RouteCleared(vehicle):
                self._clear(vehicle)
            case ev.VehicleDisabled(vehicle):
                if vehicle not in self.absent:
                    self.absent[vehicle] = self._begin(self.absences, vehicle)
                self._end(self.waiting.pop(vehicle, None), "gone")
            case ev.VehicleReturned(vehicle):
                self._end(self.absent.pop(vehicle), "gone")
            case ev.SearchAnswered(vehicle) if vehicle not in self.searching:
                self._answer_unannounced(vehicle)
            case _ if isinstance(event, (*_OPERATIONS, *_STEPS)) and actor != "system":
                self._work(event.vehicle, event, actor)

    def finish(self, end_ms: int) -> None:
        """Cut off whatever is still going on when the trial ends."""
        self.end_ms, self.index = max(self.end_ms, end_ms), self.index + 1
        if self._run:
            self._run.ending = "cut_off" if self.searching else "served"
            self._run.until_ms = self.end_ms if self.searching else self._run.until_ms
        for going_on in (self.waiting, self.threatened, self.searching, self.absent):
            for episode in going_on.values():
                self._end(episode, "cut_off")

    def busy_ms(self, from_ms: int, until_ms: int) -> int:
        """Give the time in interactions between two instants. An open search is still on."""
        total_ms = 0
        for run in reversed(self.interactions):
            end_ms = until_ms if run is self._run and self.searching else run.until_ms
            if end_ms <= from_ms:
                break
            total_ms += max(0, min(end_ms, until_ms) - max(run.from_ms, from_ms))
        return total_ms

    def _begin(self, kind: list[Episode], vehicle: int) -> Episode:
        kind.append(Episode(vehicle, self.index, self.end_ms, self.end_ms))
        return kind[-1]

    def _end(self, episode: Episode | None, ending: EpisodeEnding, by: Actor | None = None) -> None:
        if episode and episode.ending is None:
            episode.until_ms, episode.end_index = self.end_ms, self.index
            episode.ending, episode.served_by = ending, by

    def _work(self, vehicle: int, event: ev.Event, actor: Actor) -> None:
        # A search is the person's work, whoever opened it.
        if actor == "operator" or isinstance(event, ev.SearchStarted):
            self._extend_run(vehicle, changes_something=isinstance(event, _OPERATIONS))
            self._follow_edit(vehicle, event)
        else:
            self._end(self._begin(self.automated, vehicle), "served", actor)
        if isinstance(event, ev.ROUTE_CHANGES):
            self._end(self.threatened.get(vehicle), "served", actor)
        elif isinstance(event, ev.ENGAGEMENTS):
            self._end(self.waiting.pop(vehicle, None), "served", actor)
        if isinstance(event, ev.SearchStarted):
            self.searching[vehicle] = self._begin(self.searches, vehicle)
        elif isinstance(event, ev.SearchAnswered):
            self._end(self.searching.pop(vehicle), "served", actor)

    def _extend_run(self, vehicle: int, changes_something: bool, searched: bool = False) -> None:
        run, patience_ms = self._run, _GAP_MS if self._editing is None else _EDITING_GAP_MS
        is_patient = searched or vehicle in self.searching
        if not (
            run
            and run.vehicle == vehicle
            and (is_patient or self.end_ms - run.until_ms <= patience_ms)
        ):
            if run:
                run.ending = "served"
            run = self._run = Episode(vehicle, self.index, self.end_ms, self.end_ms)
        run.until_ms, run.end_index, run.served_by = self.end_ms, self.index, "operator"
        if changes_something and run not in self.interactions[-1:]:
            self.interactions.append(run)

    def _answer_unannounced(self, vehicle: int) -> None:
        """Count a search whose first line a Java log lacks. It began after the last click."""
        wait, run = self.waiting.pop(vehicle, None), self._run
        self._end(wait, "served", "operator")
        if wait and run and run.vehicle == vehicle:
            wait.until_ms = max(wait.from_ms, run.until_ms)
        self._extend_run(vehicle, changes_something=True, searched=True)

    # A waypoint that is being tried already bends the route. So a threat can clear before the
    # change that cleared it is confirmed, and come back if that change is cancelled.

    def _follow_edit(self, vehicle: int, event: ev.Event) -> None:
        threat = self._cleared_by_edit
        if threat and threat.vehicle == vehicle and self._editing == vehicle:
            if isinstance(event, ev.ROUTE_CHANGES):
                threat.ending, threat.cleared_ms = None, self.end_ms
                self._end(threat, "served", "operator")
            elif isinstance(event, ev.EditCancelled):
                self._cancelled_ms, self._editing = self.end_ms, None
                return
        self._cleared_by_edit = self._cancelled_ms = None
        self._editing = vehicle if isinstance(event, ev.EditStarted) else None

    def _clear(self, vehicle: int) -> None:
        if threat := self.threatened.pop(vehicle, None):
            if self._editing == vehicle and threat.ending is None:
                self._cleared_by_edit = threat
            threat.cleared_ms = self.end_ms
            self._end(threat, "gone")

    def _threaten(self, vehicle: int) -> None:
        threat, cancelled_ms = self._cleared_by_edit, self._cancelled_ms
        is_recent = cancelled_ms is None or self.end_ms - cancelled_ms <= _SAME_INSTANT_MS
        if threat and threat.vehicle == vehicle and is_recent:
            threat.ending = threat.cleared_ms = self._cleared_by_edit = None
        else:
            threat = Threat(vehicle, self.index, self.end_ms, self.end_ms)
            self.threats.append(threat)
        self.threatened[vehicle] = threat


def episodes_of(events: Iterable[ev.TimedEvent], end_ms: int = 0) -> Episodes:
    """Cut a whole trial, which lasted until its last event or until `end_ms`."""
    episodes = Episodes()
    for timed in events:
        episodes.read(timed)
    episodes.finish(end_ms)
    return episodes

"""Works out the facts of a moment, which `hmm.moments` names."""

from itertools import repeat
from math import dist, exp, inf, log, log1p
from struct import pack

import numpy as np

from hmm.grammar.chart import Chart, Track
from hmm.grammar.dealings import Dealings
from hmm.grammar.features import History, habits_of, need_of, tab_shares
from hmm.grammar.fleet import VehicleState
from hmm.model import Array
from hmm.moments import OVERALL, VEHICLE
from hmm.trace import GESTURES, NEEDS

Row = dict[str, float]
_SAME_CLICK_MS = 100  # a Java log stamps the lines of one click apart
_UNKNOWN_CELL = 1e4  # far from any pointer


class FactSheet:
    """Describes the fleet as the readers given have it at the time."""

    def __init__(
        self, fleet: list[VehicleState], past: History, chart: Chart, dealings: Dealings
    ) -> None:
        self._fleet, self._past, self._chart, self._dealings = fleet, past, chart, dealings
        self._episodes = dealings.episodes
        self._habits, self._habits_after = [0.0], -1
        self._blanks: dict[int, Row] = {}

    def facts(self, now_ms: int) -> Array:
        """Give one flat row. It becomes an array all at once, which is several times quicker."""
        past, tracks = self._past, self._chart.tracks
        if len(self._blanks) != len(tracks):
            self._blanks = {
                number: VEHICLE.blank | {"UUV": own.family == "uuv", "HALE": own.family == "hale"}
                for number, own in tracks.items()
            }
        rows = {number: blank.copy() for number, blank in self._blanks.items()}
        states = dict(zip(tracks, self._fleet, strict=True))
        statuses = self._statuses(states)
        current = list(tracks)[past.current] if past.current >= 0 else None
        self._handling(rows, states, statuses, current)
        distances = self._places(rows, statuses, current, now_ms)
        first_due_ms = self._trips(rows, states, statuses)
        self._threats(rows, states, now_ms)
        self._queue(rows, states, distances, current)
        overall = self._overall(list(statuses.values()), rows.get(current or 0))
        overall["until next arrival"] = first_due_ms
        if self._habits_after != past.actions:
            self._habits, self._habits_after = habits_of(past), past.actions
        values = [*overall.values(), *self._habits]
        for row in rows.values():
            values += row.values()
        return np.frombuffer(pack(f"{len(values)}d", *values)).astype(np.float32)

    def _statuses(self, states: dict[int, VehicleState]) -> dict[int, str]:
        statuses: dict[int, str] = {number: state.status for number, state in states.items()}
        for number, track in self._chart.tracks.items():
            if number in self._episodes.waiting:
                statuses[number] = "waiting"
            elif not track.goal and self._chart.is_exact and statuses[number] == "travelling":
                statuses[number] = "idle"  # it opened without a target
        return statuses

    def _handling(
        self,
        rows: dict[int, Row],
        states: dict[int, VehicleState],
        statuses: dict[int, str],
        current: int | None,
    ) -> None:
        kind = states[current].kind if current else None
        handled, dealings = [], self._dealings.vehicles
        for number, row in rows.items():
            state, own = states[number], dealings[number]
            row[statuses[number]] = 1.0
            row["same kind"] = state.kind == kind
            row["visits"], row["times served"] = log1p(state.visits), log1p(own.times_served)
            row["since changed"], row["since served"] = own.changed_ms, own.served_ms
            if state.touched_ms is None:
                row["never handled"] = 1.0
            else:
                row["since handled"] = state.touched_ms
                handled.append((state.touched_ms, number))
        for rank, (_, number) in enumerate(sorted(handled, reverse=True), 1):
            rows[number]["recency"] = 1 / rank
        if current:
            rows[current]["current"], rows[current]["same kind"] = 1.0, 0.0
        if self._past.previous >= 0:
            rows[list(rows)[self._past.previous]]["previous"] = 1.0
        if (edit := self._dealings.edit) and edit.vehicle in rows:
            rows[edit.vehicle]["being edited"] = 1.0

    def _places(
        self, rows: dict[int, Row], statuses: dict[int, str], current: int | None, now_ms: int
    ) -> dict[int, float]:
        """Fill in what follows from places. Return the known distances from the current vehicle."""
        tracks, free, distances = self._chart.tracks, self._chart.free_targets(), {}
        places = {number: track.place(now_ms) for number, track in tracks.items()}
        here = places.get(current or 0)
        clicked = self._dealings.clicked or places.get(self._dealings.in_hand or 0)
        for number, place in places.items():
            row, track, status = rows[number], tracks[number], statuses[number]
            row["x"], row["y"] = place or (_UNKNOWN_CELL, _UNKNOWN_CELL)
            if here and number != current:
                if track.goal:
                    row["goal near current"] = exp(-dist(here, track.goal) / 60)
                if track.threat:
                    row["hazard near current"] = exp(-dist(here, track.threat) / 80)
                if place:
                    cells = distances[number] = dist(here, place)
                    row["distance known"], row["near current"] = 1.0, exp(-cells / 60)
                    row["distance from current"] = cells / 250 - 0.8
            if clicked and place and number != current:
                cells = dist(clicked, place)
                row["near last click"] = exp(-cells / 60)
                row["distance from last click"] = cells / 250 - 0.8
            if (targets := free[track.family]) and status not in ("waiting", "disabled"):
                nearest = min(map(dist, repeat(place), targets)) if place else inf
                if status == "travelling":
                    row["free targets"] = log1p(len(targets))
                    if place and track.goal:
                        row["nearer target"] = max(0, dist(place, track.goal) - nearest) / 150
                elif status == "searching":
                    row["free targets, searching"] = log1p(len(targets))
                else:
                    row["free targets, idle"] = log1p(len(targets))
                    row["free target near"] = exp(-nearest / 100)
        return distances

    def _trips(
        self, rows: dict[int, Row], states: dict[int, VehicleState], statuses: dict[int, str]
    ) -> float:
        """Describe the vehicles that are on their way, or idle. Return when the first is due."""
        due = []
        for number, status in statuses.items():
            row, state = rows[number], states[number]
            if status == "idle":
                row["since idle"] = state.since_ms
                row["idle HALE"], row["idle UUV"] = row["HALE"], row["UUV"]
            elif status in ("travelling", "bare goal"):
                row["goal from system"], row["has waypoints"] = state.by_system, state.waypoints > 0
                row["changes this trip"] = log1p(self._dealings.vehicles[number].changes)
                if state.unreviewed:
                    row["unreviewed"], row["since assigned"] = 1.0, state.since_ms
                    row["nearer target, unreviewed"] = row["nearer target"]
                if (due_ms := self._chart.tracks[number].due_ms) < inf:
                    due.append((due_ms, number))
                    trip_s = max(0, due_ms - state.since_ms) / 1000
                    row["sent far"] = state.by_system * log1p(trip_s) / 4
                elif status == "travelling":
                    row["arrival unknown"], row["UUV, arrival unknown"] = 1.0, row["UUV"]
                    row["since setting out"] = 0.0
        due.sort()
        for rank, (due_ms, number) in enumerate(due, 1):
            row = rows[number]
            row["arrival known"], row["order of arrival"], row["until due"] = 1.0, 1 / rank, due_ms
            if self._episodes.searching:
                row["until due, in a search"] = due_ms
            if not self._episodes.waiting:
                row["until due, none waiting"] = due_ms
                row["close behind first due"] = exp((due[0][0] - due_ms) / 10_000)
        return due[0][0] if due else inf

    def _threats(self, rows: dict[int, Row], states: dict[int, VehicleState], now_ms: int) -> None:
        threats = self._episodes.threatened
        newest_ms = max([threat.from_ms for threat in threats.values()], default=0)
        for number in threats.keys() & rows.keys():
            row, state, from_ms = rows[number], states[number], threats[number].from_ms
            own, track = self._dealings.vehicles[number], self._chart.tracks[number]
            row["threatened"], row["since threatened"] = 1.0, from_ms
            row["already rerouted"] = threats[number].ending is not None
            row["threat from own change"] = 0 <= from_ms - own.changed_ms < _SAME_CLICK_MS
            is_with_goal = 0 <= from_ms - state.since_ms < _SAME_CLICK_MS
            row["threat with new goal"] = state.unreviewed and is_with_goal
            row["newest threat"], row["among threats"] = from_ms == newest_ms, log(len(threats))
            row["actions since threat"] = log1p(self._past.actions - own.actions_before_threat)
            row["handled since threat"] = row["since handled"] > from_ms
            row["until hazard"] = track.hazard_ms(now_ms)
            row["hazard near goal"] = _nearness_of_threat(track)

    def _queue(
        self,
        rows: dict[int, Row],
        states: dict[int, VehicleState],
        distances: dict[int, float],
        current: int | None,
    ) -> None:
        waits = self._episodes.waiting
        if not (queue := [number for number in waits if number in rows]):  # in order of arrival
            return
        search_ms = min(
            [search.from_ms for search in self._episodes.searching.values()], default=inf
        )
        for place, number in enumerate(queue):
            row, from_ms = rows[number], waits[number].from_ms
            row["since arrival"], row["place in queue"] = from_ms, log1p(place)
            row["among waiting"] = log(len(queue))
            row["passed over"] = log1p(states[number].passed_over)
            row["waiting HALE"], row["waiting UUV"] = row["HALE"], row["UUV"]
            row["HALE among waiting"] = row["HALE"] * row["among waiting"]
            row["handled while waiting"] = row["since handled"] > from_ms
            row["arrived during search"] = from_ms > search_ms
        rows[queue[0]]["arrived first"] = rows[queue[-1]]["arrived last"] = 1.0
        rows[min(queue)]["lowest number waiting"] = 1.0
        if higher := [number for number in queue if number > (current or 0)]:
            rows[min(higher)]["next number waiting"] = 1.0
        if len(placed := [number for number in queue if number in distances]) > 1:
            rows[min(placed, key=distances.__getitem__)]["nearest waiting"] = 1.0

    def _overall(self, statuses: list[str], current: Row | None) -> Row:
        row, past, dealings = OVERALL.blank.copy(), self._past, self._dealings
        waits, threats = self._episodes.waiting, self._episodes.threatened
        working = sum(status != "disabled" for status in statuses) or 1
        row["always"], row["fleet size"], row["since start"] = 1.0, log(working / 7), 0.0
        row["some wait"], row["how many wait"] = bool(waits), log1p(len(waits))
        tracks = self._chart.tracks
        searchers = [n for n in waits if n in tracks and tracks[n].family != "hale"]
        row["how many wait for a search"] = log1p(len(searchers))
        row["how many threatened"] = log1p(len(threats))
        row["how many idle"] = log1p(statuses.count("idle") + statuses.count("bare goal"))
        for search in self._episodes.searching.values():
            row["in a search"], row["since search began"] = 1.0, search.from_ms
        row["since search ended"] = dealings.search_ended_ms
        if dealings.edit:
            row[f"editing: {dealings.edit.edit}"], row["since edit began"] = 1.0, dealings.edit_ms
        if current and past.last is not None:
            last, need = GESTURES[past.last], NEEDS[need_of(self._fleet[past.current])]
            row[f"last: {last}"] = row[f"last: {last}, needing {need}"] = 1.0
            row["since action"] = current["since handled"]
            row["current is searching"] = current["searching"]
            row["current is threatened"] = current["threatened"]
            row["current is unreviewed"] = current["unreviewed"]
            row["current is HALE"] = current["HALE"]
            row["current has waypoints"] = current["has waypoints"]
        if past.before_last is not None:
            row[f"before last: {GESTURES[past.before_last]}"] = 1.0
            row[f"before last, same vehicle: {GESTURES[past.before_last]}"] = past.run > 1
        staying, turning = past.staying_gaps, past.turning_gaps
        row["last gap"] = log(past.gap_s) / 2
        row["actions on this vehicle"] = log1p(min(past.run, 20))
        row["usual gap on a vehicle"] = (staying.log_sum + 1) / (staying.count + 3)
        row["usual gap between vehicles"] = (turning.log_sum + 6) / (turning.count + 3) - 2

        row["current"], row["selecting"] = past.current, dealings.is_selecting
        row["tab share"], row["ALL tab share"] = tab_shares(past)
        row["activity"], row["activity until"] = dealings.activity
        is_free = not self._episodes.searching
        row["could answer"], row["could engage"] = not is_free, is_free and bool(waits)
        row["could fix"] = is_free and any(threat.ending is None for threat in threats.values())
        row["could other change"] = row["could turn"] = is_free
        return row


def _nearness_of_threat(track: Track) -> float:
    return exp(-dist(track.threat, track.goal) / 30) if track.threat and track.goal else 0.0

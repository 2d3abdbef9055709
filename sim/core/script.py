"""Plays a scenario's script: when each entry comes, and the events that it stages."""

from bisect import insort
from collections.abc import Callable, Iterator
from math import dist
from random import Random
from typing import NamedTuple

from sim.core import events as ev
from sim.core import mission, probes
from sim.core.geometry import Point
from sim.core.route import position
from sim.core.scenario import MAX_TARGETS
from sim.core.script_entries import ScriptEntry
from sim.core.streams import stream
from sim.core.world import World

_RETRY_MS = 250  # for a probe that waits its turn


class Turn(NamedTuple):
    """One occurrence of an entry."""

    due_ms: int
    number: int  # of the entry, from 0
    repeat: int = 0


class Script:
    def __init__(self, world: World, seed: int) -> None:
        self._world, self._seed, self._entries = world, seed, world.scenario.script
        self._due = sorted(
            Turn(self._draw_ms(Turn(0, number), entry.first_s), number)
            for number, entry in enumerate(self._entries)
        )
        self._waiting: list[Turn] = []  # probes that are due while another is on screen
        self._retry_ms = 0
        self._hazards_until_ms: dict[int, int] = {}
        self._failing: dict[int, int] = {}  # each vehicle, and for how long; 0 is for good
        self._repairs_ms: dict[int, int] = {}
        self.players: dict[str, Callable[[Turn, ScriptEntry, int], Iterator[ev.Event]]] = {
            **dict.fromkeys(probes.TYPES, self._probe),
            "hazard": self._place_hazard,
            "targets": self._add_targets,
            "failure": self._fail,
        }

    def times_ms(self) -> list[int]:
        """The instants at which something is next due."""
        return [
            *(turn.due_ms for turn in self._due[:1]),
            *([self._retry_ms] if self._waiting else []),
            *self._hazards_until_ms.values(),
            *self._repairs_ms.values(),
            *probes.expiries_ms(self._world),
        ]

    def happen(self, now_ms: int) -> Iterator[ev.Event]:
        for hazard in _take_due(self._hazards_until_ms, now_ms):
            yield ev.HazardRemoved(hazard)
        for vehicle in _take_due(self._repairs_ms, now_ms):
            yield from mission.repair(self._world, self._seed, now_ms, vehicle)
        yield from probes.expire(self._world, now_ms)
        turns, self._waiting, self._retry_ms = self._waiting, [], now_ms + _RETRY_MS
        while self._due and self._due[0].due_ms <= now_ms:
            self._repeat(turn := self._due.pop(0))
            if all(turn.number != earlier.number for earlier in turns):
                turns.append(turn)
        # Stimuli go last, since they give way to every other probe.
        for turn in sorted(turns, key=lambda turn: self._entries[turn.number].type == "detection"):
            entry = self._entries[turn.number]
            yield from self.players[entry.type](turn, entry, now_ms)

    def play(self, number: int, now_ms: int) -> Iterator[ev.Event]:
        entry = self._entries[number]
        return self.players[entry.type](Turn(now_ms, number), entry, now_ms)

    def failures(self, now_ms: int) -> Iterator[ev.Event]:
        """Disable the failing vehicles. One in a visual task fails only after the answer."""
        for number, lasts_ms in sorted(self._failing.items()):
            if (status := self._world.vehicles[number].status) != "searching":
                del self._failing[number]
                if status != "disabled":
                    self._repairs_ms |= {number: now_ms + lasts_ms} if lasts_ms else {}
                    yield from mission.disable(self._world, now_ms, number)

    def _random(self, turn: Turn, *choice: int | str) -> Random:
        repeat = ("repeat", turn.repeat) if turn.repeat else ()
        return stream(self._seed, "script", turn.number, *choice, *repeat)

    def _draw_ms(self, turn: Turn, range_s: tuple[float, ...]) -> int:
        return round(1000 * self._random(turn, "time").uniform(range_s[0], range_s[-1]))

    def _repeat(self, turn: Turn) -> None:
        """Plan the next occurrence from when this one was due, so that all conditions agree."""
        entry, following = self._entries[turn.number], turn._replace(repeat=turn.repeat + 1)
        if entry.every_s:
            due_ms = turn.due_ms + self._draw_ms(following, entry.every_s)
            if entry.until_s is None or due_ms <= round(1000 * entry.until_s):
                insort(self._due, following._replace(due_ms=due_ms))

    def _probe(self, turn: Turn, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        world = self._world
        is_free = probes.has_room_for(world, entry, now_ms)
        if entry.type != "detection" and not is_free:
            self._waiting.append(turn)
        elif is_free and not (entry.type == "detection" and self._keeps_a_probe_waiting(now_ms)):
            yield from probes.present(
                world, self._seed, now_ms, entry, lambda index: self._random(turn, index)
            )

    def _keeps_a_probe_waiting(self, now_ms: int) -> bool:
        """Whether a stimulus would hold up a probe. One that waits for a chat has longer to go."""
        return bool(self._waiting) and not self._world.view(now_ms).chat

    def _add_targets(self, turn: Turn, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        world = self._world
        extras = sum(target.extra for target in world.targets.values())
        count = min(entry.count, MAX_TARGETS - world.scenario.most_targets - extras)
        yield ev.CueReached(turn.number, entry.type, None, staged=count > 0)
        for index in range(count):
            yield mission.extra_target(world, now_ms, self._random(turn, index))

    def _fail(self, turn: Turn, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        for vehicle in self._candidates(turn, entry):
            if self._world.vehicles[vehicle].status != "disabled":
                yield ev.CueReached(turn.number, entry.type, vehicle, staged=True)
                self._failing[vehicle] = entry.lasts_ms
                yield from self.failures(now_ms)
                return
        yield ev.CueReached(turn.number, entry.type, entry.vehicle, staged=False)

    def _place_hazard(self, turn: Turn, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        for vehicle in self._candidates(turn, entry):
            if place := self._in_the_way(vehicle, entry, now_ms):
                earlier = self._world.scenario.hazards.count + turn.repeat * len(self._entries)
                self._hazards_until_ms[earlier + turn.number] = now_ms + entry.lasts_ms
                yield ev.CueReached(turn.number, entry.type, vehicle, staged=True)
                yield ev.HazardPlaced(earlier + turn.number, place)
                return
        yield ev.CueReached(turn.number, entry.type, entry.vehicle, staged=False)

    def _candidates(self, turn: Turn, entry: ScriptEntry) -> list[int]:
        """Shuffle the whole fleet, so that every condition picks the same vehicle if it is fit."""
        fleet = list(self._world.vehicles)
        return [entry.vehicle] if entry.vehicle else self._random(turn).sample(fleet, len(fleet))

    def _in_the_way(self, number: int, entry: ScriptEntry, now_ms: int) -> Point | None:
        """A place on the route that covers neither vehicle nor goal, so it can be avoided."""
        route = self._world.vehicles[number].route
        place = position(route, now_ms + round(1000 * entry.ahead_s))
        nearest = min(dist(place, position(route, now_ms)), dist(place, route[-1].place))
        return place if nearest > self._world.scenario.hazards.radius_cells else None


def _take_due(times_ms: dict[int, int], now_ms: int) -> list[int]:
    due = [key for key, at_ms in times_ms.items() if at_ms <= now_ms]
    for key in due:
        del times_ms[key]
    return due

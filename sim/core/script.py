"""Plays a scenario's script: freezes, chat questions, and events that the experimenter stages."""

from bisect import insort
from collections.abc import Iterator
from math import dist

from sim.core import events as ev
from sim.core import mission
from sim.core.geometry import Point
from sim.core.questions import true_answers
from sim.core.route import position
from sim.core.script_entries import ScriptEntry
from sim.core.streams import stream
from sim.core.world import World


class Script:
    def __init__(self, world: World, seed: int) -> None:
        self._world, self._seed = world, seed
        self._due: list[tuple[int, int]] = []  # each entry's time and number
        for number, entry in enumerate(world.scenario.script):
            at_s = stream(seed, "script", number, "time").uniform(entry.at_s[0], entry.at_s[-1])
            insort(self._due, (round(1000 * at_s), number))
        self._hazards_until_ms: dict[int, int] = {}
        self._failing: set[int] = set()
        self.players = {
            "freeze": self._ask,
            "chat": self._ask,
            "hazard": self._place_hazard,
            "targets": self._add_targets,
            "failure": self._fail,
        }

    def times_ms(self) -> list[int]:
        """The instants at which something is next due."""
        expiries = [q.until_ms for q in self._world.questions if q.until_ms]
        return [
            *(time_ms for time_ms, _ in self._due[:1]),
            *self._hazards_until_ms.values(),
            *expiries,
        ]

    def happen(self, now_ms: int) -> Iterator[ev.Event]:
        for hazard in [h for h, until_ms in self._hazards_until_ms.items() if until_ms <= now_ms]:
            del self._hazards_until_ms[hazard]
            yield ev.HazardRemoved(hazard)
        for question in [q for q in self._world.questions if q.until_ms == now_ms]:
            yield ev.QuestionClosed(question.number, None, False, None)
        while self._due and self._due[0][0] <= now_ms:
            number = self._due.pop(0)[1]
            entry = self._world.scenario.script[number]
            yield from self.players[entry.type](number, entry, now_ms)

    def failures(self, now_ms: int) -> Iterator[ev.Event]:
        """Disable the failing vehicles. One in a visual task fails only after the answer."""
        for number in sorted(self._failing):
            if (status := self._world.vehicles[number].status) != "searching":
                self._failing.remove(number)
                if status != "disabled":
                    yield from mission.disable(self._world, now_ms, number)

    def _ask(self, number: int, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        world = self._world
        until_ms = now_ms + round(1000 * entry.lasts_s) if entry.type == "chat" else None
        # A message could not say which of two open questions it answers.
        for earlier in [q for q in world.questions if q.until_ms and until_ms]:
            yield ev.QuestionClosed(earlier.number, None, False, None)
        for index, topic in enumerate(entry.ask or (None,)):
            vehicle = None
            if topic in ("target_of", "position_of"):
                random = stream(self._seed, "script", number, index)
                vehicle = entry.vehicle or random.choice(list(world.vehicles))
            truth = true_answers(world.view(now_ms), topic, vehicle) if topic else entry.answers
            asked = world.questions_asked + 1
            asking = topic, vehicle, entry.text, truth, entry.tolerance_cells
            yield ev.QuestionAsked(ev.Question(asked, now_ms, until_ms, *asking))

    def _add_targets(self, number: int, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        yield ev.CueReached(number, entry.type, None, staged=True)
        for index in range(entry.count):
            random = stream(self._seed, "script", number, index)
            yield mission.extra_target(self._world, now_ms, random)

    def _fail(self, number: int, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        for vehicle in self._candidates(number, entry):
            if self._world.vehicles[vehicle].status != "disabled":
                yield ev.CueReached(number, entry.type, vehicle, staged=True)
                self._failing.add(vehicle)
                yield from self.failures(now_ms)
                return
        yield ev.CueReached(number, entry.type, entry.vehicle, staged=False)

    def _place_hazard(self, number: int, entry: ScriptEntry, now_ms: int) -> Iterator[ev.Event]:
        for vehicle in self._candidates(number, entry):
            if place := self._in_the_way(vehicle, entry, now_ms):
                hazard = self._world.scenario.hazards.count + number
                self._hazards_until_ms[hazard] = now_ms + round(1000 * entry.lasts_s)
                yield ev.CueReached(number, entry.type, vehicle, staged=True)
                yield ev.HazardPlaced(hazard, place)
                return
        yield ev.CueReached(number, entry.type, entry.vehicle, staged=False)

    def _candidates(self, number: int, entry: ScriptEntry) -> list[int]:
        """Shuffle the whole fleet, so that every condition picks the same vehicle if it is fit."""
        fleet, random = list(self._world.vehicles), stream(self._seed, "script", number)
        return [entry.vehicle] if entry.vehicle else random.sample(fleet, len(fleet))

    def _in_the_way(self, number: int, entry: ScriptEntry, now_ms: int) -> Point | None:
        """A place on the route that covers neither vehicle nor goal, so it can be avoided."""
        route = self._world.vehicles[number].route
        place = position(route, now_ms + round(1000 * entry.ahead_s))
        nearest = min(dist(place, position(route, now_ms)), dist(place, route[-1].place))
        return place if nearest > self._world.scenario.hazards.radius_cells else None

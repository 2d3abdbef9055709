"""The state of a mission. `World.apply` alone changes it, live and in replay alike."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from sim.core import events as ev
from sim.core.camera import Camera
from sim.core.geometry import Point
from sim.core.scenario import Scenario
from sim.core.scene_kinds import Setting
from sim.core.view import Search, Suggestion, Target, Vehicle, View


@dataclass
class World:
    scenario: Scenario
    vehicles: dict[int, Vehicle] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    hazards: dict[int, Point] = field(default_factory=dict)
    free_targets: list[str] = field(default_factory=list)  # longest free first
    selected: int | None = None
    search: Search | None = None
    suggestion: Suggestion | None = None
    score: int = 0
    running: bool = False
    ended_ms: int | None = None
    questions: tuple[ev.Question, ...] = ()  # those still open
    questions_asked: int = 0
    targets_created: int = 0
    suggestions_shown: int = 0
    scenes_shown: Counter[Setting] = field(default_factory=Counter)

    def view(self, now_ms: int) -> View:
        return View(
            now_ms,
            self.scenario,
            MappingProxyType(self.vehicles),
            MappingProxyType(self.targets),
            MappingProxyType(self.hazards),
            self.selected,
            self.search,
            self.suggestion,
            self.score,
            self.running,
            self.questions,
        )

    def damage_at(self, time_ms: int) -> float:
        return sum(vehicle.damage_at(time_ms) for vehicle in self.vehicles.values())

    def apply(self, time_ms: int, event: ev.Event) -> None:
        """Change the world by one event. Those not listed, such as refusals, change nothing."""
        match event:
            case ev.HazardPlaced(hazard, place):
                self.hazards[hazard] = place
            case ev.RoutePlanned(number, route):
                self._change(number, route=route)
            case ev.RouteThreatened(number):
                self._change(number, threatened=True)
            case ev.RouteCleared(number):
                self._change(number, threatened=False)
            case ev.VehicleSelected(number) | ev.EditStarted(number):
                self.selected = number
            case ev.SelectionCleared():
                self.selected = None
            case ev.GoalSet(number, _, letter):
                self._release(number)
                self._change(number, status="travelling", target=letter)
                if letter:
                    self.free_targets.remove(letter)
                    self.targets[letter] = replace(self.targets[letter], vehicle=number)
            case ev.VehicleArrived(number, letter):
                self._change(number, status="waiting" if letter else "idle")
            case ev.ExposureChanged(number, damage, rate):
                self._change(number, damage=damage, damage_per_s=rate, exposed_ms=time_ms)
            case ev.VehicleDisabled(number):
                self._release(number)
                self._change(number, status="disabled", target=None)
            case ev.TargetCreated(letter, place, grey, on_shore, extra):
                self.targets[letter] = Target(letter, place, bool(on_shore), grey, extra=extra)
                self.free_targets.append(letter)
                self.targets_created += not extra
            case ev.TargetRemoved(letter):
                del self.targets[letter]
            case ev.TargetDesignated(number):
                self._release(number)
                self._end_engagement(number)
            case ev.TargetTurnedRed(letter):
                self.targets[letter] = replace(self.targets[letter], grey=False)
            case ev.TargetAcquired(number):
                self._finish_target(number, event)
            case ev.SearchStarted(number):
                self._change(number, status="searching")
                self.selected = number
            case ev.SceneShown(number, scene):
                middle = Point(scene.width / 2, scene.height / 2)
                self.search = Search(number, time_ms, Camera(scene, middle, middle))
                self.scenes_shown[scene.setting] += 1
            case ev.CameraPanned(start, end, until_ms):
                self._aim(start=start, end=end, pan_from_ms=time_ms, pan_until_ms=until_ms)
            case ev.CameraZoomed(level, until_ms) if self.search:
                self._aim(last_level=self.search.camera.level, level=level, zoom_until_ms=until_ms)
            case ev.MarkChanged(mark) if self.search:
                self.search = replace(self.search, mark=mark)
            case ev.SearchAnswered(number):
                self.search = None
                self._finish_target(number, event)
            case ev.SuggestionShown(number, _, advice, level, acts_ms):
                self.suggestion = Suggestion(number, time_ms, advice, level, acts_ms)
                self.suggestions_shown = number
            case ev.SuggestionTaken() | ev.SuggestionDropped():
                self.suggestion = None
            case ev.HazardRemoved(hazard):
                del self.hazards[hazard]
            case ev.QuestionAsked(question):
                self.questions, self.questions_asked = (*self.questions, question), question.number
            case ev.QuestionClosed(number):
                self.questions = tuple(q for q in self.questions if q.number != number)
            case ev.VehicleAdded(number, kind):
                self.vehicles[number] = Vehicle(number, kind)
            case ev.MissionStarted():
                self.running = True
            case ev.MissionEnded():
                self.running, self.ended_ms = False, time_ms

    def _change(self, number: int, **changes: Any) -> None:
        self.vehicles[number] = replace(self.vehicles[number], **changes)

    def _aim(self, **changes: Any) -> None:
        assert self.search is not None
        self.search = replace(self.search, camera=replace(self.search.camera, **changes))

    def _release(self, number: int) -> None:
        if letter := self.vehicles[number].target:
            self.targets[letter] = replace(self.targets[letter], vehicle=None)
            self.free_targets.append(letter)

    def _finish_target(self, number: int, event: ev.Event) -> None:
        letter = self.vehicles[number].target
        assert letter is not None
        self.targets[letter] = replace(self.targets[letter], vehicle=None, finished=True)
        self.score += ev.points(event)
        self._end_engagement(number)

    def _end_engagement(self, number: int) -> None:
        engagements = self.vehicles[number].engagements + 1
        self._change(number, status="idle", target=None, engagements=engagements)


def fold(scenario: Scenario, events: Iterable[ev.TimedEvent]) -> World:
    """Rebuild the world from recorded facts."""
    world = World(scenario)
    for timed in events:
        world.apply(timed.time_ms, timed.event)
    return world

"""The state of a mission. `World.apply` alone changes it, live and in replay alike."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, TypeVar

from sim.core import events as ev
from sim.core.camera import Camera
from sim.core.commands import AutomationSetting
from sim.core.geometry import Point
from sim.core.scenario import Scenario
from sim.core.scene_kinds import Setting
from sim.core.script_entries import LONGEST_RESPONSE_MS
from sim.core.view import Interruption, Search, Suggestion, Target, Vehicle, View

_REST_MS = 1000  # between a rating or an interruption and the next probe
_PRESENTING_MS = 100  # for a stimulus to reach the screen


Frozen = TypeVar("Frozen")


def _with(frozen: Frozen, **changes: Any) -> Frozen:
    """Do as `dataclasses.replace` does, in half the time."""
    return type(frozen)(**vars(frozen) | changes)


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
    phase: int = 0
    fleet_size: int | None = None  # as a policy has set it
    automation: AutomationSetting | None = None
    acts_during_search: bool = False
    rating: ev.Rating | None = None
    interruption: Interruption | None = None
    lit_until_ms: int = 0
    probed_until_ms: int = 0  # until when the last probe keeps others away

    @property
    def in_force(self) -> Scenario:
        """The scenario, with the settings of the phase that is under way."""
        return self.scenario.in_phase(self.phase)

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
            self.automation,
            self.rating,
            self.interruption,
            self.lit_until_ms,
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
                    self.targets[letter] = _with(self.targets[letter], vehicle=number)
            case ev.VehicleArrived(number, letter):
                self._change(number, status="waiting" if letter else "idle")
            case ev.ExposureChanged(number, damage, rate):
                self._change(number, damage=damage, damage_per_s=rate, exposed_ms=time_ms)
            case ev.VehicleDisabled(number):
                self._release(number)
                stands_by = isinstance(event, ev.VehicleLeft)
                self._change(number, status="disabled", target=None, stands_by=stands_by)
            case ev.VehicleReturned(number):
                self._change(number, status="idle", stands_by=False)
            case ev.TargetCreated(letter, place, grey, on_shore, extra):
                self.targets[letter] = Target(letter, place, bool(on_shore), grey, extra=extra)
                self.free_targets.append(letter)
                self.targets_created += not extra
            case ev.TargetRemoved(letter):
                del self.targets[letter]
                self.free_targets = [free for free in self.free_targets if free != letter]
            case ev.TargetDesignated(number):
                self._release(number)
                self._end_engagement(number)
            case ev.TargetTurnedRed(letter):
                self.targets[letter] = _with(self.targets[letter], grey=False)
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
                self.search = _with(self.search, mark=mark)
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
                self.rating = self.interruption = None
            case _ if isinstance(event, ev.ASIDES):
                self._apply_aside(time_ms, event)

    def _apply_aside(self, time_ms: int, event: ev.Event) -> None:
        match event:
            case ev.PhaseStarted(index):
                self.phase = index
            case ev.FleetSizeSet(size):
                self.fleet_size = size
            case ev.AutomationSet(level, during_search):
                self.automation, self.acts_during_search = level, during_search
            case ev.VehicleCued(number) | ev.VehicleUncued(number):
                self._change(number, cued=isinstance(event, ev.VehicleCued))
            case ev.RatingAsked(rating):
                self.rating = rating
            case ev.RatingClosed():
                self.rating, self.probed_until_ms = None, time_ms + _REST_MS
            case ev.StimulusShown(stimulus, until_ms):
                self.lit_until_ms = until_ms if stimulus == "light" else 0
                self.probed_until_ms = time_ms + _PRESENTING_MS + LONGEST_RESPONSE_MS
            case ev.StimulusReported():
                self.lit_until_ms = 0
            case ev.InterruptionStarted(until_ms):
                self.interruption = Interruption(until_ms)
            case ev.SumShown(terms) if self.interruption:
                until_ms, _, shown = self.interruption
                self.interruption = Interruption(until_ms, terms, shown + 1)
            case ev.InterruptionEnded():
                self.interruption, self.probed_until_ms = None, time_ms + _REST_MS

    def _change(self, number: int, **changes: Any) -> None:
        self.vehicles[number] = _with(self.vehicles[number], **changes)

    def _aim(self, **changes: Any) -> None:
        assert self.search is not None
        self.search = _with(self.search, camera=_with(self.search.camera, **changes))

    def _release(self, number: int) -> None:
        if letter := self.vehicles[number].target:
            self.targets[letter] = _with(self.targets[letter], vehicle=None)
            self.free_targets.append(letter)

    def _finish_target(self, number: int, event: ev.Event) -> None:
        letter = self.vehicles[number].target
        assert letter is not None
        self.targets[letter] = _with(self.targets[letter], vehicle=None, finished=True)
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

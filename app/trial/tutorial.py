"""The tutorial's steps. It needs no window.

A participant can do anything at any time, so guidance is worked out afresh from the mission as it
stands: if the vehicle has arrived too early, say, the way to the step's goal is to engage it first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import dist
from typing import NamedTuple

from app.trial.drills import Drill, Driller, drills_for
from app.trial.syllabus import Syllabus
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.kinds import family
from sim.core.messages import Actor
from sim.core.scenario import Scenario
from sim.core.view import Target, Vehicle, View

_HANDY_CELLS = 85  # far enough to practise waypoints on the way, near enough not to wait long


class Guidance(NamedTuple):
    """What to do now. `say` is a key of the screen text, under `tutorial`."""

    say: str
    vehicle: int | None = None
    target: str | None = None
    cell: Point | None = None  # where on the map the action ends
    grip: Point | None = None  # where it begins, unless that is the vehicle's menu
    menu: tuple[str, ...] = ()  # the items that lead there
    key: str = ""


@dataclass(frozen=True)
class Lesson:
    name: str
    vehicle: int | None = None
    done_by: type[ev.Event] | tuple[type[ev.Event], ...] = ()
    drill: Drill | None = None

    @property
    def is_only_read(self) -> bool:
        return not (self.vehicle or (self.drill and self.name.startswith("try_")))


def steps_for(scenario: Scenario, syllabus: Syllabus) -> list[Lesson]:
    """The original's tutorial, for one vehicle of each kind, and then what the study adds."""
    kinds = dict(enumerate(map(family, scenario.fleet.vehicles), 1))
    lead = min(kinds, key=lambda number: ("male", "uuv", "hale").index(kinds[number]))
    answered = (ev.SearchAnswered, ev.TargetAcquired)

    def steps() -> Iterator[Lesson]:
        yield Lesson("purpose_nearest" if syllabus.assigns_nearest else "purpose")
        yield Lesson(f"scoring_{scenario.engagement}")
        yield from [Lesson(f"damage_{syllabus.damage}")] if syllabus.damage != "none" else ()
        yield Lesson("panels" if scenario.engagement == "visual" else "panels_instant")
        yield Lesson("symbols")
        yield Lesson("goal_by_menu", lead, ev.GoalSet)
        yield Lesson("goal_by_drag", lead, ev.GoalSet)
        yield Lesson("add_waypoint", lead, ev.WaypointAdded)
        yield Lesson("move_waypoint", lead, ev.WaypointMoved)
        yield Lesson("add_another", lead, ev.WaypointAdded)
        yield Lesson("delete_waypoint", lead, ev.WaypointDeleted)
        if kinds[lead] != "hale":
            yield Lesson("engage", lead, answered)
        for kind, name, done_by in (
            ("hale", "designate", (ev.TargetDesignated,)),
            ("uuv", "uuv", answered),
        ):
            for number in kinds:
                if kinds[number] == kind and (number != lead or kind == "hale"):
                    yield Lesson(name, number, done_by)
        yield from (Lesson(drill.name, drill=drill) for drill in drills_for(syllabus))
        yield Lesson("advice" if scenario.engagement == "visual" else "advice_instant")
        yield from (
            [Lesson("hazards_move")] if syllabus.damage != "none" and syllabus.hazards_move else ()
        )
        yield Lesson("finished")

    return list(steps())


class Tutorial:
    def __init__(self, scenario: Scenario, syllabus: Syllabus, view: Callable[[], View]) -> None:
        self.steps, self.index = steps_for(scenario, syllabus), 0
        self._driller: Driller | None = None
        self._tidying: list[tuple[cmd.Command, Actor]] = []
        self._was_wrong = False
        self._view = view
        self._wanted: str | None = None
        self._camera_moves: set[type[ev.Event]] = set()
        self._has_designated = False

    @property
    def step(self) -> Lesson:
        return self.steps[min(self.index, len(self.steps) - 1)]

    @property
    def is_finished(self) -> bool:
        return self.index >= len(self.steps)

    def next_step(self) -> None:
        self.index, self._wanted = self.index + 1, None
        # Grey targets can run out, so a designation made ahead of its step counts.
        if self.step.name == "designate" and self._has_designated:
            self.index += 1
        self._tidying += self._driller.tidying() if self._driller else ()
        self._driller = self.step.drill and Driller(self.step.drill, self._view().now_ms)

    def commands(self) -> list[tuple[cmd.Command, Actor]]:
        """Give what must be done to the mission now, for the lesson's sake."""
        tidying, self._tidying = self._tidying, []
        return tidying or list(self._driller.commands(self._view()) if self._driller else ())

    def notice(self, timed: ev.TimedEvent) -> None:
        event, step = timed.event, self.step
        if isinstance(event, ev.CommandRefused) and event.reason == "wrong_mark":
            self._was_wrong = True
            self._tidying.append((cmd.Mark(None), "policy"))
        self._was_wrong &= not isinstance(event, ev.SearchAnswered)
        if self._driller and self._driller.is_done_by(timed, self._view()):
            self.next_step()
        if isinstance(event, ev.CameraPanned | ev.CameraZoomed):
            self._camera_moves.add(type(event))
        if timed.actor == "operator" and isinstance(event, step.done_by):
            on_target = not isinstance(event, ev.GoalSet) or self._wanted in (None, event.target)
            if getattr(event, "vehicle", None) == step.vehicle and on_target:
                self.next_step()
        self._has_designated |= isinstance(event, ev.TargetDesignated)

    def guidance(self) -> Guidance:
        view, step = self._view(), self.step
        if view.search:
            if view.search.mark:
                return Guidance("submit")
            if self._was_wrong:
                return Guidance("mark_again")
            for move, say in ((ev.CameraPanned, "pan"), (ev.CameraZoomed, "zoom")):
                if move not in self._camera_moves:
                    return Guidance(say)
            return Guidance("mark")
        if step.vehicle is None:
            return Guidance(step.name, key=step.drill.key if step.drill else "")
        vehicle = view.vehicles[step.vehicle]
        if vehicle.status == "waiting":
            say = step.name if step.name in ("engage", "designate", "uuv") else "engage_first"
            return Guidance(say, vehicle.number, vehicle.target, menu=("engage",))
        return self._routing(view, step, vehicle)

    def _routing(self, view: View, step: Lesson, vehicle: Vehicle) -> Guidance:
        number, waypoints = vehicle.number, view.waypoints(vehicle)
        needs_target = step.name in ("engage", "designate", "uuv") and not vehicle.target
        if step.name.startswith("goal") or needs_target or vehicle.status == "idle":
            target = self._target_for(view, vehicle)
            if target is None:
                return Guidance("free_a_target", number)
            if step.name == "goal_by_drag" and vehicle.status == "travelling":
                return Guidance(
                    step.name, number, target.letter, target.place, vehicle.route[-1].place
                )
            say = "give_goal" if vehicle.status == "idle" else "goal_by_menu"
            return Guidance(
                say, number, target.letter, target.place, menu=("change_goal", "set_goal")
            )
        if step.name in ("move_waypoint", "delete_waypoint") and waypoints:
            menu = ("delete_waypoint",) if step.name == "delete_waypoint" else ()
            return Guidance(step.name, number, grip=waypoints[-1], menu=menu)
        if "waypoint" in step.name or step.name == "add_another":
            say = "add_waypoint" if step.name == "add_waypoint" else "add_another"
            return Guidance(say, number, menu=("add_waypoint", "submit"))
        return Guidance("await", number, vehicle.target)

    def _target_for(self, view: View, vehicle: Vehicle) -> Target | None:
        """Choose a target, and keep it while it is free, so that the instruction keeps still."""
        free = [t for t in view.targets.values() if not t.vehicle and not t.unfit_for(vehicle.kind)]
        here = view.position(vehicle)
        target = min(
            free,
            key=lambda t: (t.letter != self._wanted, abs(dist(here, t.place) - _HANDY_CELLS)),
            default=None,
        )
        self._wanted = target.letter if target else None
        return target

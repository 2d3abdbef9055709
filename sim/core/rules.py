"""What each command leads to. A rule refuses, if it must, before it yields its first event."""

from collections.abc import Iterator, Sequence
from math import ceil, dist

from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.camera import PAN_PX_PER_S, ZOOM_LEVELS, ZOOM_STEP_MS
from sim.core.geometry import Point, within_box
from sim.core.kinds import family
from sim.core.probes import next_sum
from sim.core.questions import is_right
from sim.core.route import Mark, nearest_leg, plan
from sim.core.scene import lay_out, setting_for
from sim.core.view import Search, Vehicle, View
from sim.core.world import World

# Stored with each trial. Raise it whenever a seed and timed commands would give other events.
RULES_VERSION = 1

_ADVISING = (cmd.Suggest, cmd.Withhold, cmd.AcceptSuggestion, cmd.DropSuggestion)
_STEERING = (cmd.SwitchRule, cmd.SetAutomation, cmd.SetCues, cmd.SetFleetSize)
RESPONSES = (cmd.Rate, cmd.ReportStimulus, cmd.AnswerSum, cmd.RequestSwitch)


class Refused(Exception):
    def __init__(self, reason: ev.Reason, target: str | None = None) -> None:
        self.reason, self.target = reason, target


def decide(
    world: World, seed: int, now_ms: int, command: cmd.Command, advised: bool = False
) -> Iterator[ev.Event]:
    """Yield a command's events. An `advised` one is a step of a suggestion that was taken."""
    view = world.view(now_ms)
    is_automation = advised or isinstance(command, _ADVISING)
    if not view.running:
        raise Refused("mission_over")
    match command:
        case cmd.EndMission(status):
            yield from end_mission(world, now_ms, status)
        case cmd.Answer(number, answer, took_ms):
            if view.freeze is None or view.freeze.number != number:
                raise Refused("no_such_question")
            yield ev.QuestionClosed(number, answer, is_right(view, view.freeze, answer), took_ms)
        case cmd.CancelEdit(number, edit):
            yield from _cancel(view, _vehicle(view, number), edit)
        case _ if isinstance(command, _STEERING):
            yield from _steer(view, command)
        case _ if view.freeze:
            raise Refused("frozen")
        case _ if isinstance(command, RESPONSES):
            yield from _respond(world, seed, command)
        case _ if view.interruption and not is_automation:
            raise Refused("interrupted")
        case cmd.SendMessage(text):
            yield ev.MessageSent(text)
            if asked := view.chat:
                correct = is_right(view, asked, text)
                yield ev.QuestionClosed(asked.number, text, correct, now_ms - asked.asked_ms)
        case cmd.Pan() | cmd.Zoom() | cmd.Mark() | cmd.SubmitMark():
            if view.search is None:
                raise Refused("no_search")
            yield _search(view, view.search, command)
        case cmd.DropSuggestion(number, cause):
            yield ev.SuggestionDropped(number, _advice(view, number).vehicle, cause)
        case _ if view.search and not (is_automation and world.acts_during_search):
            raise Refused("map_locked")
        case _ if view.search and opens_search(view, command):
            raise Refused("map_locked")
        case cmd.Suggest(advice, level, acts_ms, is_false):
            yield from _withdraw_suggestion(view)
            number = world.suggestions_shown + 1
            yield ev.SuggestionShown(number, advice.vehicle, advice, level, acts_ms, is_false)
        case cmd.Withhold(advice):
            yield ev.AdviceWithheld(advice.vehicle, advice)
        case cmd.AcceptSuggestion(number):
            if view.suggestion and view.suggestion.level == "manual":
                raise Refused("suggestion_manual")
            yield ev.SuggestionTaken(number, _advice(view, number).vehicle)
        case cmd.Select(number, via):
            yield ev.VehicleSelected(_vehicle(view, number).number, via)
        case cmd.Deselect(via):
            yield ev.SelectionCleared(via)
        case cmd.Engage(number):
            yield from _engage(world, seed, _vehicle(view, number))
        case cmd.BeginEdit(number, edit):
            yield ev.EditStarted(_routable(view, number).number, edit)
        case cmd.SetGoal(number, place):
            yield from _set_goal(view, _routable(view, number), place)
        case cmd.DraftWaypoint() | cmd.AddWaypoint():
            yield from _insert_waypoint(view, _travelling(view, command.vehicle), command)
        case cmd.MoveWaypoint() | cmd.DeleteWaypoint():
            yield from _change_waypoint(view, _travelling(view, command.vehicle), command)
        case _:
            raise TypeError(f"{command!r} is not a command")


def end_mission(world: World, now_ms: int, status: cmd.Ending) -> Iterator[ev.Event]:
    yield from _withdraw_suggestion(world.view(now_ms))
    for question in world.questions:
        yield ev.QuestionClosed(question.number, None, False, None)
    yield ev.MissionEnded(status, world.score, world.damage_at(now_ms))


def opens_search(view: View, command: cmd.Command) -> bool:
    if not isinstance(command, cmd.Engage) or view.scenario.engagement != "visual":
        return False
    return family(_vehicle(view, command.vehicle).kind) != "hale"


def _steer(view: View, command: cmd.Command) -> Iterator[ev.Event]:
    match command:
        case cmd.SwitchRule(rule, signal, value, on):
            yield ev.RuleSwitched(rule, signal, value, on)
        case cmd.SetAutomation(level, during_search):
            yield from _withdraw_suggestion(view)  # it was offered at another level
            yield ev.AutomationSet(level, during_search)
        case cmd.SetFleetSize(size):
            yield ev.FleetSizeSet(size)
        case cmd.SetCues(cued, sound):
            for number, vehicle in list(view.vehicles.items()):
                if vehicle.cued != (number in cued):
                    yield (
                        ev.VehicleUncued(number) if vehicle.cued else ev.VehicleCued(number, sound)
                    )


def _respond(world: World, seed: int, command: cmd.Command) -> Iterator[ev.Event]:
    match command:
        case cmd.Rate(rating) if world.rating and 1 <= rating <= world.rating.points:
            yield ev.RatingClosed(rating)
        case cmd.AnswerSum(total) if world.interruption:
            yield ev.SumAnswered(total, total == sum(world.interruption.terms))
            yield next_sum(world, seed)
        case cmd.ReportStimulus():
            yield ev.StimulusReported()
        case cmd.RequestSwitch(key):
            yield ev.SwitchRequested(key)
        case _:
            raise Refused("no_such_question")


def _vehicle(view: View, number: int) -> Vehicle:
    if number not in view.vehicles:
        raise Refused("no_such_vehicle")
    return view.vehicles[number]


def _routable(view: View, number: int) -> Vehicle:
    vehicle = _vehicle(view, number)
    if not vehicle.can_be_routed:
        raise Refused("vehicle_disabled" if vehicle.status == "disabled" else "vehicle_waiting")
    return vehicle


def _travelling(view: View, number: int) -> Vehicle:
    vehicle = _routable(view, number)
    if vehicle.status == "idle":
        raise Refused("no_route")
    return vehicle


def _check_reach(view: View, vehicle: Vehicle, place: Point) -> None:
    if reason := view.out_of_reach(vehicle, place):
        raise Refused(reason)


def _marks(view: View, vehicle: Vehicle) -> list[Mark]:
    """The confirmed waypoints and the goal. Any new plan thus drops a draft waypoint."""
    stops = view.stops_ahead(vehicle)
    return [(stop.place, stop.kind) for stop in stops if stop.kind in ("waypoint", "goal")]


def _replan(view: View, vehicle: Vehicle, marks: Sequence[Mark]) -> ev.RoutePlanned:
    route = plan(view.scenario, vehicle.kind, view.position(vehicle), view.now_ms, marks)
    return ev.RoutePlanned(vehicle.number, route)


def _cancel(view: View, vehicle: Vehicle, edit: cmd.Edit) -> Iterator[ev.Event]:
    yield ev.EditCancelled(vehicle.number, edit)
    if any(stop.kind == "draft" for stop in view.stops_ahead(vehicle)):
        yield _replan(view, vehicle, _marks(view, vehicle))


def _set_goal(view: View, vehicle: Vehicle, place: Point) -> Iterator[ev.Event]:
    if target := view.target_near(place):
        if reason := target.unfit_for(vehicle.kind):
            raise Refused(reason, target.letter)
        if target.vehicle is not None:
            raise Refused("target_reserved", target.letter)
        place = target.place
    _check_reach(view, vehicle, place)
    yield ev.GoalSet(vehicle.number, place, target.letter if target else None)
    yield _replan(view, vehicle, [*_marks(view, vehicle)[:-1], (place, "goal")])


def _insert_waypoint(
    view: View, vehicle: Vehicle, command: cmd.DraftWaypoint | cmd.AddWaypoint
) -> Iterator[ev.Event]:
    place, marks = command.place, _marks(view, vehicle)
    _check_reach(view, vehicle, place)
    leg = nearest_leg(view.leg_ends(vehicle), place) if command.leg is None else command.leg
    if not 0 <= leg < len(marks):
        raise Refused("no_such_waypoint")
    if isinstance(command, cmd.DraftWaypoint):
        marks.insert(leg, (place, "draft"))
        yield ev.WaypointDrafted(vehicle.number, place, leg)
    else:
        marks.insert(leg, (place, "waypoint"))
        yield ev.WaypointAdded(vehicle.number, place)
    yield _replan(view, vehicle, marks)


def _change_waypoint(
    view: View, vehicle: Vehicle, command: cmd.MoveWaypoint | cmd.DeleteWaypoint
) -> Iterator[ev.Event]:
    marks = _marks(view, vehicle)
    if (command.waypoint, "waypoint") not in marks:
        raise Refused("no_such_waypoint")
    index = marks.index((command.waypoint, "waypoint"))
    if isinstance(command, cmd.MoveWaypoint):
        _check_reach(view, vehicle, command.place)
        marks[index] = (command.place, "waypoint")
        yield ev.WaypointMoved(vehicle.number, command.place)
    else:
        del marks[index]
        yield ev.WaypointDeleted(vehicle.number, command.waypoint)
    yield _replan(view, vehicle, marks)


def _engage(world: World, seed: int, vehicle: Vehicle) -> Iterator[ev.Event]:
    if vehicle.status != "waiting" or vehicle.target is None:
        raise Refused("not_at_target")
    if family(vehicle.kind) == "hale":
        yield ev.TargetDesignated(vehicle.number)
        yield ev.TargetTurnedRed(vehicle.target)
    elif world.scenario.engagement == "instant":
        yield ev.TargetAcquired(vehicle.number, vehicle.target)
    else:
        search = world.in_force.search
        setting = setting_for(search, vehicle.kind, world.targets[vehicle.target].on_shore)
        scene = lay_out(search, seed, setting, world.scenes_shown[setting])
        yield ev.SearchStarted(vehicle.number, vehicle.target)
        yield ev.SceneShown(vehicle.number, scene)


def _search(
    view: View, search: Search, command: cmd.Pan | cmd.Zoom | cmd.Mark | cmd.SubmitMark
) -> ev.Event:
    camera, now_ms = search.camera, view.now_ms
    scene = camera.scene
    match command:
        case cmd.Pan(Point(x, y)) | cmd.Mark(Point(x, y)) if not (
            0 <= x <= scene.width and 0 <= y <= scene.height
        ):
            raise Refused("off_picture")
        case cmd.Pan(place):
            start, end = camera.centre(now_ms), camera.reachable(place, now_ms)
            return ev.CameraPanned(
                start, end, now_ms + ceil(dist(start, end) / PAN_PX_PER_S * 1000)
            )
        case cmd.Zoom(steps):
            level = camera.level + (1 if steps > 0 else -1)
            if now_ms < camera.zoom_until_ms:
                raise Refused("zoom_busy")
            if not 0 <= level < ZOOM_LEVELS:
                raise Refused("zoom_limit")
            return ev.CameraZoomed(level, now_ms + ZOOM_STEP_MS)
        case cmd.Mark(mark):
            return ev.MarkChanged(mark)
        case cmd.SubmitMark():
            if search.mark is None:
                raise Refused("no_mark")
            tolerance = scene.tolerance_px
            correct = within_box(search.mark, scene.answer.place, tolerance, tolerance)
            if view.scenario.search.until_right and not correct:
                raise Refused("wrong_mark")
            return ev.SearchAnswered(search.vehicle, correct)


def _advice(view: View, number: int) -> cmd.Advice:
    if view.suggestion is None or view.suggestion.number != number:
        raise Refused("no_such_suggestion")
    return view.suggestion.advice


def _withdraw_suggestion(view: View) -> Iterator[ev.Event]:
    if shown := view.suggestion:
        yield ev.SuggestionDropped(shown.number, shown.advice.vehicle, "outdated")

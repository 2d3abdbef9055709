"""Events are the facts of a trial. They carry their outcomes, so folding them needs no rules.

Facts that Java logs lack, such as routes and scenes, are events of their own, so an imported
trial simply goes without them.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sim.core.commands import (
    Advice,
    AutomationLevel,
    AutomationSetting,
    DropCause,
    Edit,
    Ending,
    SelectedVia,
)
from sim.core.geometry import Point
from sim.core.kinds import VehicleKind
from sim.core.messages import Actor, Message
from sim.core.route import Route
from sim.core.scene import Scene

Reason = Literal[
    "mission_over", "map_locked", "no_such_vehicle", "vehicle_waiting", "vehicle_disabled",
    "not_at_target", "no_route", "no_such_waypoint", "off_map", "on_land", "target_reserved",
    "target_finished", "target_grey", "target_red", "target_inland", "no_search", "zoom_busy",
    "zoom_limit", "no_mark", "off_picture", "no_such_suggestion",
    "frozen", "no_such_question", "suggestion_manual", "interrupted", "wrong_mark",
]  # fmt: skip


class Event(Message):
    pass


class TimedEvent(NamedTuple):
    time_ms: int
    actor: Actor
    event: Event
    assisted: bool = False  # the operator caused it by accepting a suggestion


class MissionStarted(Event, name="mission_started"):
    pass


class MissionEnded(Event, name="mission_ended"):
    status: Ending
    score: int
    damage: float


class CommandRefused(Event, name="command_refused"):
    command: str
    reason: Reason
    vehicle: int | None = None
    target: str | None = None


class MessageSent(Event, name="message_sent"):
    text: str


# Vehicles and their routes


class VehicleAdded(Event, name="vehicle_added"):
    vehicle: int
    kind: VehicleKind


class VehicleSelected(Event, name="vehicle_selected"):
    vehicle: int
    via: SelectedVia


class SelectionCleared(Event, name="selection_cleared"):
    via: SelectedVia


class EditStarted(Event, name="edit_started"):
    vehicle: int
    edit: Edit


class EditCancelled(Event, name="edit_cancelled"):
    vehicle: int
    edit: Edit


class GoalSet(Event, name="goal_set"):
    vehicle: int
    place: Point
    target: str | None


class WaypointDrafted(Event, name="waypoint_drafted"):
    vehicle: int
    place: Point
    leg: int


class WaypointAdded(Event, name="waypoint_added"):
    vehicle: int
    place: Point


class WaypointMoved(Event, name="waypoint_moved"):
    vehicle: int
    place: Point


class WaypointDeleted(Event, name="waypoint_deleted"):
    vehicle: int
    place: Point


class RoutePlanned(Event, name="route_planned"):
    vehicle: int
    route: Route


class WaypointReached(Event, name="waypoint_reached"):
    vehicle: int


class VehicleArrived(Event, name="vehicle_arrived"):
    vehicle: int
    target: str | None  # None at a bare goal


# Hazards and damage


class HazardPlaced(Event, name="hazard_placed"):
    """A hazard appears here and, if it stood elsewhere, vanishes there."""

    hazard: int
    place: Point


class HazardRemoved(Event, name="hazard_removed"):
    hazard: int


class RouteThreatened(Event, name="route_threatened"):
    vehicle: int
    hazard_place: Point


class RouteCleared(Event, name="route_cleared"):
    vehicle: int


class ExposureChanged(Event, name="exposure_changed"):
    """A vehicle crossed the edge of a hazard or of its core."""

    vehicle: int
    damage: float  # its total so far
    damage_per_s: float  # from now on


class VehicleDisabled(Event, name="vehicle_disabled"):
    vehicle: int


class VehicleLeft(VehicleDisabled, name="vehicle_left"):
    """A phase or a policy stands it down. Until it returns, it is as if disabled."""


class VehicleReturned(Event, name="vehicle_returned"):
    """It is back from standing by, or from a failure."""

    vehicle: int


# Targets


class TargetCreated(Event, name="target_created"):
    target: str
    place: Point
    grey: bool
    on_shore: bool | None  # Java logs do not say
    extra: bool = False  # staged by the script, and not replaced


class TargetLocated(Event, name="target_located"):
    """A Java log gives an opening target's place only when a vehicle gets there."""

    target: str
    place: Point


class TargetRemoved(Event, name="target_removed"):
    target: str


class TargetDesignated(Event, name="target_designated"):
    vehicle: int


class TargetTurnedRed(Event, name="target_turned_red"):
    target: str


class TargetAcquired(Event, name="target_acquired"):
    """An engagement that scores at once, in scenarios without a visual task."""

    vehicle: int
    target: str


# The visual task


class SearchStarted(Event, name="search_started"):
    vehicle: int
    target: str


class SceneShown(Event, name="scene_shown"):
    vehicle: int
    scene: Scene


class CameraPanned(Event, name="camera_panned"):
    start: Point
    end: Point
    until_ms: int


class CameraZoomed(Event, name="camera_zoomed"):
    level: int
    until_ms: int


class MarkChanged(Event, name="mark_changed"):
    place: Point | None


class SearchAnswered(Event, name="search_answered"):
    vehicle: int
    correct: bool


# Suggestions


class SuggestionShown(Event, name="suggestion_shown"):
    number: int
    vehicle: int
    advice: Advice
    level: AutomationLevel = "consent"
    acts_ms: int | None = None
    is_false: bool = False


class AdviceWithheld(Event, name="advice_withheld"):
    vehicle: int
    advice: Advice


class SuggestionTaken(Event, name="suggestion_taken"):
    number: int
    vehicle: int


class SuggestionDropped(Event, name="suggestion_dropped"):
    number: int
    vehicle: int
    cause: DropCause


# Policies


class RuleSwitched(Event, name="rule_switched"):
    rule: int
    signal: str
    value: float | None
    on: bool


class SwitchRequested(Event, name="switch_requested"):
    key: str


class AutomationSet(Event, name="automation_set"):
    level: AutomationSetting
    during_search: bool


class VehicleCued(Event, name="vehicle_cued"):
    vehicle: int
    sound: bool


class VehicleUncued(Event, name="vehicle_uncued"):
    vehicle: int


class FleetSizeSet(Event, name="fleet_size_set"):
    size: int | None


# Phases and the script


class PhaseStarted(Event, name="phase_started"):
    index: int  # from 0
    phase: str
    hazards_move_every_s: float


@dataclass(frozen=True)
class Question:
    number: int
    asked_ms: int
    until_ms: int | None  # None in a freeze, where mission time waits for the answer
    topic: str | None  # None for a lab's own question
    vehicle: int | None
    text: str | None
    truth: tuple[str, ...]  # the right answers, as things stood when it was asked
    tolerance_cells: float
    choices: tuple[str, ...] = ()  # of a lab's own question in a freeze


class QuestionAsked(Event, name="question_asked"):
    question: Question


class QuestionClosed(Event, name="question_closed"):
    number: int
    answer: str | None  # None if it went unanswered
    correct: bool
    took_ms: int | None


@dataclass(frozen=True)
class Rating:
    """A scale from 1 to `points`, to be answered while the mission runs."""

    asked_ms: int
    until_ms: int
    points: int
    text: str | None  # None for the bundled question on workload
    labels: tuple[str, ...]  # of its two ends, or none for the bundled ones


class RatingAsked(Event, name="rating_asked"):
    rating: Rating


class RatingClosed(Event, name="rating_closed"):
    rating: int | None  # None if its time ran out


class StimulusShown(Event, name="stimulus_shown"):
    stimulus: Literal["light", "tone"]
    until_ms: int  # when a light goes out, unless the key comes first


class StimulusReported(Event, name="stimulus_reported"):
    pass


class InterruptionStarted(Event, name="interruption_started"):
    until_ms: int


class SumShown(Event, name="sum_shown"):
    terms: tuple[int, int]


class SumAnswered(Event, name="sum_answered"):
    total: int
    correct: bool


class InterruptionEnded(Event, name="interruption_ended"):
    pass


class CueReached(Event, name="cue_reached"):
    """The time for a staged event came. It is not staged if no vehicle was fit for it."""

    entry: int
    type: str
    vehicle: int | None
    staged: bool


# The operations that an operator completes.
ROUTE_CHANGES = (GoalSet, WaypointAdded, WaypointMoved, WaypointDeleted)
ENGAGEMENTS = (SearchStarted, TargetDesignated, TargetAcquired)

# What a policy or a probe puts on screen, and the answers to it. None of it is work on a vehicle.
ASIDES = (
    RuleSwitched, SwitchRequested, AutomationSet, VehicleCued, VehicleUncued, FleetSizeSet,
    PhaseStarted, RatingAsked, RatingClosed, StimulusShown, StimulusReported, InterruptionStarted,
    SumShown, SumAnswered, InterruptionEnded,
)  # fmt: skip


def points(event: Event) -> int:
    """What an event adds to the score."""
    is_right = isinstance(event, SearchAnswered) and event.correct
    return 1 if is_right or isinstance(event, TargetAcquired) else 0

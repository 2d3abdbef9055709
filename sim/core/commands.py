"""Commands ask the simulator for something. Every operator, human or not, uses these."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import PlainSerializer, PlainValidator

from sim.core.geometry import Point
from sim.core.messages import Actor, Message, from_tagged, to_tagged

SelectedVia = Literal["tab", "left_click", "right_click"]
Edit = Literal["place_goal", "drag_goal", "add_waypoint", "drag_waypoint"]
Ending = Literal["complete", "aborted"]
# Advice is only shown; or is done on a key press; or is done unless the operator stops it.
AutomationLevel = Literal["manual", "consent", "exception"]
AutomationSetting = Literal["off", AutomationLevel]
DropCause = Literal["dismissed", "outdated"]


class Command(Message):
    pass


class TimedCommand(NamedTuple):
    time_ms: int
    actor: Actor
    command: Command


class Select(Command, name="select"):
    vehicle: int
    via: SelectedVia


class Deselect(Command, name="deselect"):
    via: SelectedVia


class BeginEdit(Command, name="begin_edit"):
    vehicle: int
    edit: Edit


class CancelEdit(Command, name="cancel_edit"):
    vehicle: int
    edit: Edit


class SetGoal(Command, name="set_goal"):
    vehicle: int
    place: Point


class DraftWaypoint(Command, name="draft_waypoint"):
    """Try a waypoint: the vehicle follows it until it is added or the edit is cancelled."""

    vehicle: int
    place: Point
    leg: int | None = None  # from 0; None takes the leg whose ends are nearest


class AddWaypoint(Command, name="add_waypoint"):
    vehicle: int
    place: Point
    leg: int | None = None


class MoveWaypoint(Command, name="move_waypoint"):
    """Move a waypoint. It is named by place, because numbers change as the vehicle passes them."""

    vehicle: int
    waypoint: Point
    place: Point


class DeleteWaypoint(Command, name="delete_waypoint"):
    vehicle: int
    waypoint: Point


class Engage(Command, name="engage"):
    vehicle: int


class Pan(Command, name="pan"):
    place: Point  # picture pixels


class Zoom(Command, name="zoom"):
    steps: int  # positive is closer


class Mark(Command, name="mark"):
    place: Point | None  # picture pixels; None takes the mark away


class SubmitMark(Command, name="submit_mark"):
    pass


class SendMessage(Command, name="send_message"):
    text: str


class Answer(Command, name="answer"):
    """Answer a freeze's question. Mission time stands still, so the real time taken comes too."""

    number: int
    answer: str
    took_ms: int


class Rate(Command, name="rate"):
    rating: int


class ReportStimulus(Command, name="report_stimulus"):
    """The detection task's key. Whether it was a hit depends on when the stimulus was presented."""


class AnswerSum(Command, name="answer_sum"):
    total: int


class RequestSwitch(Command, name="request_switch"):
    """A key by which the operator switches a policy's rule."""

    key: str


class EndMission(Command, name="end_mission"):
    """End before time: `complete` for a trial that lasts until it is ended, such as practice."""

    status: Ending


# What changes a vehicle's course or task, and so what can be advised.
OPERATIONS = (Engage, SetGoal, AddWaypoint, MoveWaypoint, DeleteWaypoint)


@dataclass(frozen=True)
class Advice:
    """One operation that an assistant proposes. `rule` names the reason."""

    rule: str
    vehicle: int
    target: str | None
    commands: tuple[
        Annotated[
            Command,
            PlainValidator(lambda tagged: from_tagged(Command, tagged)),
            PlainSerializer(to_tagged),
        ],
        ...,
    ]


class Suggest(Command, name="suggest"):
    advice: Advice
    level: AutomationLevel = "consent"
    acts_ms: int | None = None  # by exception: when it will be carried out
    is_false: bool = False  # planted by the assistant's unreliability


class Withhold(Command, name="withhold"):
    """An unreliable assistant misses this advice. The operator sees nothing."""

    advice: Advice


class AcceptSuggestion(Command, name="accept_suggestion"):
    number: int


class DropSuggestion(Command, name="drop_suggestion"):
    number: int
    cause: DropCause


# What a policy decides


class SwitchRule(Command, name="switch_rule"):
    """Put a rule's switch on record. What follows from it are commands of their own."""

    rule: int  # from 1
    signal: str
    value: float | None
    on: bool


class SetAutomation(Command, name="set_automation"):
    level: AutomationSetting
    during_search: bool = False  # by exception, it also acts while the map is locked


class SetCues(Command, name="set_cues"):
    vehicles: tuple[int, ...]
    sound: bool = False


class SetFleetSize(Command, name="set_fleet_size"):
    size: int | None  # None leaves it to the scenario


class PlayEntry(Command, name="play_entry"):
    """Bring an entry of the script on now, besides its own times. The tutorial does this."""

    entry: int  # from 0

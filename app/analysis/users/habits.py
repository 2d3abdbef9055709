"""How a person works the mouse: the pauses between clicks, and which of two ways they choose.

Only what Java logs also hold is read, so that live, imported and synthetic trials compare.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sim.core import events as ev

LAPSE_S = 20.0  # a longer pause, with work waiting, is a lapse and not the person's pace
_SETTLED_MS = 6000  # after this long without a click, the operator is taken to be watching

_CLICKS: dict[type, str] = {
    ev.GoalSet: "goal", ev.WaypointAdded: "added", ev.WaypointMoved: "moved",
    ev.WaypointDeleted: "deleted", ev.SearchStarted: "search", ev.TargetDesignated: "engaged",
    ev.TargetAcquired: "engaged", ev.SearchAnswered: "answer",
}  # fmt: skip
# A pause is named after the two clicks on one vehicle that it lies between.
_PAUSES = {
    ("look", "look"): "repeat_click",
    ("look", "menu"): "look_to_menu",
    ("menu", "search"): "menu_to_engage",
    ("menu", "engaged"): "menu_to_engage",
    ("look", "search"): "look_to_engage",
    ("look", "engaged"): "look_to_engage",
    ("menu", "place_goal"): "menu_to_goal",
    ("place_goal", "goal"): "place_goal",
    ("drag_goal", "goal"): "drag_goal",
    ("menu", "add_waypoint"): "menu_to_waypoint",
    ("add_waypoint", "added"): "place_waypoint",
    ("drag_waypoint", "moved"): "drag_waypoint",
    ("search", "answer"): "search",
}
_OPERATIONS = {"goal", "added", "moved", "deleted", "search", "engaged"}
_EDITS = {"place_goal", "drag_goal", "add_waypoint"}


class Habits(NamedTuple):
    pauses: dict[str, list[float]]  # in seconds
    choices: dict[str, list[bool]]  # one for each time that there was the choice
    counts: dict[str, int]
    minutes: float


def habits(events: Iterable[ev.TimedEvent]) -> Habits:
    reader = _Reader()
    time_ms = 0
    for time_ms, actor, event, assisted in events:
        if actor == "operator" and assisted:
            reader.last = None  # advice followed says nothing of the person's own pace
        elif actor == "operator" and (click := _click(event)):
            reader.click(click, getattr(event, "vehicle", 0), time_ms, event)
        reader.notice(event, time_ms)
    return Habits(reader.pauses, reader.choices, reader.counts, time_ms / 60_000)


def _click(event: ev.Event) -> str | None:
    match event:
        case ev.VehicleSelected(_, via):
            return "menu" if via == "right_click" else "look"
        case ev.EditStarted(_, edit):
            return edit
    return _CLICKS.get(type(event))


class _Reader:
    def __init__(self) -> None:
        self.pauses: dict[str, list[float]] = defaultdict(list)
        self.choices: dict[str, list[bool]] = defaultdict(list)
        self.counts: dict[str, int] = defaultdict(int)
        self.last: tuple[str, int, int] | None = None  # the click, its vehicle and its time
        self._arrived_ms: dict[int, int] = {}  # of the vehicles that wait, in order
        self._timing: tuple[str, int] | None = None  # the pause that the next click will end

    def notice(self, event: ev.Event, time_ms: int) -> None:
        match event:
            case ev.VehicleArrived(vehicle, str()):
                is_watching = self.last and time_ms - self.last[2] > _SETTLED_MS
                if not self._arrived_ms and is_watching and self.last and self.last[0] != "search":
                    self._timing = "reaction", time_ms
                self._arrived_ms[vehicle] = time_ms
            case (
                ev.SearchStarted(vehicle)
                | ev.TargetDesignated(vehicle)
                | ev.TargetAcquired(vehicle)
            ):
                self._arrived_ms.pop(vehicle, None)
            case ev.VehicleDisabled(vehicle):
                self._arrived_ms.pop(vehicle, None)

    def click(self, click: str, vehicle: int, time_ms: int, event: ev.Event) -> None:
        self.counts[click] += 1
        last, last_vehicle, last_ms = self.last or ("", 0, 0)
        before = last if vehicle == last_vehicle else "elsewhere"
        if name := _PAUSES.get((before, click)):
            self.pauses[name].append((time_ms - last_ms) / 1000)
        if self._timing:
            name, seconds = self._timing[0], (time_ms - self._timing[1]) / 1000
            self.choices["lapse"].append(seconds > LAPSE_S)
            self.pauses["lapse" if seconds > LAPSE_S else name].append(seconds)
        self._choose(click, vehicle, last, before, event)

        self.last, self._timing = (click, vehicle, time_ms), None
        if click in {*_OPERATIONS, "answer"} - {"search"} and self._arrived_ms.keys() - {vehicle}:
            self._timing = "after_search" if click == "answer" else "after_operation", time_ms

    def _choose(self, click: str, vehicle: int, last: str, before: str, event: ev.Event) -> None:
        choices = self.choices
        if last in _EDITS:
            choices["abandon_edit"].append(click not in _OPERATIONS)
        elif last == "look":
            choices["repeat_look"].append(before == click == "look")
        if (
            last in ("look", "menu")
            and click in ("look", "menu")
            and (before, click) not in _PAUSES
        ):
            self.counts["idle_click"] += 1
        if click in ("goal", "added"):
            choices["edit_while_waiting"].append(bool(self._arrived_ms))
        if last == "answer":
            choices["review_first"].append(before == "answer")
        if last == "added":
            choices["adjust_waypoint"].append((before, click) == ("added", "drag_waypoint"))
        match event:
            case ev.VehicleSelected(_, "right_click") if before != "menu":
                choices["look_first"].append(before == "look")
            case ev.VehicleSelected(_, "tab" | "left_click" as via):
                choices["use_tab"].append(via == "tab")
            case ev.EditStarted(_, "place_goal" | "drag_goal"):
                choices["drag_goal"].append(click == "drag_goal")
            case ev.SearchAnswered(_, correct):
                choices["answer_right"].append(correct)
            case ev.SearchStarted() | ev.TargetDesignated() | ev.TargetAcquired():
                choices["use_button"].append(before != "menu")
                if len(waiting := list(self._arrived_ms)) > 1:
                    choices["newest_first"].append(vehicle == waiting[-1])

"""How a person works the mouse: the pauses between clicks, and which of two ways they choose.

Only what Java logs also hold is read, so that live, imported and synthetic trials compare.
"""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from sim.core import events as ev
from sim.episodes import Episodes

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
    for timed in events:
        time_ms, actor, event, assisted = timed
        if actor == "assistant" and isinstance(event, ev.SearchStarted):
            reader.interrupt(("search", event.vehicle, time_ms))
        elif actor == "operator" and assisted:
            reader.interrupt(None)  # advice followed says nothing of the person's own pace
        elif actor == "operator" and (click := _click(event)):
            reader.click(click, getattr(event, "vehicle", 0), time_ms, event)
        reader.notice(timed)
    return reader.finish()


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
        self._episodes = Episodes()
        self._timing: tuple[str, int] | None = None  # the pause that the next click will end

    def interrupt(self, last: tuple[str, int, int] | None) -> None:
        self.last, self._timing = last, None

    def notice(self, timed: ev.TimedEvent) -> None:
        event, last = timed.event, self.last
        if isinstance(event, ev.VehicleArrived) and event.target and not self._episodes.waiting:
            is_watching = last and last[0] != "search" and timed.time_ms - last[2] > _SETTLED_MS
            if is_watching:
                self._timing = "reaction", timed.time_ms
        self._episodes.read(timed)

    def finish(self) -> Habits:
        """Count a search or a lapse that the trial's end cut short."""
        episodes = self._episodes
        episodes.finish(episodes.end_ms)
        for search in episodes.searches:
            self._add_pause("search", search.length_s, search.ending == "cut_off")
        if self._timing and (seconds := (episodes.end_ms - self._timing[1]) / 1000) > LAPSE_S:
            self.choices["lapse"].append(True)
            self._add_pause("lapse", seconds, is_cut_short=True)
        return Habits(self.pauses, self.choices, self.counts, episodes.end_ms / 60_000)

    def _add_pause(self, name: str, seconds: float, is_cut_short: bool) -> None:
        """Count a pause. One cut short counts as the mean of the longer ones (Kaplan-Meier)."""
        if is_cut_short:
            seconds = fmean([other for other in self.pauses[name] if other > seconds] or [seconds])
        self.pauses[name].append(seconds)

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
        others_wait = self._episodes.waiting.keys() - {vehicle}
        if click in {*_OPERATIONS, "answer"} - {"search"} and others_wait:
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
            choices["edit_while_waiting"].append(bool(self._episodes.waiting))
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
                if len(waiting := list(self._episodes.waiting)) > 1:
                    choices["newest_first"].append(vehicle == waiting[-1])

"""The tutorial's lessons on aids and probes, each of which it stages until it has been done."""

from collections.abc import Iterator
from typing import NamedTuple

from app.trial.syllabus import Syllabus
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.messages import Actor
from sim.core.script_entries import LONGEST_RESPONSE_MS
from sim.core.view import View

_FIRST_MS, _AGAIN_MS = 2500, 3000  # time to read, and the pause before another try
_COUNTDOWN_MS = 8000


class Drill(NamedTuple):
    name: str  # a key of the screen text, under `tutorial`
    level: cmd.AutomationLevel | None = None
    entry: int | None = None  # of the tutorial's script
    key: str = ""


def drills_for(syllabus: Syllabus) -> Iterator[Drill]:
    """Yield them in order. One that stages nothing is only read."""
    yield from (Drill(f"try_{level}", level) for level in syllabus.levels)
    if syllabus.is_switched:
        yield Drill("switched")
    yield from (Drill("switch_key", key=key.capitalize()) for key in syllabus.keys)
    yield from [Drill("cues")] if syllabus.has_cues else ()
    yield from [Drill("fleet_changes")] if syllabus.fleet_changes else ()
    for number, entry in enumerate(syllabus.probes):
        if entry.type in ("freeze", "interruption"):  # these hide the coach, so it speaks first
            yield Drill(f"before_{entry.type}")
        name = entry.stimulus if entry.type == "detection" else entry.type
        yield Drill(f"try_{name}", entry=number, key=entry.key.capitalize())


class Driller:
    """Stages one drill, and says when the participant has done it."""

    def __init__(self, drill: Drill, now_ms: int) -> None:
        self._drill, self._due_ms = drill, now_ms + _FIRST_MS
        self._stimulus_ms: int | None = None

    def commands(self, view: View) -> Iterator[tuple[cmd.Command, Actor]]:
        drill, shown = self._drill, view.suggestion
        if drill.name == "cues" and not view.vehicles[1].cued:
            yield cmd.SetCues((1,)), "policy"
        if drill.level and view.automation != drill.level:
            yield cmd.SetAutomation(drill.level), "policy"
        elif shown and shown.acts_ms and shown.acts_ms <= view.now_ms:
            yield cmd.AcceptSuggestion(shown.number), "assistant"
        elif shown or view.questions or view.rating or view.interruption or view.search:
            self._due_ms = max(self._due_ms, view.now_ms + _AGAIN_MS)
        elif view.now_ms >= self._due_ms:
            self._due_ms = view.now_ms + _AGAIN_MS + 1000
            if drill.entry is not None:
                yield cmd.PlayEntry(drill.entry), "policy"
            elif drill.level:
                acts_ms = view.now_ms + _COUNTDOWN_MS if drill.level == "exception" else None
                yield cmd.Suggest(_harmless_advice(view), drill.level, acts_ms), "assistant"

    def tidying(self) -> Iterator[tuple[cmd.Command, Actor]]:
        if self._drill.name == "cues":
            yield cmd.SetCues(()), "policy"
        elif self._drill.level:
            yield cmd.SetAutomation("off"), "policy"

    def is_done_by(self, timed: ev.TimedEvent, view: View) -> bool:
        match timed.event:
            case ev.SuggestionTaken():
                return self._drill.level == "consent"
            case ev.SuggestionDropped(cause="dismissed"):
                return self._drill.level in ("manual", "exception")
            case ev.StimulusShown():
                self._stimulus_ms = timed.time_ms
            case ev.StimulusReported() if self._stimulus_ms is not None:
                return timed.time_ms - self._stimulus_ms <= LONGEST_RESPONSE_MS
            case (
                ev.RatingClosed(rating=int())
                | ev.QuestionClosed(answer=str())
                | ev.InterruptionEnded()
            ):
                return self._drill.entry is not None and not view.questions
        return False


def _harmless_advice(view: View) -> cmd.Advice:
    """Send a vehicle to a free target; or if all are at theirs, engage one."""
    for vehicle in (own for own in view.vehicles.values() if own.can_be_routed):
        for target in view.targets.values():
            if not (target.vehicle or target.unfit_for(vehicle.kind)):
                goal = cmd.SetGoal(vehicle.number, target.place)
                return cmd.Advice("practise", vehicle.number, target.letter, (goal,))
    vehicle = max(view.vehicles.values(), key=lambda own: own.status == "waiting")
    return cmd.Advice("engage", vehicle.number, vehicle.target, (cmd.Engage(vehicle.number),))

"""Events to moments. Live, stored and imported trials all go through here."""

from collections.abc import Iterable, Iterator

from hmm.grammar.chart import Chart
from hmm.grammar.dealings import Dealings
from hmm.grammar.facts import FactSheet
from hmm.grammar.steps import StepReader
from hmm.moments import NO_ACT, Moment
from hmm.trace import Step
from sim.core import events as ev
from sim.core.scenario import HazardSettings

# These change no fact, so they make no moment.
_BESIDE_THE_POINT = {
    ev.CameraPanned, ev.CameraZoomed, ev.MarkChanged, ev.SceneShown, ev.MessageSent,
    ev.SuggestionShown, ev.SuggestionTaken, ev.SuggestionDropped, ev.AdviceWithheld,
    ev.QuestionAsked, ev.QuestionClosed, ev.CueReached, ev.WaypointReached, *ev.ASIDES,
}  # fmt: skip
_CONSEQUENCES = {ev.RoutePlanned, ev.TargetTurnedRed}  # these bear the actor of their command


class MomentReader:
    """Reads events into moments, the same however calls cut the events or the time up.

    A whole second's moment comes before any event of that same millisecond.
    """

    def __init__(self, hazards: HazardSettings | None = None) -> None:
        self.steps = StepReader(with_features=False)
        self._chart, self._dealings = Chart(hazards), Dealings()
        self._sheet = FactSheet(self.steps.fleet, self.steps.past, self._chart, self._dealings)
        self._last: Moment | None = None  # while the mission runs
        self._next_second_ms = 1000

    @property
    def is_searching(self) -> bool:
        return bool(self._dealings.episodes.searching)

    def opening(self) -> Moment:
        return Moment(0, self._sheet.facts(0), "start")

    def advance(self, to_ms: int) -> Iterator[Moment]:
        """Yield the whole seconds up to this time, in which only the clocks have moved."""
        while self._last and self._next_second_ms <= to_ms:
            cause = "searching" if self.is_searching else "silence"
            yield Moment(self._next_second_ms, self._last.facts, cause, in_hand=self._last.in_hand)
            self._next_second_ms += 1000

    def read(self, events: Iterable[ev.TimedEvent]) -> Iterator[Moment | Step | ev.TimedEvent]:
        """Yield what `StepReader.read` does, with the moments in their places."""
        for group in with_consequences(events):
            yield from self.advance(group[0].time_ms)
            lead, held, act = group[0], self._dealings.in_hand, NO_ACT
            read = list(self.steps.read(group))
            yield from read
            for timed in group:
                self._chart.read(timed)
                act = min(act, self._dealings.read(timed, self.steps.past.actions))
            step = read[0] if read and isinstance(read[0], Step) else None
            if isinstance(lead.event, ev.MissionEnded):
                self._last = None
            elif isinstance(lead.event, ev.MissionStarted) and self.steps.fleet:
                self._last = self.opening()
                yield self._last
            elif self._last and any(type(t.event) not in _BESIDE_THE_POINT for t in group):
                vehicles, in_hand = self.steps.vehicles, self._dealings.in_hand
                row = vehicles.index(in_hand) if in_hand in vehicles else None
                is_chosen = in_hand != held and lead.actor == "operator" and not lead.assisted
                facts, cause = self._sheet.facts(lead.time_ms), self._cause(lead.event, step)
                self._last = Moment(lead.time_ms, facts, cause, act, step, row, is_chosen)
                yield self._last

    def _cause(self, event: ev.Event, step: Step | None) -> str:
        if step:
            return "action"
        if isinstance(event, ev.SearchAnswered):
            return "search_ended"
        return "searching" if self.is_searching else "event"


def with_consequences(events: Iterable[ev.TimedEvent]) -> Iterator[list[ev.TimedEvent]]:
    """Group each event with its consequences: what the system reports at the same instant."""
    group: list[ev.TimedEvent] = []
    for timed in events:
        is_consequence = timed.actor == "system" or type(timed.event) in _CONSEQUENCES
        follows = is_consequence and group and timed.time_ms == group[0].time_ms
        if group and (not follows or isinstance(timed.event, ev.MissionStarted | ev.MissionEnded)):
            yield group
            group = []
        group.append(timed)
    if group:
        yield group


def moments(events: Iterable[ev.TimedEvent], hazards: HazardSettings | None = None) -> list[Moment]:
    return [read for read in MomentReader(hazards).read(events) if isinstance(read, Moment)]

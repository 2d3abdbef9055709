"""The only runner of a trial, windowed or headless: simulator, filter, assistant and recorder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from traceback import format_exc
from typing import Literal, NamedTuple, Protocol
from uuid import uuid4

from app.assistants.assistance import Assistance
from app.assistants.counsel import Counsel
from app.errors import Refusal
from app.estimates import Estimate, Estimator
from app.models import OperatorModel
from app.records import Note, Outcome, Record
from app.user_models import Player
from hmm.inference.alerts import Alert
from sim.core.commands import Command, DropSuggestion, EndMission, TimedCommand
from sim.core.events import TimedEvent
from sim.core.exposure import NEVER_MS
from sim.core.messages import Actor
from sim.core.scenario import Scenario
from sim.core.simulator import Simulator
from sim.core.view import View
from sim.operators.interfaces import Operator, OperatorState

MAX_PARTICIPANT_LENGTH = 64
FREE_PLAY = "free play"
OPEN_ENDED_S = 6000  # the original's training length, which stands for no limit

# In the window the assistant is asked on this beat of mission time, whatever the frame rate.
_ADVICE_PERIOD_MS = 500
_ENOUGH_PRACTICE_MS = 120_000  # for a synthetic operator


class StudyPlace(NamedTuple):
    study: str
    session_id: int
    step: int
    conditions: dict[str, str]
    pilot: bool


def check_participant(participant: str) -> None:
    if not (
        0 < len(participant) <= MAX_PARTICIPANT_LENGTH
        and participant.isprintable()
        and participant.strip()
    ):
        raise Refusal(f"a participant ID is 1 to {MAX_PARTICIPANT_LENGTH} printable characters")


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    seed: int
    model: OperatorModel
    participant: str | None = None
    assistant: Assistance | None = None
    operator: str | None = None  # a synthetic operator's name; None for a person
    rehearsal: Literal["tutorial", "practice"] | None = None
    until_score: int | None = None  # ends practice
    in_study: StudyPlace | None = None
    player: Player | None = None  # who plays a demonstration; by default the expert
    uid: str = field(default_factory=lambda: uuid4().hex, init=False, compare=False)

    def __post_init__(self) -> None:
        if self.participant is not None:
            check_participant(self.participant)

    @property
    def dataset(self) -> str:
        return self.in_study.study if self.in_study else FREE_PLAY

    @property
    def source(self) -> Literal["human", "simulated"]:
        return "simulated" if self.operator else "human"

    @property
    def purpose(self) -> str:
        return self.rehearsal or ("mission" if self.participant or self.operator else "practice")

    @property
    def is_open_ended(self) -> bool:
        return self.rehearsal is not None and self.scenario.duration_s >= OPEN_ENDED_S


class Recorder(Protocol):
    def add(self, record: Record) -> None:
        """Keep a record. This must not wait for the disk."""


class Trial:
    def __init__(
        self, setup: Setup, recorder: Recorder | None = None, headless: bool = False
    ) -> None:
        """When `headless`, the assistant is asked only by `consult`, and may be waited for."""
        self.setup, self._headless = setup, headless
        self.simulator = Simulator(setup.scenario, setup.seed)
        self.commands: list[TimedCommand] = []
        self._estimates: list[Estimate] = []
        self._alerts: list[Alert] = []
        self.outcome = Outcome()
        self.faults: dict[str, str] = {}  # the first traceback of each part that failed
        self.listeners: list[Callable[[Record], None]] = [] if recorder is None else [recorder.add]
        self._estimator = Estimator(setup.model)
        self._counsel = setup.assistant and Counsel(setup.assistant, setup.scenario, setup.seed)
        self._next_beat_ms = NEVER_MS if headless else _ADVICE_PERIOD_MS
        self._events_read = self._events_estimated = 0

    @property
    def view(self) -> View:
        return self.simulator.view

    @property
    def events(self) -> list[TimedEvent]:
        return self.simulator.events

    @property
    def now_ms(self) -> int:
        return self.simulator.now_ms

    @property
    def running(self) -> bool:
        return self.simulator.world.running

    @property
    def estimates(self) -> list[Estimate]:
        self._estimate()
        return self._estimates

    @property
    def alerts(self) -> list[Alert]:
        self._estimate()
        return self._alerts

    @property
    def estimate(self) -> Estimate:
        """The latest one; before the start, the one that the mission will open with."""
        return self._estimates[-1] if self.estimates else self._estimator.opening()

    def start(self) -> None:
        self.simulator.start()
        self._read_events()

    def advance(self, to_ms: int) -> None:
        while self._counsel and (due_ms := self._next_advice_ms()) <= to_ms:
            self.simulator.advance(due_ms)
            self._read_events()
            if not self.simulator.time_flows:
                break
            self._next_beat_ms += _ADVICE_PERIOD_MS * (due_ms == self._next_beat_ms)
            self.consult()
        self.simulator.advance(to_ms)
        self._read_events()

    def next_look_ms(self, patience_ms: int | None) -> int:
        """When an idle operator looks again: as soon as something happens, or its patience ends."""
        patient_until_ms = self.now_ms + patience_ms if patience_ms else NEVER_MS
        return min(self.simulator.next_due_ms, self._next_advice_ms(), patient_until_ms)

    def _next_advice_ms(self) -> int:
        """The next beat, or the moment for a suggestion to be carried out by exception."""
        shown = self.simulator.world.suggestion
        acts_ms = shown.acts_ms if shown and shown.acts_ms else 0
        return min(self._next_beat_ms, acts_ms if acts_ms > self.now_ms else NEVER_MS)

    def consult(self) -> None:
        """Bring the suggestion up to date. An assistant that fails is silent from then on."""
        if not (self._counsel and self.simulator.time_flows):
            return
        with self.surviving("assistant"):
            for command in self._counsel.review(self.view, self._operator_state, self._headless):
                self.submit(command, "assistant")
        if "assistant" in self.faults:
            self._counsel = None
            if shown := self.view.suggestion:
                self.submit(DropSuggestion(shown.number, "outdated"), "assistant")

    def _operator_state(self) -> OperatorState:
        self._estimate()
        return self._estimator.operator_state(self.now_ms)

    @contextmanager
    def surviving(self, part: str) -> Iterator[None]:
        """A fault in a part that the mission can do without is stored once, and play goes on."""
        try:
            yield
        except Exception as error:
            if part not in self.faults:
                self.faults[part] = str(error) if isinstance(error, Refusal) else format_exc()
                self.record(
                    Note(self.now_ms, "error", {"part": part, "traceback": self.faults[part]})
                )

    def submit(self, command: Command, actor: Actor = "operator") -> bool:
        """False means that the command was refused."""
        timed = TimedCommand(self.now_ms, actor, command)
        self.commands.append(timed)
        self.record(timed)
        done = self.simulator.submit(command, actor)
        self._read_events()
        enough = self.setup.until_score
        if enough and self.running and self.simulator.world.score >= enough:
            self.submit(EndMission("complete"), "system")
        return done

    def record(self, record: Record) -> None:
        for listener in self.listeners:
            listener(record)

    def _read_events(self) -> None:
        for timed in self.events[self._events_read :]:
            self._events_read += 1
            self.record(timed)
            self.outcome.read(timed)
            if self._counsel:
                self._counsel.notice(timed)
        if self.listeners:  # otherwise estimates can wait until somebody asks for them
            self._estimate()

    def _estimate(self) -> None:
        # A filter that has missed an action would be wrong from then on, so it stays off.
        if "filter" in self.faults:
            return
        new, self._events_estimated = self.events[self._events_estimated :], len(self.events)
        with self.surviving("filter"):
            for found in (*self._estimator.read(new), *self._estimator.advance(self.now_ms)):
                if isinstance(found, Estimate):
                    self._estimates.append(found)
                else:
                    self._alerts.append(found)
                self.record(found)


def run_headless(setup: Setup, operator: Operator, recorder: Recorder | None = None) -> Trial:
    """Play a whole trial without a window, jumping from one event to the next.

    The assistant is asked whenever the operator looks up from its work, so there is no tick.
    """
    trial = Trial(setup, recorder, headless=True)
    trial.start()
    absorbed = False
    while trial.running:
        if not absorbed:
            trial.consult()
        commands, busy_ms, patience_ms, absorbed = operator.act(trial.view)
        for command in commands:
            trial.submit(command)
        if setup.is_open_ended and not setup.until_score and trial.now_ms >= _ENOUGH_PRACTICE_MS:
            trial.submit(EndMission("complete"))
        if busy_ms:
            trial.advance(trial.now_ms + busy_ms)
        elif not commands:
            trial.advance(trial.next_look_ms(patience_ms))
    return trial

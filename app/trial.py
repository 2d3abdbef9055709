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
from sim.core.commands import OPERATIONS, Command, DropSuggestion, EndMission, TimedCommand
from sim.core.events import TimedEvent
from sim.core.exposure import NEVER_MS
from sim.core.messages import Actor
from sim.core.scenario import Scenario
from sim.core.simulator import Simulator
from sim.core.view import View
from sim.operators.attention import Attention
from sim.operators.interfaces import Operator, OperatorState

MAX_PARTICIPANT_LENGTH = 64
FREE_PLAY = "free play"
OPEN_ENDED_S = 6000  # the original's training length, which stands for no limit

# The assistant is asked when something happens, and on this beat of mission time: at the same
# instants at any frame rate, or without a window.
_ADVICE_PERIOD_MS = 500
_ENOUGH_PRACTICE_MS = 120_000  # for a synthetic operator


class StudyPlace(NamedTuple):
    study: str
    session_id: int
    step: int
    conditions: dict[str, str]
    pilot: bool
    person: str | None = None  # the participant's random identifier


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
        """When `headless`, a user's assistant is waited for, since no frame depends on it."""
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
        self._next_beat_ms = _ADVICE_PERIOD_MS
        self._review_ms = 0  # just after the operator's work, which may overtake the suggestion
        self._attention: Attention | None = None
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

    def hand_to(self, operator: Operator) -> None:
        """Let a synthetic operator play. It then acts within `advance`, at its own instants."""
        self._attention = Attention(operator)

    def advance(self, to_ms: int) -> None:
        """At each instant the world moves first, then the assistant, then a synthetic operator."""
        if self._counsel and self._counsel.is_awaited:
            self.consult()
        self._operate()
        while self.simulator.time_flows and self.now_ms < to_ms:
            advice_ms = self._next_advice_ms() if self._counsel else NEVER_MS
            look_ms = self._attention.next_look_ms(self.simulator) if self._attention else NEVER_MS
            self.simulator.advance(min(to_ms, advice_ms, look_ms))
            self._read_events()
            if self.now_ms == advice_ms:
                self.consult()
                if self._attention:
                    self._attention.notice_advice()
            while self._counsel and self._next_beat_ms <= self.now_ms:
                self._next_beat_ms += _ADVICE_PERIOD_MS
            self._operate()

    def _operate(self) -> None:
        for command in self._attention.commands(self.simulator) if self._attention else ():
            self.submit(command)

    def _next_advice_ms(self) -> int:
        """The next beat, event, review, or moment to carry a suggestion out by exception."""
        shown = self.simulator.world.suggestion
        others = [
            self.simulator.next_due_ms,
            *((self._review_ms, shown.acts_ms or 0) if shown else ()),
        ]
        return min([self._next_beat_ms, *(at_ms for at_ms in others if at_ms > self.now_ms)])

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
        if done and actor == "operator" and isinstance(command, OPERATIONS):
            self._review_ms = self.now_ms + 1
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
    """Play a whole trial without a window, by the same rules as in one."""
    trial = Trial(setup, recorder, headless=True)
    trial.hand_to(operator)
    trial.start()
    ends_at_will = setup.is_open_ended and not setup.until_score
    trial.advance(_ENOUGH_PRACTICE_MS if ends_at_will else setup.scenario.duration_ms)
    if trial.running:
        trial.submit(EndMission("complete"))
    return trial

"""Runs a trial, with or without a window: simulator, filter, policy, assistant and recorder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import format_exc
from typing import Protocol

from app.common.errors import Refusal
from app.models.estimates import Estimate
from app.models.inferring import Surroundings, estimator_for
from app.trial.assistant_runner import AssistantRunner
from app.trial.config import TrialConfig
from app.trial.pointer import PointerOnMap
from app.trial.policy_runner import PolicyRunner
from app.trial.records import Fixation, Note, Outcome, Record, Samples
from app.trial.signals import Signals
from hmm.inference.alerts import Alert
from hmm.moments import Looks
from sim.core.commands import OPERATIONS, Command, EndMission, SetAutomation, TimedCommand
from sim.core.events import TimedEvent
from sim.core.exposure import NEVER_MS
from sim.core.messages import Actor
from sim.core.simulator import Simulator
from sim.core.view import View
from sim.operators.interfaces import Assistant, Operator, OperatorState
from sim.operators.users.responder import Responder
from sim.operators.users.scheduler import OperatorScheduler

# The policy and the assistant are asked when something happens, and on this beat of mission time:
# at the same instants at any frame rate, or without a window.
_BEAT_MS = 500
_ENOUGH_PRACTICE_MS = 120_000  # for a synthetic operator


class Recorder(Protocol):
    def add(self, record: Record) -> None:
        """Keep a record. This must not wait for the disk."""


class Trial:
    def __init__(
        self,
        config: TrialConfig,
        recorder: Recorder | None = None,
        headless: bool = False,
        advises: Assistant | None = None,
    ) -> None:
        """Prepare a trial. When `headless`, it can wait for a user's class.

        With `advises`, that object stands in for the assistant which the configuration names.
        """
        self.config, self._headless = config, headless
        self.simulator = Simulator(config.scenario, config.seed)
        self.commands: list[TimedCommand] = []
        self._estimates: list[Estimate] = []
        self._alerts: list[Alert] = []
        self.outcome = Outcome()
        self.faults: dict[str, str] = {}  # the first traceback of each part that failed
        self.listeners: list[Callable[[Record], None]] = [] if recorder is None else [recorder.add]
        pointer = PointerOnMap()
        self._follow_pointer = pointer.read if config.model.reads_pointer else None
        self._looks = Looks()
        known = Surroundings(config.scenario.hazards, pointer.path, self._looks)
        self._estimator = estimator_for(config.model, known, can_wait=headless)
        self._assistant = config.assistant and AssistantRunner(
            config.assistant, config.scenario, config.seed, advises
        )
        self._next_beat_ms = _BEAT_MS
        self.signals = Signals(config.model, self._latest_estimate, config.instruments)
        self._policy = config.policy and PolicyRunner(config, self.signals)
        self._follows_signals = bool(self._policy) or not headless
        self._check_ms = 0  # just after a command, which may move a signal
        self._next_sample_ms = NEVER_MS if headless else 0
        self._review_ms = 0  # just after the operator's work, which may overtake the suggestion
        self._scheduler: OperatorScheduler | None = None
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
        if self._assistant and self.config.assistant:
            self.submit(self._assistant.at_level(self.config.assistant.level), "policy")
        self.steer()

    def attach_operator(self, operator: Operator) -> None:
        """Let a synthetic operator play. It then acts within `advance`, at its own instants."""
        config = self.config
        self.signals.senses.assume_eyes()
        keys = config.policy.keys if config.policy else []
        self._scheduler = OperatorScheduler(operator, Responder.of(operator, config.seed, keys))

    def advance(self, to_ms: int) -> None:
        """Move time on. At each instant the world goes first, then policy, assistant, operator."""
        if self._policy and self._policy.is_awaited:
            self.steer()
        if self._assistant and self._assistant.is_awaited:
            self.consult()
        self._operate()
        while self.simulator.time_flows and self.now_ms < to_ms:
            if self.now_ms >= self._next_sample_ms:
                self._sample_signals()
            check_ms = self._next_check_ms() if self._policy else NEVER_MS
            advice_ms = self._next_advice_ms() if self._assistant else NEVER_MS
            look_ms = self._scheduler.next_look_ms(self.simulator) if self._scheduler else NEVER_MS
            self.simulator.advance(min(to_ms, check_ms, advice_ms, look_ms, self._next_sample_ms))
            self._read_events()
            has_switched = self.now_ms == check_ms and self.steer()
            if self.now_ms == advice_ms or has_switched:
                self.consult()
                if self._scheduler:
                    self._scheduler.notice_advice()
            self._next_beat_ms = (self.now_ms // _BEAT_MS + 1) * _BEAT_MS
            self._operate()

    def steer(self) -> bool:
        """Check the policy, and say if it did anything. One that fails undoes what it ordered."""
        if not (self._policy and self.running):
            return False
        commands: list[Command] = []
        with self.surviving("policy"):
            commands = self._policy.review(self.view, self.operator_state, self._headless)
        if "policy" in self.faults:
            commands, self._policy = self._policy.stand_down(), None
        for command in commands:
            if not isinstance(command, SetAutomation):
                self.submit(command, "policy")
            elif self._assistant:  # one that has failed stays off
                self.submit(self._assistant.at_level(command.level), "policy")
        return bool(commands)

    def _next_check_ms(self) -> int:
        assert self._policy
        others = self.simulator.next_due_ms, self._check_ms, self._policy.next_due_ms(self.now_ms)
        return int(min([self._next_beat_ms, *(at_ms for at_ms in others if at_ms > self.now_ms)]))

    def _sample_signals(self) -> None:
        """Give the signals to those who watch live, once a second."""
        self._next_sample_ms = (self.now_ms // 1000 + 1) * 1000
        self.record(Note(self.now_ms, "signals", self.signals.all(self.now_ms)))

    def _latest_estimate(self) -> Estimate | None:
        return self._estimates[-1] if self.estimates and "filter" not in self.faults else None

    def _operate(self) -> None:
        for command in self._scheduler.commands(self.simulator) if self._scheduler else ():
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
        if not (self._assistant and self.simulator.time_flows):
            return
        with self.surviving("assistant"):
            for command in self._assistant.review(self.view, self.operator_state, self._headless):
                self.submit(command, "assistant")
        if "assistant" in self.faults:
            self._assistant = None
            self.submit(SetAutomation("off"), "policy")

    def operator_state(self) -> OperatorState:
        self._estimate()
        return self._estimator.operator_state(self.now_ms)

    @contextmanager
    def surviving(self, part: str) -> Iterator[None]:
        """Store a fault in a part that the mission can do without, once, and play on."""
        try:
            yield
        except Exception as error:
            if part not in self.faults:
                self.faults[part] = str(error) if isinstance(error, Refusal) else format_exc()
                self.record(
                    Note(self.now_ms, "error", {"part": part, "traceback": self.faults[part]})
                )

    def submit(self, command: Command, actor: Actor = "operator") -> bool:
        """Carry out a command and record it. False means that it was refused."""
        timed = TimedCommand(self.now_ms, actor, command)
        self.commands.append(timed)
        self.record(timed)
        done = self.simulator.submit(command, actor)
        self._read_events()
        if done and actor == "operator" and isinstance(command, OPERATIONS):
            self._review_ms = self.now_ms + 1
        self._check_ms = self.now_ms + 1
        enough = self.config.until_score
        if enough and self.running and self.simulator.world.score >= enough:
            self.submit(EndMission("complete"), "system")
        return done

    def sense(self, sensed: Samples | Fixation) -> None:
        """Take what an instrument gave. A fixation comes twice, and is stored once it has ended."""
        if isinstance(sensed, Samples):
            self.signals.senses.take(sensed)
        else:
            self.signals.senses.look(sensed)
        if isinstance(sensed, Fixation) and sensed.duration_ms is None:
            self._looks.add(sensed.known_ms, sensed.vehicles)
            self._check_ms = self.now_ms + 1
        else:
            self.record(sensed)

    def record(self, record: Record) -> None:
        if self._follow_pointer:
            self._follow_pointer(record)
        for listener in self.listeners:
            listener(record)

    def _read_events(self) -> None:
        for timed in self.events[self._events_read :]:
            self._events_read += 1
            self.record(timed)
            self.outcome.read(timed)
            if self._assistant:
                self._assistant.notice(timed)
            if self._follows_signals:
                self.signals.read(timed)
            if self._policy:
                self._policy.notice(timed)
        # Estimates are quicker in bulk, so they wait until somebody needs them.
        if self.listeners and not (self._headless and self.running):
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


def run_headless(
    config: TrialConfig, operator: Operator, recorder: Recorder | None = None
) -> Trial:
    """Play a whole trial without a window, by the same rules as in one."""
    trial = Trial(config, recorder, headless=True)
    trial.attach_operator(operator)
    trial.start()
    ends_at_will = config.is_open_ended and not config.until_score
    trial.advance(_ENOUGH_PRACTICE_MS if ends_at_will else config.scenario.duration_ms)
    if trial.running:
        trial.submit(EndMission("complete"))
    return trial

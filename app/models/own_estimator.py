"""Asks a user's own model for estimates. Its process is sent one moment at a time, never ahead."""

from collections.abc import Iterable, Iterator
from math import log2
from typing import cast

from app.common.errors import Refusal
from app.extensions.host import LOAD_LIMIT_S, UserProcess
from app.extensions.models import Ask, Said
from app.models.estimates import Cause, Estimate, ExpectedWait, Outlook
from app.models.operator_model import OperatorModel
from app.models.outlook_estimator import MomentEstimator
from app.models.own_model import OwnModel
from hmm.alphabet import SYMBOLS
from hmm.grammar.actions import Action
from hmm.grammar.moments import with_consequences
from hmm.inference.alerts import Alert
from hmm.moments import VEHICLE, Facts, Looks, Moment, PointerPath, Stretch
from sim.core import events as ev
from sim.core.scenario import HazardSettings
from sim.operators.interfaces import OperatorState

_WAITING, _THREATENED, _HAZARD_MS = (
    VEHICLE.at[n] for n in ("waiting", "threatened", "until hazard")
)


class OwnEstimator(MomentEstimator):
    """Unless it `can_wait`, it never does: a slow model sees every event, but skips estimates."""

    def __init__(
        self,
        model: OperatorModel,
        parameters: OwnModel,
        can_wait: bool,
        hazards: HazardSettings | None,
        pointer: PointerPath | None,
        looks: Looks | None,
    ) -> None:
        super().__init__(model, True, hazards)
        if not parameters.named:
            raise Refusal(
                f"model {model.name}: a stored trial has none of its code; name it with --model"
            )
        self._model, self._can_wait, self._pointer, self._looks = model, can_wait, pointer, looks
        self._process = UserProcess.for_trial(parameters.named, None)
        self._gives = parameters.gives
        self.said: Said = {}  # its last answer
        self._unseen: list[ev.TimedEvent] = []
        # Each is a moment, with all of its estimate that is not the model's to give.
        self._due: tuple[Moment, Estimate, Ask] | None = None
        self._asked: tuple[Moment, Estimate, Ask] | None = None
        self._forecast: list[float] = []  # as it stood after the last action

    def read(self, events: Iterable[ev.TimedEvent]) -> list[Estimate | Alert]:
        found: list[Estimate | Alert] = []
        for group in with_consequences(events):
            found += self._take(self._reader.advance(group[0].time_ms))
            self._unseen += (own for own in group if not isinstance(own.event, ev.SceneShown))
            for timed in group:
                self._time_silence(timed, None)
                if isinstance(timed.event, ev.PhaseStarted):
                    self._move_every_s = timed.event.hazards_move_every_s
            found += self._take(own for own in self._reader.read(group) if isinstance(own, Moment))
        return found

    def advance(self, to_ms: int) -> list[Estimate | Alert]:
        return [*self._take(self._reader.advance(to_ms)), *self._exchange()]

    def opening(self) -> Estimate:
        """Give even chances, until the model's first answer has come."""
        names, gives = self._names, self._model.gives
        outlook = Outlook({}, {}, {}, None, self._tally) if self._model.has_outlook else None
        forecast = [1 / len(SYMBOLS)] * len(SYMBOLS) if gives("action") else []
        states = [1 / len(names) for _ in names]
        return Estimate(0, "start", 0, 0, states, forecast, None, None, outlook=outlook)

    def operator_state(self, now_ms: int) -> OperatorState:
        latest = self._latest or self.opening()
        outlook = latest.outlook or Outlook({}, {}, {}, None, self._tally)
        return OperatorState(
            dict(zip(self._names, latest.probabilities, strict=True)),
            dict.fromkeys(self._reader.steps.vehicles, 0.0) | outlook.next,
            (now_ms - self._commanded_ms) / 1000,
            None,
            wait_s=outlook.wait_s,
            wait_interval_s={n: (wait.low_s, wait.high_s) for n, wait in outlook.waits.items()},
            fix=outlook.fix,
            risk=outlook.risk,
        )

    def _take(self, moments: Iterable[Moment]) -> Iterator[Estimate]:
        for moment in moments:
            self._judge(moment)
            if step := moment.step:
                self._actions_seen += 1
                self._last_action = Action(
                    step.time_ms, SYMBOLS[step.symbol], step.vehicle, step.assisted
                )
                self._surprise_bits = (
                    abs(log2(self._forecast[step.symbol])) if self._forecast else None
                )
            about_last = self._last_action, self._surprise_bits
            bare = Estimate(
                moment.time_ms,
                cast(Cause, moment.cause),
                self._actions_seen,
                0,
                [],
                [],
                *about_last,
            )
            earlier = self._due[2].events if self._due else []
            if self._due and self._due[1].cause in ("start", "action") and not step:
                bare = bare._replace(cause=self._due[1].cause)  # a skipped action must still count
            self._due, self._unseen = (moment, bare, self._ask(moment, earlier + self._unseen)), []
            yield from self._exchange()

    def _ask(self, moment: Moment, events: list[ev.TimedEvent]) -> Ask:
        stretch, numbers = (
            Stretch.of([moment], self._pointer, self._looks),
            self._reader.steps.vehicles,
        )
        facts = Facts.of(stretch.facts).vehicles[0]
        waiting, threatened = (
            [number for number, holds in zip(numbers, facts[:, at].tolist(), strict=True) if holds]
            for at in (_WAITING, _THREATENED)
        )
        return Ask(events, numbers, stretch, waiting, threatened)

    def _exchange(self) -> Iterator[Estimate]:
        """Pick up any answer that has come, and ask about the latest moment."""
        while self._asked or self._due:
            if not self._asked:
                self._asked, self._due = self._due, None
            assert self._asked
            # Its first answer may load libraries, and without a window nobody waits for it.
            limit_s = None if self._latest and not self._can_wait else LOAD_LIMIT_S
            try:
                said = self._process.call((self._asked[2],), None if self._can_wait else 0, limit_s)
                if said is None:
                    return
                self._latest = self._estimate(said, *self._asked)
            except Refusal as fault:
                at_s = self._asked[0].time_ms / 1000
                raise Refusal(f"model {self._model.name}: at {at_s:g} s: {fault}") from fault
            self._asked = None
            yield self._latest

    def _estimate(self, said: Said, moment: Moment, bare: Estimate, ask: Ask) -> Estimate:
        self._check_steady(said, ask)
        self.said, states = said, said.get("states", {})
        chances = [states[name] for name in self._names]
        forecast = list(said.get("action", {}).values())
        if bare.cause in ("start", "action"):
            self._forecast = forecast
        estimate = bare._replace(
            state=chances.index(max(chances)) if chances else 0,
            probabilities=chances,
            forecast=forecast,
        )
        if not self._model.has_outlook:
            return estimate
        hazards_ms = dict(
            zip(
                ask.vehicles,
                Facts.of(ask.stretch.facts).vehicles[0, :, _HAZARD_MS].tolist(),
                strict=True,
            )
        )
        threats = {
            number: self._threat(fix, max(0, hazards_ms[number] - moment.time_ms) / 1000)
            for number, fix in said.get("fix", {}).items()
        }
        waits = {number: ExpectedWait(*own) for number, own in said.get("wait_s", {}).items()}
        in_hand = None if moment.in_hand is None else ask.vehicles[moment.in_hand]
        return estimate._replace(
            outlook=Outlook(said.get("next", {}), waits, threats, in_hand, self._tally)
        )

    def _check_steady(self, said: Said, ask: Ask) -> None:
        """Refuse an answer that has other parts than it had when it was tried out."""
        excused = {p for p, some in (("wait_s", ask.waiting), ("fix", ask.threatened)) if not some}
        if self._gives and (odd := (said.keys() ^ self._gives) - excused):
            raise Refusal(f"{min(odd)}: should be in every estimate, or in none")
        if self._gives and said.get("states", {}).keys() != set(self._names):
            raise Refusal(f"states: should always be {', '.join(self._names)}")

"""How a synthetic operator treats an assistant's suggestions and a policy's cues."""

from typing import NamedTuple

from sim.core import commands as cmd
from sim.core.exposure import NEVER_MS
from sim.core.streams import stream
from sim.core.view import Suggestion, View
from sim.operators.expert import Expert, engagements
from sim.operators.interfaces import Decision, Operator
from sim.operators.planning.detours import detours
from sim.operators.users.gestures import Gestures
from sim.operators.users.profiles import RichProfile
from sim.operators.users.rich_user import RichUser


class Trust(NamedTuple):
    acceptance: float  # the paper's p
    reading_ms: int | None = None  # for each suggestion or cue; None is their own reaction time
    heeding: float = 0.9  # the chance of answering a cue, a rating or a stimulus

    @classmethod
    def of(cls, acceptance: float, reading_s: float | None, heeding: float | None) -> "Trust":
        trust = cls(acceptance, None if reading_s is None else round(1000 * reading_s))
        return trust if heeding is None else trust._replace(heeding=heeding)


class AdviceFollower:
    """Makes an operator read each suggestion, and agree with probability p or else dismiss it.

    It looks only between pieces of work, unless the advice would act by itself. At p = 0 it reads
    nothing, so the world unfolds as it does unassisted.
    """

    def __init__(self, operator: Operator, trust: Trust, seed: int) -> None:
        self.operator, self.trust = operator, trust
        self._random = stream(seed, "operator", "trust")
        profile = operator.profile if isinstance(operator, RichUser) else RichProfile()
        self._pace = Gestures(profile, stream(seed, "operator", "reading"))
        self._cue_dice = stream(seed, "operator", "cues")
        self._absorbed = False
        self._worked_ms: int | None = None
        self._judged = 0  # the last suggestion's number
        self._agrees: bool | None = None  # with the one that is being read
        self._owes_work = False  # reading one after another would keep it from its own
        self.verdict_ms = NEVER_MS  # when it will have read advice that it is going to veto
        self._cues: dict[int, bool] = {}  # each cued vehicle that it has seen, and whether to go

    def act(self, view: View) -> Decision:
        if view.freeze:
            return self.operator.act(view)
        # Its own work may just have overtaken the suggestion, which is about to be reviewed.
        looks_up = not self._absorbed and view.now_ms != self._worked_ms
        if looks_up and (reaction := self.react(view)):
            return reaction
        decision = self.operator.act(view)
        self._absorbed = decision.absorbed
        self._worked_ms = view.now_ms if decision.commands else self._worked_ms
        self._owes_work &= not decision.commands and decision.patience_ms is not None
        return decision

    def react(self, view: View) -> Decision | None:
        """Look at the suggestion and the cues alone. None if they call for nothing."""
        decision = self._consider(view, view.suggestion) if view.suggestion else None
        if decision is None and not view.search:
            decision = self._follow_cue(view)
        self._absorbed = bool(decision and decision.absorbed)
        return decision

    def veto(self, view: View) -> Decision | None:
        """Judge advice that would act by itself, even in the middle of other work."""
        shown = view.suggestion
        return self._consider(view, shown) if shown and shown.level == "exception" else None

    def give_verdict(self, view: View) -> Decision | None:
        self.verdict_ms, shown = NEVER_MS, view.suggestion
        return _dismissal(shown) if shown and shown.number == self._judged else None

    def _reading_ms(self) -> int:
        if self.trust.reading_ms is not None:
            return self.trust.reading_ms
        return 0 if isinstance(self.operator, Expert) else self._pace.pause_ms("reaction")

    def _consider(self, view: View, shown: Suggestion) -> Decision | None:
        if shown.number != self._judged:
            if self._owes_work and shown.level != "exception":
                return None
            self._judged, self.verdict_ms = shown.number, NEVER_MS
            self._agrees = self._random.random() < self.trust.acceptance
            if reading_ms := self._reading_ms() if self.trust.acceptance else 0:
                return self._read(view, shown, reading_ms)
        agrees, self._agrees = self._agrees, None
        if agrees is False:
            return _dismissal(shown)
        if not agrees or shown.level == "exception":  # agreeing with that is letting it happen
            return None
        if shown.level == "consent":
            return Decision([cmd.AcceptSuggestion(shown.number)], Expert.operation_ms)
        return self._by_hand(view, shown.advice)

    def _read(self, view: View, shown: Suggestion, reading_ms: int) -> Decision:
        if shown.level != "exception":
            self._owes_work = not self._agrees
            return Decision(busy_ms=reading_ms)
        self.verdict_ms = NEVER_MS if self._agrees else view.now_ms + reading_ms
        self._agrees = None
        return Decision(delay_ms=reading_ms)

    def _follow_cue(self, view: View) -> Decision | None:
        """Glance at a new cue, and if it is heeded, do what its vehicle needs."""
        cued = [number for number, vehicle in view.vehicles.items() if vehicle.cued]
        self._cues = {number: goes for number, goes in self._cues.items() if number in cued}
        for number in cued:
            if number not in self._cues:
                self._cues[number] = self._cue_dice.random() < self.trust.heeding
                if reading_ms := self._reading_ms():
                    return Decision(busy_ms=reading_ms)
            if self._cues[number]:
                self._cues[number] = False
                for advice in (*engagements(view), *detours(view, [view.vehicles[number]])):
                    if advice.vehicle == number:
                        return self._by_hand(view, advice)
        return None

    def _by_hand(self, view: View, advice: cmd.Advice) -> Decision:
        if isinstance(self.operator, RichUser):
            return self.operator.take_up(view, advice.commands)
        return Expert(advice=lambda view: [advice]).act(view)


def _dismissal(shown: Suggestion) -> Decision:
    return Decision([cmd.DropSuggestion(shown.number, "dismissed")])

"""How a synthetic operator treats an assistant."""

from typing import NamedTuple

from sim.core import commands as cmd
from sim.core.streams import stream
from sim.core.view import Suggestion, View
from sim.operators.expert import Expert
from sim.operators.interfaces import Decision, Operator
from sim.operators.users.rich_user import RichUser


class Trust(NamedTuple):
    acceptance: float  # the paper's p
    reading_ms: int = 0  # before it acts on a suggestion that it agrees with; the paper has none


class AdviceFollower:
    """Makes an operator agree with each suggestion with probability p, or else dismiss it.

    It looks only between pieces of work. Dismissing takes no time, so at p = 0 the world unfolds as
    it does unassisted.
    """

    def __init__(self, operator: Operator, trust: Trust, seed: int) -> None:
        self._operator, self._trust = operator, trust
        self._random = stream(seed, "operator", "trust")
        self._absorbed = False
        self._worked_ms: int | None = None
        self._judged = self._being_read = 0  # suggestions' numbers

    def act(self, view: View) -> Decision:
        if view.freeze:
            return self._operator.act(view)
        # Its own work may just have overtaken the suggestion, which is about to be reviewed.
        looks_up = not self._absorbed and view.now_ms != self._worked_ms
        if looks_up and (reaction := self.react(view)):
            return reaction
        decision = self._operator.act(view)
        self._absorbed = decision.absorbed
        self._worked_ms = view.now_ms if decision.commands else self._worked_ms
        return decision

    def react(self, view: View) -> Decision | None:
        """Look at the suggestion alone. None if it calls for nothing."""
        decision = self._consider(view, view.suggestion) if view.suggestion else None
        self._absorbed = bool(decision and decision.absorbed)
        return decision

    def veto(self, view: View) -> Decision | None:
        """Judge advice that would act by itself, even in the middle of other work."""
        shown = view.suggestion
        return self._consider(view, shown) if shown and shown.level == "exception" else None

    def _consider(self, view: View, shown: Suggestion) -> Decision | None:
        if shown.number != self._judged:
            self._judged = shown.number
            if self._random.random() >= self._trust.acceptance:
                return Decision([cmd.DropSuggestion(shown.number, "dismissed")])
            if shown.level == "exception":
                return None  # agreeing is letting it happen
            self._being_read = shown.number
            if self._trust.reading_ms:
                return Decision(busy_ms=self._trust.reading_ms)
        if shown.number != self._being_read:
            return None
        self._being_read = 0
        if shown.level == "consent":
            return Decision([cmd.AcceptSuggestion(shown.number)], Expert.operation_ms)
        if isinstance(self._operator, RichUser):
            return self._operator.take_up(view, shown.advice.commands)
        return Expert(advice=lambda view: [shown.advice]).act(view)

"""Operators at the edges of what a person could do."""

from sim.core import commands as cmd
from sim.operators.expert import Expert
from sim.operators.interfaces import Decision

SEARCH_MS = 6000


class Nothing:
    def act(self, view):
        return Decision()


class Everything:
    def act(self, view):
        return Expert(operation_ms=1, search_ms=SEARCH_MS).act(view)


class Halfway:
    def act(self, view):
        is_working = view.now_ms < view.scenario.duration_ms / 2 or view.search
        return (Everything() if is_working else Nothing()).act(view)


class Vetoes:
    def act(self, view):
        shown = view.suggestion
        return Decision([cmd.DropSuggestion(shown.number, "dismissed")] if shown else (), 0, 500)


class Accepts:
    """It takes what is offered, or lets it happen, and does the searches that follow."""

    def act(self, view):
        if view.search:
            return Everything().act(view)
        if view.suggestion and view.suggestion.level == "consent":
            return Decision([cmd.AcceptSuggestion(view.suggestion.number)], 1)
        return Decision(patience_ms=500)


OPERATORS = {
    kind.__name__.lower(): kind for kind in (Nothing, Everything, Halfway, Vetoes, Accepts)
}

"""Decides which of an assistant's ideas is on screen, so that a person can follow it."""

from collections.abc import Mapping

from sim.core.commands import Advice, Command, DropSuggestion, Suggest
from sim.core.events import Event, SuggestionDropped, SuggestionShown
from sim.core.view import View
from sim.operators.interfaces import Assistant

_READING_MS = 3000  # a better idea does not displace one that still holds before this
_MUTED_MS = 30_000  # how long dismissed advice stays away


class Adviser:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._shown: Advice | None = None
        self._muted_until_ms: dict[tuple[str, int, str | None], int] = {}

    def notice(self, time_ms: int, event: Event) -> None:
        match event:
            case SuggestionShown(advice=advice):
                self._shown = advice
            case SuggestionDropped(cause="dismissed") if self._shown:
                self._muted_until_ms[_topic(self._shown)] = time_ms + _MUTED_MS

    def review(self, view: View, state: Mapping[str, float]) -> Command | None:
        """The command that brings the suggestion on screen up to date, if it needs one."""
        ideas = [
            advice
            for advice in (() if view.search else self._assistant.advise(view, state))
            if self._muted_until_ms.get(_topic(advice), 0) <= view.now_ms
        ]
        shown = view.suggestion
        if not ideas:
            return DropSuggestion(shown.number, "outdated") if shown else None
        if shown and shown.advice in ideas:
            being_read = view.now_ms - shown.shown_ms < _READING_MS
            if being_read or shown.advice == ideas[0]:
                return None
        return Suggest(ideas[0])


def _topic(advice: Advice) -> tuple[str, int, str | None]:
    return advice.rule, advice.vehicle, advice.target

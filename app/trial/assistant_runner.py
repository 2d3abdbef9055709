"""A trial's assistant: where its ideas come from, and the adviser that puts them on screen."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import tee
from pkgutil import resolve_name
from typing import Any

from app.extensions.assistants import AssistantConfig
from app.extensions.host import UserProcess
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.scenario import Scenario
from sim.core.view import View
from sim.operators.assistants.adviser import Adviser
from sim.operators.interfaces import OperatorState

_ON_SCREEN_ONLY = (ev.SuggestionShown, ev.SuggestionDropped, ev.AdviceWithheld, *ev.ASIDES)


class AssistantRunner:
    def __init__(
        self, named: AssistantConfig, scenario: Scenario, seed: int, advises: Any = None
    ) -> None:
        self._own = self._bundled = None
        if named.is_bundled:
            self._bundled = advises or resolve_name(named.BUNDLED[named.name])()
        else:
            self._own = UserProcess.for_trial(named, scenario)
        is_willing = (
            self._own.constants.get("during_search") == "True"
            if self._own
            else getattr(self._bundled, "during_search", False)
        )
        self._during_search = is_willing if named.during_search is None else named.during_search
        veto_ms = round(named.veto_s * 1000)
        self._adviser = Adviser(seed, named.reliability, veto_ms, named.jobs, self._during_search)
        # One instant's ideas, so that going through them one dismissal at a time is cheap.
        self._ideas: tuple[int, Iterator[cmd.Advice]] | None = None

    @property
    def is_awaited(self) -> bool:
        """Whether a user's assistant has been asked, and its answer is yet to be picked up."""
        return self._own is not None and self._own.is_awaited

    def at_level(self, level: cmd.AutomationSetting) -> cmd.SetAutomation:
        return cmd.SetAutomation(level, self._during_search and level == "exception")

    def notice(self, timed: ev.TimedEvent) -> None:
        self._adviser.notice(timed.time_ms, timed.event)
        if not isinstance(timed.event, _ON_SCREEN_ONLY):
            self._ideas = None

    def review(
        self, view: View, state: Callable[[], OperatorState], can_wait: bool
    ) -> list[cmd.Command]:
        level = view.automation or "off"
        is_locked_out = view.search and not (self._during_search and level == "exception")
        if level == "off" or is_locked_out:
            if self.is_awaited:  # its answer is out of date, but must be taken off the line
                self._ask(view, state, can_wait)
            return [] if level == "off" else list(self._adviser.review(view, level, None))
        if not self._ideas or self._ideas[0] != view.now_ms:
            if (ideas := self._ask(view, state, can_wait)) is None:
                return []
            self._ideas = view.now_ms, tee(self._adviser.usable(view, ideas), 1)[0]
        return list(self._adviser.review(view, level, copy(self._ideas[1])))

    def _ask(
        self, view: View, state: Callable[[], OperatorState], can_wait: bool
    ) -> Iterable[cmd.Advice] | None:
        if self._own:
            return self._own.ask(view, (state(),), can_wait)  # type: ignore[no-any-return]
        assert self._bundled
        reads_state = getattr(self._bundled, "reads_state", True)
        ideas: Iterable[cmd.Advice] = self._bundled.advise(view, state() if reads_state else None)
        return ideas

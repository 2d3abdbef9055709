"""A trial's assistant: where its ideas come from, and the adviser that puts them on screen."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import islice, tee
from pkgutil import resolve_name

from app.extensions.assistants import AssistantConfig
from app.extensions.host import UserProcess
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.scenario import Scenario
from sim.core.view import View
from sim.operators.assistants.adviser import Adviser
from sim.operators.interfaces import MOST_IDEAS, OperatorState

_WINDOW_WAIT_S = 0.002  # for a user's assistant; a slower answer is picked up in a later frame
_ON_SCREEN_ONLY = (ev.SuggestionShown, ev.SuggestionDropped, ev.AdviceWithheld)


class AssistantRunner:
    def __init__(self, named: AssistantConfig, scenario: Scenario, seed: int) -> None:
        veto_ms = round(named.veto_s * 1000)
        self._adviser = Adviser(seed, named.level, named.misses, named.false_advice, veto_ms)
        self._own = self._bundled = None
        if named.is_bundled:
            self._bundled = resolve_name(named.BUNDLED[named.name])()
        else:
            self._own = UserProcess.for_trial(named, scenario)
        # One instant's ideas, so that going through them one dismissal at a time is cheap.
        self._ideas: tuple[int, Iterator[cmd.Advice]] | None = None

    @property
    def is_awaited(self) -> bool:
        """Whether a user's assistant has been asked, and its answer is yet to be picked up."""
        return self._own is not None and self._own.is_awaited

    def notice(self, timed: ev.TimedEvent) -> None:
        self._adviser.notice(timed.time_ms, timed.event)
        if not isinstance(timed.event, _ON_SCREEN_ONLY):
            self._ideas = None

    def review(
        self, view: View, state: Callable[[], OperatorState], can_wait: bool
    ) -> list[cmd.Command]:
        if not self._ideas or self._ideas[0] != view.now_ms:
            is_quiet = view.search and not self.is_awaited
            ideas = () if is_quiet else self._ask(view, state, can_wait)
            if ideas is None:
                return []
            self._ideas = view.now_ms, tee(ideas, 1)[0]
        return list(self._adviser.review(view, copy(self._ideas[1])))

    def _ask(
        self, view: View, state: Callable[[], OperatorState], can_wait: bool
    ) -> Iterable[cmd.Advice] | None:
        if self._own:
            wait_s = 0 if self.is_awaited else _WINDOW_WAIT_S
            tables = {key: dict(getattr(view, key)) for key in ("vehicles", "targets", "hazards")}
            sendable = view._replace(scenario=None, **tables)  # type: ignore[arg-type]
            return self._own.call((sendable, state()), None if can_wait else wait_s)  # type: ignore[no-any-return]
        assert self._bundled
        reads_state = getattr(self._bundled, "reads_state", True)
        ideas: Iterable[cmd.Advice] = self._bundled.advise(view, state() if reads_state else None)
        return islice(ideas, MOST_IDEAS)

"""How a synthetic operator answers probes. No data says how people do, so these are assumptions."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count

from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.exposure import NEVER_MS
from sim.core.streams import stream
from sim.core.view import View
from sim.operators.interfaces import Operator
from sim.operators.users.follower import AdviceFollower, Trust

_DETECTION_MS, _RATING_MS, _SUM_MS, _KEY_MS = 450, 2000, 1800, 1500  # medians
_SPREAD = 0.3  # of their logarithms
_IN_A_SEARCH = 1.4  # times as slow
_OVERLOAD = 6  # vehicles in need that get the top rating
_WANTS_HELP = 3  # vehicles in need at which it asks by key, until there are none
_ANSWERS = (cmd.Rate, cmd.AnswerSum)


class Responder:
    """Answers beside the operator's work, which it does not slow. It misses some at random."""

    def __init__(self, seed: int, heeding: float, keys: Sequence[str] = ()) -> None:
        self._random, self._heeding, self._keys = stream(seed, "operator", "probes"), heeding, keys
        self._planned: list[tuple[int, int, cmd.Command]] = []
        self._order = count()
        self._has_asked = False

    @classmethod
    def of(cls, operator: Operator, seed: int, keys: Sequence[str]) -> "Responder":
        trust = operator.trust if isinstance(operator, AdviceFollower) else Trust(0)
        return cls(seed, trust.heeding, keys)

    @property
    def next_ms(self) -> int:
        return self._planned[0][0] if self._planned else NEVER_MS

    def notice(self, event: ev.Event, view: View) -> None:
        match event:
            case ev.StimulusShown() if self._heeds():
                self._plan(view, _DETECTION_MS, cmd.ReportStimulus())
            case ev.RatingAsked(rating) if self._heeds():
                load = min(1, _in_need(view) / _OVERLOAD)
                self._plan(view, _RATING_MS, cmd.Rate(1 + round(load * (rating.points - 1))))
            case ev.SumShown(terms):
                self._plan(view, _SUM_MS, cmd.AnswerSum(sum(terms)))
            case ev.InterruptionEnded() | ev.RatingClosed():
                self._planned = [own for own in self._planned if not isinstance(own[2], _ANSWERS)]
                self._planned.sort()
            case _ if self._keys:
                self._ask(view, _in_need(view) >= (1 if self._has_asked else _WANTS_HELP))

    def commands(self, now_ms: int) -> Iterator[cmd.Command]:
        while self.next_ms <= now_ms:
            yield heappop(self._planned)[2]

    def _ask(self, view: View, wants_help: bool) -> None:
        if wants_help != self._has_asked:
            self._has_asked = wants_help
            for key in self._keys:
                self._plan(view, _KEY_MS, cmd.RequestSwitch(key))

    def _heeds(self) -> bool:
        return self._random.random() < self._heeding

    def _plan(self, view: View, median_ms: int, command: cmd.Command) -> None:
        slowing = self._random.lognormvariate(0, _SPREAD) * (_IN_A_SEARCH if view.search else 1)
        at_ms = view.now_ms + round(median_ms * slowing)
        heappush(self._planned, (at_ms, next(self._order), command))


def _in_need(view: View) -> int:
    return sum(v.status == "waiting" or v.threatened for v in view.vehicles.values())

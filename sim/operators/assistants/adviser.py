"""Decides which of an assistant's ideas is on screen, and makes it as unreliable as was asked."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee
from math import dist

from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point, between
from sim.core.streams import stream
from sim.core.view import View

_READING_MS = 3000  # a better idea does not displace one that still holds before this
_MUTED_MS = 30_000  # how long advice that was dismissed, missed or refused stays away
_FALSE_SHOWN_MS = 8000  # beyond any time to veto
_FALSE_DETOUR_CELLS = 35

Topic = tuple[str, int, str | None]


class Adviser:
    """Shows advice, missing it or putting false advice before it at the rates given.

    The dice for a piece of advice are thrown again once it is done, or after 30 s.
    """

    def __init__(
        self,
        seed: int,
        level: cmd.AutomationLevel = "consent",
        misses: float = 0,
        false_advice: float = 0,
        veto_ms: int = 0,
    ) -> None:
        self._level, self._misses, self._false_advice = level, misses, false_advice
        self._veto_ms = veto_ms if level == "exception" else 0
        self._random = stream(seed, "assistant")
        self._shown: ev.SuggestionShown | None = None
        self._taken_ms: int | None = None
        self._muted_until_ms: dict[Topic, int] = {}
        self._settled_until_ms: dict[Topic, int] = {}

    def notice(self, time_ms: int, event: ev.Event) -> None:
        if isinstance(event, ev.CommandRefused) and self._shown and time_ms == self._taken_ms:
            self._muted_until_ms[_topic(self._shown.advice)] = time_ms + _MUTED_MS
        elif isinstance(event, ev.SuggestionShown):
            self._shown = event
        elif self._shown and isinstance(event, ev.SuggestionTaken):
            self._taken_ms = time_ms
            self._settled_until_ms.pop(_topic(self._shown.advice), None)
        elif self._shown and isinstance(event, ev.SuggestionDropped) and event.cause == "dismissed":
            self._muted_until_ms[_topic(self._shown.advice)] = time_ms + _MUTED_MS

    def review(self, view: View, ideas: Iterable[cmd.Advice]) -> Iterator[cmd.Command]:
        """The commands that bring the suggestion on screen up to date. Ideas are read lazily."""
        shown, now_ms = view.suggestion, view.now_ms
        ideas = (a for a in ideas if self._muted_until_ms.get(_topic(a), 0) <= now_ms)
        if shown and not view.search:
            if self._shown and self._shown.is_false:
                is_fresh = now_ms - shown.shown_ms < _FALSE_SHOWN_MS + self._veto_ms
                holds = is_fresh and _is_still_possible(view, shown.advice)
            else:
                ideas, ahead = tee(ideas)
                being_read = shown.acts_ms or now_ms - shown.shown_ms < _READING_MS
                holds = shown.advice in (ahead if being_read else islice(ahead, 1))
            if holds:
                if shown.acts_ms and shown.acts_ms <= now_ms:
                    yield cmd.AcceptSuggestion(shown.number)
                return
        for advice in () if view.search else ideas:
            false = None
            if self._settled_until_ms.get(topic := _topic(advice), 0) <= now_ms:
                self._settled_until_ms[topic] = now_ms + _MUTED_MS
                if self._random.random() < self._misses:
                    self._muted_until_ms[topic] = now_ms + _MUTED_MS
                    yield cmd.Withhold(advice)
                    continue
                if self._random.random() < self._false_advice:
                    false = self._invent(view)
            acts_ms = now_ms + self._veto_ms if self._veto_ms else None
            yield cmd.Suggest(false or advice, self._level, acts_ms, false is not None)
            return
        if shown:
            yield cmd.DropSuggestion(shown.number, "outdated")

    def _invent(self, view: View) -> cmd.Advice | None:
        """A further target than a vehicle has, or a detour that it does not need."""
        options = []
        for vehicle in (v for v in view.vehicles.values() if v.status == "travelling"):
            number, (here, ahead, *_) = vehicle.number, view.leg_ends(vehicle)
            options += [
                cmd.Advice("reassign", number, target.letter, (cmd.SetGoal(number, target.place),))
                for target in view.targets.values()
                if target.vehicle is None
                and not target.unfit_for(vehicle.kind)
                and dist(here, target.place) > dist(here, vehicle.route[-1].place)
            ]
            if not vehicle.threatened and (length := dist(here, ahead)) > _FALSE_DETOUR_CELLS:
                (x, y), reach = between(here, ahead, 0.5), _FALSE_DETOUR_CELLS / length
                place = Point(
                    round(x + (here.y - ahead.y) * reach), round(y + (ahead.x - here.x) * reach)
                )
                if not view.out_of_reach(vehicle, place):
                    command = cmd.AddWaypoint(number, place, 0)
                    options.append(cmd.Advice("detour", number, vehicle.target, (command,)))
        return self._random.choice(options) if options else None


def _is_still_possible(view: View, false: cmd.Advice) -> bool:
    if view.vehicles[false.vehicle].status != "travelling":
        return False
    target = view.targets.get(false.target or "")
    return false.rule == "detour" or bool(target and target.vehicle is None and not target.finished)


def _topic(advice: cmd.Advice) -> Topic:
    return advice.rule, advice.vehicle, advice.target

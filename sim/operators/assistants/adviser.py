"""Decides which of an assistant's ideas is on screen, and makes it as unreliable as was asked."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee
from math import dist
from typing import Literal, NamedTuple, get_args

from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point, between
from sim.core.rules import opens_search
from sim.core.streams import stream
from sim.core.view import Suggestion, View
from sim.operators.assistants.errors import Dealing, ErrorDealer
from sim.operators.interfaces import MOST_IDEAS

_READING_MS = 3000  # a better idea does not displace one that still holds before this
_MUTED_MS = 30_000  # how long advice that was dismissed, missed or refused stays away
_FALSE_SHOWN_MS = 8000  # beyond any time to veto
_FALSE_DETOUR_CELLS = 35

Topic = tuple[str, int, str | None]
Job = Literal["routes", "assignment", "engagement"]
JOBS: tuple[Job, ...] = get_args(Job)


class Reliability(NamedTuple):
    misses: float = 0
    false_advice: float = 0
    errors: Dealing = "even"
    misses_at_s: tuple[float, ...] = ()
    false_advice_at_s: tuple[float, ...] = ()


class Adviser:
    """Shows advice at the level in force, missing it or putting false advice before it.

    With random errors, the dice for a piece of advice are thrown again once it is done, or after
    30 s.
    """

    def __init__(
        self,
        seed: int,
        reliability: Reliability = Reliability(),  # noqa: B008 (it is a tuple)
        veto_ms: int = 0,
        jobs: tuple[Job, ...] = JOBS,
        revises: bool = True,
    ) -> None:
        """If it `revises`, a countdown runs on while the details of its advice change."""
        self._revises = revises
        self._veto_ms, self._jobs = veto_ms, set(jobs)
        self._is_random = reliability.errors == "random"
        self._random = stream(seed, "assistant")
        self._misses = ErrorDealer(
            reliability.misses, reliability.misses_at_s, stream(seed, "assistant", "misses")
        )
        self._false = ErrorDealer(
            reliability.false_advice,
            reliability.false_advice_at_s,
            stream(seed, "assistant", "false"),
        )
        self._pieces = 0  # of advice, shown or missed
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

    def usable(self, view: View, ideas: Iterable[cmd.Advice]) -> Iterator[cmd.Advice]:
        """Keep the ideas that are among its jobs, and that do not need the camera while in use."""
        own = (advice for advice in ideas if _jobs_of(advice) <= self._jobs)
        if view.search:
            own = (a for a in own if not any(opens_search(view, step) for step in a.commands))
        return islice(own, MOST_IDEAS)

    def review(
        self, view: View, level: cmd.AutomationLevel, ideas: Iterable[cmd.Advice] | None
    ) -> Iterator[cmd.Command]:
        """The commands that bring the suggestion on screen up to date.

        Ideas are read lazily. None means that it must keep quiet.
        """
        shown, now_ms = view.suggestion, view.now_ms
        veto_ms = self._veto_ms if level == "exception" else 0
        fresh: Iterable[cmd.Advice] = (
            a for a in ideas or () if self._muted_until_ms.get(_topic(a), 0) <= now_ms
        )
        if shown and ideas is not None:
            fresh, ahead = tee(fresh)
            if standing := self._standing(view, shown, ahead):
                if shown.acts_ms and shown.acts_ms <= now_ms:
                    if is_revised := standing != shown.advice:
                        self._pieces += 1
                        yield cmd.Suggest(standing, level, now_ms)
                    yield cmd.AcceptSuggestion(shown.number + is_revised)
                return
        for advice in fresh:
            is_new = self._settled_until_ms.get(topic := _topic(advice), 0) <= now_ms
            if is_new:
                self._settled_until_ms[topic] = now_ms + _MUTED_MS
            if self._errs(self._misses, now_ms, is_new):
                self._misses.deal(now_ms)
                self._muted_until_ms[topic], self._pieces = now_ms + _MUTED_MS, self._pieces + 1
                yield cmd.Withhold(advice)
                continue
            if false := self._invent(view) if self._errs(self._false, now_ms, is_new) else None:
                self._false.deal(now_ms)
            self._pieces += 1
            acts_ms = now_ms + veto_ms if veto_ms else None
            yield cmd.Suggest(false or advice, level, acts_ms, false is not None)
            return
        if shown:
            yield cmd.DropSuggestion(shown.number, "outdated")

    def _standing(
        self, view: View, shown: Suggestion, ideas: Iterable[cmd.Advice]
    ) -> cmd.Advice | None:
        """The advice on screen as it now stands, unless it has lapsed or been overtaken."""
        age_ms = view.now_ms - shown.shown_ms
        if self._shown and self._shown.is_false:
            is_fresh = age_ms < _FALSE_SHOWN_MS + (self._veto_ms if shown.acts_ms else 0)
            return shown.advice if is_fresh and _is_still_possible(view, shown.advice) else None
        revised = None
        for advice in ideas if shown.acts_ms or age_ms < _READING_MS else islice(ideas, 1):
            if advice == shown.advice:
                return advice
            # Near a hazard a detour changes by the second, and would never be carried out.
            if shown.acts_ms and self._revises and _topic(advice) == _topic(shown.advice):
                revised = revised or advice
        return revised

    def _errs(self, dealer: ErrorDealer, now_ms: int, is_new: bool) -> bool:
        if dealer.is_placed(now_ms):
            return True
        if self._is_random:
            return is_new and self._random.random() < dealer.rate
        return dealer.is_due(self._pieces)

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
        options = [advice for advice in options if _jobs_of(advice) <= self._jobs]
        return self._random.choice(options) if options else None


def _is_still_possible(view: View, false: cmd.Advice) -> bool:
    if view.vehicles[false.vehicle].status != "travelling":
        return False
    target = view.targets.get(false.target or "")
    return false.rule == "detour" or bool(target and target.vehicle is None and not target.finished)


def _jobs_of(advice: cmd.Advice) -> set[Job]:
    """Name the jobs that advice is part of. A new goal takes the old one's waypoints with it."""
    kinds = {type(command) for command in advice.commands}
    jobs: set[Job] = {"engagement"} if cmd.Engage in kinds else set()
    if cmd.SetGoal in kinds:
        jobs.add("assignment")
        kinds.discard(cmd.DeleteWaypoint)
    return jobs | {"routes"} if kinds - {cmd.Engage, cmd.SetGoal} else jobs


def _topic(advice: cmd.Advice) -> Topic:
    return advice.rule, advice.vehicle, advice.target

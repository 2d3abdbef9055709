"""The operator as a kind of class: the checks on what a user's own does, and its stand-in here."""

import random
from collections.abc import Iterable
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.extensions.assistants import as_stored
from app.extensions.host import UserProcess
from app.extensions.naming import NamedClass
from sim.core import commands as cmd
from sim.core.scenario import Scenario
from sim.core.settings import Label
from sim.core.view import View
from sim.operators.interfaces import Decision

_MOST_COMMANDS, _MOST_LOOKS = 30, 100  # at one look; in one instant
_USUAL_BUSY_MS = 1000
_NOT_A_PERSONS = (
    cmd.EndMission, cmd.Suggest, cmd.Withhold, cmd.SwitchRule, cmd.SetAutomation, cmd.SetCues,
    cmd.SetFleetSize, cmd.PlayEntry,
)  # fmt: skip


class OperatorClass(NamedClass):
    KIND, METHOD, BUNDLED = "operator", "act", {}

    participant: Label | None = None  # whom it is a model of

    @staticmethod
    def call(instance: Any, scenario: Scenario, /, *arguments: Any) -> Decision:
        view, seed = arguments
        if seed is not None:  # so that a trial comes out the same again
            import numpy as np

            random.seed(seed)
            np.random.seed(seed % 2**32)
        return _checked(instance.act(view._replace(scenario=scenario)), view)


def _checked(given: object, view: View) -> Decision:
    if isinstance(given, cmd.Command):
        given = [given]
    if not isinstance(given, Decision):
        if not (given is None or isinstance(given, Iterable)):
            raise TypeError(f"`act` should return commands, a Decision or None, not {given!r:.60}")
        steps = list(islice(given or (), _MOST_COMMANDS + 1))
        given = Decision(steps, _USUAL_BUSY_MS if steps else 0)
    steps = [given.commands] if isinstance(given.commands, cmd.Command) else list(given.commands)
    if len(steps) > _MOST_COMMANDS:
        raise TypeError(f"`act` can give at most {_MOST_COMMANDS} commands at once")
    for step in steps:
        if not isinstance(step, cmd.Command) or isinstance(step, _NOT_A_PERSONS):
            raise TypeError(f"{step!r:.60} is not a command that a person can give")
    times_ms = given.busy_ms, given.patience_ms or 0
    if not all(isinstance(own, Real) and 0 <= own < 1e12 for own in times_ms):
        raise TypeError("busy_ms and patience_ms should be numbers from 0")
    if view.freeze and not any(isinstance(step, cmd.Answer) for step in steps):
        raise TypeError("the mission is frozen, and waits for an Answer to view.freeze")
    busy_ms, patience_ms = (round(own) for own in times_ms)
    return Decision([as_stored(step) for step in steps], busy_ms, patience_ms or None)


class OwnOperator:
    """Plays one trial by asking a user's class. Mission time waits for it."""

    def __init__(self, name: str, seed: int) -> None:
        self._named, self._seed = OperatorClass.parse(name).seen_from(Path()), seed
        self._process: UserProcess | None = None
        self._looked_ms = self._looks = 0

    def act(self, view: View) -> Decision:
        seed = None if self._process else self._seed
        self._process = self._process or UserProcess.for_trial(self._named, view.scenario)
        self._looks = self._looks + 1 if view.now_ms == self._looked_ms else 0
        self._looked_ms, place = view.now_ms, f"operator {self._named.label}"
        if self._looks > _MOST_LOOKS:
            raise Refusal(f"{place}: it acts for ever in one instant; give its Decision a busy_ms")
        try:
            decision: Decision = self._process.ask(view, (seed,), can_wait=True)
        except Refusal as fault:
            raise Refusal(f"{place}: at {view.now_ms / 1000:g} s: {fault}") from fault
        return decision

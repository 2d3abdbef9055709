"""Follows a policy through one trial, and turns what it decides into commands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from math import inf, isfinite

from app.extensions.host import UserProcess
from app.extensions.policies import Orders
from app.trial.config import TrialConfig
from app.trial.policy import Rule, signal_named
from app.trial.signals import OF_VEHICLES, Signals
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.view import View
from sim.operators.interfaces import OperatorState


@dataclass
class RuleState:
    rule: Rule
    signal: str | None
    is_on: bool = False
    switched_ms: float = -inf
    is_requested: bool = False  # by the operator's key
    cued: list[int] = field(default_factory=list)

    @property
    def spans_ms(self) -> list[tuple[int, int]]:
        return [(round(1000 * a), round(1000 * b)) for a, b in self.rule.during_s or ()]

    @property
    def free_ms(self) -> float:
        """When it may next switch."""
        return self.switched_ms + round(1000 * self.rule.hold_s)


class PolicyRunner:
    def __init__(self, config: TrialConfig, signals: Signals) -> None:
        assert config.policy
        self._signals, self._assistant = signals, config.assistant
        own, channels = config.policy.own, config.instruments.channel_signals
        self._own = UserProcess.for_trial(own, config.scenario) if own else None
        self._rules = [
            RuleState(rule, rule.signal and signal_named(rule.signal, config.model, channels))
            for rule in config.policy.rules
        ]
        self._edges_ms = sorted(chain(*chain(*(state.spans_ms for state in self._rules))))
        self._orders = Orders()

    @property
    def is_awaited(self) -> bool:
        return self._own is not None and self._own.is_awaited

    def next_due_ms(self, now_ms: int) -> float:
        """The next time at which the clock alone may switch a rule."""
        while self._edges_ms and self._edges_ms[0] <= now_ms:
            del self._edges_ms[0]
        holds_ms = (state.free_ms for state in self._rules if state.free_ms > now_ms)
        return min([inf, *self._edges_ms[:1], *holds_ms])

    def notice(self, timed: ev.TimedEvent) -> None:
        if isinstance(timed.event, ev.SwitchRequested):
            for state in (state for state in self._rules if state.rule.key == timed.event.key):
                state.is_requested = not state.is_requested

    def review(
        self, view: View, state: Callable[[], OperatorState], can_wait: bool
    ) -> list[cmd.Command]:
        if not self._own:
            switches = list(self._switch_rules(view.now_ms))
            return [*switches, *self._carry_out(self._ordered_by_rules(view))]
        orders = self._own.ask(view, (self._signals.all(view.now_ms), state()), can_wait)
        return [] if orders is None else self._follow_class(orders)

    def stand_down(self) -> list[cmd.Command]:
        """Undo all that it has ordered."""
        rules = enumerate(self._rules, 1)
        switches = [cmd.SwitchRule(n, s.rule.trigger, None, False) for n, s in rules if s.is_on]
        return [*switches, *(self._follow_class if self._own else self._carry_out)(Orders())]

    def _follow_class(self, orders: Orders) -> list[cmd.Command]:
        if orders.automation and not self._assistant:
            raise ValueError("it sets the level of automation, but the trial has no assistant")
        switches = orders.is_on != self._orders.is_on
        switch = [cmd.SwitchRule(1, "class", None, orders.is_on)] if switches else []
        return [*switch, *self._carry_out(orders)]

    def _switch_rules(self, now_ms: int) -> Iterator[cmd.Command]:
        for number, state in enumerate(self._rules, 1):
            if now_ms < state.free_ms:
                continue
            value, rule = None, state.rule
            if state.signal:
                value = self._signals.value(state.signal, now_ms)
                wants_on = value is not None and rule.wants_on(value, state.is_on)
            else:
                wants_on = state.is_requested or any(a <= now_ms < b for a, b in state.spans_ms)
            if wants_on != state.is_on:
                state.is_on, state.switched_ms = wants_on, now_ms
                shown = value if value is not None and isfinite(value) else None
                yield cmd.SwitchRule(number, state.signal or rule.trigger, shown, wants_on)

    def _ordered_by_rules(self, view: View) -> Orders:
        """Combine the rules that are on. Where two set the same thing, the later one wins."""
        automation, vehicles, cued, sound = None, None, set[int](), False
        for state in self._rules:
            rule = state.rule
            state.cued = self._to_cue(state, view) if state.is_on and rule.cue else []
            if state.is_on:
                automation, vehicles = rule.automation or automation, rule.vehicles or vehicles
                sound |= rule.sound and not set(state.cued) <= set(self._orders.cue)
                cued.update(state.cued)
        wanted = {"automation": automation, "vehicles": vehicles, "cue": tuple(sorted(cued))}
        return Orders.model_construct(**wanted, sound=sound)  # type: ignore[arg-type]

    def _to_cue(self, state: RuleState, view: View) -> list[int]:
        """Choose the vehicles that the signal is about, or else the one that is most at risk."""
        name, now_ms = state.signal, view.now_ms
        if name not in OF_VEHICLES:
            risks = self._signals.by_vehicle("risk", now_ms)
            risks = risks or self._signals.by_vehicle("threatened", now_ms)
            return [max(risks, key=lambda number: risks[number])] if risks else []
        values = self._signals.by_vehicle(name, now_ms)
        if name in ("waiting", "threatened"):
            return list(values)
        return [n for n, value in values.items() if state.rule.wants_on(value, n in state.cued)]

    def _carry_out(self, orders: Orders) -> list[cmd.Command]:
        before, self._orders, named = self._orders, orders, self._assistant
        commands: list[cmd.Command] = []
        if named and (level := orders.automation or named.level) != (
            before.automation or named.level
        ):
            commands.append(cmd.SetAutomation(level))
        if orders.vehicles != before.vehicles:
            commands.append(cmd.SetFleetSize(orders.vehicles))
        if set(orders.cue) != set(before.cue):
            commands.append(cmd.SetCues(orders.cue, orders.sound))
        return commands

"""Gymnasium environments, in which a step is one second of a mission.

Make them as `app.envs:reschu/Operator-v0` and `app.envs:reschu/Assistant-v0`.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from app.common.errors import Refusal
from app.common.limits import check_limits
from app.extensions.assistants import AssistantConfig
from app.extensions.host import import_path
from app.extensions.operators import OperatorClass
from app.models.loading import open_model
from app.models.user_models import Player, UserModel, load_player, operator_for
from app.scenarios.loading import load_alone
from app.trial.config import TrialConfig
from app.trial.runner import Trial
from sim.core import events as ev
from sim.operators import agents
from sim.operators.users.follower import Trust
from sim.operators.users.profiles import RichProfile

if TYPE_CHECKING:
    from app.ui.offscreen import Offscreen

Info = dict[str, Any]


class _MissionEnv(gymnasium.Env[np.ndarray, int], ABC):
    """The reward is the score gained, less `damage_cost` for each point of damage."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012 (as Gymnasium has it)
    trial: Trial
    _observer: agents.Observer

    def __init__(
        self, size: int, config: TrialConfig, damage_cost: float, render_mode: str | None
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise Refusal(f'render_mode: should be "rgb_array" or None, not {render_mode!r}')
        self.observation_space = gymnasium.spaces.Box(-1, 1, (size,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(agents.ACTIONS)  # type: ignore[assignment]
        self._config, self._damage_cost, self.render_mode = config, damage_cost, render_mode
        self._offscreen: Offscreen | None = None

    @abstractmethod
    def _begin(self, config: TrialConfig) -> None: ...

    @abstractmethod
    def _act(self, action: int) -> None: ...

    @abstractmethod
    def _observe(self) -> np.ndarray: ...

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """A seed gives the world that it does in `reschu simulate`."""
        super().reset(seed=seed)
        self.close()
        self._begin(
            replace(
                self._config, seed=int(self.np_random.integers(10**9)) if seed is None else seed
            )
        )
        self._earned = 0.0
        return self._observe(), {
            "action_mask": self._observer.mask.copy(),
            "score": 0,
            "damage": 0.0,
        }

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, Info]:
        """An action that the mask rules out only waits."""
        if not 0 <= (action := index(action)) < agents.ACTIONS:
            raise Refusal(f"action: should be from 0 to {agents.ACTIONS - 1}, not {action}")
        self._act(action if self._observer.mask[action] else 0)
        world, now_ms = self.trial.simulator.world, self.trial.now_ms
        damage = sum([vehicle.damage_at(now_ms) for vehicle in world.vehicles.values()])
        before, self._earned = self._earned, self._total(world.score, damage)
        observation = self._observe()
        info = {"action_mask": self._observer.mask.copy(), "score": world.score, "damage": damage}
        is_timed_out = now_ms >= world.scenario.duration_ms
        return (
            observation,
            self._earned - before,
            not (world.running or is_timed_out),
            is_timed_out,
            info,
        )

    def _total(self, score: int, damage: float) -> float:
        return score - self._damage_cost * damage

    def action_masks(self) -> np.ndarray:
        return np.asarray(self._observer.mask, dtype=bool)

    def render(self) -> Any:
        if not self.render_mode:
            return None
        from app.ui.offscreen import Offscreen

        self._offscreen = self._offscreen or Offscreen(self.trial)
        return self._offscreen.picture()

    def close(self) -> None:
        if self._offscreen:
            self._offscreen.close()
        self._offscreen = None


class OperatorEnv(_MissionEnv):
    """The agent is the operator. Each visual task takes `search_s`, in which it can only wait."""

    def __init__(
        self,
        scenario: str = "pickett",
        duration_s: float | None = None,
        search_s: float = agents.AgentOperator.search_s,
        damage_cost: float = 0.1,
        render_mode: str | None = None,
    ) -> None:
        check_limits(duration_s=duration_s)
        config = TrialConfig(load_alone(scenario, duration_s), 0, open_model(), operator="agent")
        super().__init__(agents.SIZE, config, damage_cost, render_mode)
        self._search_s = search_s

    def _begin(self, config: TrialConfig) -> None:
        self.trial, self._observer, self._events_seen = (
            Trial(config, headless=True),
            agents.Observer(),
            0,
        )
        self.trial.start()

    def _act(self, action: int) -> None:
        trial, until_ms = self.trial, self._view.now_ms + agents.STEP_MS
        if action or self._view.search:
            for command in agents.commands_for(self._view, action, self._search_s):
                trial.submit(command)
        trial.advance(until_ms)
        while trial.running and not trial.simulator.time_flows:  # a freeze
            for command in agents.commands_for(trial.view, 0, self._search_s):
                trial.submit(command)
            trial.advance(until_ms)

    def _observe(self) -> np.ndarray:
        self._view, seen, self._events_seen = (
            self.trial.view,
            self._events_seen,
            len(self.trial.events),
        )
        return self._observer.observe(self._view, self._events_seen > seen)


class AssistantEnv(_MissionEnv):
    """The agent advises a user model, who takes time to read each suggestion and may dismiss it."""

    def __init__(
        self,
        scenario: str = "pickett",
        duration_s: float | None = None,
        operator: object = None,
        acceptance: float = 0.8,
        interruption_cost: float = 0.05,
        damage_cost: float = 0.1,
        model: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_limits(duration_s=duration_s, acceptance=acceptance)
        world, named = load_alone(scenario, duration_s), AssistantConfig(name="expert")
        config = TrialConfig(world, 0, open_model(model), assistant=named, operator="user model")
        super().__init__(agents.ASSISTANT_SIZE, config, damage_cost, render_mode)
        self._player, self._trust, self._cost = (
            _player(operator),
            Trust(acceptance),
            interruption_cost,
        )

    def _begin(self, config: TrialConfig) -> None:
        self._held, self._suggestions = agents.HeldAdvice(), 0
        self.trial, self._observer = (
            Trial(config, headless=True, advises=self._held),
            self._held.observer,
        )
        self.trial.attach_operator(operator_for(self._player, config.seed, self._trust))
        self.trial.start()

    def _act(self, action: int) -> None:
        trial, seen = self.trial, len(self.trial.events)
        self._held.take(trial.view, action)
        trial.advance(trial.now_ms + agents.STEP_MS)
        self._suggestions += sum(
            isinstance(own.event, ev.SuggestionShown) for own in trial.events[seen:]
        )
        if trial.faults:
            raise Refusal(next(iter(trial.faults.values())))

    def _observe(self) -> np.ndarray:
        return self._held.observe(self.trial.view, self.trial.operator_state())

    def _total(self, score: int, damage: float) -> float:
        return super()._total(score, damage) - self._cost * self._suggestions


def _player(given: object) -> Player:
    if given is None:
        return UserModel(participant="typical", profile=RichProfile())
    if isinstance(given, UserModel):
        return given
    return load_player(
        given if isinstance(given, str | Path) else import_path(given, OperatorClass)
    )


gymnasium.register("reschu/Operator-v0", f"{__name__}:OperatorEnv")
gymnasium.register("reschu/Assistant-v0", f"{__name__}:AssistantEnv")

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from app import api
from app.models.user_models import UserModel
from sim.core import events as ev
from sim.operators import agents
from sim.operators.users.profiles import RichProfile
from tests.helpers import of_type

OPERATOR, ASSISTANT = "app.envs:reschu/Operator-v0", "app.envs:reschu/Assistant-v0"


def dutiful(observation, mask):
    """Engages, or else makes a detour, or else sends an idle vehicle off."""
    moves, idle = mask[1:].reshape(12, 4), observation[:192].reshape(12, 16)[:, 3]
    worth = np.column_stack((3 * moves[:, 0], 2 * moves[:, 1], idle * moves[:, 2], 0 * idle))
    return int(np.append(0.5, worth).argmax())


def played(env, choose, seed):
    (observation, info), rewards, is_over = env.reset(seed=seed), [], False
    while not is_over:
        observation, reward, ended, timed_out, info = env.step(
            choose(observation, info["action_mask"])
        )
        rewards.append(reward)
        is_over = ended or timed_out
    return rewards, info, timed_out


@pytest.mark.parametrize("name", [OPERATOR, ASSISTANT])
@pytest.mark.filterwarnings("error")
def test_it_passes_the_checker_draws_and_runs_in_a_vector(name):
    with gymnasium.make(name, render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        env.reset(seed=1)
        first = env.render()
        env.step(0)
        assert first.shape == (735, 960, 3) and (first != env.render()).any()
    several = gymnasium.make_vec(name.partition(":")[2], 2, duration_s=3)
    several.reset(seed=0)
    timed_out = [several.step([0, 0])[3].all() for _ in range(4)]
    assert timed_out == [False, False, True, False]


@pytest.mark.parametrize("scenario", ["pickett", "mit-4", "surge"])
def test_what_is_kept_between_steps_equals_a_fresh_look_and_no_allowed_action_is_refused(scenario):
    env, random = gymnasium.make(OPERATOR, scenario=scenario).unwrapped, np.random.default_rng(0)

    def at_random(observation, mask):
        view, fresh = env.trial.view, agents.Observer()
        assert (
            observation == pytest.approx(fresh.observe(view), abs=1e-6)
            and (mask == fresh.mask).all()
        )
        places = observation[:192].reshape(12, 16)[: len(view.vehicles), 10:12] * 450
        assert places == pytest.approx(
            np.array([view.position(v) for v in view.vehicles.values()]), abs=1e-3
        )
        return (
            random.choice(np.flatnonzero(mask))
            if random.random() < 0.1
            else dutiful(observation, mask)
        )

    rewards, info, timed_out = played(env, at_random, 3)
    assert timed_out and len(rewards) == env.trial.config.scenario.duration_s and info["score"] > 0
    assert sum(rewards) == pytest.approx(
        env.trial.outcome.score - 0.1 * env.trial.outcome.damage, abs=1e-4
    )
    assert not of_type(env.trial.events, ev.CommandRefused)


def test_a_policy_plays_the_same_as_an_ordinary_operator():
    class Mine(agents.AgentOperator):
        choose = staticmethod(dutiful)

    _, info, _ = played(gymnasium.make(OPERATOR, scenario="mit-4"), dutiful, 5)
    own = api.simulate("mit-4", Mine, seed=5).row(0, named=True)
    assert (own["score"], own["damage"]) == pytest.approx((info["score"], info["damage"]), abs=1e-5)


def test_a_policy_advises_the_same_as_an_ordinary_assistant_and_pays_for_it():
    class Mine(agents.AgentAssistant):
        choose = staticmethod(dutiful)

    env, user = gymnasium.make(ASSISTANT), UserModel(participant="typical", profile=RichProfile())
    rewards, info, _ = played(env, dutiful, 5)
    own = api.simulate("pickett", user, seed=5, assistant=Mine, acceptance=0.8).row(0, named=True)
    assert own["followed"] > 5 and own["score"] == info["score"]
    assert sum(rewards) == pytest.approx(
        own["score"] - 0.1 * own["damage"] - 0.05 * own["suggestions"], abs=1e-5
    )
    silent = played(env, lambda observation, mask: 0, 5)[1]
    assert silent["score"] == api.simulate("pickett", user, seed=5)["score"][0]

"""An assistant is asked at the same instants with and without a window, whatever its name."""

from random import Random

import pytest

from app.common.catalogue import ASSISTANTS, bundled_scenarios
from app.models.user_models import operator_for
from app.scenarios.loading import load_scenario
from app.simulation.batches import simulate
from sim.core import events as ev
from sim.operators.users.follower import Trust
from tests.app.ui.driver import Mission
from tests.app.users.test_models import both_kinds, user
from tests.helpers import config_of, of_type

WAKE = """
from sim.core.commands import Advice, Engage
class Wake:
    def advise(self, view, state):
        if view.now_ms >= 100_200:
            yield Advice("wake up", 1, None, (Engage(1),))
"""


@pytest.mark.parametrize("assistant", ASSISTANTS)
@pytest.mark.parametrize("scenario", bundled_scenarios())
def test_the_window_gives_the_same_advice_at_the_same_times(scenario, assistant, blank_scenes):
    random = Random(f"{scenario} {assistant}")
    level = random.choice(["manual", "consent", "exception"])
    named = f"{assistant} level={level} misses=0.1 false_advice=0.1"
    config = config_of(load_scenario(scenario, {"duration_s": 100, "phases": []}), 5, named)
    trust = Trust(0.6, reading_ms=700)
    headless = simulate(config, user(), trust)
    with Mission(config, (640, 400)) as mission:
        mission.trial.attach_operator(operator_for(user(), config.seed, trust))
        mission.frame(0)
        while mission.trial.running:
            mission.frame(random.choice([7, 16.7, 33, 140, 900]), draw=random.random() < 0.02)
    assert of_type(headless.events, ev.SuggestionShown) and not mission.trial.faults
    assert mission.trial.events == headless.events


def test_advice_comes_within_half_a_second_while_nothing_else_happens(tmp_path):
    (tmp_path / "wake.py").write_text(WAKE)
    still = load_scenario("pickett", {"hazards": {"move_every_s": 0}, "duration_s": 130})
    for seed in range(3):
        config = config_of(still, seed, f"{tmp_path}/wake.py:Wake")
        events = simulate(config, user(choices={"lapse": 0.3}), Trust(0)).events
        assert 100_200 <= of_type(events, ev.SuggestionShown)[0].time_ms <= 100_500


@both_kinds
@pytest.mark.parametrize("assistant", ASSISTANTS)
def test_an_assistants_name_does_not_change_the_simulated_user(tmp_path, model, assistant):
    (tmp_path / "twin.py").write_text(
        "from {} import {} as Twin".format(*ASSISTANTS[assistant].split(":"))
    )
    for seed in range(2):
        bundled, twin = (
            simulate(config_of("pickett", seed, name), model, Trust(0.5)).events
            for name in (assistant, f"{tmp_path}/twin.py:Twin")
        )
        assert bundled == twin

"""Opens a model by any of its names, and lets a user's own class learn."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.extensions.host import LOAD_LIMIT_S, UserProcess
from app.extensions.models import PARTS, Learn, ModelClass
from app.extensions.naming import names_a_class
from app.models.operator_model import OperatorModel, load_model
from app.models.own_estimator import OwnEstimator
from app.models.own_model import OwnModel
from app.scenarios.loading import load_scenario
from sim.core.events import TimedEvent
from sim.core.scenario import Scenario
from sim.core.simulator import Simulator

_LEARNING_LIMIT_S = 30 * 86_400.0
# A few seconds in which one vehicle comes to wait, and another is threatened.
_TRYING_OUT = {
    "duration_s": 4,
    "assignment": "nearest",
    "fleet": {"vehicles": ["male", "male"], "places": [[20, 100], [20, 300]]},
    "targets": {"land": 2, "shore": 0, "land_places": [[22, 100], [120, 300]], "grey": []},
    "hazards": {"count": 1, "move_every_s": 0, "places": [[80, 300]]},
}


def open_model(
    name: str | Path | None = None, folder: Path = Path(), will_learn: bool = False
) -> OperatorModel:
    """Open a bundled model, a file or FILE.py:CLASS. Unless it `will_learn`, it must be ready."""
    if not names_a_class(str(name or "")):
        return load_model(name, folder)
    named = ModelClass.parse(str(name)).seen_from(folder)
    process = UserProcess.for_trial(named, None)
    named = named.model_copy(update={"sources": dict(process.sources)})
    own = OwnModel(named, (), process.call((), None, LOAD_LIMIT_S))
    model = OperatorModel(named.label, own, (), {})
    if own.can_learn and will_learn:
        return model
    try:
        return _tried_out(model, own)
    except Refusal as fault:
        advice = f"\nIf it must learn first, run: reschu train --model {named.label} --out FILE"
        raise Refusal(f"{fault}{advice if own.can_learn else ''}") from fault


def taught(model: OperatorModel, trials: list[Any]) -> OperatorModel:
    """Let a fresh instance learn from these trials."""
    own = model.parameters
    assert isinstance(own, OwnModel) and own.named
    process = UserProcess.for_trial(own.named, None)
    try:
        learnt = process.call((Learn(trials),), None, _LEARNING_LIMIT_S)
    except Refusal as fault:
        raise Refusal(f"model {model.name}: could not learn: {fault}") from fault
    finally:
        process.close()  # so that nothing of these trials stays where it will be tested
    return _tried_out(model, OwnModel(own.named.model_copy(update={"learnt": learnt}), (), True))


@cache
def _short_trial() -> tuple[Scenario, list[TimedEvent]]:
    simulator = Simulator(scenario := load_scenario("pickett", _TRYING_OUT), 1)
    simulator.start()
    simulator.advance(scenario.duration_ms)
    return scenario, simulator.events


def _tried_out(model: OperatorModel, own: OwnModel) -> OperatorModel:
    """Find what it gives, so that a fault shows before anything depends on it."""
    scenario, events = _short_trial()
    estimator = OwnEstimator(
        replace(model, parameters=own), own, True, scenario.hazards, None, None
    )
    estimator.read(events)
    gives = tuple(part for part in PARTS if part in estimator.said)
    names = tuple(estimator.said.get("states", ()))
    return replace(model, parameters=replace(own, gives=gives), state_names=names)

"""Runs a model of any kind over a trial's events."""

from collections.abc import Iterable
from typing import NamedTuple

from app.models.action_estimator import ActionEstimator
from app.models.estimates import Estimate
from app.models.estimator import Estimator
from app.models.operator_model import OperatorModel
from app.models.outlook_estimator import OutlookEstimator
from app.models.own_estimator import OwnEstimator
from app.models.own_model import OwnModel
from hmm.inference.alerts import Alert
from hmm.inference.outlook import OutlookModel
from hmm.moments import Looks, PointerPath
from sim.core.events import TimedEvent
from sim.core.scenario import HazardSettings


class Surroundings(NamedTuple):
    """What a live trial knows besides its events, and a Java log does not."""

    hazards: HazardSettings | None = None
    pointer: PointerPath | None = None
    looks: Looks | None = None


class Inferences(NamedTuple):
    estimates: list[Estimate]
    alerts: list[Alert]


NOTHING_MORE = Surroundings()


def estimator_for(
    model: OperatorModel,
    known: Surroundings = NOTHING_MORE,
    beats: bool = True,
    can_wait: bool = True,
) -> Estimator:
    if isinstance(model.parameters, OwnModel):
        return OwnEstimator(model, model.parameters, can_wait, *known)
    if isinstance(model.parameters, OutlookModel):
        return OutlookEstimator(model, model.parameters, beats, *known)
    return ActionEstimator(model, model.parameters, beats)


def infer(
    model: OperatorModel, events: Iterable[TimedEvent], known: Surroundings = NOTHING_MORE
) -> Inferences:
    """Give what a model makes of a whole trial."""
    found = estimator_for(model, known).read(events)
    return Inferences(
        [f for f in found if isinstance(f, Estimate)], [f for f in found if isinstance(f, Alert)]
    )

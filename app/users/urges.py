"""How readily a person starts each kind of work, against the outlook model's rates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from app.models.outlook_user import WORK, rates_of_work
from app.models.user_models import bundled_outlook
from hmm.grammar.moments import moments
from hmm.inference.outlook import OutlookFilter
from hmm.model import Array
from hmm.moments import OVERALL, VEHICLE, Facts, Moment
from hmm.trace import ENGAGE, NO_VEHICLE, OPEN_MENU, SET_GOAL
from sim.core.events import TimedEvent
from sim.core.scenario import HazardSettings
from sim.operators.users.profiles import Urges

_SAME_JOB_MS = 5000  # a selection that nothing follows so soon was only a look
_PRIOR_JOBS = 3.0  # a person's few jobs are blended with this many at the typical rate


class Job(NamedTuple):
    """A run of actions on one vehicle, up to an operation. It is given by moments' indexes."""

    first: int
    last: int
    work: str


class Exposure(NamedTuple):
    """For each kind of work: how often it was started, and how often the model's rates say."""

    started: Array
    expected: Array


def exposure_of(events: Sequence[TimedEvent], hazards: HazardSettings | None) -> Exposure:
    if not (own := moments(events, hazards)):
        return Exposure(np.zeros(len(WORK)), np.zeros(len(WORK)))
    facts = Facts.of(np.array([moment.facts for moment in own]))
    free_s = np.diff([moment.time_ms for moment in own], append=own[-1].time_ms) / 1000
    free_s[facts.overall[:, OVERALL.at["in a search"]] > 0] = 0
    started = np.zeros(len(WORK))
    for job in _jobs(own, facts.vehicles[..., VEHICLE.at["threatened"]]):
        free_s[job.first : job.last] = 0
        started[WORK.index(job.work)] += 1
    rates = rates_of_work(OutlookFilter(bundled_outlook()), own)
    return Exposure(started, free_s @ rates.sum(axis=1))


def fitted_urges(exposures: Sequence[Exposure]) -> Urges:
    """Estimate each multiple as a Poisson rate, drawn towards the typical one."""
    started, expected = np.sum(exposures, axis=0)
    typical = np.array([getattr(Urges(), work) for work in WORK])
    urges = (started + _PRIOR_JOBS) / (expected + _PRIOR_JOBS / typical)
    return Urges(**dict(zip(WORK, np.minimum(urges, 100).round(4).tolist(), strict=True)))


def _jobs(own: Sequence[Moment], threatened: Array) -> Iterator[Job]:
    first = last = row = -1
    for index, moment in enumerate(own):
        if not (step := moment.step) or step.row == NO_VEHICLE or step.assisted:
            continue
        if first >= 0 and (step.row != row or step.time_ms - own[last].time_ms > _SAME_JOB_MS):
            yield Job(first, last, "look")
            first = -1
        first, last, row = index if first < 0 else first, index, step.row
        if step.gesture > OPEN_MENU:
            rerouting = "detour" if threatened[max(0, first - 1), row] else "look"
            yield Job(
                first, last, {ENGAGE: "engage", SET_GOAL: "goal"}.get(step.gesture, rerouting)
            )
            first = -1

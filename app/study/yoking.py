"""Pairs each yoked trial of a newcomer with an earlier participant's, and copies its times."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from app.common.errors import Refusal, did_you_mean
from app.models.operator_model import parse_model
from app.models.user_models import UserModel
from app.simulation.batches import simulate
from app.simulation.yoking import yoked
from app.store.database import Database
from app.store.listing import StoredTrial
from app.store.reader import Reader, snapshot
from app.store.sessions import StoredSession
from app.study.effects import MissionStep
from app.study.orders import Condition
from app.study.plan import Plan, PlannedStep
from app.study.protocol import Protocol
from app.trial.config import TrialConfig
from app.trial.policy import Donor, Policy
from app.trial.signal_names import OF_GAZE
from sim.core.events import TimedEvent
from sim.operators.users.follower import Trust
from sim.operators.users.profiles import RichProfile

# Whose trials each kind of session may be yoked to, best first.
_DONORS = {"real": ("real", "pilot"), "pilot": ("pilot", "real"), "simulated": ("simulated",)}
_MOST_GAZE_LOSS = 0.5  # in a donor, unless the study's rule says otherwise
_STAND_IN = UserModel(participant="stand-in", profile=RichProfile())


def check_yoking(policy: Policy, protocol: Protocol, condition: Condition, step_type: str) -> None:
    if not (wanted := {rule.yoked_to or "" for rule in policy.yoked_rules}):
        return
    levels = [level.name for factor in protocol.factors for level in factor.levels]
    others = [name for name in levels if name not in (own.name for own in condition.values())]
    name, *more = sorted(wanted)
    if step_type != "trial":
        cause = "only a trial can be yoked"
    elif more or any(rule.db for rule in policy.rules):
        cause = "in a study, all yoked rules name the same level, and no db"
    elif name not in others or levels.count(name) > 1:
        cause = f'"{name}" should name one other level of this study; {did_you_mean(name, others)}'
    else:
        return
    raise Refusal(f"policy {policy.label}: yoked_to: {cause}")


def unfit_donors(missions: Sequence[MissionStep]) -> Iterator[str]:
    for mission in (own for own in missions if _is_yoked(own.planned)):
        policy = mission.planned.policy
        assert policy
        place = f"steps, item {mission.number}: policy {policy.label}: yoked_to"
        source = _source(mission.planned, missions)
        if not (source and source.planned.policy) or _is_yoked(source.planned):
            yield f"{place}: that level's trial needs a policy that is not yoked itself"
        elif any(rule.yoked_to for rule in policy.rules[len(source.planned.policy.rules) or 1 :]):
            yield f"{place}: each rule follows the one of the same number, and that level has fewer"


class Donors:
    """The trials that a newcomer can be yoked to. The least used goes first, then the earliest."""

    def __init__(
        self,
        database: Database,
        missions: Sequence[MissionStep],
        kind: str,
        peers: Sequence[tuple[StoredSession, Plan]],
        most_gaze_loss: float | None = None,
    ) -> None:
        self._most_gaze_loss = _MOST_GAZE_LOSS if most_gaze_loss is None else most_gaze_loss
        self._database, self._missions, self._kind = database, missions, kind
        steps = (step for session, plan in peers if not session.dropped_out for step in plan.steps)
        self._uses = Counter(s.policy.donor.trial_uid for s in steps if s.policy and s.policy.donor)

    def yoke(self, plan: Plan) -> Plan:
        uses = self._uses.copy()
        steps = [self._yoked(plan, step, uses) if _is_yoked(step) else step for step in plan.steps]
        return plan.model_copy(update={"steps": tuple(steps)})

    def _yoked(self, plan: Plan, step: PlannedStep, uses: Counter[str]) -> PlannedStep:
        source = _source(step, self._missions)
        assert source and step.policy
        with snapshot(self._database) as reader:
            fit = [
                trial
                for trial in reader.usable_trials
                if (trial.dataset, trial.status, trial.purpose)
                == (plan.study, "complete", "mission")
                and trial.policy
                and trial.person[1] in _DONORS[self._kind]
                and _level_of(step) in (trial.conditions or {}).values()
                and _gaze_loss(reader, trial) <= self._most_gaze_loss
            ]

            def rank(trial: StoredTrial) -> tuple[int, ...]:
                theirs, wanted = trial.conditions or {}, source.planned.conditions
                unlike = sum(theirs.get(factor) != level for factor, level in wanted.items())
                kind = _DONORS[self._kind].index(trial.person[1])
                unlike += bool(step.scenario and trial.length_ms != step.scenario.duration_ms)
                return kind, unlike, uses[trial.uid], trial.seed != step.seed, trial.trial_id

            if fit:
                chosen = min(fit, key=rank)
                donor = Donor(trial_uid=chosen.uid, kind=chosen.person[1])
                events = reader.events(chosen.trial_id)
            else:
                donor, events = self._stand_in(plan, step, source)
        uses[donor.trial_uid] += 1
        return step.model_copy(update={"policy": yoked(step.policy, donor, events)})

    def _stand_in(
        self, plan: Plan, step: PlannedStep, source: MissionStep
    ) -> tuple[Donor, list[TimedEvent]]:
        """Let a typical user model be the donor of a first rehearsal or pilot."""
        if self._kind == "real":
            raise Refusal(
                f'this participant is to be yoked to a trial of level "{_level_of(step)}", and '
                "nobody here has completed one (with their gaze, if its policy reads that). "
                "Run a pilot first, or import another station's data"
            )
        assert source.planned.scenario
        model = parse_model(plan.models[step.model], Path(step.model))
        config = TrialConfig(source.planned.scenario, step.seed, model, assistant=source.assistant)
        trial = simulate(replace(config, policy=source.planned.policy), _STAND_IN, Trust(0.8))
        return Donor(trial_uid="stand-in", kind="simulated"), trial.events


def _gaze_loss(reader: Reader, trial: StoredTrial) -> float:
    """Give the share of gaze that a policy which reads it went without."""
    policy = reader.policy(trial.trial_id)
    if not (policy and (policy.own or any(rule.signal in OF_GAZE for rule in policy.rules))):
        return 0
    seconds = (note.data for note in reader.rows("notes", trial.trial_id) if note.kind == "signals")
    return fmean([own["gaze_loss"] for own in seconds if "gaze_loss" in own] or [0])


def _is_yoked(step: PlannedStep) -> bool:
    return bool(step.policy and step.policy.yoked_rules)


def _level_of(step: PlannedStep) -> str | None:
    return step.policy.yoked_rules[0].yoked_to if step.policy else None


def _source(step: PlannedStep, missions: Sequence[MissionStep]) -> MissionStep | None:
    """Find the trial of the donor's level that is most like this one in the other factors."""
    trials = [m for m in missions if m.step.type == "trial"]
    return max(
        (m for m in trials if _level_of(step) in m.planned.conditions.values()),
        key=lambda m: len(m.planned.conditions.items() & step.conditions.items()),
        default=None,
    )

"""Gives a policy's yoked rules the switch times of a stored trial."""

from collections.abc import Sequence
from pathlib import Path

from app.common.errors import Refusal
from app.common.paths import default_database
from app.store.reader import open_reader
from app.trial.policy import Donor, Policy, load_policy
from sim.core.events import TimedEvent
from sim.spells import switched_on


def yoked(policy: Policy, donor: Donor, events: Sequence[TimedEvent]) -> Policy:
    """Copy the times. Each yoked rule follows the donor's rule of the same number."""
    rules = []
    for number, rule in enumerate(policy.rules, 1):
        spells = switched_on(events, events[-1].time_ms, number)
        during_s = tuple((from_ms / 1000, until_ms / 1000) for from_ms, until_ms in spells)
        copied = {"during_s": during_s, "db": None} if rule.yoked_to else {}
        rules.append(rule.model_copy(update=copied))
    return policy.model_copy(update={"rules": tuple(rules), "donor": donor})


def standalone_policy(name: str | Path | None, db: Path | None) -> Policy | None:
    """Load a policy outside a study, where a yoked rule names a trial by its number."""
    policy = load_policy(name)
    if not (policy and policy.yoked_rules):
        return policy
    (number, file), *others = {(rule.yoked_to or "", rule.db) for rule in policy.yoked_rules}
    if others or not number.isdecimal():
        raise Refusal(f"{name}: yoked_to: outside a study, it is the number of one stored trial")
    with open_reader(Path(file or db or default_database())) as reader:
        trial = reader.trial(int(number))
        if trial.trial_id not in {own.trial_id for own in reader.usable_trials if own.policy}:
            raise Refusal(f"{reader.path}: trial {number} had no policy, so it has no switch times")
        donor = Donor(trial_uid=trial.uid, kind=trial.person[1])
        return yoked(policy, donor, reader.events(trial.trial_id))

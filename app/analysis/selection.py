"""Which stored trials an analysis uses, and an account of those that it leaves out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from app.common.catalogue import INCLUDABLE
from app.common.errors import Refusal, did_you_mean
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.study.analysis_plan import matching

STAND_INS = "scenario", "assistant", "policy"  # for factors, outside a study
NO_TRIALS = "has no trials to use"


class TrialSelection(NamedTuple):
    trials: list[StoredTrial]
    left_out: dict[str, int]  # by reason
    omissions: Sequence[str] = ()  # what is damaged, and who has withdrawn elsewhere

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(trial.dataset for trial in self.trials))

    def account(self) -> str:
        return ", ".join(f"{count} {reason}" for reason, count in self.left_out.items())


def reasons_to_leave_out(trial: StoredTrial, of_users: bool = False) -> list[str]:
    if trial.status == "damaged":
        return ["damaged"]
    holds = {
        "simulated": trial.source == "simulated",
        "pilot": trial.pilot,
        trial.purpose: trial.purpose != "mission",
        "unfinished": trial.status != "complete",
        "assisted": of_users and bool(trial.assistant),
    }
    return [reason for reason, applies in holds.items() if applies]


def _as_list(given: Any) -> list[str]:
    """Take one or several, as text."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [] if given is None else list(map(str, [given] if is_one else given))


def narrow(
    reader: Reader,
    stored: Sequence[StoredTrial],
    participants: Any = None,
    trials: Any = None,
    conditions: Mapping[str, Any] | Iterable[str] | None = None,
) -> list[StoredTrial]:
    """Keep the trials that match all three. None asks for any, and an empty list for none."""
    asked = [("participant", participants), ("trial_id", trials)]
    tests: list[tuple[str, list[str], Any]] = [
        (name, _as_list(own), attrgetter(name)) for name, own in asked if own is not None
    ]
    for typed, levels in _by_factor(conditions).items():
        known = list(dict.fromkeys([*(f for t in stored for f in t.conditions or ()), *STAND_INS]))
        if not (factor := matching(typed.removeprefix("factor_"), known)):
            raise Refusal(f'{reader.path}: has no factor "{typed}"; {did_you_mean(typed, known)}')
        met = {_level(factor, trial) for trial in stored}
        tests.append(
            (factor, [matching(own, met) or own for own in levels], partial(_level, factor))
        )
    kept = list(stored)
    for name, wanted, of in tests:
        met = {str(of(trial)) for trial in stored}
        for stray in (own for own in wanted if own not in met):
            hint = f"; {did_you_mean(stray, sorted(met))}" if name != "trial_id" else ""
            raise Refusal(f'{reader.path}: has no {name.removesuffix("_id")} "{stray}"{hint}')
        allowed = set(wanted)
        kept = [trial for trial in kept if str(of(trial)) in allowed]
    return kept


def _level(factor: str, trial: StoredTrial) -> str:
    stand_in = getattr(trial, factor) if factor in STAND_INS else None
    return (trial.conditions or {}).get(factor) or stand_in or "none"


def _by_factor(conditions: Mapping[str, Any] | Iterable[str] | None) -> dict[str, list[str]]:
    if isinstance(conditions, Mapping):
        return {factor: _as_list(levels) for factor, levels in conditions.items()}
    levels: dict[str, list[str]] = {}
    for typed in _as_list(conditions):
        factor, _, level = typed.partition("=")
        if not level:
            raise Refusal(f'condition "{typed}": should be FACTOR=LEVEL')
        levels.setdefault(factor.strip().casefold(), []).append(level.strip())
    return levels


def for_tables(
    reader: Reader,
    datasets: Sequence[str] = (),
    pool: bool = False,
    include: Collection[str] = (),
    **narrowing: Any,
) -> list[StoredTrial] | None:
    """Choose trials for an export or a list, which hold everything unless asked otherwise."""
    if datasets or pool or include:
        return choose(reader, datasets, pool, include, **narrowing).trials
    if any(own is not None for own in narrowing.values()):
        return narrow(reader, reader.usable_trials, **narrowing)
    return None


def choose(
    reader: Reader,
    datasets: Sequence[str] = (),
    pool: bool = False,
    include: Collection[str] = (),
    of_users: bool = False,
    **narrowing: Any,
) -> TrialSelection:
    """Pick complete missions by people, of one dataset, unless the arguments ask for more.

    An analysis `of_users` also needs a participant, playing without an assistant.
    """
    datasets, include = _as_list(datasets), [word.strip().lower() for word in _as_list(include)]
    for word in include:
        if word not in INCLUDABLE:
            raise Refusal(
                f'include: "{word}" is no kind of trial; {did_you_mean(word, INCLUDABLE)}'
            )
    stored = reader.usable_trials
    known = list(dict.fromkeys(trial.dataset for trial in stored))
    for name in datasets:
        if name not in known:
            raise Refusal(f'{reader.path}: has no dataset "{name}"; {did_you_mean(name, known)}')

    used: list[StoredTrial] = []
    left_out: Counter[str] = Counter()
    remedies: Counter[tuple[str, ...]] = Counter()
    asked_for = {trial.trial_id for trial in narrow(reader, stored, **narrowing)}
    for trial in stored:
        if datasets and trial.dataset not in datasets:
            left_out["of other datasets"] += 1
        elif trial.trial_id not in asked_for:
            left_out["not asked for"] += 1
        elif of_users and not trial.participant:
            left_out["without a participant"] += 1
        elif reasons := [r for r in reasons_to_leave_out(trial, of_users) if r not in include]:
            left_out[reasons[0]] += 1
            if "damaged" not in reasons:
                remedies[tuple(sorted(reasons))] += 1
        else:
            used.append(trial)
    chosen = TrialSelection(used, dict(left_out), list(reader.omissions))

    if not used:
        commonest = max(remedies, key=remedies.__getitem__, default=())
        flags = " ".join(f"--include {reason}" for reason in commonest)
        how = f"; to use {remedies[commonest]} of them add {flags}" if flags else ""
        why = f" ({chosen.account()} left out{how})" if left_out else ""
        raise Refusal(f"{reader.path}: {NO_TRIALS}{why}")
    if len(chosen.datasets) > 1 and not (datasets or pool):
        names = ", ".join(f'"{name}"' for name in chosen.datasets)
        raise Refusal(
            f"{reader.path}: holds several datasets ({names}); "
            "choose with --dataset NAME, or use them all with --pool"
        )
    return chosen

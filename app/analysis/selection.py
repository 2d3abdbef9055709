"""Which stored trials an analysis uses, and an account of those that it leaves out."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from app.common.catalogue import INCLUDABLE
from app.common.errors import Refusal, did_you_mean
from app.store.listing import StoredTrial
from app.store.reader import Reader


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


def _as_list(given: Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given or ()))


def choose(
    reader: Reader,
    datasets: Sequence[str] = (),
    pool: bool = False,
    include: Collection[str] = (),
    of_users: bool = False,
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
    for trial in stored:
        if datasets and trial.dataset not in datasets:
            left_out["of other datasets"] += 1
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
        raise Refusal(f"{reader.path}: has no trials to use{why}")
    if len(chosen.datasets) > 1 and not (datasets or pool):
        names = ", ".join(f'"{name}"' for name in chosen.datasets)
        raise Refusal(
            f"{reader.path}: holds several datasets ({names}); "
            "choose with --dataset NAME, or use them all with --pool"
        )
    return chosen

"""Names the person behind each trial, with everything learnt from the other trials alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from app.common.errors import Refusal
from app.common.workers import in_processes
from app.users.classifiers import SUITE, Predict, relief, scaler
from app.users.traces import Table, UserTrace, by_person, lacking, table

FEATURES = ("ours", "paper")
PANEL_SIZE = 8  # as in the paper
# Leaving each trial out costs their number squared. So beyond 141, they go in groups.
_MOST_FITTED_TRIALS, _FEWEST_GROUPS = 20_000, 10
_INNER_FOLDS = 3


class Judge(NamedTuple):
    classifier: str
    name_people: Predict


def fit_judge(seen: Table) -> Judge:
    """Fit the classifier that cross-validation within `seen` chooses."""
    place = np.array([np.count_nonzero(seen.people[:n] == p) for n, p in enumerate(seen.people)])
    right: dict[str, list[bool]] = {name: [] for name in SUITE}
    for fold in range(_INNER_FOLDS):
        tested = place % _INNER_FOLDS == fold
        inner = seen.rows(~tested)
        if tested.any() and len(set(inner.people)) > 1:
            scale = scaler(inner)
            inner, unseen = scale(inner), scale(seen.rows(tested))
            for name, fit in SUITE.items():
                right[name] += list(_guesses(fit, inner, unseen) == unseen.people)
    best = next(iter(SUITE))
    for name in SUITE:
        gains = np.subtract(right[name], right[best], dtype=int)
        if gains.sum() > 1.5 * sqrt(np.abs(gains).sum()):
            best = name
    scale = scaler(seen)
    predict = SUITE[best](scale(seen))
    return Judge(best, lambda unseen: predict(scale(unseen)))


def _guesses(fit: Callable[[Table], Predict], seen: Table, unseen: Table) -> np.ndarray:
    # Some cannot be fitted to one trial a person, or to features that never vary.
    with suppress(ValueError, np.linalg.LinAlgError), np.errstate(all="ignore"):
        return fit(seen)(unseen)
    return np.full(len(unseen.people), "")


def _leave_out(whole: Table, rows: np.ndarray, every_classifier: bool) -> dict[str, Any]:
    seen, unseen = whole.rows(~np.isin(np.arange(len(whole.people)), rows)), whole.rows(rows)
    judge = fit_judge(seen)
    found = {"chosen": judge.classifier, "guesses": judge.name_people(unseen)}
    if every_classifier:
        scale = scaler(seen)
        found |= {name: _guesses(fit, scale(seen), scale(unseen)) for name, fit in SUITE.items()}
    return found


def _groups(whole: Table) -> list[np.ndarray]:
    """Group the trials that are left out together. One person's are spread over the groups."""
    order = np.argsort(whole.people, kind="stable")
    count = min(len(order), max(_FEWEST_GROUPS, _MOST_FITTED_TRIALS // len(order)))
    return [order[first::count] for first in range(count)]


def named_rightly(whole: Table, show: bool = False) -> np.ndarray:
    """Say for each trial whether its person is named."""
    jobs = [(whole, rows, False) for rows in _groups(whole)]
    found = in_processes(_leave_out, jobs, show and "Naming")
    right = np.zeros(len(whole.people), dtype=bool)
    for own, (_, rows, _) in zip(found, jobs, strict=True):
        right[rows] = own["guesses"] == whole.people[rows]
    return right


def identifiable(traces: Sequence[UserTrace]) -> list[UserTrace]:
    """Keep the people with several trials, since a single one cannot be recognised from another."""
    kept = [trace for own in by_person(traces).values() if len(own) > 1 for trace in own]
    if (people := len(by_person(kept))) < 2:
        raise Refusal(f"telling users apart needs 2 participants with 2 trials each, not {people}")
    return kept


def panels_of(people: Iterable[str], count: int, seed: int) -> list[list[str]]:
    names, random = sorted(set(people)), np.random.default_rng(seed)
    if count and len(names) <= PANEL_SIZE:
        raise Refusal(f"--panels: needs more than {PANEL_SIZE} participants, not {len(names)}")
    return [random.choice(names, PANEL_SIZE, replace=False).tolist() for _ in range(count)]


def identify(
    traces: Sequence[UserTrace],
    panels: int = 0,
    seed: int = 0,
    shuffle: bool = False,
    show: bool = False,
) -> dict[str, Any]:
    kept, dropped = identifiable(traces), lacking(traces)
    people = list(by_person(kept))
    results: dict[str, Any] = {}
    for features in FEATURES:
        whole = table(kept, features, dropped)
        if shuffle:
            whole = whole._replace(people=np.random.default_rng(seed).permutation(whole.people))
        groups, label = _groups(whole), show and f"Features: {features}"
        found = list(in_processes(_leave_out, [(whole, rows, True) for rows in groups], label))
        truth = whole.people[np.concatenate(groups)]
        guesses = {n: np.concatenate([own[n] for own in found]) for n in ("guesses", *SUITE)}
        confusion = Counter(zip(truth, guesses["guesses"], strict=True))
        weights = relief(scaler(whole)(whole).values, whole.people).tolist()
        results[features] = {
            "accuracy": float(np.mean(guesses["guesses"] == truth)),
            "chosen": dict(Counter(own["chosen"] for own in found).most_common()),
            "by_classifier": {name: float(np.mean(guesses[name] == truth)) for name in SUITE},
            "confusion": [[confusion[real, guess] for guess in people] for real in people],
            "relief": dict(sorted(zip(whole.names, weights, strict=True), key=lambda w: -w[1])),
        }
        if drawn := panels_of(people, panels, seed):
            jobs = [(whole.rows(np.isin(whole.people, panel)),) for panel in drawn]
            by_panel = [r.mean() for r in in_processes(named_rightly, jobs, show and "Its panels")]
            results[features]["panel_accuracy"] = float(np.mean(by_panel))
    return {
        "accuracy": results["ours"]["accuracy"],
        "chance": 1 / len(people),
        "trials": len(kept),
        "folds": len(groups),
        "participants": people,
        "with_one_trial": [person for person in by_person(traces) if person not in people],
        "dropped_features": dropped,
        "panels": panels,
        "shuffled": shuffle,
        **results,
    }

"""The automated Turing test: does a classifier of people take a model for its person?"""

from collections.abc import Mapping, Sequence
from math import nan
from random import Random
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from app.common.errors import Refusal
from app.common.workers import in_processes
from app.models.user_models import UserModel
from app.users.classifiers import scaler
from app.users.fitting import Kind, fit, play
from app.users.identify import FEATURES, fit_judge, identifiable, named_rightly, panels_of
from app.users.traces import Table, UserTrace, by_person, lacking, table
from hmm.learn.evaluation import folds_by_group
from hmm.model import Array

KINDS: tuple[Kind, ...] = ("rich", "paper")
RANDOM = "random"
_QUICK_TRIALS = 4


def halves(own: Sequence[UserTrace]) -> tuple[list[UserTrace], list[UserTrace]]:
    """Split trials between model and judge. They are dealt in turn, so each gets every scenario."""
    dealt = sorted(own, key=lambda trace: trace.scenario.name if trace.scenario else "")
    return dealt[1::2], dealt[::2]


def random_model(person: str, models: Sequence[UserModel], seed: int) -> UserModel:
    """Make a plausible model of nobody, with each parameter from a model drawn at random."""
    random = Random(f"{seed}/{person}")

    def mixed(parts: list[Any]) -> Any:
        if isinstance(parts[0], dict):
            return {key: mixed([part[key] for part in parts]) for key in parts[0]}
        return random.choice(parts)

    kind = models[0].profile.kind
    profile = mixed([m.profile.model_dump() for m in models if m.profile.kind == kind])
    return UserModel(participant=person, profile=profile)


def _judged(real: Table, synthetic: Mapping[str, Table], with_accuracy: bool) -> dict[str, float]:
    judge, people = fit_judge(real), set(real.people)
    found = {"classifier": float(named_rightly(real).mean())} if with_accuracy else {}
    for name, played in synthetic.items():
        played = played.rows(np.isin(played.people, list(people)))
        if len(played.people):
            found[name] = float(np.mean(judge.name_people(played) == played.people))
    return found


Key = tuple[str, bool]  # a kind of model, and whether it was fitted to half of the trials


def _played(
    models: dict[Key, dict[str, UserModel]],
    people: Mapping[str, list[UserTrace]],
    trials: int,
    seed: int,
    show: bool,
) -> dict[Key, list[UserTrace]]:
    """Fresh trials by each model, and by a random model for each person."""
    if pool := next((list(own.values()) for key, own in models.items() if key[0] != "own"), None):
        models = models | {(RANDOM, False): {who: random_model(who, pool, seed) for who in people}}
    players = [(key, person) for key, own in models.items() for person in own]
    games = [(models[key][who], people[who], trials, f"turing {seed}") for key, who in players]
    played: dict[Key, list[UserTrace]] = {key: [] for key in models}
    for fresh, (key, _) in zip(in_processes(play, games, show and "Playing"), players, strict=True):
        played[key] += fresh
    return played


def _by_kind(given: Sequence[UserModel]) -> dict[Key, dict[str, UserModel]]:
    models: dict[Key, dict[str, UserModel]] = {}
    for model in given:
        models.setdefault((model.profile.kind, False), {})[model.participant] = model
    return models


def rates_by_person(
    traces: Sequence[UserTrace], given: Sequence[UserModel], show: bool
) -> dict[str, Array]:
    """With our features: how often each person, and each kind of their model, is named rightly."""
    people, real = by_person(traces), table(traces, "ours")
    judge, right = fit_judge(real), {"classifier": (real.people, named_rightly(real, show))}
    for (kind, _), played in _played(_by_kind(given), people, _QUICK_TRIALS, 0, show).items():
        synthetic = table(played, "ours")
        right[kind] = synthetic.people, judge.name_people(synthetic) == synthetic.people
    return {
        name: np.array([hits[who == person].mean() if person in who else nan for person in people])
        for name, (who, hits) in right.items()
    }


def turing(
    traces: Sequence[UserTrace],
    trials: int = 10,
    panels: int = 0,
    seed: int = 0,
    given: Sequence[UserModel] = (),
    show: bool = False,
) -> dict[str, Any]:
    """Run the test. Without `given` models, fit both kinds, and again to half of the trials."""
    if general := [m for m in given if not getattr(m.profile, "is_of_someone", True)]:
        if general[1:]:
            raise Refusal("test one operator at a time, or say whose each is with participant=ID")
        # It is a model of nobody in particular, and so stands in for everyone.
        others = [model for model in given if model not in general]
        everyone = [general[0].model_copy(update={"participant": who}) for who in by_person(traces)]
        given = [*everyone, *others]
    if given:
        traces = [t for t in traces if any(t.person == model.participant for model in given)]
    traces = identifiable(traces)
    people, dropped = by_person(traces), lacking(traces)
    drawn = panels_of(people, panels, seed)
    models = _by_kind([model for model in given if model.participant in people])
    if not given:
        keys = [(kind, strict, who) for kind in KINDS for strict in (False, True) for who in people]
        jobs = [(halves(people[p])[0] if strict else people[p], k, seed) for k, strict, p in keys]
        for model, (kind, strict, who) in zip(
            in_processes(fit, jobs, show and "Fitting"), keys, strict=True
        ):
            models.setdefault((kind, strict), {})[who] = model
    played = _played(models, people, trials, seed, show)

    results: dict[str, Any] = {"participants": len(people), "trials_per_model": trials}
    judges_half = [trace for own in people.values() for trace in halves(own)[1]]
    for scope, groups in {
        "everyone": [list(people)],
        **({"panels": drawn} if drawn else {}),
    }.items():
        results[scope] = {"chance": 1 / len(groups[0])}
        for features in FEATURES:
            rates = results[scope][features] = {}
            for strict in sorted({strict for _, strict in models}):
                real = table(judges_half if strict else traces, features, dropped)
                synthetic = {
                    k: table(t, features, dropped) for (k, s), t in played.items() if s == strict
                }
                asks = [(real.rows(np.isin(real.people, g)), synthetic, not strict) for g in groups]
                found = list(in_processes(_judged, asks, show and f"Judging: {scope}, {features}"))
                rates["stricter" if strict else "papers_way"] = {
                    name: float(np.mean([own[name] for own in found if name in own]))
                    for name in dict.fromkeys(name for own in found for name in own)
                }
    results["told_from_people"] = {
        kind: {features: _told_apart(traces, own, features, dropped, seed) for features in FEATURES}
        for (kind, strict), own in played.items()
        if kind != RANDOM and not strict
    }
    return results


def _told_apart(
    real: Sequence[UserTrace],
    played: Sequence[UserTrace],
    features: str,
    drop: list[str],
    seed: int,
) -> float:
    """Balanced accuracy at telling people from models, on unseen people. 0.5 is perfect mimicry."""
    whole = table([*real, *played], features, drop)
    is_model = np.arange(len(whole.people)) >= len(real)
    fold_of, guesses = np.array(folds_by_group(list(whole.people), 5, seed)), is_model.copy()
    for tested in (fold_of == fold for fold in set(fold_of)):
        values = scaler(whole.rows(~tested))(whole).values
        classifier = LogisticRegression(class_weight="balanced", max_iter=1000)
        guesses[tested] = classifier.fit(values[~tested], is_model[~tested]).predict(values[tested])
    return float((guesses[is_model].mean() + 1 - guesses[~is_model].mean()) / 2)

"""Policies on the user models of the Duke logs: tuned in some worlds, and tested in fresh ones."""

from functools import cache
from pathlib import Path

import numpy as np

from app import api
from app.analysis.intervals import t_half_width
from app.common.workers import in_processes
from app.models.operator_model import parse_model
from app.simulation.batches import figures, played_by, simulate
from app.simulation.yoking import yoked
from app.training.corpus import read_corpus
from app.training.fitting import train
from app.training.request import TrainingRequest
from app.training.splits import by_participant
from app.trial.config import TrialConfig
from app.trial.policy import Donor, Policy, Rule
from sim.operators.users.follower import Trust
from tests.benchmarks.measuring import duke, report
from tests.helpers import config_of

TUNING_SEEDS, TEST_SEEDS = [100], range(80_000, 80_600, 100)  # each fold adds its number
KINDS = "outlook", "rich"
ACCEPTANCE = 0.9
MEASURES = "score", "automated_share", "time_in_hazards_s", "cues"
SCORE, SHARE, HAZARDS, CUES = range(4)


def rule(signal, on_at, off_at=None, hold_s=0, **effect):
    effect = effect or {"automation": "exception"}
    return Rule(signal=signal, on_at=on_at, off_at=off_at, hold_s=hold_s, **effect)


QUEUE = [
    *(rule("waiting", 1, None, hold_s) for hold_s in (0, 6)),
    *(rule("waiting", 2, off_at, 10) for off_at in (0, 1)),
    *(rule("waiting", 0, 1, hold_s) for hold_s in (0, 10)),
    *(rule("longest_wait_s", seconds) for seconds in (2, 5)),
]
THREAT, RISK = rule("threatened", 1), rule("risk", 0.1, 0.05)
FREE = [rule("searching", 0, 1, hold_s) for hold_s in (0, 6)]
WATCHING = [rule("state:monitoring", 0.5, None, hold_s) for hold_s in (0, 6)]
WAITS = [rule("expected_wait_s", seconds, seconds / 2) for seconds in (3, 10)]
FAMILIES = {
    "the outlook": [
        *([own] for own in WATCHING + WAITS),
        *([own, RISK] for own in WATCHING + WAITS),
    ],
    "the queue alone": [[own] for own in QUEUE],
    "other rules without a model": [
        *([own] for own in FREE),
        *([own, THREAT] for own in FREE + QUEUE[:2] + QUEUE[4:6]),
    ],
    "risk cues": [[rule("risk", risk, 0.1, cue=True)] for risk in (0.25, 0.35, 0.45, 0.6)],
    "cues by time to the hazard": [
        [rule("hazard_s", seconds, 2 * seconds, cue=True)] for seconds in (20, 30, 40, 50)
    ],
}
FIXED = {"none": [], "static": [], "every threat": [rule("threatened", 1, cue=True)]}


@cache
def _scenario_and(assistant):
    config = config_of("surge", assistant=assistant)
    return config.scenario, config.assistant


def _trial(name, policy, model, user, seed, heeding):
    level = "exception" if name == "static" else "off" if policy and policy.levels else None
    scenario, assistant = _scenario_and(level and f"planner level={level}")
    config = TrialConfig(scenario, 0, model, assistant=assistant, policy=policy)
    trial = simulate(played_by(config, user, seed), user, Trust(ACCEPTANCE, heeding=heeding))
    assert not trial.faults
    return trial


def _play_fold(users, model_text, seed, conditions, heeding):
    """The people of one fold meet one world. Each is yoked to the next."""
    model, played = parse_model(model_text, Path("fold")), {}
    for name, rules in conditions.items():
        policies = [Policy(label=name, rules=rules) if rules else None] * len(users)
        if name == "yoked":
            donors = [*played["the outlook"][1:], played["the outlook"][0]]
            donor = Donor(trial_uid="", kind="simulated")
            policies = [yoked(policies[0], donor, trial.events) for trial in donors]
        played[name] = [
            _trial(name, policy, model, user, seed, heeding)
            for policy, user in zip(policies, users, strict=True)
        ]
    rows = [[figures(trial) for trial in own] for own in played.values()]
    return np.array([[[row.get(key) or 0 for key in MEASURES] for row in own] for own in rows])


def _play(folds, kind, seeds, conditions, heeding=0.9):
    """By condition, each person's mean over the seeds, with shape (people, measures)."""
    jobs = [
        (users[kind], model, seed + number, conditions, heeding)
        for seed in seeds
        for number, (users, model) in enumerate(folds)
    ]
    rows = np.concatenate(list(in_processes(_play_fold, jobs)), axis=1)
    means = rows.reshape(len(conditions), len(seeds), -1, len(MEASURES)).mean(axis=1)
    return dict(zip(conditions, means, strict=True))


def _folds(db):
    """Each fold's user models, and an outlook model that was fitted to the other people."""
    corpus, request = read_corpus(db), TrainingRequest("2-15", 32, None, 0, None, "outlook")
    users = {kind: api.fit_users(db, kind) for kind in KINDS}
    for split in by_participant(corpus.acted, 5, 0):
        people = {trial.stored.participant for trial in split.unseen}
        model = train(corpus._replace(trials=split.seen), request, "fold", None).model
        yield {k: [u for u in users[k] if u.participant in people] for k in KINDS}, model.json


def _tuned(folds):
    """Each family's best, within half of the time or half of the cues, over both kinds of user."""
    tried = {f"{name} {n}": own for name, each in FAMILIES.items() for n, own in enumerate(each)}
    by_kind = [_play(folds, kind, TUNING_SEEDS, FIXED | tried) for kind in KINDS]
    means = {name: np.mean([own[name] for own in by_kind], axis=(0, 1)) for name in FIXED | tried}
    chosen = {}
    for family, each in FAMILIES.items():
        own = np.array([means[f"{family} {number}"] for number in range(len(each))])
        if "cues" in family:
            gain, excess = -own[:, HAZARDS], own[:, CUES] - means["every threat"][CUES] / 2
        else:
            gain, excess = own[:, SCORE], own[:, SHARE] - 0.5
        chosen[family] = each[np.lexsort((-gain, np.maximum(excess, 0)))[0]]
        report(f"Tuned, {family}", [r.model_dump(exclude_defaults=True) for r in chosen[family]])
    return chosen


def _mean(values):
    return f"{values.mean():+.2f} ± {t_half_width(values) or 0:.2f}"


def _ratio(part, whole):
    """With a bootstrap interval over people."""
    draws = np.random.default_rng(0).integers(len(part), size=(4000, len(part)))
    low, high = np.quantile(part[draws].mean(axis=1) / whole[draws].mean(axis=1), [0.025, 0.975])
    return f"{part.mean() / whole.mean():.0%} ({low:.0%} to {high:.0%})"


def _report_automation(played):
    gain = {name: own[:, SCORE] - played["none"][:, SCORE] for name, own in played.items()}
    report("  score with none", f"{played['none'][:, SCORE].mean():.2f}")
    for name in (name for name, own in played.items() if own[:, SHARE].any()):
        report(
            f"  {name}",
            f"gain {_mean(gain[name])}, {_ratio(gain[name], gain['static'])} of static; on for "
            f"{played[name][:, SHARE].mean():.0%}; outlook ahead "
            + _mean(gain["the outlook"] - gain[name]),
        )


def _report_cues(played):
    cut = {name: played["none"][:, HAZARDS] - own[:, HAZARDS] for name, own in played.items()}
    report("  time in hazards with none", f"{played['none'][:, HAZARDS].mean():.1f} s")
    for name in (name for name, own in played.items() if own[:, CUES].any()):
        cues = _ratio(played[name][:, CUES], played["every threat"][:, CUES])
        report(
            f"  {name}",
            f"cut {_mean(cut[name])} s, {_ratio(cut[name], cut['every threat'])}; cues {cues}; "
            f"risk ahead {_mean(cut['risk cues'] - cut[name])}",
        )


def policies(folder):
    if not (db := duke(folder)):
        return
    folds = list(_folds(Path(db[1])))
    conditions = FIXED | _tuned(folds)
    as_yoked = [Rule(yoked_to="1", automation="exception")] * len(conditions["the outlook"])
    cueing = {
        name: own for name, own in conditions.items() if name == "none" or (own and own[0].cue)
    }
    for kind in KINDS:
        report(f"Synthetic trials by {kind} models", "")
        played = _play(folds, kind, TEST_SEEDS, conditions | {"yoked": as_yoked})
        _report_automation(played)
        _report_cues(played)
    report("Rich models that heed only half of the cues", "")
    _report_cues(_play(folds, "rich", TEST_SEEDS, cueing, heeding=0.5))

"""Figures of the modellers' bench: the environments' speed, the manual's agent, the group test."""

import os
import sys
import time
from contextlib import chdir
from importlib import import_module

import gymnasium
import numpy as np
import polars as pl

from app import api
from app.common.workers import in_processes
from app.training.corpus import read_corpus
from app.training.groups import compare_groups
from app.training.request import TrainingRequest
from tests.benchmarks.measuring import duke, report, timed
from tests.manual import carry_out

OPERATOR, ASSISTANT = "app.envs:reschu/Operator-v0", "app.envs:reschu/Assistant-v0"
PEER = "minigrid:MiniGrid-DoorKey-8x8-v0"
FRESH_SEEDS = range(1000, 1100)
_SMALL = TrainingRequest(3, 4, None, 0, None)


def _steps_per_s(name, choose=None, steps=9000):
    """Resets count. By default, actions are drawn beforehand from the whole space."""
    env = gymnasium.make(name)
    observation, info = env.reset(seed=0)
    drawn = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    spent_s = 0
    for action in drawn:
        action = choose(observation, info["action_mask"]) if choose else action
        began = time.perf_counter()
        observation, _, ended, timed_out, info = env.step(action)
        if ended or timed_out:
            observation, info = env.reset()
        spent_s += time.perf_counter() - began
    return steps / spent_s


def _at_random(observation, mask, random=np.random.default_rng(0)):  # noqa: B008
    return random.choice(np.flatnonzero(mask))


def _played(choose):
    env, results = gymnasium.make(OPERATOR), []
    for seed in FRESH_SEEDS:
        (observation, info), is_over = env.reset(seed=seed), False
        while not is_over:
            observation, _, ended, timed_out, info = env.step(
                choose(observation, info["action_mask"])
            )
            is_over = ended or timed_out
        results.append((info["score"], info["damage"]))
    return "score {:.1f}, damage {:.2f}".format(*np.mean(results, axis=0))


def gym(folder):
    with chdir(folder):
        report(
            "The manual's page, training included",
            f"{timed(lambda: carry_out('gymnasium.md')):.0f} s",
        )
        sys.path.append(os.fspath(folder))
        trained = import_module("agent").Agent().choose
    for name, choose in (
        ("trained", trained),
        ("random", _at_random),
        ("waiting", lambda *seen: 0),
    ):
        report(f"  {name}", _played(choose))
    expert = api.simulate("pickett", "expert", len(FRESH_SEEDS), FRESH_SEEDS[0]).mean()
    report(
        "  the expert", "score {score:.1f}, damage {damage:.2f}".format(**expert.row(0, named=True))
    )
    runs = {
        "MiniGrid, random actions": (PEER, None),
        "Operator, random actions": (OPERATOR, None),
        "Operator, random possible actions": (OPERATOR, _at_random),
        "Operator, the trained agent's": (OPERATOR, trained),
        "Operator, waiting": (OPERATOR, lambda *seen: 0),
        "Assistant, random actions": (ASSISTANT, None, 1500),
    }
    rates = np.median([[_steps_per_s(*own) for own in runs.values()] for _ in range(5)], axis=0)
    for name, rate in zip(runs, rates, strict=True):
        report(f"Steps a second: {name}", f"{rate:,.0f}")


def _random_splits(db, seeds):
    corpus = read_corpus(db)
    people = sorted({trial.stored.participant for trial in corpus.trials})
    splits = (
        dict(zip(people, np.random.default_rng(s).permutation(len(people)) % 2, strict=True))
        for s in seeds
    )
    return [compare_groups(corpus, own, _SMALL, 99).figures["p"] for own in splits]


def groups(folder):
    if not (db := duke(folder)):
        return
    ps = np.concatenate(
        list(in_processes(_random_splits, [(db[1], range(n, 100, 4)) for n in range(4)]))
    )
    report("Random splits rejected at 0.05, of 100", int((ps <= 0.05).sum()))
    common = {"conditions": {"scenario": ["duke-4", "duke-6"]}}
    trials = api.read_table(db[1], "trials", **common)
    relative = trials.with_columns(pl.col("score") - pl.col("score").mean().over("scenario"))
    means = (
        relative.group_by("participant")
        .agg(pl.mean("score"))
        .sort("score", "participant")["participant"]
    )
    scorers = {who: "poor" if rank < len(means) / 2 else "good" for rank, who in enumerate(means)}
    corpus = read_corpus(db[1], **common)
    for name, own in (("Good against poor scorers", scorers), ("The two scenarios", "scenario")):
        figures = compare_groups(corpus, own, _SMALL, 999).figures
        report(name, "{divergence_bits:.3f} bits, p = {p:.3f}".format(**figures))

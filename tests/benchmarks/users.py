"""Pickett's method on the Duke logs."""

import polars as pl

from app import api
from app.common.workers import in_processes
from app.models.user_models import load_user_models
from tests.benchmarks.blind import Blind
from tests.benchmarks.measuring import duke, report, whole_process
from tests.helpers import reschu, reschu_json

FRESH_SEED = 70_000  # nothing was tuned on the worlds from here on


def _half_trusting(model, scenario, seed):
    designs = (["expert"], [0]), (["expert", "planner", "state-aware", Blind], [0.5])
    return pl.concat(api.sweep(model, *own, 5, seed=seed, scenario=scenario) for own in designs)


def assistants(folder):
    for operator in ("expert", "planner"):
        means = api.simulate("pickett", operator, 200, FRESH_SEED).mean().row(0, named=True)
        report(
            f"pickett, 200 seeds, {operator}",
            "{score:.2f}, damage {damage:.3f}, {commands:.1f} commands".format(**means),
        )
    if not (db := duke(folder)):
        return
    report("reschu users fit", whole_process("users", "fit", "--out", folder / "users", *db))
    models = load_user_models([folder / "users"])
    eight = sorted((folder / "users").glob("*.json"))[:8]
    report("The paper's sweep", whole_process("users", "sweep", *eight, "--out", folder / "sweep"))
    for scenario in ("pickett", "duke-4", "duke-6"):
        # Each model meets its own five worlds, so that no few worlds decide the figures.
        jobs = [(model, scenario, FRESH_SEED + 5 * number) for number, model in enumerate(models)]
        rows = pl.concat(in_processes(_half_trusting, jobs))
        alone, rows = rows.filter(p=0)["score"].mean(), rows.filter(p=0.5)
        means = rows.group_by("assistant", maintain_order=True).agg(
            pl.col("score", "damage", "suggestions").mean()
        )
        report(f"{scenario}, unassisted", f"{alone:.2f}")
        for name, score, damage, suggestions in means.iter_rows():
            report(
                f"  {name} at p = 0.5",
                f"{score - alone:+.2f}, damage {damage:.2f}, {suggestions:.1f} suggestions",
            )


def users(folder):
    if not (db := duke(folder)):
        return
    named = reschu_json("users", "identify", *db)
    for features in ("ours", "paper"):
        own = named[features]
        report(
            f"Named rightly, {features}",
            f"{own['accuracy']:.1%}; by the SVM {own['by_classifier']['polynomial SVM']:.1%}",
        )
    report("  shuffled", f"{reschu_json('users', 'identify', '--shuffle', *db)['accuracy']:.1%}")
    print(reschu("users", "fit", "--out", folder / "matched", *db).stdout)
    print(reschu("users", "validate", *db, timeout=1800).stdout)
    print(reschu("users", "turing", "--panels", 30, *db, timeout=1800).stdout)

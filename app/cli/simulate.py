"""Headless trials by a synthetic operator."""

from contextlib import ExitStack, nullcontext
from dataclasses import replace
from enum import StrEnum
from statistics import mean
from typing import Annotated, Any

from typer import Option

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table, tracked
from app.seeds import seed_or_random


class OperatorName(StrEnum):
    expert = "expert"


def simulate(
    scenario_name: opt.ScenarioName = opt.DEFAULT_SCENARIO,
    operator: Annotated[OperatorName, Option(help="Who plays.")] = OperatorName.expert,
    trials: Annotated[int, Option(min=1, max=10**6, metavar="N", help="How many.")] = 1,
    seed: opt.Seed = None,
    duration: opt.Duration = None,
    model_file: opt.ModelFile = None,
    db: opt.OptionalDb = None,
    as_json: opt.Json = False,
) -> None:
    """Run trials without a window. Their seeds count up from --seed."""
    from app.trial import run_headless
    from sim.core.commands import Deselect, Select
    from sim.operators.expert import Expert

    first = opt.setup(scenario_name, duration, seed_or_random(seed), model_file)
    results: list[dict[str, Any]] = []
    with ExitStack() as stack:
        if db:
            from app.store.database import Database
            from app.store.writer import Writer

            database = stack.enter_context(Database(db, create=True))
        for trial_seed in tracked("Simulating")(range(first.seed, first.seed + trials)):
            setup = replace(first, seed=trial_seed, operator=operator.value)
            with Writer(database, setup) if db else nullcontext() as writer:
                trial = run_headless(setup, Expert(), writer)
            issued = [timed.command for timed in trial.commands]
            results.append(
                {
                    "seed": trial_seed,
                    "score": trial.outcome.score,
                    "damage": trial.outcome.damage,
                    "commands": sum(not isinstance(c, Select | Deselect) for c in issued),
                    **({"trial_id": writer.trial_id} if writer else {}),
                }
            )
    means = {
        key: mean(result[key] for result in results) for key in ("score", "damage", "commands")
    }
    if as_json:
        about = {"scenario": first.scenario.name, "operator": operator.value, "database": db}
        print_json({**about, "trials": results, "mean": means})
        return
    print_table(list(results[0]), (list(result.values()) for result in results))
    averages = ", ".join(f"{key} {value:.1f}" for key, value in means.items())
    print(f"Mean of {counted(trials, 'synthetic trial')} of {first.scenario.name}: {averages}")
    print(f"Stored in {db}" if db else "Not stored; add --db FILE to keep them.")

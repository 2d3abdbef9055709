"""Headless trials by a synthetic operator."""

from statistics import mean
from typing import Annotated

from typer import Option

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table, remark
from app.common.limits import bounds, seed_or_random


def simulate(
    scenario_name: opt.ScenarioName = opt.DEFAULT_SCENARIO,
    operator: opt.OperatorName = "expert",
    trials: Annotated[int, Option(**bounds("trials"), metavar="N", help="How many.")] = 1,
    seed: opt.Seed = None,
    duration: opt.Duration = None,
    assistant: opt.AssistantName = None,
    policy: opt.PolicyName = None,
    acceptance: Annotated[
        float,
        Option(
            **bounds("acceptance"), metavar="P", help="The chance of agreeing with a suggestion."
        ),
    ] = 0.5,
    reading: opt.Reading = None,
    heeding: opt.Heeding = None,
    model_file: opt.ModelFile = None,
    db: opt.OptionalDb = None,
    as_json: opt.Json = False,
) -> None:
    """Run trials without a window. Their seeds count up from --seed."""
    from app.models.user_models import load_player, name_of
    from app.simulation.batches import complaints, simulate_many
    from sim.operators.users.follower import Trust

    player = load_player(operator)
    first = opt.config(
        scenario_name, duration, seed_or_random(seed), model_file, None, assistant, policy, db
    )
    seeds, trust = range(first.seed, first.seed + trials), Trust.of(acceptance, reading, heeding)
    results = list(
        simulate_many(first, player, trust, seeds, db and opt.database_to_fill(db), show=True)
    )
    for complaint in complaints(results):
        remark(complaint)
    means = {key: mean(row[key] for row in results) for key in ("score", "damage", "commands")}
    if as_json:
        about = {"scenario": first.scenario.name, "operator": name_of(player), "database": db}
        print_json({**about, "trials": results, "mean": means})
        return
    columns = [key for key in results[0] if key not in ("refusal", "fault")]
    print_table(columns, ([result[key] for key in columns] for result in results))
    averages = ", ".join(f"{key} {value:.1f}" for key, value in means.items())
    print(f"Mean of {counted(trials, 'synthetic trial')} of {first.scenario.name}: {averages}")
    print(f"Stored in {db}" if db else "Not stored; add --db FILE to keep them.")

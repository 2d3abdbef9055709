"""The command that tests assistants on user models."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table, remark
from app.cli.users import Trials, traces_of
from app.common.errors import Refusal
from app.common.limits import bounds


@opt.choosing_trials
def sweep(
    which: opt.TrialFilter,
    models: Annotated[
        list[Path] | None, Argument(help="Files or folders; by default, users.")
    ] = None,
    operators: opt.Operators = None,
    out: Annotated[Path, Option(metavar="DIR", help="For the table and report.")] = Path("sweep"),
    assistants: Annotated[
        list[str] | None,
        Option("--assistant", metavar="NAME", help=f"{opt.ASSISTANT_HELP} Repeat to compare."),
    ] = None,
    p: Annotated[
        str | None,
        Option("--p", metavar="P,P,...", help="Acceptances besides 0; by default, tenths."),
    ] = None,
    trials: Trials = 10,
    seed: Annotated[int, Option(**bounds("seed"), metavar="N", help="The first world.")] = 1,
    scenario_name: opt.ScenarioName = "pickett",
    duration: opt.Duration = None,
    reading: opt.Reading = None,
    policies: Annotated[
        list[str] | None,
        Option("--policy", metavar="NAME|FILE", help=f"{opt.POLICY_HELP} Repeat to compare."),
    ] = None,
    heeding: opt.Heeding = None,
    model_file: opt.ModelFile = None,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help='A Dask scheduler to run on, or "local".')
    ] = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Play user models × assistants × acceptances × seeds. Run it again to resume.

    With --db, the people's own trials also test the paper's hypotheses 3 and 4.
    """
    from app.analysis.export import write_csv
    from app.common.files.writing import check_free, together, writing
    from app.models.loading import open_model
    from app.report.sweep import write_sweep
    from app.users import hypotheses
    from app.users import sweep as method

    table, report, journal = out / "sweep.csv", out / "sweep.html", out / "unfinished.jsonl"
    for path in (table, report):
        check_free(path, force or journal.exists())
    players: list[str | Path] = [*(models or ()), *(operators or ())]
    design = method.design(
        players or [Path("users")], assistants or None, _acceptances(p), trials, seed,
        scenario_name, duration, open_model(model_file), reading, policies or (), heeding,
    )  # fmt: skip
    traces = traces_of(which) if which.db else []
    out.mkdir(parents=True, exist_ok=True)
    try:
        rows, resumed = method.sweep(design, journal, dask, show=True)
    except KeyboardInterrupt:
        remark("The same command will resume this sweep.")
        raise
    result: dict[str, Any] = {
        "scenario": design.scenario.name,
        "trials": design.trials,
        "resumed": resumed,
        "models": len(design.models),
        "seeds": list(design.seeds),
        "reading_s": reading,
        "heeding": design.trusts[0].heeding,
        "has_policies": bool(policies),
        "assistants": hypotheses.summarise(rows),
        "hypotheses": hypotheses.about_the_models(traces, design.models, show=True),
    }
    with together():
        with writing(table) as partial:
            write_csv(rows.lazy(), partial)
        write_sweep(result, report)
    journal.unlink()
    halfway = [hypotheses.nearest_half(own) for own in result["assistants"]]
    _print_sweep(result, halfway, as_json, table, report)


def _print_sweep(
    result: dict[str, Any], halfway: list[dict[str, Any]], as_json: bool, table: Path, report: Path
) -> None:
    for complaint in (complaint for own in result["assistants"] for complaint in own["complaints"]):
        remark(complaint)
    if as_json:
        print_json({"table": table, "report": report, **result})
        return
    print(f"At p = {halfway[0]['p']:g}:")
    rows, shown = [], ["damage", "suggestions"]
    shown += ["automated_share", "cues"] if result["has_policies"] else []
    for own, at in zip(result["assistants"], halfway, strict=True):
        name = f"{own['assistant']} (faulty)" if own["complaints"] else own["assistant"]
        scores = at["score"][0], at["gain"][0], _with_ends(own["behind"])
        verdicts = (row["verdict"] for row in own["hypotheses"])
        rows.append((name, *scores, *(at[key] for key in shown), *verdicts))
    columns = ["assistant", "score", "gain", "behind the first [95 %]", *shown]
    print_table([*columns, "1. use helps", "2. the weak gain most"], rows)
    if halfway[0]["score"][1] is None:
        print("Intervals and verdicts take --trials 3 or more.")
    for row in result["hypotheses"]:
        print("\n{hypothesis}\n   {verdict}: {evidence}".format(**row))
    resumed = f", {result['resumed']:,} of them resumed" if result["resumed"] else ""
    print(f"\n{counted(result['trials'], 'synthetic trial')}{resumed}: see {table} and {report}")


def _with_ends(ends: list[float | None] | None) -> str | None:
    if ends is None:
        return None
    return ("{:.1f}" if ends[1] is None else "{:.1f} [{:.1f}, {:.1f}]").format(*ends)


def _acceptances(text: str | None) -> list[float] | None:
    try:
        return None if text is None else list(map(float, re.split(r"[,;\s]+", text.strip())))
    except ValueError as error:
        raise Refusal(f'--p: "{text}" should be numbers such as 0,0.5,1') from error

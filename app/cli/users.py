"""Commands that tell users apart, model them, and check the models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table, remark
from app.common.limits import bounds
from app.common.progress import tracked

if TYPE_CHECKING:
    from app.users.traces import UserTrace

users = Typer(help="Learn a model of each user, and test assistants on them.", no_args_is_help=True)

Panels = Annotated[
    int,
    Option(**bounds("panels"), metavar="N", help="Also average over N random panels of 8 people."),
]
Seed = Annotated[int, Option(**bounds("seed"), metavar="N", help="For all that is random.")]
Trials = Annotated[int, Option(**bounds("trials_per_model"), metavar="N", help="For each model.")]
_WEIGHTS_SHOWN, _MATRIX_PEOPLE = 8, 40


@users.command()
@opt.choosing_trials
def identify(
    which: opt.TrialFilter,
    panels: Panels = 0,
    shuffle: Annotated[
        bool, Option("--shuffle", help="Mix the participants up; accuracy should fall to chance.")
    ] = False,
    seed: Seed = 0,
    as_json: opt.Json = False,
) -> None:
    """Name the participant behind each trial, from the other trials."""
    traces = traces_of(which)

    from app.users import identify as method

    result = method.identify(traces, panels, seed, shuffle, show=True)
    if as_json:
        print_json(result)
        return
    people = result["participants"]
    for features, title in (("paper", "The paper's features"), ("ours", "Our features")):
        own = result[features]
        print(f"{title}: {own['accuracy']:.1%} of {result['trials']} trials named rightly")
        if panels:
            print(f"In {counted(panels, 'panel')} of 8: {own['panel_accuracy']:.1%}")
        print()
        rows = ((n, f"{a:.1%}", own["chosen"].get(n, 0)) for n, a in own["by_classifier"].items())
        print_table(["classifier", "alone", "chosen in folds"], rows)
        weights = list(own["relief"].items())[:_WEIGHTS_SHOWN]
        print()
        print_table(["feature", "RELIEF weight"], ((name, f"{w:.3f}") for name, w in weights))
        if len(people) <= _MATRIX_PEOPLE:
            print()
            matrix = zip(people, own["confusion"], strict=True)
            print_table(
                ["is \\ named", *people], ([p, *(n or "." for n in row)] for p, row in matrix)
            )
        print()
    how = "in turn" if result["folds"] == result["trials"] else f"in {result['folds']} groups"
    print(f"Chance is {result['chance']:.1%}. The trials are left out {how}; --json has more.")
    if result["dropped_features"]:
        print(
            f"Dropped, since Java logs have no positions: {'; '.join(result['dropped_features'])}"
        )
    if result["with_one_trial"]:
        print(f"Left out, with only one trial: {', '.join(result['with_one_trial'])}")


@users.command()
@opt.choosing_trials
def fit(
    which: opt.TrialFilter,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the models.")] = Path("users"),
    kind: Annotated[
        Literal["rich", "paper", "outlook"],
        Option(help="Timing and habits; the paper's three constraints; or choices by the outlook."),
    ] = "rich",
    seed: Seed = 0,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Fit a model to each participant, and report how well it matches."""
    traces = traces_of(which, with_exposure=kind == "outlook")

    import polars as pl

    from app.analysis.export import write_csv
    from app.common.files.writing import check_free, together, writing
    from app.models.user_models import file_names, save_user_model
    from app.users.matching import by_feature, fit_all

    files = file_names(list(dict.fromkeys(trace.person for trace in traces)), kind, out)
    table = out / f"match-{kind}.csv"
    for path in (*files, table):
        check_free(path, force)
    models, rows = fit_all(traces, kind, seed, show=True)
    with together():
        for model, path in zip(models, files, strict=True):
            save_user_model(model, path, force)
        with writing(table) as partial:
            write_csv(pl.LazyFrame(rows, infer_schema_length=None), partial)
    if others := set(out.glob("*.json")) - set(files):
        remark(f"{out} also holds {counted(len(others), 'other model')}; a sweep of it uses all.")
    match = by_feature(rows)
    if as_json:
        print_json({"out": out, "kind": kind, "models": files, "match": match})
        return
    rows_shown = []
    for row in match:
        figures = (_rounded(row[key]) for key in ("people", "models", "correlation"))
        rows_shown.append((row["feature"], "yes" if row["fitted"] else "no", *figures))
    print_table(["feature", "fitted to", "people", "models", "correlation over people"], rows_shown)
    print(f"\n{counted(len(models), f'{kind} model')} in {out}; {table.name} has each one's match.")


@users.command()
@opt.choosing_trials
def turing(
    which: opt.TrialFilter,
    models: Annotated[
        list[Path] | None, Argument(help="Test these files or folders, in place of fitting anew.")
    ] = None,
    operators: opt.Operators = None,
    trials: Trials = 10,
    panels: Panels = 0,
    seed: Seed = 0,
    as_json: opt.Json = False,
) -> None:
    """Ask a classifier of people whose the models' trials are."""
    from app.models.user_models import load_user_models

    given = load_user_models([*(models or ()), *(operators or ())])
    traces = traces_of(which)

    from app.users import turing as method

    result = method.turing(traces, trials, panels, seed, given, show=True)
    if as_json:
        print_json(result)
        return
    for scope, title in (("everyone", f"All {result['participants']}"), ("panels", "Panels of 8")):
        if rates := result.get(scope):
            columns = [(f, way) for f in ("ours", "paper") for way in rates[f]]
            heads = [_JUDGES[f] + (", stricter" if way == "stricter" else "") for f, way in columns]
            print(f"{title}, where chance is {rates['chance']:.1%}. Named as their person:")
            print_table(
                ["trials by", *heads],
                (
                    (_PLAYERS[name], *(_percent(rates[f][way].get(name)) for f, way in columns))
                    for name in rates["ours"]["papers_way"]
                ),
            )
            print()
    print("Told apart from people, where 50% is perfect mimicry:")
    apart = result["told_from_people"].items()
    rows = ((_PLAYERS[kind], *map(_percent, own.values())) for kind, own in apart)
    print_table(["trials by", *_JUDGES.values()], rows)
    if not given:
        print("\nStricter: the model and the judge each saw another half of the person's trials.")


@users.command()
@opt.choosing_trials
def validate(which: opt.TrialFilter, seed: Seed = 0, as_json: opt.Json = False) -> None:
    """Test each kind of model on its person's other trials: the waits, and the missed threats."""
    traces = traces_of(which, with_exposure=True)

    from app.users import validation

    result = validation.validate(traces, seed, show=True)
    if as_json:
        print_json(result)
        return
    figures = ("bias", "error", "correlation")
    print_table(
        [
            "measure",
            "people's mean",
            "foretold by",
            "bias",
            "mean error",
            "correlation over people",
        ],
        (
            [row["measure"], _rounded(row["people_mean"]), row["source"]]
            + [_rounded(row[key]) for key in figures]
            for row in result["rows"]
        ),
    )
    print(
        f"\n{result['held_out']} held-out trials of {result['people']} people, "
        "with each scenario's mean taken out. The models' trials are synthetic."
    )


_JUDGES = {"ours": "our features", "paper": "paper's features"}
_PLAYERS = {
    "classifier": "the people, left out in turn",
    "rich": "rich models",
    "paper": "the paper's models",
    "outlook": "outlook models",
    "own": "your own operator",
    "random": "random models",
}


def traces_of(which: opt.TrialFilter, with_exposure: bool = False) -> "list[UserTrace]":
    from app.users.traces import read_traces

    track = tracked("Reading", brief=True)
    traces, chosen = read_traces(which.path, track, with_exposure, **which.filters)
    which.announce(counted(len(traces), "trial"), chosen)
    return traces


def _rounded(value: float | None) -> str | None:
    return None if value is None else f"{value:.2f}"


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"

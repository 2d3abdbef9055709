"""The command that compares learners, any list of models, or groups of people."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import options as opt
from app.cli.models import LabelsFile, Restarts, SplitSeed, States, corpus_of
from app.cli.output import print_json, print_table
from app.common.errors import Refusal
from app.common.limits import bounds
from app.training.request import TrainingRequest

_LISTED = {
    "bits_per_action": "bits per action",
    "next_vehicle_bits": "next vehicle, bits",
    "wait_r2": "wait, R²",
    "fix_auc": "fix, AUC",
}


@opt.choosing_trials
def compare(
    which: opt.TrialFilter,
    out: Annotated[Path, Option(metavar="FILE", help="The HTML report to write.")] = Path(
        "comparison.html"
    ),
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="NAME|FILE",
            help="A learner, a model file or FILE.py:CLASS; can be repeated.",
        ),
    ] = None,
    groups: Annotated[
        str | None,
        Option(
            metavar="FACTOR|FILE",
            help="Compare groups: by a factor, or a table of participant and group.",
        ),
    ] = None,
    permutations: Annotated[
        int, Option(**bounds("permutations"), metavar="N", help="For --groups.")
    ] = 199,
    states: States = "2-15",
    restarts: Restarts = 16,
    labels_file: LabelsFile = None,
    folds: Annotated[int, Option(**bounds("folds"), metavar="K", help="How many splits.")] = 5,
    hold_out: Annotated[
        int | None,
        Option(**bounds("hold_out"), metavar="N", help="Draw N people a split, as the paper did."),
    ] = None,
    seed: SplitSeed = 0,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Compare models, or groups, on held-out people; by default as in Boussemart et al. (2011)."""
    from app.common.files.writing import check_free

    request = TrainingRequest(states, restarts, folds, seed, labels_file, hold_out=hold_out)
    check_free(out, force)
    if models and groups:
        raise Refusal("give --model or --groups, not both; groups are compared by a plain HMM")
    if models:
        _compare_models(which, models, request, out, as_json)
    elif groups:
        _compare_groups(which, groups, request, permutations, out, as_json)
    else:
        _compare_learners(which, request, out, as_json)


def _compare_models(
    which: opt.TrialFilter, names: list[str], request: TrainingRequest, out: Path, as_json: bool
) -> None:
    from app.report.bench import write_bench
    from app.training.bench import bench, entrant

    entrants = list(map(entrant, names))
    figures = bench(entrants, corpus_of(which, with_pointer=True), request, show=True)
    write_bench(figures, out)
    if as_json:
        print_json({"out": out, **figures})
        return
    rows = [
        *figures["models"].items(),
        *(
            (f"{r['model']} − {r['less']}", r)
            for r in figures["differences"]
            if any(map(r.get, _LISTED))
        ),
    ]
    print_table(
        ["model [95 %]", *_LISTED.values()],
        ([name, *(row[key] and _with_ends(*row[key]) for key in _LISTED)] for name, row in rows),
    )
    print(
        "\nFewer bits are better, and so are a higher R² and AUC. A difference whose interval "
        "holds 0 is a tie."
    )
    print(f"Held out in {figures['folds']} folds by participant. The report is in {out}")
    for name, count in figures["seen_in_training"].items():
        print(f"But {name} was trained on {count} of these trials, which flatters it.")


def _compare_groups(
    which: opt.TrialFilter,
    groups: str,
    request: TrainingRequest,
    permutations: int,
    out: Path,
    as_json: bool,
) -> None:
    from app.report.bench import write_groups
    from app.training.groups import compare_groups

    result = compare_groups(corpus_of(which, False), groups, request, permutations, show=True)
    write_groups(result, out)
    if as_json:
        print_json({"out": out, **result.figures})
        return
    figures = result.figures
    rows = (
        (name, own["people"], own["trials"], f"{own['bits_saved']:.3f}")
        for name, own in figures["groups"].items()
    )
    print_table(["group", "people", "trials", "bits per action saved by its own model"], rows)
    print(
        "\nThe held-out divergence is {divergence_bits:.3f} bits per action; p = {p:.3f}".format(
            **figures
        )
    )
    if figures["without_a_group"]:
        print(f"{figures['without_a_group']} trials have no group, and were left out.")
    print(f"The models are side by side in {out}")


def _compare_learners(
    which: opt.TrialFilter, request: TrainingRequest, out: Path, as_json: bool
) -> None:
    from app.report.comparison import write_comparison
    from app.training import comparing

    folds, hold_out = request.folds, request.hold_out
    result = comparing.compare(corpus_of(which, with_pointer=True), request, show=True)
    draws = f"random draws of {hold_out} people" if hold_out else "folds by participant"
    split = f"{folds} {draws}"
    write_comparison(result, split, out)
    if as_json:
        print_json({"out": out, **result.figures})
        return
    rows = []
    for name, row in result.figures["learners"].items():
        per_decision = row["bits_per_decision"] and f"{row['bits_per_decision'][0]:.3f}"
        top_guess = f"{row['top_guess'][0]:.1%}"
        rows.append((name, _with_ends(*row["bits_per_action"]), top_guess, per_decision))
    print_table(["model", "bits per action [95 %]", "top guess", "bits per decision"], rows)
    print()
    outlooks = [
        (name, *(_with_ends(*own) if own else None for own in row["intervals"].values()))
        for name, row in result.figures["outlook"].items()
    ]
    print_table(["outlook", "next vehicle, bits", "wait, R²", "fix, AUC"], outlooks)
    print(f"\nHeld out in {split}. The report is in {out}")


def _with_ends(figure: float, low: float | None, high: float | None) -> str:
    return f"{figure:.3f} [{'under 5 people' if low is None else f'{low:.3f}, {high:.3f}'}]"

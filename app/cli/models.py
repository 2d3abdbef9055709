"""Commands that fit and score operator-state models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table
from app.common.errors import Refusal
from app.common.limits import bounds
from app.common.progress import tracked
from app.training.request import METHODS, TrainingRequest

if TYPE_CHECKING:
    from app.training.corpus import Corpus

    Method = str
else:
    Method = Literal[*METHODS]

_OUTLOOK_FIGURES = {
    "next_vehicle_bits": ("next vehicle, bits", ".3f"),
    "uniform_bits": ("  by a uniform guess", ".3f"),
    "next_slope": ("  calibration slope", ".2f"),
    "wait_r2": ("wait, R²", ".3f"),
    "wait_cover": ("  80% intervals cover", ".1%"),
    "fix_auc": ("fix, AUC", ".3f"),
    "fix_slope": ("  calibration slope", ".2f"),
    "edits_as_monitoring": ("edits shown as monitoring", ".1%"),
}

States = Annotated[
    str,
    Option(
        metavar="N|A-B", help="Sizes to compare by BIC. Context and outlook take 4 if they may."
    ),
]
Restarts = Annotated[
    int, Option(**bounds("restarts"), metavar="N", help="Baum-Welch's starts per size.")
]
LabelsFile = Annotated[
    Path | None,
    Option("--labels", metavar="FILE", help="Your own labels; by default, rules make them."),
]
SplitSeed = Annotated[
    int, Option(**bounds("seed"), metavar="N", help="For the starts and the folds.")
]


@opt.choosing_trials
def train(
    which: opt.TrialFilter,
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    method: Annotated[Method | None, Option(help="The learner; by default baum-welch.")] = None,
    own_class: Annotated[
        str | None,
        Option("--model", metavar="FILE.py:CLASS", help="Your own, in place of a method."),
    ] = None,
    states: States = "2-15",
    restarts: Restarts = 32,
    labels_file: LabelsFile = None,
    folds: Annotated[
        int | None,
        Option(**bounds("folds"), metavar="K", help="Cross-validate by person, and set alerts."),
    ] = None,
    false_alarms: Annotated[
        float | None,
        Option(
            **bounds("false_alarms"),
            metavar="P",
            help="The share of ordinary trials with an alert; 0.1 unless given.",
        ),
    ] = None,
    seed: SplitSeed = 0,
    credit: Annotated[
        str | None, Option(metavar="TEXT", help="Whose data it is; kept in the model file.")
    ] = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Fit an operator-state model to stored trials."""
    from app.common.files.writing import check_free
    from app.models.operator_model import save_model
    from app.training import fitting
    from hmm.inference.alerts import DEFAULT_FALSE_ALARMS, trials_needed

    if own_class and method:
        raise Refusal("give --method or --model, not both")
    method = None if own_class else method or "baum-welch"
    request = TrainingRequest(states, restarts, folds, seed, labels_file, method, false_alarms)
    check_free(out, force)
    if own_class:
        _train_own(which, own_class, request, credit, out, force, as_json)
        return
    corpus, rate = corpus_of(which, method == "outlook"), false_alarms or DEFAULT_FALSE_ALARMS
    model, fitted = fitting.train(corpus, request, out.stem, credit, show=True)
    save_model(model, out, force)

    selection, held_out = fitted.selection, model.provenance["held_out"]
    candidates = []
    for size, own in selection.candidates.items() if selection else ():
        row = {"states": size, "log_likelihood": own.fit.log_likelihood, "bic": own.bic}
        steps = {"iterations": len(own.fit.history) - 1, "converged": own.fit.converged}
        candidates.append(row | steps)
    if as_json:
        about = {key: value for key, value in model.provenance.items() if key != "trained_on"}
        about |= {"states": len(model.state_names), "state_names": model.state_names}
        about |= {"slow_state_names": model.slow_state_names}
        about |= {"alerts": model.alerts and model.alerts.model_dump()}
        print_json(
            {"out": out, **about, "left_out": corpus.chosen.left_out, "candidates": candidates}
        )
        return
    if "labels" in fitted.details:
        print("The actions are {labels}; {coverage:.0%} have a label.\n".format(**fitted.details))
    if candidates:
        print_table(list(candidates[0]), (list(candidate.values()) for candidate in candidates))
        print()
    why = ", the size with the lowest BIC," if len(candidates) > 1 else ""
    names = model.slow_state_names or model.state_names
    states = counted(len(names), "slow state" if model.has_outlook else "state")
    print(f"The model of {states}{why} is in {out}")
    print(*(f"  {number}. {name}" for number, name in enumerate(names, 1)), sep="\n")
    if len(candidates) > 1 and len(model.state_names) == max(request.sizes):
        print("That is the largest size tried, so a larger one may be better.")
    if held_out:
        print(f"\nHeld out, in {held_out['folds']} folds by participant:\n{_in_words(held_out)}")
        _print_outlook(held_out.get("outlook"))
    if model.alerts:
        _print_alerts(held_out["alerts"])
        if max(held_out["alerts"]["false_alarms"].values()) > 1.25 * rate:
            print(
                f"\nThat is over the {rate:.0%} asked for. More people or folds make it steadier."
            )
    else:
        print(f"\nIt raises no alerts. To set them takes --folds and {trials_needed(rate)} trials.")


def _train_own(
    which: opt.TrialFilter,
    name: str,
    request: TrainingRequest,
    credit: str | None,
    out: Path,
    force: bool,
    as_json: bool,
) -> None:
    from app.models.loading import open_model
    from app.models.operator_model import save_model
    from app.training import fitting

    model = open_model(name, will_learn=True)
    model = fitting.train_own(model, corpus_of(which, True), request, credit, show=True)
    save_model(model, out, force)
    if as_json:
        print_json({"out": out} | {k: v for k, v in model.provenance.items() if k != "trained_on"})
        return
    print(f"{model.name} has learnt. It is in {out}, with its code.")
    if held_out := model.provenance["held_out"]:
        print(f"\nHeld out, in {held_out['folds']} folds by participant:\n{_in_words(held_out)}")
        _print_outlook(held_out["outlook"])


def _print_alerts(figures: dict[str, Any]) -> None:
    print()
    rates = ((style, f"{rate:.1%}") for style, rate in figures["false_alarms"].items())
    print_table(["ordinary trials", "with an alert"], rates)
    print()
    rows = (
        (name, f"{own['detected']:.0%} of {own['trials']}", own["median_delay_s"])
        for name, own in figures["planted"].items()
    )
    print_table(["planted for 2 minutes", "detected", "median delay, s"], rows)


@opt.choosing_trials
def evaluate(
    which: opt.TrialFilter,
    model_file: opt.ModelFile = None,
    forecasts: Annotated[
        Path | None, Option(metavar="FILE", help="Write each action's forecast as CSV.")
    ] = None,
    outlook: Annotated[
        Path | None, Option(metavar="FILE", help="Write each second's outlook as CSV.")
    ] = None,
    by: Annotated[
        Literal["trial", "participant"] | None, Option(help="Also list each one's figures.")
    ] = None,
    folds: Annotated[
        int, Option(**bounds("folds"), metavar="K", help="For a class that has yet to learn.")
    ] = 5,
    seed: SplitSeed = 0,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Score a model's forecasts of the next action, the next vehicle, waits and fixes."""
    from app.common.files.writing import check_free
    from app.models.loading import open_model
    from app.training import scoring

    for path in filter(None, (forecasts, outlook)):
        check_free(path, force)
    if forecasts and outlook and forecasts.resolve() == outlook.resolve():
        raise Refusal(f"{outlook}: is named for both --forecasts and --outlook")
    model = open_model(model_file, will_learn=True)
    corpus = corpus_of(which, model.reads_pointer)
    result = scoring.evaluate(model, corpus, True, bool(outlook), folds, seed)
    if forecasts:
        scoring.write_table(scoring.forecast_table(corpus, result), forecasts)
    if outlook:
        scoring.write_table(scoring.outlook_table(corpus, result), outlook)
    if as_json:
        seen = {"seen_in_training": result.seen_in_training, "left_out": corpus.chosen.left_out}
        print_json({"model": model.name, **corpus.summary(), **result.figures, **seen})
        return
    if by:
        rows = result.figures[f"by_{by}"]
        columns = [key for key in rows[0] if any(row[key] is not None for row in rows)]
        cells = (
            [f"{r[k]:.3f}" if isinstance(r[k], float) else r[k] for k in columns] for r in rows
        )
        print_table(columns, cells)
        print()
    states = f", {counted(len(model.state_names), 'state')}" if model.state_names else ""
    how = f", held out in {folds} folds by participant" if result.figures["folds"] else ""
    print(f"Model {model.name}{states}{how}:")
    print(_in_words(result.figures))
    _print_outlook(result.figures["outlook"])
    if result.seen_in_training:
        print(
            f"\nIt was trained on {result.seen_in_training} of these trials, so this is not a "
            "held-out score. For one, name its learner or class in `reschu compare --model`."
        )


def corpus_of(which: opt.TrialFilter, with_pointer: bool) -> "Corpus":

    from app.training.corpus import read_corpus

    track = tracked("Reading", brief=True)
    corpus = read_corpus(which.path, track, with_pointer, **which.filters)
    used = f"{counted(len(corpus.trials), 'trial')} and {counted(corpus.actions, 'action')}"
    which.announce(used, corpus.chosen)
    return corpus


def _in_words(figures: dict[str, Any]) -> str:
    if figures["bits_per_action"] is None:
        return "  It does not forecast the next action."
    lines = ["{bits_per_action:.3f} bits per action, top guess right {top_guess:.1%}"]
    if figures["bits_per_decision"] is not None:
        lines.append("{bits_per_decision:.3f} bits per action that turns to another vehicle")
    if figures["timing_gain_bits"] is not None:
        lines.append(
            "{timing_gain_bits:.3f} bits better on timing than one log-normal; "
            "80% intervals cover {interval_coverage:.1%}"
        )
    return "\n".join(f"  {line}".format(**figures) for line in lines)


def _print_outlook(figures: dict[str, Any] | None) -> None:
    if not figures:
        return
    fleets = figures["by_fleet"] if len(figures["by_fleet"]) > 1 else {}
    rows = [
        (
            title,
            *(
                own[key] if own[key] is None else format(own[key], form)
                for own in (figures, *fleets.values())
            ),
        )
        for key, (title, form) in _OUTLOOK_FIGURES.items()
        if figures[key] is not None
    ]
    print()
    print_table(["outlook", "all", *(f"{size} vehicles" for size in fleets)], rows)

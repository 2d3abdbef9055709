"""Commands that fit and score operator-state models."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table, progress, remark
from app.errors import Refusal

if TYPE_CHECKING:
    from app.analysis.corpus import Corpus
    from hmm.learn.evaluation import Score


class Method(StrEnum):
    baum_welch = "baum-welch"
    supervised = "supervised"
    smooth = "smooth"


States = Annotated[str, Option(metavar="N|A-B", help="Sizes for Baum-Welch to compare by BIC.")]
Restarts = Annotated[int, Option(min=1, max=10_000, metavar="N", help="Its starts per size.")]
LabelsFile = Annotated[
    Path | None,
    Option("--labels", metavar="FILE", help="Your own labels; by default, rules make them."),
]
SplitSeed = Annotated[int, Option(min=0, metavar="N", help="For the starts and the folds.")]


def train(
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    db: opt.Db = None,
    method: Annotated[Method, Option(help="The learner.")] = Method.baum_welch,
    states: States = "2-15",
    restarts: Restarts = 32,
    labels_file: LabelsFile = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="Also cross-validate, split by participant.")
    ] = None,
    seed: SplitSeed = 0,
    credit: Annotated[
        str | None, Option(metavar="TEXT", help="Whose data it is; kept in the model file.")
    ] = None,
    datasets: opt.Datasets = None,
    pool: opt.Pool = False,
    include: opt.Include = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Fit an operator-state model to stored trials."""
    from app.files import check_free

    if labels_file and method == Method.baum_welch:
        raise Refusal("--labels is for --method supervised or smooth")
    sizes = _sizes(states)
    check_free(out, force)
    corpus = _corpus(db, datasets, pool, include)

    from app.analysis.labelling import label
    from app.analysis.training import train as fit
    from app.models import save_model

    labels = None if method == Method.baum_welch else label(corpus, labels_file)
    with progress("Training", len(sizes) * restarts * (1 + (folds or 0))) as advance:
        model, selection, held_out = fit(
            corpus, out.stem, sizes, restarts, seed, folds, credit, advance, method.value, labels
        )
    save_model(model, out)

    candidates = [
        {
            "states": size,
            "log_likelihood": candidate.fit.log_likelihood,
            "bic": candidate.bic,
            "iterations": len(candidate.fit.history) - 1,
            "converged": candidate.fit.converged,
        }
        for size, candidate in (selection.candidates.items() if selection else ())
    ]
    if as_json:
        about = {key: value for key, value in model.provenance.items() if key != "trained_on"}
        chosen = {"states": model.hmm.states, "state_names": model.state_names}
        left_out = corpus.chosen.left_out
        print_json({"out": out, **chosen, **about, "left_out": left_out, "candidates": candidates})
        return
    if labels:
        print(f"The actions are {labels.source}; {labels.coverage:.0%} have a label.")
    else:
        print_table(list(candidates[0]), (list(candidate.values()) for candidate in candidates))
    size = counted(model.hmm.states, "state") + ("" if labels else ", which has the lowest BIC,")
    print(f"\nThe model of {size} is in {out}")
    shares = (f"{share:.0%}" for share in model.hmm.occupancy())
    print_table(["share", "state"], zip(shares, model.state_names, strict=True))
    if held_out:
        print(f"\nHeld out, in {folds} folds by participant: {_in_words(held_out)}")


def evaluate(
    db: opt.Db = None,
    model_file: opt.ModelFile = None,
    forecasts: Annotated[
        Path | None, Option(metavar="FILE", help="Write each action's forecast as CSV.")
    ] = None,
    datasets: opt.Datasets = None,
    pool: opt.Pool = False,
    include: opt.Include = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Score a model's forecasts of each next action."""
    from app.analysis import scoring
    from app.files import check_free
    from app.models import load_model

    if forecasts:
        check_free(forecasts, force)
    model = load_model(model_file)
    corpus = _corpus(db, datasets, pool, include)
    result = scoring.evaluate(model, corpus)
    if forecasts:
        scoring.write_forecasts(corpus, result, forecasts)
    if as_json:
        seen = {"seen_in_training": result.seen_in_training, "left_out": corpus.chosen.left_out}
        print_json({"model": model.name, **corpus.summary(), **result.score._asdict(), **seen})
        return
    print(f"Model {model.name}, {counted(model.hmm.states, 'state')}: {_in_words(result.score)}")
    if result.seen_in_training:
        print(
            f"It was trained on {result.seen_in_training} of these trials, so this is not a "
            "held-out score; `reschu train --folds 5` gives one."
        )


def compare(
    out: Annotated[Path, Option(metavar="FILE", help="The HTML report to write.")] = Path(
        "comparison.html"
    ),
    db: opt.Db = None,
    states: States = "2-15",
    restarts: Restarts = 16,
    labels_file: LabelsFile = None,
    folds: Annotated[int, Option(min=2, max=1000, metavar="K", help="How many splits.")] = 5,
    hold_out: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Draw N people for each split, as the paper did."),
    ] = None,
    seed: SplitSeed = 0,
    datasets: opt.Datasets = None,
    pool: opt.Pool = False,
    include: opt.Include = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Compare the learners of Boussemart et al. (2011) on held-out participants."""
    from app.analysis import comparing
    from app.analysis.labelling import label
    from app.analysis.report.comparison import write_comparison
    from app.files import check_free
    from hmm.grammar import SYMBOLS
    from hmm.learn.comparison import Task

    sizes = _sizes(states)
    check_free(out, force)
    corpus = _corpus(db, datasets, pool, include)
    labels, splits = label(corpus, labels_file), comparing.splits_of(corpus, folds, hold_out, seed)
    task = Task(len(SYMBOLS), len(labels.names), sizes, restarts, seed)
    with progress("Comparing", len({*sizes, task.states}) * restarts * (folds + 1)) as advance:
        result = comparing.compare(corpus, labels, splits, task, advance)
    split = (
        f"{folds} random draws of {hold_out} people"
        if hold_out
        else f"{folds} folds by participant"
    )
    write_comparison(result, labels, split, out)
    if as_json:
        print_json({"out": out, "left_out": corpus.chosen.left_out, **result.figures})
        return
    rows = (
        (
            name,
            "{:.3f} [{:.3f}, {:.3f}]".format(*row["bits_per_action"]),
            f"{row['top_guess'][0]:.1%}",
        )
        for name, row in result.figures["learners"].items()
    )
    print_table(["model", "bits per action [95 %]", "top guess"], rows)
    print(f"\nHeld out in {split}. The report is in {out}")


def _sizes(text: str) -> range:
    from app.models import MAX_STATES

    found = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", text)
    low, high = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if not 1 <= low <= high <= MAX_STATES:
        raise Refusal(f'--states: "{text}" is not a size or a range within 1-{MAX_STATES}')
    return range(low, high + 1)


def _corpus(
    db: Path | None, datasets: list[str] | None, pool: bool, include: list[opt.Extra] | None
) -> "Corpus":
    from app.analysis.corpus import load_corpus
    from app.analysis.selection import choose
    from app.store.database import Database
    from app.store.reader import snapshot

    path = opt.database_path(db)
    with Database(path) as database, snapshot(database) as reader:
        corpus = load_corpus(reader, choose(reader, datasets or (), pool, include or ()))
    used = f"{counted(len(corpus.sequences), 'trial')}, {counted(corpus.actions, 'action')}"
    left_out = f"; left out {corpus.chosen.account()}" if corpus.chosen.left_out else ""
    remark(f"Using {used}, from {path}{left_out}")
    return corpus


def _in_words(score: "Score") -> str:
    return f"{score.bits_per_action:.3f} bits per action, top guess right {score.top_guess:.1%}"

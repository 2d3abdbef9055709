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


def train(
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    db: opt.Db = None,
    method: Annotated[Method, Option(help="The learner.")] = Method.baum_welch,
    states: Annotated[str, Option(metavar="N|A-B", help="Sizes to compare by BIC.")] = "2-15",
    restarts: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Starts per size.")] = 32,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="Also cross-validate, split by participant.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the starts and the folds.")] = 0,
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

    sizes = _sizes(states)
    check_free(out, force)
    corpus = _corpus(db, datasets, pool, include)

    from app.analysis.training import train as fit
    from app.models import save_model

    with progress("Training", len(sizes) * restarts * (1 + (folds or 0))) as advance:
        model, selection, held_out = fit(
            corpus, out.stem, sizes, restarts, seed, folds, credit, advance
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
        for size, candidate in selection.candidates.items()
    ]
    if as_json:
        about = {key: value for key, value in model.provenance.items() if key != "trained_on"}
        chosen = {"states": model.hmm.states, "state_names": model.state_names}
        left_out = corpus.chosen.left_out
        print_json({"out": out, **chosen, **about, "left_out": left_out, "candidates": candidates})
        return
    print_table(list(candidates[0]), (list(candidate.values()) for candidate in candidates))
    print(f"\nLowest BIC: {counted(model.hmm.states, 'state')}, written to {out}")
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

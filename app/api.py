"""The Python interface. Tables are Polars data frames, and bad input raises `Refusal`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal
from warnings import warn

import polars as pl

from app import simulation
from app.analysis import codebook, scoring
from app.analysis.arguments import States, check_learner, folds_for, sizes_of
from app.analysis.corpus import Corpus, read_corpus
from app.analysis.labelling import label
from app.analysis.learners import Task
from app.analysis.tables import Tables
from app.analysis.users.traces import UserTrace, read_traces
from app.assistants.assistance import assistance_alone
from app.assistants.own import import_path
from app.catalogue import DEFAULT_SCENARIO
from app.errors import Refusal
from app.estimates import findings
from app.files.validation import did_you_mean
from app.importing import import_paths
from app.models import OperatorModel, load_model, save_model
from app.paths import default_database
from app.scenarios import load_alone
from app.seeds import MAX_SEED
from app.store.database import Database
from app.store.reader import Reader, snapshot
from app.trial import Setup
from app.user_models import UserModel, load_player, load_user_models, save_user_model
from hmm.inference.alerts import DEFAULT_FALSE_ALARMS
from sim.core.scenario import MAX_DURATION_S
from sim.operators.follower import Trust

__all__ = [
    "Refusal", "compare", "estimates", "evaluate", "fit_users", "identify", "import_logs",
    "load_model", "read_table", "read_tables", "save_model", "save_user_model", "simulate",
    "sweep", "train", "turing",
]  # fmt: skip

Db = str | Path | None  # None is the database in the user's data folder
Model = OperatorModel | str | Path | None  # a name or a file; None is the default model
Users = Sequence[UserModel | str | Path]  # models, files or folders

_LIMITS: dict[str, tuple[float, float]] = {
    "acceptance": (0.0, 1.0), "duration_s": (1.0, float(MAX_DURATION_S)),
    "false_alarms": (0.001, 0.9), "folds": (2, 1000), "hold_out": (1, 10**6), "panels": (0, 1000),
    "reading_s": (0.0, 60.0), "restarts": (1, 10_000), "seed": (0, MAX_SEED),
}  # fmt: skip


def read_tables(db: Db = None, *names: str) -> dict[str, pl.DataFrame]:
    """The named tables, or all but `pointer`, from one snapshot of the database."""
    known = codebook.table_names()
    for name in names:
        if name not in known:
            raise Refusal(f'there is no table called "{name}"; {did_you_mean(name, known)}')
    with _reading(db) as reader:
        return Tables(reader).whole(
            dict.fromkeys(names) or [name for name in known if name != "pointer"]
        )


def read_table(db: Db, name: str) -> pl.DataFrame:
    return read_tables(db, name)[name]


def estimates(db: Db, trial_id: int, model: Model = None) -> pl.DataFrame:
    """What a model makes of a stored trial: a row for each estimate, a column for each state."""
    model = _model(model)
    with _reading(db) as reader:
        found = findings(model, reader.events(reader.trial(trial_id).trial_id)).estimates
    columns = ["time_s", "cause", "surprise_bits", "due_s", *model.state_names]
    rows = [
        (e.time_ms / 1000, e.cause, e.surprise_bits, e.due_s and e.due_s[1], *e.probabilities)
        for e in found
    ]
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)


def train(
    db: Db,
    method: str = "baum-welch",
    states: States = range(2, 16),
    restarts: int = 32,
    folds: int | None = None,
    seed: int = 0,
    *,
    labels: str | Path | None = None,
    false_alarms: float | None = None,
    credit: str | None = None,
    **which: Any,
) -> OperatorModel:
    """As `reschu train`. `which` chooses the trials: `datasets`, `pool` and `include`."""
    from app.analysis import training

    table, sizes = Path(labels) if labels else None, sizes_of(states)
    check_learner(method, table)
    _within(restarts=restarts, folds=folds, seed=seed, false_alarms=false_alarms)
    corpus = _corpus(db, which)
    task = Task(sizes, restarts, seed, label(corpus, table))
    folds, rate = folds_for(folds, false_alarms), false_alarms or DEFAULT_FALSE_ALARMS
    return training.train(corpus, method, method, task, folds, rate, credit).model


def compare(
    db: Db,
    states: States = range(2, 16),
    restarts: int = 16,
    folds: int = 5,
    seed: int = 0,
    *,
    labels: str | Path | None = None,
    hold_out: int | None = None,
    **which: Any,
) -> dict[str, Any]:
    """What `reschu compare --json` prints."""
    from app.analysis import comparing
    from app.analysis.splits import by_participant

    _within(restarts=restarts, folds=folds, seed=seed, hold_out=hold_out)
    sizes, corpus = sizes_of(states), _corpus(db, which)
    task = Task(sizes, restarts, seed, label(corpus, Path(labels) if labels else None))
    splits = by_participant(corpus.acted, folds, seed, hold_out)
    return comparing.compare(corpus, splits, task).figures | {"left_out": corpus.chosen.left_out}


def evaluate(db: Db, model: Model = None, **which: Any) -> dict[str, float | None]:
    """As `reschu evaluate`."""
    result = scoring.evaluate(_model(model), _corpus(db, which))
    return result.figures | {"seen_in_training": result.seen_in_training}


def import_logs(
    db: Db,
    *paths: str | Path,
    dataset: str | None = None,
    suffix: str | None = None,
    same_people: bool = False,
) -> dict[str, Any]:
    """Java logs, folders of them, or databases, as `reschu import`. It warns of what it skips."""
    if not paths:
        raise Refusal("name the database first, and then the logs or databases to import")
    result = import_paths(list(map(Path, paths)), _path(db), dataset, suffix, same_people)
    _warn("skipped {file}: {reason}".format(**skipped) for skipped in result.get("skipped", ()))
    _warn(() if "skipped" in result else result["notes"])
    return result


def simulate(
    scenario: str = DEFAULT_SCENARIO,
    operator: UserModel | str | Path = "expert",
    trials: int = 1,
    seed: int = 1,
    assistant: str | type | None = None,
    acceptance: float = 0.5,
    model: Model = None,
    db: Db = None,
    *,
    duration_s: float | None = None,
) -> pl.DataFrame:
    """As `reschu simulate`: a row for each trial. They are stored only if `db` is given."""
    _within(trials=trials, seed=seed, acceptance=acceptance, duration_s=duration_s)
    player = operator if isinstance(operator, UserModel) else load_player(operator)
    named = assistance_alone(_name_of(assistant or "none"))
    setup = Setup(load_alone(scenario, duration_s), seed, _model(model), assistant=named)
    seeds, path = range(seed, seed + trials), Path(db) if db else None
    rows = simulation.simulate_many(setup, player, Trust(acceptance), seeds, path)
    return _warned_of(pl.DataFrame(rows, infer_schema_length=None))


def identify(
    db: Db, panels: int = 0, seed: int = 0, shuffle: bool = False, **which: Any
) -> dict[str, Any]:
    """What `reschu users identify --json` prints."""
    from app.analysis.users import identify as method

    _within(panels=panels, seed=seed)
    return method.identify(_traces(db, which), panels, seed, shuffle)


def fit_users(
    db: Db, kind: Literal["rich", "paper"] = "rich", seed: int = 0, **which: Any
) -> list[UserModel]:
    """As `reschu users fit`, without writing files."""
    from app.analysis.users.matching import fit_all

    if kind not in ("rich", "paper"):
        raise Refusal(f'kind: should be "rich" or "paper", not {kind!r}')
    _within(seed=seed)
    return fit_all(_traces(db, which), kind, seed)[0]


def turing(
    db: Db, models: Users = (), trials: int = 10, panels: int = 0, seed: int = 0, **which: Any
) -> dict[str, Any]:
    """What `reschu users turing --json` prints."""
    from app.analysis.users import turing as method

    _within(100_000, trials=trials, panels=panels, seed=seed)
    return method.turing(_traces(db, which), trials, panels, seed, load_user_models(models))


def sweep(
    models: Users,
    assistants: Sequence[str | type] = ("expert",),
    p: Sequence[float] | float | None = None,
    trials: int = 10,
    seed: int = 1,
    scenario: str = "pickett",
    duration_s: float | None = None,
    reading_s: float = 0,
    model: Model = None,
    dask: str | None = None,
) -> pl.DataFrame:
    """The table of `reschu users sweep`. `model` is the operator-state model."""
    from app.analysis.users import sweep as method

    _within(100_000, trials=trials, seed=seed, reading_s=reading_s, duration_s=duration_s)
    is_several = isinstance(assistants, Iterable) and not isinstance(assistants, str)
    names = list(map(_name_of, assistants if is_several else [assistants]))
    levels = None if p is None else list(p) if isinstance(p, Iterable) else [p]
    design = method.design(
        models, names, levels, trials, seed, scenario, duration_s, _model(model), reading_s
    )
    return _warned_of(method.sweep(design, cluster=dask)[0])


def _warned_of(trials: pl.DataFrame) -> pl.DataFrame:
    for complaint in simulation.complaints(trials.iter_rows(named=True)):
        warn(complaint, stacklevel=3)
    return trials


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        warn(sentence, stacklevel=3)


def _within(most_trials: int = 10**6, /, **arguments: float | None) -> None:
    """The limits of the commands' options."""
    for name, value in ((name, value) for name, value in arguments.items() if value is not None):
        least, most = (1, most_trials) if name == "trials" else _LIMITS[name]
        if not isinstance(value, Integral if type(most) is int else Real):
            raise Refusal(
                f"{name}: should be a {'whole ' * (type(most) is int)}number, not {value!r}"
            )
        if not least <= value <= most:
            raise Refusal(f"{name}: should be from {least:,.12g} to {most:,.12g}, not {value}")


def _filters(which: dict[str, Any]) -> dict[str, Any]:
    known = ["datasets", "pool", "include"]
    for name in which.keys() - known:
        raise Refusal(f"{name}: is not an argument of this function; {did_you_mean(name, known)}")
    return which


def _corpus(db: Db, which: dict[str, Any]) -> Corpus:
    corpus = read_corpus(_path(db), **_filters(which))
    _warn(corpus.chosen.omissions)
    return corpus


def _traces(db: Db, which: dict[str, Any]) -> list[UserTrace]:
    traces, chosen = read_traces(_path(db), **_filters(which))
    _warn(chosen.omissions)
    return traces


def _name_of(assistant: object) -> str:
    return assistant if isinstance(assistant, str) else import_path(assistant)


def _path(db: Db) -> Path:
    return Path(db or default_database())


def _model(model: Model) -> OperatorModel:
    return model if isinstance(model, OperatorModel) else load_model(model)


@contextmanager
def _reading(db: Db) -> Iterator[Reader]:
    with Database(_path(db)) as database, snapshot(database) as reader:
        yield reader
    _warn(reader.omissions)

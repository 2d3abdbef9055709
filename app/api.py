"""The Python interface. Tables are Polars data frames, and bad input raises `Refusal`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from warnings import warn

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from app.analysis.results import Results
from app.analysis.selection import choose
from app.analysis.tables import Tables
from app.analysis.trial_data import TrialData
from app.common import codebook
from app.common.catalogue import DEFAULT_SCENARIO
from app.common.errors import Refusal, did_you_mean
from app.common.limits import check_limits
from app.common.paths import default_database
from app.extensions.assistants import AssistantConfig, standalone_assistant
from app.extensions.host import import_path
from app.extensions.naming import NamedClass
from app.extensions.policies import PolicyClass
from app.importers.sources import import_paths
from app.models.operator_model import OperatorModel, load_model, save_model
from app.models.user_models import UserModel, load_player, load_user_models, save_user_model
from app.scenarios.loading import load_alone
from app.simulation import batches
from app.simulation.yoking import standalone_policy
from app.store.reader import Reader, open_reader
from app.training import scoring
from app.training.corpus import Corpus, read_corpus
from app.training.request import States, TrainingRequest
from app.trial.config import TrialConfig
from app.trial.fixations import fixations_in
from app.users.traces import UserTrace, read_traces
from sim.operators.users.follower import Trust

if TYPE_CHECKING:
    from app.analysis.findings import Finding

__all__ = [
    "Refusal", "anova", "compare", "contrasts", "deposit", "estimates", "evaluate", "fit_users",
    "fixations", "identify", "import_logs", "load_model", "outlook", "power", "read_table",
    "read_tables", "save_model", "save_user_model", "simulate", "sweep", "train", "turing",
    "validate_users",
]  # fmt: skip

Db = str | Path | None  # None is the database in the user's data folder
Model = OperatorModel | str | Path | None  # a name or a file; None is the default model
Users = Sequence[UserModel | str | Path]  # models, files or folders
_RAW = ("pointer", "gaze", "channels", "step_gaze")


def read_tables(db: Db = None, *names: str) -> dict[str, pl.DataFrame]:
    """The named tables, or all but those of raw samples, from one snapshot of the database."""
    known = codebook.table_names()
    for name in names:
        if name not in known:
            raise Refusal(f'there is no table called "{name}"; {did_you_mean(name, known)}')
    with _reading(db) as reader:
        return Tables(reader).whole(
            dict.fromkeys(names) or [name for name in known if name not in _RAW]
        )


def read_table(db: Db, name: str) -> pl.DataFrame:
    return read_tables(db, name)[name]


def estimates(db: Db, trial_id: int, model: Model = None) -> pl.DataFrame:
    """What a model makes of a stored trial: a row for each estimate, a column for each state."""
    model = _model(model)
    with _reading(db) as reader:
        found = TrialData(reader, reader.trial(trial_id), model).inferred_by(model).estimates
    columns = ["time_s", "cause", "surprise_bits", "due_s", *model.state_names]
    rows = [
        (e.time_ms / 1000, e.cause, e.surprise_bits, e.due_s and e.due_s[1], *e.probabilities)
        for e in found
    ]
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)


def fixations(time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> pl.DataFrame:
    """Find fixations as a live trial does. NaN is a lost sample."""
    columns = [np.asarray(own, dtype=float) for own in (time_s, x_deg, y_deg)]
    if any(own.ndim != 1 or len(own) != columns[0].size for own in columns):
        raise Refusal("time_s, x_deg and y_deg: should be three lists of the same length")
    steps_s = np.diff(columns[0])
    if not np.isfinite(columns[0]).all() or (steps_s < -0.01).any():
        raise Refusal("time_s: should rise, and have a value for every sample")
    if len(steps_s) and np.median(steps_s) > 0.1:
        raise Refusal("time_s: has under 10 samples a second; it should be in seconds")
    found = fixations_in(time_s, x_deg, y_deg)
    rows = [(own.time_s, own.duration_s, own.x_deg, own.y_deg) for own in found]
    schema = dict.fromkeys(("time_s", "duration_s", "x_deg", "y_deg"), pl.Float64)
    return pl.DataFrame(rows, schema, orient="row")


def anova(db: Db, **which: Any) -> pl.DataFrame:
    """Give the report's `tests.csv`: a row for each measure and effect."""
    from app.analysis.findings import effects_table, findings_of

    with _results(db, which) as results:
        return effects_table(_with_warnings(findings_of(results)))


def contrasts(db: Db, **which: Any) -> pl.DataFrame:
    """Give the report's `contrasts.csv`: a row for each measure and pair of levels."""
    from app.analysis.findings import contrasts_table, findings_of

    with _results(db, which) as results:
        return contrasts_table(_with_warnings(findings_of(results)))


def power(
    db: Db = None,
    *,
    study: str | Path | None = None,
    d: float | None = None,
    eta2: float | None = None,
    measure: str | None = None,
    effect: str | None = None,
    target: float = 0.8,
    seed: int = 0,
    **which: Any,
) -> dict[str, Any]:
    """Give what `reschu power --json` prints."""
    from app.analysis.sample_size import PowerRequest, sample_size

    request = PowerRequest(measure, effect, d, eta2, target, seed)
    return sample_size(request, study, _path(db), partial(choose, **_filters(which)))


def deposit(
    db: Db, out: str | Path, *, key: str | Path | None = None, force: bool = False, **which: Any
) -> dict[str, Any]:
    """Write a BIDS dataset that is safe to publish, as `reschu deposit` does."""
    from app.analysis.deposit import dataset

    with _reading(db) as reader:
        chosen = choose(reader, **_filters(which))
        return dataset.deposit(reader, chosen, Path(out), Path(key) if key else None, force)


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
    from app.training import fitting

    request = TrainingRequest(states, restarts, folds, seed, labels, method, false_alarms)
    return fitting.train(_corpus(db, which, method == "outlook"), request, method, credit).model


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
    from app.training import comparing

    request = TrainingRequest(states, restarts, folds, seed, labels, hold_out=hold_out)
    return comparing.compare(_corpus(db, which, with_pointer=True), request).figures


def evaluate(db: Db, model: Model = None, **which: Any) -> dict[str, Any]:
    """As `reschu evaluate`."""
    model = _model(model)
    result = scoring.evaluate(model, _corpus(db, which, model.reads_pointer))
    return result.figures | {"seen_in_training": result.seen_in_training}


def outlook(db: Db, model: Model = None, **which: Any) -> pl.DataFrame:
    """The table of `reschu evaluate --outlook`: a row for each trial, second and vehicle."""
    model = _model(model)
    corpus = _corpus(db, which, model.reads_pointer)
    return scoring.outlook_table(corpus, scoring.evaluate(model, corpus, keep_outlooks=True))


def import_logs(
    db: Db,
    *paths: str | Path,
    dataset: str | None = None,
    suffix: str | None = None,
    same_people: bool = False,
    table: str | Path | None = None,
) -> dict[str, Any]:
    """Java logs, folders of them, or databases, as `reschu import`. It warns of what it skips."""
    if not paths:
        raise Refusal("name the database first, and then the logs or databases to import")
    result = import_paths(
        list(map(Path, paths)),
        _path(db),
        dataset,
        suffix,
        same_people,
        table=Path(table) if table else None,
    )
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
    policy: str | Path | type | None = None,
    reading_s: float | None = None,
    heeding: float | None = None,
) -> pl.DataFrame:
    """As `reschu simulate`: a row for each trial. They are stored only if `db` is given."""
    check_limits(trials=trials, seed=seed, acceptance=acceptance, duration_s=duration_s)
    check_limits(reading_s=reading_s, heeding=heeding)
    player = operator if isinstance(operator, UserModel) else load_player(operator)
    named = standalone_assistant(_name_of(assistant or "none"))
    seeds, path = range(seed, seed + trials), Path(db) if db else None
    rules = standalone_policy(_name_of(policy or "none", PolicyClass), path)
    world, trust = load_alone(scenario, duration_s), Trust.of(acceptance, reading_s, heeding)
    config = TrialConfig(world, seed, _model(model), assistant=named, policy=rules)
    rows = batches.simulate_many(config, player, trust, seeds, path)
    return _warned_of(pl.DataFrame(rows, infer_schema_length=None))


def identify(
    db: Db, panels: int = 0, seed: int = 0, shuffle: bool = False, **which: Any
) -> dict[str, Any]:
    """What `reschu users identify --json` prints."""
    from app.users import identify as method

    check_limits(panels=panels, seed=seed)
    return method.identify(_traces(db, which), panels, seed, shuffle)


def fit_users(
    db: Db, kind: Literal["rich", "paper", "outlook"] = "rich", seed: int = 0, **which: Any
) -> list[UserModel]:
    """As `reschu users fit`, without writing files."""
    from app.users.matching import fit_all

    if kind not in ("rich", "paper", "outlook"):
        raise Refusal(f'kind: should be "rich", "paper" or "outlook", not {kind!r}')
    check_limits(seed=seed)
    return fit_all(_traces(db, which, kind == "outlook"), kind, seed)[0]


def validate_users(db: Db, seed: int = 0, **which: Any) -> dict[str, Any]:
    """What `reschu users validate --json` prints."""
    from app.users.validation import validate

    check_limits(seed=seed)
    return validate(_traces(db, which, with_exposure=True), seed)


def turing(
    db: Db, models: Users = (), trials: int = 10, panels: int = 0, seed: int = 0, **which: Any
) -> dict[str, Any]:
    """What `reschu users turing --json` prints."""
    from app.users import turing as method

    check_limits(trials_per_model=trials, panels=panels, seed=seed)
    return method.turing(_traces(db, which), trials, panels, seed, load_user_models(models))


def sweep(
    models: Users,
    assistants: Sequence[str | type] | None = None,
    p: Sequence[float] | float | None = None,
    trials: int = 10,
    seed: int = 1,
    scenario: str = "pickett",
    duration_s: float | None = None,
    reading_s: float | None = None,
    model: Model = None,
    dask: str | None = None,
    *,
    policies: Sequence[str | Path | type] = (),
    heeding: float | None = None,
) -> pl.DataFrame:
    """The table of `reschu users sweep`. `model` is the operator-state model."""
    from app.users import sweep as method

    check_limits(trials_per_model=trials, seed=seed, reading_s=reading_s, duration_s=duration_s)
    check_limits(heeding=heeding)
    names = None if assistants is None else _names_of(assistants, AssistantConfig)
    levels = None if p is None else list(p) if isinstance(p, Iterable) else [p]
    design = method.design(
        models, names, levels, trials, seed, scenario, duration_s, _model(model), reading_s,
        _names_of(policies, PolicyClass), heeding,
    )  # fmt: skip
    return _warned_of(method.sweep(design, cluster=dask)[0])


def _warned_of(trials: pl.DataFrame) -> pl.DataFrame:
    _warn(batches.complaints(trials.iter_rows(named=True)))
    return trials


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        warn(sentence, stacklevel=4)


def _filters(which: dict[str, Any]) -> dict[str, Any]:
    known = ["datasets", "pool", "include"]
    for name in which.keys() - known:
        raise Refusal(f"{name}: is not an argument of this function; {did_you_mean(name, known)}")
    return which


@contextmanager
def _results(db: Db, which: dict[str, Any]) -> Iterator[Results]:
    with _reading(db) as reader:
        yield Results(reader, choose(reader, **_filters(which)))


def _with_warnings(findings: "list[Finding]") -> "list[Finding]":
    if not any(own.effects for own in findings):
        _warn([f"nothing was tested: {why}" for own in findings for why in own.obstacles][:1])
    return findings


def _corpus(db: Db, which: dict[str, Any], with_pointer: bool) -> Corpus:
    corpus = read_corpus(_path(db), **_filters(which), with_pointer=with_pointer)
    _warn(corpus.chosen.omissions)
    return corpus


def _traces(db: Db, which: dict[str, Any], with_exposure: bool = False) -> list[UserTrace]:
    traces, chosen = read_traces(_path(db), **_filters(which), with_exposure=with_exposure)
    _warn(chosen.omissions)
    return traces


def _name_of(given: object, kind: type[NamedClass] = AssistantConfig) -> str:
    return str(given) if isinstance(given, str | Path) else import_path(given, kind)


def _names_of(given: object, kind: type[NamedClass]) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [_name_of(one, kind) for one in several]


def _path(db: Db) -> Path:
    return Path(db or default_database())


def _model(model: Model) -> OperatorModel:
    return model if isinstance(model, OperatorModel) else load_model(model)


@contextmanager
def _reading(db: Db) -> Iterator[Reader]:
    with open_reader(_path(db)) as reader:
        yield reader
    _warn(reader.omissions)

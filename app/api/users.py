"""Synthetic operators: trials without a window, and models of users."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl

from app.api.arguments import (
    Db,
    Model,
    filters,
    model_of,
    name_of,
    names_of,
    path_of,
    warn_of,
)
from app.common.catalogue import DEFAULT_SCENARIO
from app.common.errors import Refusal
from app.common.limits import check_limits
from app.extensions.assistants import AssistantConfig, standalone_assistant
from app.extensions.operators import OperatorClass
from app.extensions.policies import PolicyClass
from app.models.user_models import UserModel, load_player, load_user_models
from app.scenarios.loading import load_alone
from app.simulation import batches
from app.simulation.yoking import standalone_policy
from app.trial.config import TrialConfig
from app.users.traces import UserTrace, read_traces
from sim.operators.users.follower import Trust

Users = Sequence[object]  # models, files, folders, classes or objects


def simulate(
    scenario: str = DEFAULT_SCENARIO,
    operator: object = "expert",
    trials: int = 1,
    seed: int = 1,
    assistant: object = None,
    acceptance: float = 0.5,
    model: Model = None,
    db: Db = None,
    *,
    duration_s: float | None = None,
    policy: object = None,
    reading_s: float | None = None,
    heeding: float | None = None,
) -> pl.DataFrame:
    """As `reschu simulate`: a row for each trial. They are stored only if `db` is given."""
    check_limits(trials=trials, seed=seed, acceptance=acceptance, duration_s=duration_s)
    check_limits(reading_s=reading_s, heeding=heeding)
    player = (
        operator
        if isinstance(operator, UserModel)
        else load_player(name_of(operator, OperatorClass))
    )
    named = standalone_assistant(name_of(assistant or "none"))
    seeds, path = range(seed, seed + trials), Path(db) if db else None
    rules = standalone_policy(name_of(policy or "none", PolicyClass), path)
    world, trust = load_alone(scenario, duration_s), Trust.of(acceptance, reading_s, heeding)
    config = TrialConfig(world, seed, model_of(model), assistant=named, policy=rules)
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
    db: Db,
    models: Users = (),
    trials: int | Sequence[int] = 10,
    panels: int = 0,
    seed: int = 0,
    **which: Any,
) -> dict[str, Any]:
    """What `reschu users turing --json` prints."""
    from app.users import turing as method

    if isinstance(trials, Iterable):  # a list chooses stored trials, as it does elsewhere
        which, trials = which | {"trials": trials}, 10
    check_limits(trials_per_model=trials, panels=panels, seed=seed)
    return method.turing(_traces(db, which), trials, panels, seed, load_user_models(_users(models)))


def sweep(
    models: Users,
    assistants: Sequence[object] | None = None,
    p: Sequence[float] | float | None = None,
    trials: int = 10,
    seed: int = 1,
    scenario: str = "pickett",
    duration_s: float | None = None,
    reading_s: float | None = None,
    model: Model = None,
    dask: str | None = None,
    *,
    policies: Sequence[object] = (),
    heeding: float | None = None,
) -> pl.DataFrame:
    """The table of `reschu users sweep`. `model` is the operator-state model."""
    from app.users import sweep as method

    check_limits(trials_per_model=trials, seed=seed, reading_s=reading_s, duration_s=duration_s)
    check_limits(heeding=heeding)
    names = None if assistants is None else names_of(assistants, AssistantConfig)
    levels = None if p is None else list(p) if isinstance(p, Iterable) else [p]
    design = method.design(
        _users(models), names, levels, trials, seed, scenario, duration_s, model_of(model),
        reading_s, names_of(policies, PolicyClass), heeding,
    )  # fmt: skip
    return _warned_of(method.sweep(design, cluster=dask)[0])


def _warned_of(trials: pl.DataFrame) -> pl.DataFrame:
    warn_of(batches.complaints(trials.iter_rows(named=True)))
    return trials


def _traces(db: Db, which: dict[str, Any], with_exposure: bool = False) -> list[UserTrace]:
    traces, chosen = read_traces(path_of(db), **filters(which), with_exposure=with_exposure)
    warn_of(chosen.omissions)
    return traces


def _users(given: object) -> list[UserModel | str]:
    is_one = isinstance(given, UserModel | str) or not isinstance(given, Iterable)
    several: Any = [given] if is_one else given
    return [own if isinstance(own, UserModel) else name_of(own, OperatorClass) for own in several]

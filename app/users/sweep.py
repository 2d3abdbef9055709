"""Plays every user model with every assistant, at every level of trust, in the same worlds."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from joblib import parallel_config

from app.common.errors import Refusal
from app.common.version import code_version
from app.common.workers import in_processes
from app.extensions.assistants import AssistantConfig, standalone_assistant
from app.extensions.host import UserProcess, check_starts
from app.models.operator_model import OperatorModel, load_model, parse_model
from app.models.user_models import UserModel, load_user_models
from app.scenarios.loading import load_alone
from app.simulation.batches import figures, played_by, simulate
from app.trial.config import TrialConfig
from sim.core.scenario import Scenario
from sim.operators.users.follower import Trust

MAX_TRIALS = 10**7
COLUMNS = {
    "participant": pl.String, "kind": pl.String, "assistant": pl.String, "p": pl.Float64,
    "scenario": pl.String, "seed": pl.Int64, "score": pl.Int64, "damage": pl.Float64,
    "commands": pl.Int64, "suggestions": pl.Int64, "followed": pl.Int64, "refused": pl.Int64,
    "missed": pl.Int64, "false": pl.Int64, "refusal": pl.String, "fault": pl.String,
}  # fmt: skip

Row = dict[str, Any]


class Design(NamedTuple):
    models: Sequence[UserModel]
    assistants: Sequence[AssistantConfig]
    acceptances: Sequence[float]
    seeds: Sequence[int]
    scenario: Scenario
    state_model: OperatorModel
    reading_ms: int = 0

    @property
    def trials(self) -> int:
        return len(self.models) * len(self.assistants) * len(self.acceptances) * len(self.seeds)


def design(
    models: Sequence[UserModel | str | Path],
    assistants: Sequence[str],
    acceptances: Sequence[float] | None = None,
    trials: int = 10,
    seed: int = 1,
    scenario: str = "pickett",
    duration_s: float | None = None,
    state_model: OperatorModel | None = None,
    reading_s: float = 0,
) -> Design:
    """Read and try all that a sweep needs, so that a fault shows before the long part."""
    tenths = [number / 10 for number in range(11)]
    levels = sorted({0.0, *map(float, acceptances or tenths)})  # gains are measured from 0
    if not (models and assistants):
        raise Refusal("a sweep needs a user model and an assistant at least")
    if not all(0 <= p <= 1 for p in levels):
        raise Refusal("p: each acceptance must be from 0 to 1")
    if any(name.strip().lower() == "none" for name in assistants):
        raise Refusal('a sweep needs no assistant "none": at p = 0, each is the same as none')
    named = [check_starts(standalone_assistant(name)) for name in assistants]
    return Design(
        load_user_models(models),
        list(filter(None, named)),
        levels,
        range(seed, seed + trials),
        load_alone(scenario, duration_s),
        state_model or load_model(),
        round(reading_s * 1000),
    )


class _Job(NamedTuple):
    """One model, assistant and world. The state model travels as text, and is parsed once."""

    model: UserModel
    assistant: AssistantConfig
    seed: int
    trusts: list[Trust]
    scenario: Scenario
    state_model: str


def _play(job: _Job) -> list[Row]:
    state_model = parse_model(job.state_model, Path("model"))
    config = TrialConfig(job.scenario, 0, state_model, assistant=job.assistant)
    config = played_by(config, job.model, job.seed)
    about = {"participant": job.model.participant, "kind": job.model.profile.kind}
    about |= {"assistant": job.assistant.label, "scenario": job.scenario.name}
    return [
        about | {"p": trust.acceptance} | figures(simulate(config, job.model, trust))
        for trust in job.trusts
    ]


def sweep(
    design: Design, journal: Path | None = None, cluster: str | None = None, show: bool = False
) -> tuple[pl.DataFrame, int]:
    """The table, and how many of its trials an earlier run had left in the journal."""
    if design.trials > MAX_TRIALS:
        raise Refusal(f"this sweep has {design.trials:,} trials; the limit is {MAX_TRIALS:,}")
    if len({assistant.label for assistant in design.assistants}) < len(design.assistants):
        raise Refusal("two of the assistants have the same name")
    trusts = [Trust(acceptance, design.reading_ms) for acceptance in design.acceptances]
    shared = trusts, design.scenario, design.state_model.json
    # A job's key covers all that its rows depend on, so a changed input is never resumed.
    common = _digest(code_version(), trusts, design.scenario.model_dump_json(), shared[2])
    sources = {a: _digest(a.label, journal and _code_of(a)) for a in design.assistants}
    jobs = {
        _digest(common, model.model_dump_json(), sources[assistant], seed): _Job(
            model, assistant, seed, *shared
        )
        for assistant, model, seed in product(design.assistants, design.models, design.seeds)
    }
    done = {key: rows for key, rows in _read_journal(journal) if key in jobs}
    resumed, to_do = sum(map(len, done.values())), [key for key in jobs if key not in done]
    with (
        journal.open("a", encoding="utf-8") if journal else nullcontext() as file,
        _on_cluster(cluster) if cluster and to_do else nullcontext(),
    ):
        results = in_processes(_play, [(jobs[key],) for key in to_do], show and "Sweeping")
        for rows, key in zip(results, to_do, strict=True):
            done[key] = rows
            if file:  # on a new line, in case a kill cut the last one short
                print("\n" + json.dumps([key, rows]), end="", file=file, flush=True)
    return pl.DataFrame([row for key in jobs for row in done[key]], COLUMNS), resumed


def _code_of(assistant: AssistantConfig) -> list[bytes]:
    if assistant.is_bundled:
        return []
    return list(UserProcess.for_trial(assistant, None).sources.values())


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:24]


def _read_journal(journal: Path | None) -> Iterator[tuple[str, list[Row]]]:
    if journal and journal.exists():
        with journal.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    key, rows = json.loads(line)
                    yield key, rows


@contextmanager
def _on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise Refusal(
            '--dask needs its extra: `uv sync --extra dask` or `pip install ".[dask]"`'
        ) from error
    try:
        if address == "local":
            client = Client(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
        else:
            client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise Refusal(f"--dask: cannot reach a cluster at {address}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield

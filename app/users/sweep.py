"""Plays each user model with each assistant and policy, at each acceptance, in the same worlds."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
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
from app.simulation.yoking import standalone_policy
from app.trial.config import TrialConfig
from app.trial.policy import Policy
from sim.core.scenario import Scenario
from sim.operators.users.follower import Trust

MAX_TRIALS = 10**7
COLUMNS = {
    "participant": pl.String, "kind": pl.String, "assistant": pl.String, "p": pl.Float64,
    "scenario": pl.String, "seed": pl.Int64, "score": pl.Int64, "damage": pl.Float64,
    "commands": pl.Int64, "suggestions": pl.Int64, "followed": pl.Int64, "refused": pl.Int64,
    "missed": pl.Int64, "false": pl.Int64, "refusal": pl.String, "fault": pl.String,
    "policy": pl.String, "automated_share": pl.Float64, "switches": pl.Int64, "cues": pl.Int64,
    "time_in_hazards_s": pl.Float64,
}  # fmt: skip

Row = dict[str, Any]


class Aid(NamedTuple):
    """What a sweep compares: an assistant, a policy, or both together."""

    assistant: AssistantConfig | None
    policy: Policy | None = None

    @property
    def label(self) -> str:
        return " + ".join(part.label for part in self if part)


class Design(NamedTuple):
    models: Sequence[UserModel]
    aids: Sequence[Aid]
    trusts: Sequence[Trust]
    seeds: Sequence[int]
    scenario: Scenario
    state_model: OperatorModel

    @property
    def trials(self) -> int:
        return len(self.models) * len(self.aids) * len(self.trusts) * len(self.seeds)


def design(
    models: Sequence[UserModel | str | Path],
    assistants: Sequence[str] | None,
    acceptances: Sequence[float] | None = None,
    trials: int = 10,
    seed: int = 1,
    scenario: str = "pickett",
    duration_s: float | None = None,
    state_model: OperatorModel | None = None,
    reading_s: float | None = None,
    policies: Sequence[str] = (),
    heeding: float | None = None,
) -> Design:
    """Read and try all that a sweep needs, so that a fault shows before the long part."""
    tenths = [number / 10 for number in range(11)]
    levels = sorted({0.0, *map(float, acceptances or tenths)})  # gains are measured from 0
    if assistants is None:
        assistants = [] if policies else ["expert"]
    if not (models and (assistants or policies)):
        raise Refusal("a sweep needs a user model and an assistant at least")
    if not all(0 <= p <= 1 for p in levels):
        raise Refusal("p: each acceptance must be from 0 to 1")
    if any(name.strip().lower() == "none" for name in assistants):
        raise Refusal('a sweep needs no assistant "none": at p = 0, each is the same as none')
    named = [check_starts(standalone_assistant(name)) for name in assistants]
    rules = [standalone_policy(name, None) for name in policies]
    world, state_model = load_alone(scenario, duration_s), state_model or load_model()
    aids = list(_aids(list(filter(None, named)), list(filter(None, rules))))
    for assistant, policy in aids:
        if policy:
            policy.check_fits(world, state_model, assistant)
    trusts = [Trust.of(p, reading_s, heeding) for p in levels]
    seeds = range(seed, seed + trials)
    return Design(load_user_models(models), aids, trusts, seeds, world, state_model)


def _aids(assistants: list[AssistantConfig], policies: list[Policy]) -> Iterator[Aid]:
    """Each assistant alone, unless it is off; and each policy with those that it would change."""
    yield from (Aid(named) for named in assistants if named.level != "off" or not policies)
    for policy in policies:
        sets_levels = policy.levels or (policy.own and assistants)
        steered = [named for named in assistants if policy.levels != [named.level]]
        if assistants and sets_levels and not steered:
            raise Refusal(f"policy {policy.label}: each assistant is at its level; add level=off")
        if sets_levels and steered:
            yield from (Aid(named, policy) for named in steered)
        else:
            yield Aid(None, policy)


class _Job(NamedTuple):
    """One model, assistant and world. The state model travels as text, and is parsed once."""

    model: UserModel
    aid: Aid
    seed: int
    trusts: Sequence[Trust]
    scenario: Scenario
    state_model: str


def _play(job: _Job) -> list[Row]:
    state_model = parse_model(job.state_model, Path("model"))
    assistant, policy = job.aid
    config = TrialConfig(job.scenario, 0, state_model, assistant=assistant, policy=policy)
    config = played_by(config, job.model, job.seed)
    # Gains are measured from p = 0, where no policy may change the mission either.
    unaided = replace(config, assistant=None, policy=None) if policy else config
    about = {"participant": job.model.participant, "kind": job.model.profile.kind}
    about |= {"assistant": job.aid.label, "scenario": job.scenario.name}
    return [
        about
        | {"p": trust.acceptance, "policy": policy and policy.label, "suggestions": 0}
        | figures(simulate(config if trust.acceptance else unaided, job.model, trust))
        for trust in job.trusts
    ]


def sweep(
    design: Design, journal: Path | None = None, cluster: str | None = None, show: bool = False
) -> tuple[pl.DataFrame, int]:
    """The table, and how many of its trials an earlier run had left in the journal."""
    if design.trials > MAX_TRIALS:
        raise Refusal(f"this sweep has {design.trials:,} trials; the limit is {MAX_TRIALS:,}")
    if len({aid.label for aid in design.aids}) < len(design.aids):
        raise Refusal("two of the assistants or policies have the same name")
    shared = design.trusts, design.scenario, design.state_model.json
    # A job's key covers all that its rows depend on, so a changed input is never resumed.
    common = _digest(code_version(), design.trusts, design.scenario.model_dump_json(), shared[2])
    sources = {aid: _digest(aid.label, journal and _code_of(aid)) for aid in design.aids}
    jobs = {
        _digest(common, model.model_dump_json(), sources[aid], seed): _Job(
            model, aid, seed, *shared
        )
        for aid, model, seed in product(design.aids, design.models, design.seeds)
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


def _code_of(aid: Aid) -> list[object]:
    classes = aid.assistant, aid.policy and aid.policy.own
    own = (
        UserProcess.for_trial(named, None) for named in classes if named and not named.is_bundled
    )
    return [aid.policy and aid.policy.rules, *(list(each.sources.values()) for each in own)]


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

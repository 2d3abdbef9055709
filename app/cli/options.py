"""Options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from typer import Option

from app.cli.output import note, remark
from app.common.catalogue import DEFAULT_SCENARIO as DEFAULT_SCENARIO
from app.common.catalogue import INCLUDABLE
from app.common.limits import bounds
from app.common.paths import default_database

if TYPE_CHECKING:
    from app.analysis.selection import TrialSelection
    from app.trial.config import TrialConfig
    from app.trial.instruments import Instruments


Extra = StrEnum("Extra", INCLUDABLE)  # type: ignore[misc]

Db = Annotated[
    Path | None,
    Option("--db", metavar="FILE", help="The database; by default, one in your data folder."),
]
OptionalDb = Annotated[
    Path | None, Option("--db", metavar="FILE", help="Store trials here; otherwise none are kept.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
ScenarioName = Annotated[
    str, Option("--scenario", metavar="NAME|FILE", help="A bundled scenario or a TOML file.")
]
Seed = Annotated[int | None, Option(**bounds("seed"), metavar="N", help="Random unless given.")]
Duration = Annotated[
    float | None,
    Option(**bounds("duration_s"), metavar="S", help="Mission length, in place of the scenario's."),
]
ModelFile = Annotated[
    str | None,
    Option(
        "--model",
        metavar="NAME|FILE",
        help="outlook (the default), context, hsmm, boussemart, a model file or FILE.py:CLASS.",
    ),
]
ASSISTANT_HELP = (
    "expert, planner, state-aware or FILE.py:CLASS, then any of "
    "level=off|manual|consent|exception, veto_s=S, jobs=routes+assignment, misses=P and "
    "false_advice=P, all in quotes."
)
POLICY_HELP = (
    "Rules that switch automation, cues or vehicles: a bundled name, a TOML file or a class."
)
PolicyName = Annotated[str | None, Option("--policy", metavar="NAME|FILE", help=POLICY_HELP)]
Reading = Annotated[
    float | None,
    Option(
        **bounds("reading_s"),
        metavar="S",
        help="Time to read a suggestion or cue; by default a model's own reaction time.",
    ),
]
Heeding = Annotated[
    float | None,
    Option(**bounds("heeding"), metavar="P", help="The chance of answering a cue or probe; 0.9."),
]
AssistantName = Annotated[str | None, Option("--assistant", metavar="NAME", help=ASSISTANT_HELP)]
OperatorName = Annotated[
    str,
    Option(
        "--operator", metavar="NAME|FILE", help="expert, planner, a user model or FILE.py:CLASS."
    ),
]
Gaze = Annotated[
    str | None,
    Option(
        "--gaze", metavar="STREAM", help='The LSL stream of an eye tracker, "pointer" or "none".'
    ),
]
Triggers = Annotated[
    str | None,
    Option("--triggers", metavar="PORT", help='A serial port for trigger codes, or "none".'),
]
InstrumentsFile = Annotated[
    Path | None,
    Option("--instruments", metavar="FILE", help="Instruments, with the keys that a study has."),
]
Datasets = Annotated[
    list[str] | None, Option("--dataset", metavar="NAME", help="Use this dataset; repeat to pool.")
]
Participants = Annotated[
    list[str] | None, Option("--participant", metavar="ID", help="Only theirs; can be repeated.")
]
TrialIds = Annotated[
    list[int] | None, Option("--trial", metavar="N", help="Only this trial; can be repeated.")
]
Conditions = Annotated[
    list[str] | None,
    Option("--condition", metavar="FACTOR=LEVEL", help="Only this level; can be repeated."),
]
Operators = Annotated[
    list[str] | None,
    Option("--operator", metavar="FILE.py:CLASS", help="Your own operator; can be repeated."),
]
Kind = Annotated[
    Literal["real", "pilot", "simulated"] | None,
    Option(help="Needed if a pilot or a rehearsal has the same ID."),
]
Scoring = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Score everyone by this questionnaire's key; can be repeated."),
]
Pool = Annotated[bool, Option("--pool", help="Use all datasets together.")]
Include = Annotated[list[Extra] | None, Option(help="Also use these trials; can be repeated.")]


def database_path(db: Path | None) -> Path:
    return db or default_database()


def database_to_fill(db: Path | None) -> Path:
    """Give the database's path, and say if it is new, since a wrong path would pass unnoticed."""
    path = database_path(db)
    if not path.exists():
        remark(f"Starting a new database: {path.absolute()}")
    return path


def config(
    scenario_name: str,
    duration_s: float | None,
    seed: int,
    model_file: str | None,
    participant: str | None = None,
    assistant: str | None = None,
    policy: str | None = None,
    db: Path | None = None,
    instruments: "Instruments | None" = None,
) -> "TrialConfig":
    from app.extensions.assistants import standalone_assistant
    from app.extensions.host import check_starts
    from app.models.loading import open_model
    from app.scenarios.loading import load_alone
    from app.trial.config import TrialConfig
    from app.trial.instruments import Instruments

    scenario, model = load_alone(scenario_name, duration_s), open_model(model_file)
    named = check_starts(standalone_assistant(assistant))
    rules = None
    if policy:
        from app.simulation.yoking import standalone_policy

        rules = standalone_policy(policy, db)
    participant = participant and participant.strip()
    return TrialConfig(
        scenario,
        seed,
        model,
        participant,
        named,
        policy=rules,
        instruments=instruments or Instruments(),
    )


class TrialFilter(NamedTuple):
    """The options that choose stored trials."""

    db: Db = None
    datasets: Datasets = None
    pool: Pool = False
    include: Include = None
    participants: Participants = None
    trial_ids: TrialIds = None
    conditions: Conditions = None

    @property
    def path(self) -> Path:
        return database_path(self.db)

    @property
    def filters(self) -> dict[str, Any]:
        own = {"datasets": self.datasets or [], "pool": self.pool, "include": self.include or []}
        asked = {
            "participants": self.participants,
            "trials": self.trial_ids,
            "conditions": self.conditions,
        }
        return own | {name: given for name, given in asked.items() if given}

    def announce(self, used: str, chosen: "TrialSelection") -> None:
        left_out = f"; left out {chosen.account()}" if chosen.left_out else ""
        remark(f"Using {used} from {self.path}{left_out}")
        note(chosen.omissions)


def choosing_trials(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `TrialFilter`, which reach it as its first argument."""

    @wraps(command)
    def spelt_out(**options: Any) -> None:
        command(TrialFilter(*map(options.pop, TrialFilter._fields)), **options)

    _, *own = signature(command).parameters.values()
    parameters = [*own, *signature(TrialFilter).parameters.values()]
    spelt_out.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    spelt_out.__annotations__ = {each.name: each.annotation for each in parameters}
    return spelt_out

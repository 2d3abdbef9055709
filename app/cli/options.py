"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from app.catalogue import DEFAULT_SCENARIO as DEFAULT_SCENARIO
from app.cli.output import counted, remark
from app.paths import default_database
from app.seeds import MAX_SEED

if TYPE_CHECKING:
    from app.analysis.corpus import Corpus
    from app.trial import Setup


class Extra(StrEnum):
    simulated = "simulated"
    practice = "practice"
    tutorial = "tutorial"
    pilot = "pilot"
    unfinished = "unfinished"
    assisted = "assisted"  # left out only by `reschu users`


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
Seed = Annotated[int | None, Option(min=0, max=MAX_SEED, metavar="N", help="Random unless given.")]
Duration = Annotated[
    float | None,
    Option(min=1, max=4 * 3600, metavar="S", help="Mission length, in place of the scenario's."),
]
ModelFile = Annotated[
    str | None,
    Option(
        "--model",
        metavar="NAME|FILE",
        help="A model file, or context (the default), hsmm or boussemart.",
    ),
]
ASSISTANT_HELP = (
    "expert, planner, state-aware or FILE.py:CLASS, then any of level=manual|consent|exception, "
    "veto_s=S, misses=P and false_advice=P, all in quotes."
)
AssistantName = Annotated[str | None, Option("--assistant", metavar="NAME", help=ASSISTANT_HELP)]
OperatorName = Annotated[
    str, Option("--operator", metavar="NAME|FILE", help="expert, planner or a user model.")
]
Datasets = Annotated[
    list[str] | None, Option("--dataset", metavar="NAME", help="Use this dataset; repeat to pool.")
]
Pool = Annotated[bool, Option("--pool", help="Use all datasets together.")]
Include = Annotated[list[Extra] | None, Option(help="Also use these trials; can be repeated.")]


def database_path(db: Path | None) -> Path:
    return db or default_database()


def setup(
    scenario_name: str,
    duration_s: float | None,
    seed: int,
    model_file: str | None,
    participant: str | None = None,
    assistant: str | None = None,
) -> "Setup":
    from app.assistance import assistance, tried
    from app.models import load_model
    from app.scenarios import load_scenario
    from app.trial import Setup

    scenario = load_scenario(scenario_name, {"duration_s": duration_s} if duration_s else {})
    return Setup(
        scenario,
        seed,
        load_model(model_file),
        participant and participant.strip(),
        tried(assistance(assistant)),
    )


def corpus(
    db: Path | None, datasets: list[str] | None, pool: bool, include: list[Extra] | None
) -> "Corpus":
    from app.analysis.corpus import load_corpus
    from app.analysis.selection import choose
    from app.store.database import Database
    from app.store.reader import snapshot

    path = database_path(db)
    with Database(path) as database, snapshot(database) as reader:
        found = load_corpus(reader, choose(reader, datasets or (), pool, include or ()))
    used = f"{counted(len(found.trials), 'trial')}, {counted(found.actions, 'action')}"
    left_out = f"; left out {found.chosen.account()}" if found.chosen.left_out else ""
    remark(f"Using {used}, from {path}{left_out}")
    return found

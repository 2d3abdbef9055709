"""Commands that make, check and run a study."""

from contextlib import ExitStack
from enum import StrEnum
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from zlib import crc32

from typer import Argument, Option

from app.cli import options as opt
from app.cli.output import counted, print_json, print_table, remark
from app.cli.play import Fullscreen, Monitor, WindowSize, open_window
from app.common.errors import Refusal
from app.common.progress import progress, tracked

if TYPE_CHECKING:
    from app.study.admission import SessionRequest


class Template(StrEnum):
    example = "example"
    boussemart = "boussemart"
    pickett = "pickett"
    adaptive = "adaptive"


class Interrupted(StrEnum):
    repeat = "repeat"
    skip = "skip"


def new(
    folder: Annotated[Path, Argument(metavar="DIR")],
    protocol: Annotated[
        Template, Option(help="Start from a paper's protocol, or one of adaptive automation.")
    ] = Template.example,
) -> None:
    """Write a commented study, which runs as it stands, as DIR/study.toml."""
    from app.study.templates import write_template

    path, *others = write_template(protocol.value, folder)
    beside = f" and {counted(len(others), 'file')} beside it" if others else ""
    print(f'Wrote {path}{beside}. Edit it, then try: reschu check "{path}"')


def check(
    file: Annotated[str, Argument(metavar="FILE")],
    preview: Annotated[
        Path | None, Option(metavar="DIR", help="Write each page and form of a study as a picture.")
    ] = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Check a study, scenario, policy or questionnaire, and all that it refers to."""
    from app.common.catalogue import POLICIES, bundled_scenarios
    from app.common.files.reading import read_toml
    from app.scenarios.loading import load_alone
    from app.study.questionnaire import load_questionnaire
    from app.trial.instruments import Instruments, load_instruments

    path = Path(file)
    bundled_policy = POLICIES / f"{file.lower()}.toml"
    if not (path.suffix or path.exists()) and bundled_policy.is_file():
        remark(f"To change this policy, copy {bundled_policy}")
        path = bundled_policy
    keys = set(read_toml(path)) if path.suffix or path.is_file() else set()
    if keys & {"items", "scales"}:
        questionnaire = load_questionnaire(file)
        result: dict[str, Any] = {
            "kind": "questionnaire",
            "name": questionnaire.name,
            "items": len(questionnaire.items),
        }
    elif "rules" in keys:
        result = _check_policy(file)
    elif keys and keys <= Instruments.model_fields.keys():
        result = {
            "kind": "set of instruments",
            "signals": load_instruments(path, None, None).signals,
        }
    elif keys & {"steps", "factors", "order"} or not (keys or file.lower() in bundled_scenarios()):
        result = _check_study(file, preview, force)
    else:
        scenario = load_alone(file)
        result = {"kind": "scenario", "name": scenario.name, "duration_s": scenario.duration_s}
    if preview and result["kind"] != "study":
        raise Refusal(f"--preview is for a study, and {file} is a {result['kind']}")
    if as_json:
        print_json({"file": file, "ok": True, **result})
        return
    print(f"{file}: a sound {result['kind']}")
    if result["kind"] == "study":
        _print_study(result)
    if preview:
        print(f"Wrote {counted(len(result['preview']), 'picture')} to {preview}")


def _check_policy(file: str) -> dict[str, Any]:
    """Check a policy alone, where its signals are those of the default model."""
    from app.models.operator_model import load_model
    from app.trial.policy import load_policy, signal_problems

    policy, model = load_policy(file), load_model()
    assert policy
    problems = [
        f"{file}: rules, item {number}.{problem}"
        for number, rule in enumerate(policy.rules, 1)
        for problem in signal_problems(rule, model)
    ]
    if problems:
        aside = "A signal from one of a study's channels is checked with that study."
        raise Refusal("\n".join([*problems, aside]))
    return {"kind": "policy", "name": policy.label, "rules": len(policy.rules)}


def _check_study(file: str, preview: Path | None, force: bool) -> dict[str, Any]:
    from app.devices.lsl import load_pylsl
    from app.study.overview import overview
    from app.study.study import Study
    from app.ui.preview import check_layout

    study = Study(file)
    if study.protocol.lsl or study.protocol.needs_lsl:
        load_pylsl()
    return {"kind": "study", **overview(study), "preview": check_layout(study, preview, force)}


def _print_study(result: dict[str, Any]) -> None:
    first = result["orders"][0]
    within = " / ".join(first["within"][0])
    if within or first["between"]:
        places = [f"{place}" for place in range(1, len(first["within"]) + 1)] if within else []
        rows = []
        for number, order in enumerate(result["orders"], 1):
            in_turn = (" / ".join(levels.values()) for levels in order["within"] if levels)
            rows.append([number, *order["between"].values(), *in_turn])
        print(f"\nConditions in order ({within}):" if within else "")
        print_table(["participant", *first["between"], *places], rows)
        if result["order"] == "shuffled":
            print("Each further participant gets a shuffle of their own.")
        elif result["balanced_every"] > 1:
            print(f"The orders then repeat, so recruit a multiple of {result['balanced_every']}.")
    _print_differences(result["differences"])
    steps, minutes = counted(result["steps"], "step"), counted(result["minutes"], "minute")
    print(f"\nA session has {steps} and takes about {minutes}.")
    if len(visits := result["minutes_by_visit"]) > 1:
        print(f"Its {len(visits)} visits take {', '.join(map(str, visits))} minutes.")
    for caution in result["cautions"]:
        print(caution)


def _print_differences(conditions: list[dict[str, Any]]) -> None:
    for step, group in groupby(conditions, itemgetter("step")):
        own = list(group)
        if not own[0]["settings"]:
            print(f"\nIn step {step}, the conditions differ in nothing that this program sets.")
            continue
        print(f"\nHow the conditions differ in step {step}:")
        print_table(
            [" / ".join(own[0]["levels"]), *own[0]["settings"]],
            ([" / ".join(c["levels"].values()), *map(_brief, c["settings"].values())] for c in own),
        )


def _brief(value: Any) -> str:
    if isinstance(value, list) and any(isinstance(entry, list | dict) for entry in value):
        # Places, pictures or a script. The checksum tells two lists of one length apart.
        return f"list of {len(value)} (#{crc32(repr(value).encode()) % 4096:03x})"
    if isinstance(value, list):
        return " ".join(map(str, value)) or "none"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "none"}[value]
    return f"{value:g}" if isinstance(value, float) else str(value)


def run(
    file: Annotated[str, Argument(metavar="FILE")],
    participant: Annotated[str | None, Option(metavar="ID", help="A code, not a name.")] = None,
    simulate: Annotated[bool, Option("--simulate", help="Rehearse it without a window.")] = False,
    people: Annotated[
        int | None,
        Option(min=1, max=1000, metavar="N", help="With --simulate: so many, in place of one ID."),
    ] = None,
    pilot: Annotated[bool, Option("--pilot", help="Mark a person's session as a pilot.")] = False,
    station: Annotated[
        int | None, Option(min=1, metavar="N", help="Which of the study's stations this is.")
    ] = None,
    groups: Annotated[
        list[str] | None,
        Option(
            "--group", metavar="LEVEL", help="Put a newcomer in this level of a between factor."
        ),
    ] = None,
    interrupted: Annotated[
        Interrupted | None, Option(help="What to do with an unfinished trial, without asking.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Go on even if the ID is like another, or the study changed.")
    ] = False,
    gaze: opt.Gaze = None,
    triggers: opt.Triggers = None,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Run a participant's session or their next visit, or resume where it stopped."""
    from app.store.database import Database
    from app.study import whereabouts
    from app.study.admission import SessionRequest
    from app.study.presenter import Presenter, Rehearsal
    from app.study.session import Result, Session, study_for

    if simulate and pilot:
        raise Refusal("--pilot is for a person's session, so it cannot go with --simulate")
    if (participant is None) == (people is None) or (people and not simulate):
        raise Refusal(
            "give --participant ID; or, to rehearse several people, --simulate --people N"
        )
    participant = participant or ""
    kind: Any = "simulated" if simulate else "pilot" if pilot else "real"
    request = SessionRequest(
        participant, kind, station, yes, interrupted, tuple(groups or ()), gaze, triggers
    )
    path = whereabouts.database_for(file, kind, db)
    if people:
        _rehearse_many(file, request, opt.database_to_fill(path), people, as_json)
        return
    study, path = study_for(file, request, path), opt.database_to_fill(path)
    with ExitStack() as stack:
        window = None if simulate else stack.enter_context(open_window(size, fullscreen, monitor))
        database = stack.enter_context(Database(path, create=True))
        presenter: Presenter = Rehearsal(database, participant)
        if window:
            from app.ui.study_presenter import WindowPresenter

            presenter = stack.enter_context(WindowPresenter(window, database))
        else:
            stack.enter_context(progress("Rehearsing", None, brief=True))
        result = Result("stopped")
        if whereabouts.may_use(file, request, path, presenter):
            whereabouts.remember(file, kind, path)
            result = Session(study, request, database, presenter, remark).run()
    if as_json:
        print_json(
            {"database": path, "participant": participant, "kind": request.kind, **result._asdict()}
        )
        return
    print(result.in_words(request) + f" Data: {path}")


def _rehearse_many(
    file: str, request: "SessionRequest", path: Path, people: int, as_json: bool
) -> None:
    from app.store.database import Database
    from app.study import whereabouts
    from app.study.rehearsals import rehearse
    from app.study.study import Study

    study = Study(file)
    with Database(path, create=True) as database:
        whereabouts.remember(file, request.kind, path)
        coming = rehearse(study, request, database)
        done = [next(coming) for _ in tracked("Rehearsing")(range(people))]
    if as_json:
        print_json({"database": path, "participants": done, "kind": request.kind})
    else:
        print(f"Rehearsed {', '.join(done)}. Data: {path}")


def dropout(
    participant: Annotated[str, Argument(metavar="ID")],
    db: opt.Db = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The study, if several have this ID.")
    ] = None,
    kind: opt.Kind = None,
    undo: Annotated[bool, Option("--undo", help="Keep their order for them after all.")] = False,
    as_json: opt.Json = False,
) -> None:
    """Say that an unfinished participant has left, so that the next one gets their order."""
    from app.store.database import Database
    from app.study.dropouts import mark_dropout

    with Database(opt.database_path(db)) as database:
        session = mark_dropout(database, participant, dataset, kind, not undo)
    if as_json:
        whose = {"participant": participant, "dataset": session.study, "kind": session.kind}
        print_json(whose | {"order": session.order_number, "dropped_out": not undo})
    elif undo:
        print(f'Order {session.order_number} is kept for "{participant}" again.')
    else:
        print(
            f"Order {session.order_number} goes to the next participant of station "
            f'{session.station}. The data of "{participant}" is kept, and they can still resume.'
        )

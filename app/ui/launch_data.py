"""What the launcher does with data. Each long job is the command of that name."""

from contextlib import suppress
from pathlib import Path

from app.common.errors import Refusal
from app.common.this_pc import ThisPc
from app.store import withdrawal
from app.store.database import Database
from app.store.listing import StoredTrial, list_trials
from app.store.matching import ID_CLASH
from app.ui.desk.browser import documents
from app.ui.desk.data import DataPage
from app.ui.desk.desk import Desk
from app.ui.desk.notices import WhoPage
from app.ui.desk.page import BACK, DROPPED

_SUFFIX = "-B"  # for another station's people whose IDs are taken here


def look_at_data(desk: Desk, database: Path, study: Path | None, may_change: bool = True) -> None:
    """With `study`, the results go into its folder."""
    dataset = its_name = _name_of(study)
    message, with_tries = ("", False), False
    while True:
        pc = ThisPc.load()
        try:
            trials = _trials(database)
        except Refusal as refusal:
            trials, message = [], (str(refusal), True)
        page = DataPage(desk.strings, database, trials, dataset, pc, may_change)
        page.with_tries = with_tries
        page.say(*message)
        choice, dataset, with_tries = desk.show(page), page.dataset, page.with_tries
        pc.save()
        if choice == BACK:
            return
        with desk.acting_for(page):
            if choice == "change":
                database = desk.browse(desk.words("database"), database, ".db") or database
            else:
                is_its_own = study and dataset == its_name
                folder = study.parent if study and is_its_own else documents() / "RESCHU"
                _follow(
                    desk,
                    page,
                    choice,
                    database,
                    folder / ("results" if is_its_own else database.stem),
                )
        message = page.message, page.is_error


def _name_of(study: Path | None) -> str | None:
    from app.study.study import name_of_study

    with suppress(Refusal):
        return name_of_study(study) if study else None
    return None


def _trials(path: Path) -> list[StoredTrial]:
    if not path.is_file():
        return []
    with Database(path) as database, database.reading() as connection:
        return list_trials(connection).trials


def _follow(desk: Desk, page: DataPage, choice: str, database: Path, results: Path) -> None:
    title, on = desk.words("merge" if choice == DROPPED else choice).rstrip("…"), ("--db", database)
    if choice == "report":
        include = ("--include", "pilot", "--include", "simulated") if page.with_tries else ()
        files = "--out", results / "report.html", "--figures", results / "figures", "--force"
        try:
            said = desk.run(title, "report", *on, f"--dataset={page.dataset}", *include, *files)
        except Refusal as refusal:
            from app.analysis.selection import NO_TRIALS

            is_empty = NO_TRIALS in str(refusal)
            raise Refusal(desk.words("nothing_to_report")) if is_empty else refusal from None
        desk.offer(title, said, results / "report.html")
    elif choice == "export":
        written = desk.ask(title, "export", *on, "--out", results / "tables", "--force")
        said = desk.words("exported", folder=written["out"], trials=written["rows"]["trials"])
        desk.offer(title, "\n\n".join([said, *written["notes"]]), results / "tables")
    elif choice == "backup":
        last = next(map(Path, ThisPc.load().backup_folders), documents())
        if folder := desk.browse(title, last):
            page.say(desk.run(title, "backup", "--out", folder, *on))
    elif choice in ("merge", DROPPED):
        if (
            other := Path(page.dropped)
            if choice == DROPPED
            else desk.browse(title, documents(), ".db")
        ):
            _merge(desk, title, other, database)
    elif choice == "replay" and page.trial:
        from app.ui.run_replay import recording_of, replay

        replay(desk.window, recording_of(database, page.trial.trial_id))
    elif choice == "withdraw":
        _withdraw(desk, title, (page.trial and page.trial.participant) or "", database)


def _merge(desk: Desk, title: str, other: Path, database: Path) -> None:
    if not desk.confirm(title, desk.words("about_merge", other=other, here=database), title):
        return
    command = "import", other.absolute(), "--db", database
    try:
        said = desk.run(title, *command)
    except Refusal as refusal:
        if ID_CLASH not in str(refusal):
            raise
        ways = {
            f"--suffix={_SUFFIX}": "different_people",
            "--same-people": "same_people",
            BACK: "cancel",
        }
        text = f"{refusal}\n\n{desk.words('about_clash', suffix=_SUFFIX)}"
        if (way := desk.tell(title, text, {k: desk.words(v) for k, v in ways.items()})) == BACK:
            return
        said = desk.run(title, *command, way)
    desk.tell(title, said)


def _withdraw(desk: Desk, title: str, selected: str, path: Path) -> None:
    if desk.show(page := WhoPage(desk.strings, selected)) != "find":
        return
    with Database(path) as database:
        found = withdrawal.candidates(database, who := page.typed("participant"))
        held = [withdrawal.holdings(database, person) for person in found]
    if not found:
        raise Refusal(desk.words("nobody_called", who=who))
    for number, (person, counts) in enumerate(zip(found, held, strict=True), 1):
        listed = ", ".join(f"{thing}s: {count}" for thing, count in counts.items())
        choices = {"erase": desk.words("erase")}
        choices |= {"next": desk.words("someone_else")} if number < len(found) else {}
        text = desk.words("about_erasing", person=f"{person}{person.began}", holdings=listed)
        choice = desk.tell(title, text, choices | {BACK: desk.words("cancel")})
        if choice == "erase":
            whose = f"--dataset={person.dataset}", "--kind", person.kind, "--", person.participant
            desk.tell(title, desk.run(title, "withdraw", "--yes", "--db", path, *whose))
        if choice != "next":
            return

"""What the launcher does about studies: finds one, makes one, and runs its sessions."""

import json
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Literal
from zlib import crc32

from app.common.errors import Refusal
from app.common.jobs import Job
from app.common.paths import default_database
from app.common.this_pc import ThisPc
from app.store.database import Database
from app.study import whereabouts
from app.study.admission import SessionRequest
from app.study.dropouts import mark_dropout
from app.study.orders import cycle_length
from app.study.rehearsals import enough_rehearsals
from app.study.roster import Entry, next_id, roster
from app.study.session import Session, study_for
from app.study.study import Study, find_study, name_of_study
from app.study.templates import write_template
from app.ui.desk.browser import documents
from app.ui.desk.desk import Desk, open_outside
from app.ui.desk.notices import JobPage, NeutralPage
from app.ui.desk.page import BACK, DROPPED
from app.ui.desk.roster import RosterPage
from app.ui.desk.studies import NewStudyPage, PcPage, StudiesPage
from app.ui.launch_data import look_at_data
from app.ui.preview import check_layout
from app.ui.study_presenter import WindowPresenter

_NOT_IN_A_NAME = re.compile(r'[<>:"/\\|?*\0-\x1f]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


def choose_study(desk: Desk, database: Path | None) -> None:
    message = "", False
    while True:
        recent = list(map(Path, ThisPc.load().recent))
        page = StudiesPage(desk.strings, recent)
        page.say(*message)
        if (choice := desk.show(page)) == BACK:
            return
        with desk.acting_for(page):
            study = Path(page.dropped) if choice == DROPPED else page.study
            if choice == "new":
                study = _new_study(desk)
            elif choice == "browse":
                beside_the_last = recent[0].parent.parent if recent else documents()
                study = desk.browse(desk.words("study"), beside_the_last, ".toml")
            if study:
                run_study(desk, study, database)
        message = page.message, page.is_error


def _new_study(desk: Desk) -> Path | None:
    page = NewStudyPage(desk.strings, documents())
    while (choice := desk.show(page)) != BACK:
        with desk.acting_for(page):
            if choice == "change":
                page.folder = desk.browse(desk.words("in_folder"), page.folder) or page.folder
            elif choice == "create":
                if _NOT_IN_A_NAME.search(page.typed("name")):
                    raise Refusal(desk.words("no_folder_name"))
                return write_template(page.protocol, page.folder / page.typed("name"))[0]
    return None


def run_study(desk: Desk, given: Path, database: Path | None) -> None:
    file = find_study(given).resolve()
    pc = ThisPc.load()
    pc.note_study(file)
    pc.save()
    while True:
        try:
            check_layout(study := Study(file))
        except Refusal as refusal:
            choices = {name: desk.words(name) for name in ("check_again", "folder", "anyway", BACK)}
            text = str(refusal).replace(f"{file}: ", "")
            choice = desk.tell(desk.words("mistakes"), f"{file}\n\n{text}", choices)
            if choice == "folder":
                open_outside(file.parent)
            elif choice == "anyway":  # sessions that have begun run what they stored
                return _Sessions(desk, file, None, database).run()
            elif choice == BACK:
                return None
        else:
            return _Sessions(desk, file, study, database).run()


def _entries(path: Path, study: str) -> list[Entry]:
    if not path.is_file():
        return []
    with Database(path) as database:
        return roster(database, study)


class _Sessions:
    def __init__(self, desk: Desk, file: Path, study: Study | None, database: Path | None) -> None:
        self._desk, self._file, self._study, self._name = desk, file, study, name_of_study(file)
        known = ThisPc.load().database_of(file)
        self._database = known or database or self._first_database()
        self._is_gone = bool(known and not known.is_file())

    def _first_database(self) -> Path:
        """Each study gets a file of its own on this PC's disk, unless it began in the usual one."""
        with suppress(Refusal):
            if _entries(default_database(), self._name):
                return default_database()
        stem = re.sub(r"\W+", "-", self._name).strip("-")[:40]
        return default_database().parent / "studies" / f"{stem}-{crc32(self._name.encode()):08x}.db"

    def run(self) -> None:
        desk, message = self._desk, ("", False)
        while True:
            page = self._page()
            page.say(*(page.message, True) if page.message else message)
            if (choice := desk.show(page)) == BACK:
                return
            with desk.acting_for(page):
                self._follow(choice, page)
            message = page.message, page.is_error

    @property
    def _station(self) -> int | None:
        """This PC's number, if it has one and the study has several stations."""
        typed, is_shared = ThisPc.load().station, self._study and self._study.protocol.stations > 1
        return int(typed) if is_shared and typed.isdecimal() else None

    def _page(self) -> RosterPage:
        protocol, trouble = self._study and self._study.protocol, ""
        try:
            entries = _entries(self._database, self._name)
        except Refusal as refusal:
            entries, trouble = [], str(refusal)
        orders = cycle_length(protocol) if protocol else 1
        page = RosterPage(
            self._desk.strings, self._name, entries, orders, self._station, self._database
        )
        page.say(self._desk.words("database_gone") if self._is_missing else trouble)
        return page

    @property
    def _is_missing(self) -> bool:
        return self._is_gone and not self._database.is_file()

    def _follow(self, choice: str, page: RosterPage) -> None:
        desk, entry = self._desk, page.entry
        if choice in ("run", "pilot", "rehearse") and self._is_missing:
            return
        if choice == "run":
            kind: Literal["real", "pilot"] = (
                "pilot" if entry and entry.session.kind == "pilot" else "real"
            )
            page.say(self._session(page.typed("participant"), kind))
        elif choice == "pilot":
            page.say(self._session(next_id(page.entries, "pilot"), "pilot"))
        elif choice == "rehearse":
            page.say(self._rehearse(page.entries))
        elif choice == "dropout" and entry:
            who = entry.session.participant
            title, text = desk.words("dropout").rstrip("…"), desk.words("about_dropout", who=who)
            if desk.confirm(title, text, desk.words("has_left")):
                with Database(self._database) as database:
                    mark_dropout(database, who, self._name, entry.session.kind)
        elif choice == "this_pc":
            self._set_up_pc()
        elif choice == "data":
            look_at_data(desk, self._database, self._file, may_change=False)
        elif choice == "folder":
            open_outside(self._file.parent)
        elif choice == "change":
            self._change_database(page)

    def _change_database(self, page: RosterPage) -> None:
        desk = self._desk
        chosen = desk.browse(desk.words("database"), self._database, ".db", may_be_new=True)
        if not chosen or chosen.resolve() == self._database.resolve():
            return
        theirs = {own.session.started_utc for own in _entries(chosen, self._name)}
        if left := sum(own.session.started_utc not in theirs for own in page.entries):
            text = desk.words("leaves_behind", count=left, old=self._database, new=chosen)
            if not desk.confirm(desk.words("database"), text, desk.words("use_it")):
                return
        with Database(chosen, create=True):
            whereabouts.remember(self._file, "real", chosen)
        self._database, self._is_gone = chosen, False

    def _rehearse(self, entries: Sequence[Entry]) -> str:
        desk, title = self._desk, self._desk.words("rehearse")
        done = sum(own.session.kind == "simulated" for own in entries)
        enough, count = enough_rehearsals(self._study.protocol) if self._study else 0, "1"
        if 0 < done < enough - 1:
            more = desk.words("enough_more", people=enough - done)
            choices = {"1": desk.words("one_more"), str(enough - done): more}
            text = desk.words("about_rehearsing", people=enough)
            if (count := desk.tell(title, text, choices | {BACK: desk.words("cancel")})) == BACK:
                return ""
        options = "--simulate", "--yes", "--people", count, "--station", self._station or 1
        done_now = desk.ask(title, "run", self._file, *options, "--db", self._database)
        return desk.words("rehearsed", who=", ".join(done_now["participants"]))

    def _session(self, participant: str, kind: Literal["real", "pilot"]) -> str:
        desk, pc = self._desk, ThisPc.load()
        if pc.station and not pc.station.isdecimal():
            raise Refusal(desk.words("station_is_a_number"))
        # A study that has no use for a device does not get this PC's.
        protocol = self._study and self._study.protocol
        gaze = pc.gaze if pc.gaze and protocol and protocol.gaze else None
        triggers = pc.triggers if pc.triggers and protocol and protocol.triggers else None
        request = SessionRequest(participant, kind, self._station, gaze=gaze, triggers=triggers)
        study, backup = study_for(self._file, request, self._database), None
        with ExitStack() as stack:
            database = stack.enter_context(Database(self._database, create=True))
            whereabouts.remember(self._file, "real", self._database)
            if pc.live_view not in (0, pc.monitor):  # never in front of the participant
                stack.enter_context(
                    closing(Job("monitor", "--screen", pc.live_view, "--db", database.path))
                )
            stack.enter_context(desk.window.placed(pc.fullscreen, pc.monitor))
            with WindowPresenter(desk.window, database) as presenter:
                result = Session(study, request, database, presenter).run()
            if pc.backs_up and pc.backup_folders:
                backup = Job("backup", "--out", pc.backup_folders[0], "--db", database.path)
            if result.status != "stopped":
                desk.show(NeutralPage(presenter.strings))
        if not backup:
            return result.in_words(request)
        try:
            desk.finish(desk.words("backup").rstrip("…"), backup)
        except Refusal as refusal:
            raise Refusal(
                f"{result.in_words(request)}\n\n{desk.words('no_copy')}\n{refusal}"
            ) from refusal
        return f"{result.in_words(request)} {desk.words('copied')}"

    def _set_up_pc(self) -> None:
        desk, pc = self._desk, ThisPc.load()
        page = PcPage(desk.strings, pc)
        while True:
            choice = desk.show(page)
            pc.save()
            if choice == BACK:
                return
            if choice == "check_pc":
                with desk.acting_for(page):
                    self._check_pc(pc)

    def _check_pc(self, pc: ThisPc) -> None:
        desk, protocol = self._desk, self._study and self._study.protocol
        options = ["--json", "--db", self._database, "--monitor", pc.monitor]
        options += ["--fullscreen"] if pc.fullscreen else []
        options += [
            f"--{n}={getattr(pc, n)}"
            for n in ("gaze", "triggers")
            if getattr(pc, n) and getattr(protocol, n, None)
        ]
        with closing(Job("doctor", self._file, *options)) as job:
            desk.show(JobPage(desk.strings, desk.words("check_pc"), job))
            if not job.output:
                raise Refusal(job.remarks)
            found = json.loads(job.output)
        lines = ("{check} ({verdict}): {says}".format(**own) for own in found["findings"])
        desk.tell(desk.words("is_fit" if found["fit"] else "is_not_fit"), "\n\n".join(lines))

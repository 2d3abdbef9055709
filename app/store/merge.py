"""Brings another station's database into this one: all of it or none, and safely again."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from typing import Any

from sqlalchemy import Connection, Table, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from app.common.errors import Refusal
from app.common.progress import Track
from app.store import schema
from app.store.database import Damaged, Database
from app.store.matching import match
from app.store.people import Person, marks_in, people, still_here, withdrawn_elsewhere
from app.store.reader import Reader, snapshot
from app.store.rows import dataset_id
from app.store.salvage import ESSENTIAL, readable_rows
from app.store.sessions import SessionReader
from app.store.withdrawal import remember

Row = dict[str, Any]

_MOST_ATTACHED = 10  # SQLite's limit; more files come in ten at a time


@dataclass
class MergeReport:
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    to_erase: list[Person] = field(default_factory=list)  # they have withdrawn elsewhere


def merge(
    target: Database,
    sources: Sequence[Database],
    suffix: str | None = None,
    same_people: bool = False,
    track: Track = iter,
) -> MergeReport:
    """Merge databases. A shared ID is refused, unless `suffix` renames or `same_people` joins it.

    Of a damaged source, all that can be read comes in.
    """
    report = MergeReport()
    for source in (own for own in sources if target.path.samefile(own.path)):
        raise Refusal(f"{source.path}: is the database that it would be imported into")
    for first in range(0, len(sources), _MOST_ATTACHED):
        named = {f"other{n}": own for n, own in enumerate(sources[first : first + _MOST_ATTACHED])}
        with target.writing(attached={name: own.path for name, own in named.items()}) as ours:
            for name, source in named.items():
                with snapshot(source) as theirs:
                    _Merge(ours, theirs, name, report).run(suffix, same_people, track)
    with target.reading() as ours:
        if report.counts["sessions_added"]:
            report.notes += SessionReader(ours).mixed_versions()
        report.to_erase = withdrawn_elsewhere(ours)
    report.notes += map(still_here, report.to_erase)
    return report


class _Merge:
    def __init__(
        self, ours: Connection, source: Reader, attached_as: str, report: MergeReport
    ) -> None:
        self._ours, self._source, self._theirs = ours, source, source.connection
        self._attached_as, self._report = attached_as, report
        self._datasets = {
            row.id: dataset_id(ours, row.name, row.origin)
            for row in self._theirs.execute(select(schema.datasets)).all()
        }
        self._labels: dict[str, str] = {}  # by the uid of each row that is to come in
        self._session_ids: dict[int, int] = {}  # theirs to ours
        self._forks: dict[int, int] = {}  # their session, and the step from which it is left out

    def run(self, suffix: str | None, same_people: bool, track: Track) -> None:
        self._match_people(suffix, same_people)
        for table, bring in ((schema.sessions, self._session), (schema.trials, self._trial)):
            listed = select(table.c.id, table.c.uid, table.c.participant)
            rows, lost_ids = readable_rows(self._theirs, table, listed)
            for row in track([r for r in rows if not r.participant or r.uid in self._labels]):
                try:
                    theirs = _row(self._theirs, table, table.c.id == row.id)
                except Damaged:
                    lost_ids.append(row.id)
                else:
                    assert theirs
                    bring(theirs, _row(self._ours, table, table.c.uid == row.uid))
            if lost_ids:
                self._note_loss(f"{table.name} {', '.join(map(str, sorted(lost_ids)))}")
        self._tie_rescued_trials()
        for decline in self._rows(schema.declines):
            copy = decline | {"dataset_id": self._datasets[decline["dataset_id"]]}
            self._ours.execute(insert(schema.declines).on_conflict_do_nothing(), copy)

    def _match_people(self, suffix: str | None, same_people: bool) -> None:
        """Decide who comes in, under which ID. Withdrawals come too, but erase nothing unasked."""
        here, their_marks = people(self._ours), marks_in(self._theirs)
        incoming, our_marks = people(self._theirs), marks_in(self._ours)
        try:
            matches = match(incoming, here, our_marks, their_marks, suffix, same_people)
        except Refusal as refusal:
            raise Refusal(f"{self._source.path}: {refusal}") from None
        self._report.notes += matches.notes
        # Rows that they have joined under one ID, and we hold apart, stay apart.
        held = {identifier: p.participant for p in here for identifier in p.identifiers}
        for person, label in matches.labels.items():
            for row in (*person.sessions, *person.trials):
                self._labels[row.uid] = held.get(row.uid) or held.get(row.person) or label
        remember(self._ours, their_marks.union(*(person.marks for person in matches.withdrawn)))
        left_out = [person for person in incoming if person not in matches.labels]
        if left_out:
            rows = sum(len(person.sessions) + len(person.trials) for person in left_out)
            self._report.counts["withdrawn"] += rows
            self._report.notes.append(f"participants left out as withdrawn: {len(left_out)}")

    def _store(self, table: Table, row: Row, here: Row | None, **changes: Any) -> int:
        values = {name: value for name, value in row.items() if name != "id"}
        values |= {"dataset_id": self._datasets[row["dataset_id"]], "runner": None, **changes}
        values["participant"] = self._labels.get(row["uid"])
        if not here:
            return self._ours.execute(insert(table), values).lastrowid
        self._ours.execute(update(table).where(table.c.id == here["id"]), values)
        return int(here["id"])

    def _session(self, row: Row, here: Row | None) -> None:
        """Bring a session in, keeping whatever either copy has got done."""
        if not here:
            self._note_shared_order(row)
            self._copy_files(row)
        session_id = here["id"] if here else self._store(schema.sessions, row, None)
        self._session_ids[row["id"]] = session_id
        steps, changed = schema.steps, 0
        fork = self._fork(row, session_id) if here else None
        self._forks |= {row["id"]: fork} if fork else {}

        def shared(table: Table) -> list[Row]:
            return self._rows(table, table.c.session_id == row["id"], table.c.step < (fork or inf))

        for step in shared(steps):
            ended = {"status": step["status"], "ended_utc": step["ended_utc"]}
            is_news = steps.c.ended_utc.is_(None) & bool(step["ended_utc"])
            upsert = insert(steps).on_conflict_do_update(set_=ended, where=is_news)
            changed += self._ours.execute(upsert, step | {"session_id": session_id}).rowcount
        for table in (schema.answers, schema.step_records):
            for own in shared(table):
                added = insert(table).on_conflict_do_nothing()
                changed += self._ours.execute(added, own | {"session_id": session_id}).rowcount
        if here and not fork and (news := _session_news(here, row)):
            self._ours.execute(
                update(schema.sessions).where(schema.sessions.c.id == session_id), news
            )
            changed += 1
        if changed or not here:
            self._report.counts["sessions_updated" if here else "sessions_added"] += 1

    def _fork(self, row: Row, session_id: int) -> int | None:
        """Find the first step that has results in both copies. Mixing those would be wrong."""
        with suppress(Damaged):
            ours, theirs = _results(self._ours, session_id), _results(self._theirs, row["id"])
            for step in sorted(ours.keys() & theirs.keys()):
                if ours[step].isdisjoint(theirs[step]):
                    self._report.notes.append(
                        f'"{self._labels[row["uid"]]}" did step {step} at both stations. What they '
                        f"did here is kept. What they did from that step on in {self._source.path} "
                        "stays there. If that is the right one, merge the other way round, and go "
                        "on with that file"
                    )
                    return step
        return None

    def _note_shared_order(self, row: Row) -> None:
        sessions = schema.sessions.c
        place = row | {"dataset_id": self._datasets[row["dataset_id"]]}
        same = (sessions[key] == place[key] for key in ("dataset_id", "kind", "station", "slot"))
        for other in self._ours.execute(select(sessions.begun_at).where(*same)).all():
            if not other.begun_at or other.begun_at != row["begun_at"]:
                self._report.notes.append(
                    f'"{self._labels[row["uid"]]}" had the same order as someone here, because '
                    f"both PCs were station {row['station']}"
                )
                return

    def _copy_files(self, session: Row) -> None:
        for sha in session["files"].values():
            for file in self._rows(schema.files, schema.files.c.sha256 == sha):
                self._ours.execute(insert(schema.files).on_conflict_do_nothing(), file)

    def _trial(self, row: Row, here: Row | None) -> None:
        if not here and (row["step"] or 0) >= self._forks.get(row["session_id"], inf):
            self._report.counts["trials_left_out"] += 1
            return
        if here and sum(here["row_counts"].values()) >= sum(row["row_counts"].values()):
            if self._lacks_samples(here) and "samples" not in self._source.damaged_tables(
                row["id"]
            ):
                self._copy(schema.samples, row["id"], here["id"])
            self._report.counts["already_present"] += 1
            return
        if damaged := self._source.damaged_tables(row["id"]):
            lost = "" if damaged & ESSENTIAL or here else f"the {' and '.join(sorted(damaged))} of "
            self._note_loss(f"{lost}trial {row['id']}")
            if not lost:
                return
        session_id = self._session_ids.get(row["session_id"]) or (here and here["session_id"])
        counts = {name: count for name, count in row["row_counts"].items() if name not in damaged}
        trial_id = self._store(schema.trials, row, here, session_id=session_id, row_counts=counts)
        for table in (table for table in schema.PER_TRIAL if table.name not in damaged):
            self._copy(table, row["id"], trial_id)
        self._report.counts["updated" if here else "added"] += 1

    def _lacks_samples(self, trial: Row) -> bool:
        """Whether it was rescued from a disk that kept its first samples."""
        first = select(func.min(schema.samples.c.seq)).where(
            schema.samples.c.trial_id == trial["id"]
        )
        return bool(trial["row_counts"].get("samples")) and self._ours.scalar(first) != 0

    def _copy(self, table: Table, their_id: int, our_id: int) -> None:
        """Copy a trial's rows as stored, within SQLite."""
        if table is not schema.samples:  # of those, each file may have a part
            self._ours.execute(delete(table).where(table.c.trial_id == our_id))
        # The attached file is read a moment later, when a running trial may have more rows.
        last = self._theirs.scalar(
            select(func.max(table.c.seq)).where(table.c.trial_id == their_id)
        )
        names = ", ".join(f'"{column.name}"' for column in table.c if column.name != "trial_id")
        self._ours.exec_driver_sql(
            f"INSERT OR IGNORE INTO main.{table.name} (trial_id, {names}) SELECT ?, {names} "
            f"FROM {self._attached_as}.{table.name} WHERE trial_id = ? AND seq <= ?",
            (our_id, their_id, last),
        )

    def _tie_rescued_trials(self) -> None:
        """Give rescued trials their sessions, whichever of the two files came in first."""
        for person in (person for person in people(self._ours) if person.sessions):
            if loose := [row.id for row in person.trials if row.step and not row.session_id]:
                tie = update(schema.trials).where(schema.trials.c.id.in_(loose))
                self._ours.execute(tie.values(session_id=person.sessions[0].id))

    def _rows(self, table: Table, *conditions: Any) -> list[Row]:
        try:
            return [row._asdict() for row in self._theirs.execute(select(table).where(*conditions))]
        except Damaged:
            self._note_loss(f"some {table.name}")
            return []

    def _note_loss(self, what: str) -> None:
        self._report.counts["unreadable"] += 1
        note = f"{self._source.path} is damaged, and {what} could not be read"
        if note not in self._report.notes:
            self._report.notes.append(note)


def _row(connection: Connection, table: Table, condition: Any) -> Row | None:
    row = connection.execute(select(table).where(condition)).first()
    return row._asdict() if row else None


def _results(connection: Connection, session_id: int) -> dict[int, set[str]]:
    """Give what identifies each step's results: a complete trial, or a finished form."""
    trials, answers, steps = schema.trials.c, schema.answers.c, schema.steps.c
    played = select(trials.step, trials.uid).where(
        trials.session_id == session_id, trials.status == "complete"
    )
    ended = select(steps.step).where(steps.session_id == session_id, steps.ended_utc.is_not(None))
    answered = select(answers.step, func.max(answers.stored_utc)).group_by(answers.step)
    answered = answered.where(answers.session_id == session_id, answers.step.in_(ended))
    found: dict[int, set[str]] = {}
    for step, identifier in connection.execute(played.union_all(answered)):
        found.setdefault(step, set()).add(identifier)
    return found


def _session_news(here: Row, theirs: Row) -> Row:
    news = {}
    if theirs["finished_utc"] and not here["finished_utc"]:
        news["finished_utc"] = theirs["finished_utc"]
    if (theirs["dropout_utc"] or "") > (here["dropout_utc"] or ""):
        news |= {key: theirs[key] for key in ("dropped_out", "dropout_utc")}
    return news

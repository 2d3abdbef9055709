"""Brings another station's database into this one: all of it or none, and safely again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from app.errors import Refusal
from app.store import schema
from app.store.database import Database
from app.store.rows import dataset_id
from app.store.sessions import SessionReader
from app.store.withdrawal import is_withdrawn

Person = tuple[str, str, str]  # dataset; real, pilot or simulated; ID


@dataclass
class MergeReport:
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def merge(
    target: Database,
    sources: Sequence[Database],
    suffix: str | None = None,
    same_people: bool = False,
) -> MergeReport:
    """An ID that both have is refused, unless `suffix` renames it or `same_people` joins them."""
    report = MergeReport()
    with target.writing() as ours:
        for source in sources:
            if target.path.samefile(source.path):
                raise Refusal(f"{source.path}: is the database that it would be imported into")
            with source.reading() as theirs:
                if theirs.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
                    raise Refusal(f"{source.path}: is damaged, so nothing was imported")
                try:
                    _Merge(ours, theirs, report, suffix, same_people).run()
                except _Clash as clash:
                    raise Refusal(f"{source.path}: {clash}") from None
        if report.counts["sessions_added"]:
            report.notes += SessionReader(ours).mixed_versions()
    return report


class _Clash(Exception):
    pass


def _rows(connection: Connection, table: Table) -> dict[str, dict[str, Any]]:
    """By uid, each with its dataset's name and whose it is."""
    query = select(table, schema.datasets.c.name.label("dataset")).join_from(table, schema.datasets)
    rows = {row.uid: row._asdict() for row in connection.execute(query.order_by(table.c.id))}
    for row in rows.values():
        kind = row.get("kind") or (
            "simulated" if row["source"] == "simulated" else "pilot" if row["pilot"] else "real"
        )
        row["person"] = row["participant"] and (row["dataset"], kind, row["participant"])
    return rows


class _Merge:
    def __init__(
        self,
        ours: Connection,
        theirs: Connection,
        report: MergeReport,
        suffix: str | None,
        same_people: bool,
    ) -> None:
        self._ours = ours
        self._theirs = theirs
        self._suffix = suffix
        self._same_people = same_people
        self._report = report
        tables = schema.sessions, schema.trials
        self._here = {table: _rows(ours, table) for table in tables}
        self._there = {table: _rows(theirs, table) for table in tables}

    def run(self) -> None:
        self._datasets = self._match_datasets()
        self._names = self._match_people()
        sessions = {row["id"]: self._session(row) for row in self._wanted(schema.sessions)}
        self._sessions_by_person = {
            row["person"]: row["id"] for row in _rows(self._ours, schema.sessions).values()
        }
        for row in self._wanted(schema.trials):
            self._trial(row, sessions)
        for decline in self._theirs.execute(select(schema.declines)):
            copy = decline._asdict() | {"dataset_id": self._datasets[decline.dataset_id]}
            self._ours.execute(insert(schema.declines).on_conflict_do_nothing(), copy)
        self._note_their_withdrawals()

    def _match_datasets(self) -> dict[int, int]:
        datasets = self._theirs.execute(select(schema.datasets))
        return {row.id: dataset_id(self._ours, row.name, row.origin) for row in datasets}

    def _match_people(self) -> dict[Person, str]:
        """A shared trial or session proves that two IDs are one person. A shared ID does not."""
        names: dict[Person, str] = {}
        for table, rows in self._there.items():
            for uid in rows.keys() & self._here[table].keys():
                names[rows[uid]["person"]] = self._here[table][uid]["participant"]
        known = {row["person"] for rows in self._here.values() for row in rows.values()}
        in_session = {row["person"] for row in self._here[schema.sessions].values()}
        with_session = {row["person"] for row in self._there[schema.sessions].values()}
        arriving = [row for table in self._there for row in self._wanted(table, count=False)]
        people = dict.fromkeys(row["person"] for row in arriving if row["person"])
        rescued = {row["person"] for row in arriving if row.get("step") and not row["session_id"]}
        clashes = []
        for person in (person for person in people if person not in names):
            renamed = (*person[:2], f"{person[2]}{self._suffix}")
            two_sessions = person in in_session and person in with_session
            if person not in known or person in rescued or (self._same_people and not two_sessions):
                names[person] = person[2]
            elif self._suffix and renamed not in known and renamed not in people:
                names[person] = renamed[2]
                self._report.notes.append(
                    f'"{person[2]}" of "{person[0]}" came in as "{renamed[2]}"'
                )
            else:
                clashes.append(f'"{person[2]}" in "{person[0]}"')
        if clashes:
            raise _Clash(
                f"both databases have {', '.join(clashes)}, so nothing was imported. If they are "
                "different people, add --suffix TEXT to rename the incoming ones. If they are the "
                "same, and not two sessions of one study, add --same-people"
            )
        return names

    def _wanted(self, table: Table, count: bool = True) -> list[dict[str, Any]]:
        rows = self._there[table].values()
        wanted = [
            r
            for r in rows
            if not is_withdrawn(self._ours, r["dataset"], r["participant"], r["uid"])
        ]
        if count and (left_out := len(rows) - len(wanted)):
            self._report.counts["withdrawn"] += left_out
            self._report.notes.append(
                f"{table.name} of withdrawn participants left out: {left_out}"
            )
        return wanted

    def _store(self, table: Table, row: dict[str, Any], **changes: Any) -> int:
        values = {name: row[name] for name in table.c.keys() if name != "id"}  # noqa: SIM118
        values |= {"dataset_id": self._datasets[row["dataset_id"]], "runner": None, **changes}
        values["participant"] = self._names.get(row["person"])
        if not (here := self._here[table].get(row["uid"])):
            return self._ours.execute(insert(table), values).lastrowid
        self._ours.execute(update(table).where(table.c.id == here["id"]), values)
        return int(here["id"])

    def _session(self, row: dict[str, Any]) -> int:
        """The copy that has got further wins, so merging in either direction loses nothing."""
        here = self._here[schema.sessions].get(row["uid"])
        if here and _progress(self._ours, here) >= _progress(self._theirs, row):
            return int(here["id"])
        slot = ("dataset", "kind", "station", "slot")
        if not here and any(
            all(other[k] == row[k] for k in slot) for other in self._here[schema.sessions].values()
        ):
            self._report.notes.append(
                f'"{row["participant"]}" had the same order as someone here, because both PCs '
                f"were station {row['station']}"
            )
        session_id = self._store(schema.sessions, row)
        for sha in row["files"].values():
            copy = self._theirs.execute(
                select(schema.files).where(schema.files.c.sha256 == sha)
            ).one()
            self._ours.execute(insert(schema.files).on_conflict_do_nothing(), copy._asdict())
        for table in schema.PER_SESSION:
            self._copy(table, "session_id", row["id"], session_id)
        self._report.counts["sessions_updated" if here else "sessions_added"] += 1
        return session_id

    def _trial(self, row: dict[str, Any], sessions: dict[int, int]) -> None:
        here = self._here[schema.trials].get(row["uid"])
        if here and sum(here["row_counts"].values()) >= sum(row["row_counts"].values()):
            self._report.counts["already_present"] += 1
            return
        session_id = sessions.get(row["session_id"])
        if row["step"] and not session_id:
            session_id = self._sessions_by_person.get(row["person"])
        trial_id = self._store(schema.trials, row, session_id=session_id)
        for table in schema.PER_TRIAL:
            self._copy(table, "trial_id", row["id"], trial_id)
        self._report.counts["updated" if here else "added"] += 1

    def _copy(self, table: Table, owner: str, their_id: int, our_id: int) -> None:
        """As stored, through the driver. The owner is each table's first column."""
        self._ours.execute(delete(table).where(table.c[owner] == our_id))
        names = ", ".join(f'"{column.name}"' for column in table.c)
        rows = self._theirs.exec_driver_sql(
            f"SELECT {names} FROM {table.name} WHERE {owner} = ?", (their_id,)
        )
        if copies := [(our_id, *row[1:]) for row in rows]:
            marks = ", ".join("?" * len(table.c))
            self._ours.exec_driver_sql(
                f"INSERT INTO {table.name} ({names}) VALUES ({marks})", copies
            )

    def _note_their_withdrawals(self) -> None:
        """Their marks come along, but nothing here is erased without being asked for."""
        rows = [row for table in self._here.values() for row in table.values()]
        gone = {
            r["person"]
            for r in rows
            if is_withdrawn(self._theirs, r["dataset"], r["participant"], r["uid"])
        }
        for dataset, _, participant in sorted(filter(None, gone)):
            self._report.notes.append(
                f'"{participant}" of "{dataset}" has withdrawn at the other station but is still '
                "here; erase them with reschu withdraw"
            )
        for mark in self._theirs.execute(select(schema.withdrawn)):
            self._ours.execute(insert(schema.withdrawn).on_conflict_do_nothing(), mark._asdict())


def _progress(connection: Connection, session: dict[str, Any]) -> tuple[bool, int, int]:
    steps, answers = (
        connection.execute(select(table).where(table.c.session_id == session["id"])).all()
        for table in schema.PER_SESSION
    )
    return (
        bool(session["finished_utc"]),
        sum(1 + bool(step.ended_utc) for step in steps),
        len(answers),
    )

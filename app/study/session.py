"""Runs one participant's session from its first unfinished step to its end."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple
from unicodedata import normalize

from app.errors import Refusal
from app.store.database import Database
from app.store.sessions import SessionReader, SessionWriter, StoredSession
from app.study.changes import differences
from app.study.orders import order_for
from app.study.plan import Plan, PlannedStep
from app.study.protocol import MISSIONS
from app.study.stage import Query, Stage, Stopped
from app.study.study import Study
from app.trial import StudyPlace, check_participant


@dataclass(frozen=True)
class Visit:
    participant: str
    kind: Literal["real", "pilot", "simulated"] = "real"
    station: int | None = None
    confirmed: bool = False  # go on without asking, if the ID is like another or the study changed
    interrupted: str | None = None  # "repeat" or "skip" without asking


class Result(NamedTuple):
    status: Literal["finished", "declined", "stopped"]
    session_id: int | None = None

    def in_words(self, visit: Visit) -> str:
        whose = f"{visit.kind} session of {visit.participant}".removeprefix("real ")
        if self.status == "declined":
            return "Consent was declined. Only that fact is stored."
        if self.status == "finished":
            return f"The {whose} is finished."
        return f"The {whose} was stopped" + (
            "; run it again to resume." if self.session_id else " before it began."
        )


class Session:
    def __init__(
        self,
        study: Study,
        visit: Visit,
        database: Database,
        stage: Stage,
        tell: Callable[[str], None] = lambda remark: None,
    ) -> None:
        check_participant(visit.participant)
        self._study, self._visit, self._database = study, visit, database
        self._stage, self._tell = stage, tell
        self._writer = SessionWriter(database, study.protocol.name)
        self._writer.check_welcome(visit.participant)
        self._id: int | None = None

    def run(self) -> Result:
        with self._database.reading() as connection:
            earlier = SessionReader(connection).sessions(self._study.protocol.name)
        peers = [session for session in earlier if session.kind == self._visit.kind]
        own = next((s for s in peers if s.participant == self._visit.participant), None)
        finished = False
        try:
            plan = self._resume(own) if own else self._admit(earlier, peers)
            if plan is None:
                return Result("declined")
            self._go_through(plan)
            finished = True
            return Result("finished", self._id)
        except Stopped:
            return Result("stopped", self._id)
        finally:
            if self._id:
                # On a failing disk this must not hide the message about where the data went.
                with nullcontext() if finished else suppress(Refusal):
                    self._writer.release(self._id, finished)

    def _resume(self, own: StoredSession) -> Plan:
        if own.finished_utc:
            raise Refusal(
                f'participant "{own.participant}" finished this study on {own.finished_utc[:10]}; '
                "a finished ID is never overwritten"
            )
        self._writer.claim(own.session_id)
        self._id = own.session_id
        with self._database.reading() as connection:
            plan = SessionReader(connection).plan(own.session_id)
        self._show_changes("changed_resume", own)
        self._stage.prepare(plan)
        return plan

    def _admit(self, earlier: list[StoredSession], peers: list[StoredSession]) -> Plan | None:
        """Nothing is stored, and no slot taken, until consent is given."""
        study, visit, station = self._study, self._visit, self._station(earlier)
        if alike := [
            s.participant for s in peers if _folded(s.participant) == _folded(visit.participant)
        ]:
            details = (
                f'"{visit.participant}" differs only in case, spaces or encoding from "{alike[0]}".'
            )
            self._confirm("similar_id", details)
        if peers:
            self._show_changes("changed", peers[-1])

        def draw_up(slot: int) -> tuple[int, Plan]:
            order = order_for(study.protocol, slot, station)
            return order.number, study.plan(order, visit.participant)

        opening = draw_up(0)[1]  # up to consent, every plan is the same
        self._stage.prepare(opening)
        types = [step.type for step in opening.steps]
        before_storing = opening.steps[: types.index("consent") + 1] if "consent" in types else ()
        if not all(map(self._stage.page, before_storing)):
            self._writer.decline(visit.kind)
            return None
        self._id = self._writer.begin(visit.participant, visit.kind, station, study.files, draw_up)
        for number in range(1, len(before_storing) + 1):
            self._writer.mark(self._id, number, "done")
        with self._database.reading() as connection:
            return SessionReader(connection).plan(self._id)

    def _station(self, earlier: list[StoredSession]) -> int:
        stations, used = self._study.protocol.stations, {session.station for session in earlier}
        remembered = min(used) if len(used) == 1 else None
        station = self._visit.station or (1 if stations == 1 else remembered)
        if station is None or not 1 <= station <= stations:
            raise Refusal(
                f"{self._study.path}: has stations = {stations}; "
                f"say which station this is (--station), from 1 to {stations}"
            )
        return station

    def _show_changes(self, query: Query, since: StoredSession) -> None:
        with self._database.reading() as connection:
            before = SessionReader(connection).files(since.session_id)
        if changes := differences(before, self._study.files):
            details = f'The study has changed since "{since.participant}" began:\n{changes}'
            self._tell(details)
            self._confirm(query, details)

    def _confirm(self, query: Query, details: str) -> None:
        if (
            not self._visit.confirmed
            and self._stage.ask(query, details, ("go_on", "stop")) == "stop"
        ):
            raise Stopped

    def _go_through(self, plan: Plan) -> None:
        assert self._id is not None
        with self._database.reading() as connection:
            marks = SessionReader(connection).steps(self._id)
        for number, step in enumerate(plan.steps, 1):
            if number in marks and marks[number].status != "begun":
                continue
            self._tell(f"Step {number} of {len(plan.steps)}: {step.type}")
            self._writer.mark(self._id, number, "begun")
            self._writer.mark(self._id, number, self._take(plan, number, step))

    def _take(self, plan: Plan, number: int, step: PlannedStep) -> str:
        assert self._id is not None
        with self._database.reading() as connection:
            answered = SessionReader(connection).answers(self._id, number)
            attempts = SessionReader(connection).trial_statuses(self._id, number)
        if step.type == "questionnaire":
            items = [item for item in step.items() if item.id not in answered]
            self._stage.questionnaire(
                step, items, partial(self._writer.store_page, self._id, number)
            )
        elif step.type not in MISSIONS:
            self._stage.page(step)
        elif "complete" not in attempts:  # the crash may have come on its end screen
            levels = "".join(f", {factor} = {level}" for factor, level in step.conditions.items())
            details = f'Participant "{self._visit.participant}", step {number} of {len(plan.steps)}'
            details += f": {step.type}{levels}"
            options = ("repeat", "skip")
            if (
                attempts
                and (self._visit.interrupted or self._stage.ask("interrupted", details, options))
                == "skip"
            ):
                return "skipped"
            place = StudyPlace(
                plan.study, self._id, number, step.conditions, self._visit.kind == "pilot"
            )
            self._stage.mission(
                step, plan.setup(place, self._visit.participant, self._stage.operator)
            )
            with self._database.reading() as connection:
                if len(SessionReader(connection).trial_statuses(self._id, number)) == len(attempts):
                    return "skipped"  # the experimenter ended it before it started
        return "done"


def _folded(participant: str) -> str:
    return "".join(normalize("NFKC", participant).casefold().split())

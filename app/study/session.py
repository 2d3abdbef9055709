"""Begins or resumes one participant's session, and runs its next visit."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from app.common.errors import Refusal
from app.store.database import Database
from app.store.sessions import SessionWriter, StoredSession, now_utc, stored_sessions
from app.study.admission import Admission, SessionRequest
from app.study.orders import next_slot, order_for
from app.study.plan import Plan
from app.study.presenter import Presenter, Stopped
from app.study.progress import as_shown
from app.study.stored import stored_plan
from app.study.study import Study, name_of_study
from app.study.visit import Visit
from app.trial.config import check_participant
from app.trial.instruments import GEOMETRY_NEEDED


class Result(NamedTuple):
    status: Literal["finished", "waiting", "screened_out", "declined", "stopped"]
    session_id: int | None = None

    def in_words(self, request: SessionRequest) -> str:
        whose = f"{request.kind} session of {request.participant}".removeprefix("real ")
        if self.status == "declined":
            return "Consent was declined. Only that fact is stored."
        if self.status == "finished":
            return f"The {whose} is finished."
        if self.status == "waiting":
            return f"This visit of the {whose} is over; the same ID begins the next."
        if self.status == "screened_out":
            return f"The {whose} ended at a screening or check. Its order goes to the next person."
        return f"The {whose} was stopped" + (
            "; run it again to resume." if self.session_id else " before it began."
        )


class BrokenStudy(NamedTuple):
    """A study whose files now have faults. Sessions that it has begun can still be finished."""

    name: str
    refusal: Refusal


def study_for(file: str | Path, request: SessionRequest, db: Path) -> Study | BrokenStudy:
    try:
        return Study(file)
    except Refusal as refusal:
        with suppress(Refusal), Database(db) as database, stored_sessions(database) as stored:
            for session in stored.sessions(name_of_study(file)):
                is_theirs = (session.participant, session.kind) == (
                    request.participant,
                    request.kind,
                )
                if is_theirs and not session.finished_utc:
                    return BrokenStudy(session.study, refusal)
        raise


class Session:
    def __init__(
        self,
        study: Study | BrokenStudy,
        request: SessionRequest,
        database: Database,
        presenter: Presenter,
        tell: Callable[[str], None] = lambda remark: None,
    ) -> None:
        check_participant(request.participant)
        self._study = study if isinstance(study, Study) else study.refusal
        self._name = study.protocol.name if isinstance(study, Study) else study.name
        self._request, self._database = request, database
        self._presenter, self._tell = presenter, tell
        self._writer = SessionWriter(database, self._name)
        self._writer.person(request.participant, request.kind)
        self._id = 0

    def run(self) -> Result:
        admission = Admission(
            self._name, self._request, self._database, self._presenter, self._tell
        )
        finished = False
        try:
            admission.identify()
            if admission.own:
                self._resume(admission, admission.own)
            elif not self._admit(admission):
                return Result("declined")
            with stored_sessions(self._database) as stored:
                plan = stored_plan(stored, self._id)
            parts = self._request, self._database, self._presenter, self._writer
            ending = Visit(self._id, plan, *parts).run(self._tell)
            finished = ending == "finished"
            return Result(ending, self._id)
        except Stopped:
            return Result("stopped", self._id or (admission.own and admission.own.session_id))
        finally:
            if self._id:
                # On a failing disk this must not hide the message about where the data went.
                with nullcontext() if finished else suppress(Refusal):
                    self._writer.release(self._id, finished)

    def _resume(self, admission: Admission, own: StoredSession) -> None:
        admission.check_return(own, self._study)
        self._writer.claim(own.session_id)
        self._id, self._request = (
            own.session_id,
            replace(self._request, participant=own.participant),
        )
        if own.dropped_out:
            self._writer.set_dropped_out(self._id, False)
        with stored_sessions(self._database) as stored:
            plan = stored_plan(stored, self._id)
            materials = plan.materials(stored.files(own))
        self._presenter.prepare(self._at_this_pc(plan), materials)

    def _at_this_pc(self, plan: Plan) -> Plan:
        own = plan.instruments.at_this_pc(self._request.gaze, self._request.triggers)
        if own.gaze and own.gaze.is_pointer and self._request.kind == "real":
            raise Refusal("the pointer stands in for gaze only in a pilot or a demonstration")
        if own.lacks_geometry:
            raise Refusal(f"in a study, {GEOMETRY_NEEDED}")
        return plan.model_copy(update={"instruments": own})

    def _admit(self, admission: Admission) -> bool:
        """Take a newcomer through consent. Until it is given, nothing is stored or taken."""
        study, request = self._study, self._request
        if isinstance(study, Refusal):
            raise study
        station, numbers = admission.station(study), admission.seed_numbers()
        admission.check_newcomer(study, station, self._writer)
        groups = admission.groups(study)
        default_model, donors = admission.default_model(), admission.donors(study)

        @cache
        def plan_for(slot: int) -> tuple[int, int, str]:
            order = order_for(study.protocol, slot, station)
            plan = study.plan(order, request.participant, numbers, default_model)
            return slot, order.number, donors.yoke(plan).model_dump_json()

        def draw_up(slots_in_use: list[int]) -> tuple[int, int, str]:
            return plan_for(next_slot(study.protocol, slots_in_use, station, groups))

        draw_up(admission.slots_in_use(station))  # a lack of donors must show before consent
        # Up to consent, every plan is the same.
        opening = study.plan(order_for(study.protocol, 0), request.participant)
        self._presenter.prepare(self._at_this_pc(opening), study.materials)
        types = [step.type for step in opening.steps]
        before_storing = opening.steps[: types.index("consent") + 1] if "consent" in types else ()
        times_utc = [now_utc()]
        for number, step in enumerate(before_storing, 1):
            self._presenter.mark("step_started", number, step)
            if not self._presenter.page(as_shown(step, opening, request.participant, [])):
                self._writer.decline(request.kind)
                return False
            self._presenter.mark("step_ended", number, step)
            times_utc.append(now_utc())
        self._id = self._writer.begin(
            request.participant, request.kind, station, study.files, draw_up
        )
        for number, span_utc in enumerate(pairwise(times_utc), 1):
            self._writer.mark(self._id, number, "done", span_utc)
        return True

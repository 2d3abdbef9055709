"""Runs one participant's session from its first unfinished step to its end."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple

from app.common.errors import Refusal
from app.scenarios.photos import check_unchanged
from app.store.database import Database
from app.store.sessions import SessionWriter, StoredSession, stored_sessions
from app.study.admission import Admission, SessionRequest
from app.study.orders import next_slot, order_for
from app.study.plan import Plan, PlannedStep
from app.study.presenter import Presenter, Stopped
from app.study.protocol import STEP_TYPES
from app.study.stored import stored_plan
from app.study.study import Study, name_of_study
from app.trial.config import StudyPlace, TrialConfig, check_participant


class Result(NamedTuple):
    status: Literal["finished", "declined", "stopped"]
    session_id: int | None = None

    def in_words(self, request: SessionRequest) -> str:
        whose = f"{request.kind} session of {request.participant}".removeprefix("real ")
        if self.status == "declined":
            return "Consent was declined. Only that fact is stored."
        if self.status == "finished":
            return f"The {whose} is finished."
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
            if admission.own:
                self._resume(admission, admission.own)
            elif not self._admit(admission):
                return Result("declined")
            self._go_through()
            finished = True
            return Result("finished", self._id)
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
        self._id = own.session_id
        if own.dropped_out:
            self._writer.set_dropped_out(self._id, False)
        with stored_sessions(self._database) as stored:
            plan = stored_plan(stored, self._id)
        self._presenter.prepare(plan)

    def _admit(self, admission: Admission) -> bool:
        """Take a newcomer through consent. Until it is given, nothing is stored or taken."""
        study, request = self._study, self._request
        if isinstance(study, Refusal):
            raise study
        station, numbers = admission.station(study), admission.seed_numbers()
        admission.check_newcomer(study, station, self._writer)
        default_model, donors = admission.default_model(), admission.donors(study)

        @cache
        def plan_for(slot: int) -> tuple[int, int, str]:
            order = order_for(study.protocol, slot, station)
            plan = study.plan(order, request.participant, numbers, default_model)
            return slot, order.number, donors.yoke(plan).model_dump_json()

        def draw_up(slots_in_use: list[int]) -> tuple[int, int, str]:
            return plan_for(next_slot(study.protocol, slots_in_use))

        draw_up(admission.slots_in_use(station))  # a lack of donors must show before consent
        # Up to consent, every plan is the same.
        opening = study.plan(order_for(study.protocol, 0), request.participant)
        self._presenter.prepare(opening)
        types = [step.type for step in opening.steps]
        before_storing = opening.steps[: types.index("consent") + 1] if "consent" in types else ()
        if not all(map(self._presenter.page, before_storing)):
            self._writer.decline(request.kind)
            return False
        self._id = self._writer.begin(
            request.participant, request.kind, station, study.files, draw_up
        )
        for number in range(1, len(before_storing) + 1):
            self._writer.mark(self._id, number, "done")
        return True

    def _go_through(self) -> None:
        with stored_sessions(self._database) as stored:
            plan, marks = stored_plan(stored, self._id), stored.steps(self._id)
        runners = {"page": self._page, "form": self._questionnaire, "mission": self._mission}
        for number, step in enumerate(plan.steps, 1):
            if number in marks and marks[number].status != "begun":
                continue
            self._tell(f"Step {number} of {len(plan.steps)}: {step.type}")
            self._writer.mark(self._id, number, "begun")
            is_done = runners[STEP_TYPES[step.type].runs_as](plan, number, step)
            self._writer.mark(self._id, number, "done" if is_done else "skipped")

    def _page(self, plan: Plan, number: int, step: PlannedStep) -> bool:
        return self._presenter.page(step)

    def _questionnaire(self, plan: Plan, number: int, step: PlannedStep) -> bool:
        with stored_sessions(self._database) as stored:
            answered = {row.item for row in stored.answers(self._id) if row.step == number}
            marks = stored.steps(self._id)
        rated = plan.mission_rated_by(number)
        if rated and rated in marks and not answered and _has_nothing_to_rate(plan, rated, marks):
            if plan.is_per_condition(number):
                return False
            # It may be about something else, such as the participant's age.
            details, options = self._place(plan, number), ("ask_it", "skip")
            is_decided = self._request.interrupted or self._request.confirmed
            if not is_decided and self._presenter.ask("unrated", details, options) == "skip":
                return False
        items = [item for item in step.items() if item.id not in answered]
        self._presenter.questionnaire(
            step, items, partial(self._writer.store_page, self._id, number)
        )
        return True

    def _mission(self, plan: Plan, number: int, step: PlannedStep) -> bool:
        """Play it until it is complete, or the experimenter skips it."""
        before = None
        while True:
            with stored_sessions(self._database) as stored:
                attempts = stored.trial_statuses(self._id, number)
            if "complete" in attempts:  # a crash may have come on its end screen
                return True
            if attempts == before:  # the experimenter ended it before it started
                return False
            if attempts:
                details, options = self._place(plan, number), ("repeat", "skip")
                if (
                    self._request.interrupted
                    or self._presenter.ask("interrupted", details, options)
                ) == "skip":
                    return False
            self._presenter.mission(step, self._config(plan, number, step))
            before = attempts

    def _config(self, plan: Plan, number: int, step: PlannedStep) -> TrialConfig:
        request = self._request
        person = self._writer.person(request.participant, request.kind)
        place = StudyPlace(
            plan.study, self._id, number, step.conditions, request.kind == "pilot", person
        )
        with stored_sessions(self._database) as stored:
            own = next(s for s in stored.sessions(plan.study) if s.session_id == self._id)
            config = plan.config(
                place, request.participant, self._presenter.operator, stored.files(own)
            )
        try:
            check_unchanged(config.scenario.search.photos)
        except Refusal as refusal:
            raise Refusal(
                f"{refusal}. The session stopped before step {number}. Put the picture back as it "
                "was when the session began, and run it again to resume"
            ) from refusal
        return config

    def _place(self, plan: Plan, number: int) -> str:
        step = plan.steps[number - 1]
        levels = "".join(f", {factor} = {level}" for factor, level in step.conditions.items())
        place = f"step {number} of {len(plan.steps)}: {step.type}{levels}"
        return f'Participant "{self._request.participant}", {place}'


def _has_nothing_to_rate(plan: Plan, rated: int, marks: dict[int, Any]) -> bool:
    """Whether that mission was skipped, and so were any repeats just before it."""
    own = plan.steps[rated - 1]

    def is_repeat(number: int) -> bool:
        step = plan.steps[number - 1]
        return (step.type, step.conditions) == (own.type, own.conditions)

    return all(marks[n].status == "skipped" for n in takewhile(is_repeat, range(rated, 0, -1)))

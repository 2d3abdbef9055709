"""Takes a participant through the steps of one visit, from the first that is unfinished."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Literal

from app.common.errors import Refusal
from app.common.markup import as_literal
from app.common.strings import Strings
from app.scenarios.photos import check_unchanged
from app.store.database import Database
from app.store.sessions import SessionWriter, stored_sessions
from app.study.admission import SessionRequest
from app.study.plan import Plan, PlannedStep
from app.study.presenter import Presenter, Stopped
from app.study.progress import (
    Answers,
    Progress,
    answers_to,
    as_shown,
    counted_scores,
    is_screened_out,
    next_items,
    wrong_items,
)
from app.study.protocol import MISSIONS
from app.trial.config import StudyPlace, TrialConfig
from app.trial.instruments import Baseline

Ending = Literal["finished", "waiting", "screened_out"]
Status = Literal["done", "skipped", "failed", "screened_out"]


def feedback(check: PlannedStep, answers: Answers, strings: Strings) -> dict[str, object]:
    """Write the page that explains each wrong answer."""
    parts = [as_literal(strings("study.not_right"))]
    for item in wrong_items(check, answers):
        parts.append(
            f"**{as_literal(item.text)}**" + (f"\\\n{as_literal(item.why)}" if item.why else "")
        )
    return {
        "text": "\n\n".join([*parts, as_literal(strings("study.try_again"))]),
        "is_markdown": True,
    }


class Visit:
    def __init__(
        self,
        session_id: int,
        plan: Plan,
        request: SessionRequest,
        database: Database,
        presenter: Presenter,
        writer: SessionWriter,
    ) -> None:
        self._id, self._plan, self._request = session_id, plan, request
        self._database, self._presenter, self._writer = database, presenter, writer

    def run(self, tell: Callable[[str], None]) -> Ending:
        has_begun = False
        while number := (progress := self._progress()).next_number:
            step = self._plan.steps[number - 1]
            if "screened_out" in (mark.status for mark in progress.marks.values()):
                break
            tell(f"Step {number} of {len(self._plan.steps)}: {step.type}")
            self._writer.mark(self._id, number, "begun")
            if step.type == "visit" and has_begun:
                self._farewell(step)
                return "waiting"
            has_begun = True
            self._signal("step_started", number, step)
            try:
                self._writer.mark(self._id, number, self._carry_out(number, step))
            except Stopped:
                self._keep_records()
                raise
            self._signal("step_ended", number, step)
        for number, mark in progress.marks.items():
            if mark.status == "screened_out":
                self._writer.screen_out(self._id)
                self._farewell(
                    self._plan.steps[number - 1].model_copy(update={"type": "screened_out"})
                )
                return "screened_out"
        return "finished"

    def _signal(self, what: str, number: int, step: PlannedStep) -> None:
        self._presenter.mark(what, number, step)
        self._keep_records()

    def _keep_records(self) -> None:
        self._writer.keep(self._id, self._presenter.take_records())

    def _check_gaze(self, step: PlannedStep) -> Status:
        while found := self._presenter.check_gaze(step):
            self._keep_records()
            if not found.problem:
                return "done"
            if self._presenter.ask("failed_gaze", found.in_words(), ("repeat", "go_on")) == "go_on":
                return "failed"
        return "done" if self._presenter.operator else "skipped"

    def _baseline(self, visit: int) -> Baseline:
        with stored_sessions(self._database) as stored:
            records = stored.step_records(self._id)
        last = {r.kind: r.data for r in records if self._plan.steps[r.step - 1].visit == visit}
        return Baseline(
            last.get("gaze_check", {}).get("accuracy_deg"), last.get("rest", {}).get("pupil")
        )

    def _progress(self) -> Progress:
        with stored_sessions(self._database) as stored:
            return Progress.of(stored, self._id, self._plan)

    def _answers(self, number: int) -> Answers:
        with stored_sessions(self._database) as stored:
            return answers_to(stored.answers(self._id), number)

    def _carry_out(self, number: int, step: PlannedStep) -> Status:
        if step.type in MISSIONS:
            return "done" if self._mission(number, step) else "skipped"
        if step.questionnaire:
            return self._questionnaire(number, step)
        if step.type == "gaze_check":
            return self._check_gaze(step)
        if step.type == "call":
            return self._call_experimenter(step)
        if step.type == "feedback" and step.after_failing:
            check, strings = self._plan.steps[step.after_failing - 1], Strings(self._plan.own_words)
            step = step.model_copy(
                update=feedback(check, self._answers(step.after_failing), strings)
            )
        is_done = step.type == "visit" or self._page(step)
        self._keep_records()  # a rest's baseline is stored before it counts as done
        return "done" if is_done else "skipped"

    def _page(self, step: PlannedStep) -> bool:
        with stored_sessions(self._database) as stored:
            scores = counted_scores(self._plan, stored.trials(self._id))
        return self._presenter.page(as_shown(step, self._plan, self._request.participant, scores))

    def _farewell(self, step: PlannedStep) -> None:
        """Show a last page. All is stored by now, so closing the window on it changes nothing."""
        with suppress(Stopped):
            self._page(step)

    def _call_experimenter(self, step: PlannedStep) -> Status:
        assert step.after_failing
        self._page(step.model_copy(update={"text": None}))
        check = self._plan.steps[step.after_failing - 1]
        wrong = wrong_items(check, self._answers(step.after_failing))
        details = "\n".join([self._place(step.after_failing), *(item.text for item in wrong)])
        chosen = self._presenter.ask("failed_check", details, ("go_on", "end_session"))
        return "done" if chosen == "go_on" else "screened_out"

    def _questionnaire(self, number: int, step: PlannedStep) -> Status:
        answers = self._answers(number)
        if not answers and self._is_about_nothing(number, step):
            return "skipped"
        while not is_screened_out(step, answers):
            if not (items := next_items(step, answers)):
                return "failed" if wrong_items(step, answers) else "done"
            self._presenter.questionnaire(
                step, items, partial(self._writer.store_page, self._id, number)
            )
            answers = self._answers(number)
        return "screened_out"

    def _is_about_nothing(self, number: int, step: PlannedStep) -> bool:
        """Whether to leave a questionnaire out, because the mission that it rates was skipped."""
        plan, progress = self._plan, self._progress()
        rated = plan.mission_rated_by(number)
        is_judged = any(item.right or item.screens_out for item in step.items())
        if is_judged or not (
            rated and rated in progress.marks and _has_nothing_to_rate(progress, rated)
        ):
            return False
        if plan.is_per_condition(number):
            return True
        # It may be about something else, such as the participant's age.
        is_decided = self._request.interrupted or self._request.confirmed
        options = "ask_it", "skip"
        return (
            not is_decided
            and self._presenter.ask("unrated", self._place(number), options) == "skip"
        )

    def _mission(self, number: int, step: PlannedStep) -> bool:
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
                details, options = self._place(number), ("repeat", "skip")
                choice = self._request.interrupted or self._presenter.ask(
                    "interrupted", details, options
                )
                if choice == "skip":
                    return False
            self._presenter.mission(step, self._config(number, step))
            before = attempts

    def _config(self, number: int, step: PlannedStep) -> TrialConfig:
        request, plan = self._request, self._plan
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
        return replace(config, baseline=self._baseline(step.visit))

    def _place(self, number: int) -> str:
        """Say where the session stands. The participant may see it, so it names no condition."""
        place = f"step {number} of {len(self._plan.steps)}: {self._plan.steps[number - 1].type}"
        return f'Participant "{self._request.participant}", {place}'


def _has_nothing_to_rate(progress: Progress, rated: int) -> bool:
    """Whether that mission was skipped, and so were any repeats just before it."""
    steps = progress.plan.steps

    def is_repeat(number: int) -> bool:
        step, own = steps[number - 1], steps[rated - 1]
        return (step.type, step.conditions) == (own.type, own.conditions)

    return all(progress.status(n) == "skipped" for n in takewhile(is_repeat, range(rated, 0, -1)))

"""Where a stored session stands: what is left of its steps and forms, and what it has scored."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from app.common.markup import as_literal
from app.store.sessions import SessionReader
from app.study.items import Item, Response
from app.study.placeholders import filled
from app.study.plan import Plan, PlannedStep

Answers = Mapping[str, Response]


def answers_to(rows: Sequence[Any], number: int) -> dict[str, Response]:
    own = (row for row in rows if row.step == number)
    return {row.item: Response(row.number, row.text, row.response_ms) for row in own}


def is_asked(item: Item, items: Sequence[Item], answers: Answers) -> bool:
    """Whether the answers that an item depends on call for it."""
    return all(
        next(other for other in items if other.id == id).meets(criterion, answers.get(id))
        for id, criterion in item.show_if.items()
    )


def next_items(step: PlannedStep, answers: Answers) -> list[Item]:
    """List the items to ask now: up to one that depends on them, or that may end the session."""
    items, batch = step.items(), list[Item]()
    for item in (item for item in items if item.id not in answers):
        if item.show_if.keys() & {own.id for own in batch} or (
            batch and batch[-1].screens_out and not item.screens_out
        ):
            break
        if is_asked(item, items, answers):
            batch.append(item)
    return batch


def is_screened_out(step: PlannedStep, answers: Answers) -> bool:
    return any(item.ends_the_session(answers.get(item.id)) for item in step.items())


def wrong_items(step: PlannedStep, answers: Answers) -> list[Item]:
    return [i for i in step.items() if i.id in answers and i.is_right(answers[i.id]) is False]


def counted_scores(plan: Plan, trials: Sequence[Any]) -> list[int]:
    """Give each trial step's score: that of its complete attempt, or else of its last."""
    in_order = sorted(trials, key=lambda trial: (trial.step or 0, trial.status == "complete"))
    scores = {trial.step: trial.score or 0 for trial in in_order if trial.step}
    return [score for step, score in scores.items() if plan.steps[step - 1].type == "trial"]


def as_shown(step: PlannedStep, plan: Plan, participant: str, scores: Sequence[int]) -> PlannedStep:
    """Fill a page's placeholders in."""
    if not step.has_placeholders:
        return step
    # A visit step's page closes the visit before it.
    values: dict[str, object] = {
        "participant": participant,
        "visit": step.visit - (step.type == "visit"),
    }
    values |= {"last_score": scores[-1] if scores else 0, "total_score": sum(scores)}
    values |= plan.bonus.in_words(sum(scores)) if plan.bonus else {}
    in_text = values | ({"participant": as_literal(participant)} if step.is_markdown else {})
    words = {
        "title": step.title and filled(step.title, values),
        "text": step.text and filled(step.text, in_text),
    }
    return step.model_copy(update=words | {"has_placeholders": False})


class Progress:
    def __init__(self, plan: Plan, marks: Mapping[int, Any]) -> None:
        self.plan, self.marks = plan, marks

    @classmethod
    def of(cls, stored: SessionReader, session_id: int, plan: Plan) -> "Progress":
        return cls(plan, stored.steps(session_id))

    def status(self, number: int) -> str | None:
        return self.marks[number].status if number in self.marks else None

    def is_needed(self, number: int) -> bool:
        check = self.plan.steps[number - 1].after_failing
        return check is None or self.status(check) == "failed"

    @property
    def needed(self) -> list[int]:
        return [n for n in range(1, len(self.plan.steps) + 1) if self.is_needed(n)]

    @property
    def next_number(self) -> int | None:
        return next((n for n in self.needed if self.status(n) in (None, "begun")), None)

    @property
    def awaited_visit(self) -> PlannedStep | None:
        """The step that opens their next visit, if they have done all before it."""
        step = self.plan.steps[self.next_number - 1] if self.next_number else None
        return step if step and step.type == "visit" else None

    def left_utc(self, number: int) -> str:
        """When the last step before this one ended."""
        return str(max(m.ended_utc for n, m in self.marks.items() if n < number and m.ended_utc))

    def gap_h(self, number: int, until_utc: str) -> float:
        gap = datetime.fromisoformat(until_utc) - datetime.fromisoformat(self.left_utc(number))
        return gap.total_seconds() / 3600


def gap_problem(visit: PlannedStep, gap_h: float) -> str | None:
    if visit.least_gap_h is not None and gap_h < visit.least_gap_h:
        return f"{gap_h:.1f} hours after the last, where the least gap is {visit.least_gap_h:g}"
    if visit.greatest_gap_h is not None and gap_h > visit.greatest_gap_h:
        return (
            f"{gap_h:.1f} hours after the last, where the greatest gap is {visit.greatest_gap_h:g}"
        )
    return None

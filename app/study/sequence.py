"""Lays a study's steps out for one participant: conditions, visits, and further attempts."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from app.common.errors import Refusal, did_you_mean
from app.study.orders import Condition, Order
from app.study.plan import PlannedStep
from app.study.protocol import Protocol, StudyStep
from sim.core.streams import stream

_BETWEEN_ROUNDS = ("break", "visit")  # one that closes a round is dropped after the last


class Turn(NamedTuple):
    """One occurrence of a step."""

    number: int
    step: StudyStep
    position: tuple[int, int]  # its round and its repeat
    condition: Condition


def turns(protocol: Protocol, order: Order) -> Iterator[Turn]:
    numbered = enumerate(protocol.steps, 1)
    for per_condition, run in groupby(numbered, lambda entry: entry[1].per_condition):
        block, rounds = list(run), order.within if per_condition else [{}]
        for position, within in enumerate(rounds):
            condition = order.between | within
            for number, step in block:
                is_last = per_condition and (position, number) == (len(rounds) - 1, block[-1][0])
                if step.is_for(condition) and not (is_last and step.type in _BETWEEN_ROUNDS):
                    yield from (
                        Turn(number, step, (position, n), condition) for n in range(step.repeat)
                    )


def in_sequence(planned: Sequence[tuple[Turn, PlannedStep]]) -> list[PlannedStep]:
    """Number the visits, and spell out all that may follow a failed check.

    Each possible attempt has steps of its own, so resuming and merging need nothing more.
    """
    steps: list[PlannedStep] = []
    visit = 1
    for index, (turn, step) in enumerate(planned):
        visit += step.type == "visit"
        steps.append(step.model_copy(update={"visit": visit}))
        if step.questionnaire and step.questionnaire.has_right_answers:
            again = [own for _, own in _to_repeat(planned[: index + 1])]
            for attempt in range(2, turn.step.attempts + 2):
                shared = {"visit": visit, "attempt": attempt, "after_failing": len(steps)}
                is_over = attempt > turn.step.attempts
                told = PlannedStep(
                    type="call" if is_over else "feedback", conditions=step.conditions
                )
                told = told.model_copy(
                    update={"text": step.text, "has_placeholders": True} if is_over else {}
                )
                for own in (told, *([] if is_over else again)):
                    seed = stream(own.seed, "study", "attempt", attempt).randrange(10**9)
                    steps.append(own.model_copy(update=shared | {"seed": seed}))
    return steps


def _to_repeat(
    planned: Sequence[tuple[Turn, PlannedStep]],
) -> Sequence[tuple[Turn, PlannedStep]]:
    """The steps from the one that a check goes back to, up to the check, which is the last."""
    check = planned[-1][0]
    if not (wanted := check.step.back_to):
        return planned[-1:]
    place = f"steps, item {check.number}.back_to"
    named = [
        turn for turn, _ in planned[:-1] if (turn.step.name or "").casefold() == wanted.casefold()
    ]
    if not named:
        names = [turn.step.name for turn, _ in planned[:-1] if turn.step.name]
        hint = did_you_mean(wanted, names) if names else f'give that step name = "{wanted}"'
        raise Refusal(f'{place}: no earlier step in every condition is called "{wanted}"; {hint}')
    again = planned[[turn for turn, _ in planned].index(named[-1]) :]
    for turn, step in again[:-1]:
        if step.type in ("consent", "trial", "visit", "questionnaire"):
            raise Refusal(f"{place}: it would repeat item {turn.number}, which is a {step.type}")
    return again
